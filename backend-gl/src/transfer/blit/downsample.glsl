#define SOURCE_SIZE options.xy
#define BACK_SHARE options.z
#define RAW_SRGB (options.w > 0.5)
uniform highp sampler2D first;
uniform highp sampler2D second;
vec4 texel(vec2 at) {
    vec4 front = texture2D(first, (at + 0.5) / SOURCE_SIZE);
    vec4 back = texture2D(second, (at + 0.5) / SOURCE_SIZE);
    return RAW_SRGB ? mix(decode(front), decode(back), BACK_SHARE) : mix(front, back, BACK_SHARE);
}
void main() {
    vec2 point = uv * SOURCE_SIZE - 0.5;
    vec2 at = floor(point);
    vec2 part = point - at;
    vec4 top = mix(texel(at), texel(at + vec2(1.0, 0.0)), part.x);
    vec4 color = mix(top, mix(texel(at + vec2(0.0, 1.0)), texel(at + 1.0), part.x), part.y);
    COLOR = RAW_SRGB ? tc_encode_srgb(color) : color;
}
