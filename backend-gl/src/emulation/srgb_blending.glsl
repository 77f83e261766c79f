uniform mediump sampler2D tc_destination;
// The size of a pixel in texture coordinates, whether to skip blending, and whether to count instead of copying.
uniform vec4 tc_blend_step;
uniform vec4 tc_blend_constant;

vec4 tc_blend(vec4 color, vec2 pixel) {
    vec4 stored = texture2D(tc_destination, pixel * tc_blend_step.xy);
    vec3 curve = pow((stored.rgb + 0.055) / 1.055, vec3(2.4));
    vec4 dst = vec4(mix(stored.rgb / 12.92, curve, step(0.04045, stored.rgb)), stored.a);
    vec4 src = clamp(color, 0.0, 1.0);
    vec4 blended = tc_encode_srgb(vec4((COLOR_EQUATION).rgb, (ALPHA_EQUATION).a));
    vec4 unblended = tc_blend_step.w > 0.5 ? vec4(1.0 / 255.0) : stored;
    return tc_blend_step.z > 0.5 ? unblended : blended;
}

