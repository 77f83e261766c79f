varying vec2 uv;
uniform vec4 options;

vec4 decode(vec4 color) {
    vec3 curve = pow((color.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(mix(color.rgb / 12.92, curve, step(0.04045, color.rgb)), color.a);
}

// Options: the level's bias, whether to encode as sRGB, whether to be opaque, and a cube's face.
#if defined(FLAT) || defined(CUBE)
#ifdef FLAT
uniform highp sampler2D first;
vec4 read() {
    return texture2D(first, uv, options.x);
}
#else
uniform highp samplerCube first;
vec4 read() {
    vec2 p = uv * 2.0 - 1.0;
    float face = options.w;
    return textureCube(first, face < 0.5 ? vec3(1.0, -p.yx) : face < 1.5 ? vec3(-1.0, -p.y, p.x)
        : face < 2.5 ? vec3(p.x, 1.0, p.y) : face < 3.5 ? vec3(p.x, -1.0, -p.y)
        : face < 4.5 ? vec3(p.x, -p.y, 1.0) : vec3(-p, -1.0), options.x);
}
#endif
void main() {
    vec4 color = options.y > 0.5 ? tc_encode_srgb(read()) : read();
    COLOR = vec4(color.rgb, options.z > 0.5 ? 1.0 : color.a);
}
#endif

#ifdef FILL
void main() {
    COLOR = options;
}
#endif

#ifdef RESOLVE
uniform sampler2DMS first;
void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    COLOR = (texelFetch(first, at, 0) + texelFetch(first, at, 1) + texelFetch(first, at, 2) + texelFetch(first, at, 3)) / 4.0;
}
#endif

#ifdef DEPTH
uniform highp sampler2D first;
void main() {
    gl_FragDepthEXT = texture2D(first, uv).r;
}
#endif

// A linear sample between two slices. Options: their size, the second's share, and whether they hold sRGB bytes.
#ifdef REDUCE
uniform highp sampler2D first;
uniform highp sampler2D second;
vec4 texel(vec2 at) {
    vec4 front = texture2D(first, (at + 0.5) / options.xy);
    vec4 back = texture2D(second, (at + 0.5) / options.xy);
    return options.w > 0.5 ? mix(decode(front), decode(back), options.z) : mix(front, back, options.z);
}
void main() {
    vec2 point = uv * options.xy - 0.5;
    vec2 at = floor(point);
    vec2 part = point - at;
    vec4 top = mix(texel(at), texel(at + vec2(1.0, 0.0)), part.x);
    vec4 color = mix(top, mix(texel(at + vec2(0.0, 1.0)), texel(at + 1.0), part.x), part.y);
    COLOR = options.w > 0.5 ? tc_encode_srgb(color) : color;
}
#endif
