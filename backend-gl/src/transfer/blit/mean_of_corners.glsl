#define RAW_SRGB (options.w > 0.5)
uniform highp sampler2D first;
uniform highp sampler2D second;
uniform highp sampler2D third;
vec4 corner(highp sampler2D unit, float number) {
    vec4 color = texture2D(unit, vec2(mod(number, 2.0), floor(number * 0.5)));
    return RAW_SRGB ? decode(color) : color;
}
void main() {
    vec4 mean = (corner(first, options.x) + corner(second, options.y) + corner(third, options.z)) / 3.0;
    COLOR = RAW_SRGB ? tc_encode_srgb(mean) : mean;
}
