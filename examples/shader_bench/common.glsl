// Makes one text serve GLSL ES 100 and 300, and declares what the two materials share.
precision highp float;

#if __VERSION__ == 100
#define ATTRIBUTE attribute
#define VARYING varying
#define SAMPLE texture2D
#define SAMPLE_BASE texture2D
#define result gl_FragColor
#else
#define SAMPLE texture
#define SAMPLE_BASE(image, at) textureLod(image, at, 0.0)
#ifdef VERTEX
#define ATTRIBUTE in
#define VARYING out
#else
#define VARYING in
out vec4 result;
#endif
#endif

struct Frame {
    mat4 view_projection;
    vec3 eye, sun_direction, sun_color, ambient;
    float time, far, exposure, wind_direction;
    vec2 inv_resolution;
    bool encoded;
    vec4 weather;
};
uniform Frame frame;

#ifdef FRAGMENT
uniform highp sampler2D opaque_color, opaque_depth;

float unpack_depth(vec4 texel) {
    return dot(floor(texel.rgb * 255.0 + 0.5), vec3(65536.0, 256.0, 1.0) / 16777215.0);
}

vec4 color_behind(vec2 at) {
    vec4 texel = SAMPLE_BASE(opaque_color, at);
    if (frame.encoded) {
        vec3 code = min(texel.rgb, 254.0 / 255.0);
        code *= code;
        texel.rgb = code / ((1.0 - code) * frame.exposure);
    }
    return texel;
}

vec4 over_scene(vec2 at, vec4 color) {
    if (!frame.encoded) return vec4(min(color.rgb, 60000.0), color.a);
    color += color_behind(at) * (1.0 - color.a);
    vec3 exposed = max(color.rgb * frame.exposure, 0.0);
    return vec4(sqrt(exposed / (1.0 + exposed)), color.a);
}
#endif
