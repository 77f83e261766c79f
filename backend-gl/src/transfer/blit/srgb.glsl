highp vec4 tc_encode_srgb(highp vec4 color) {
    highp vec3 light = clamp(color.rgb, 0.0, 1.0);
    highp vec3 curve = 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055;
    return vec4(mix(light * 12.92, curve, step(0.0031308, light)), color.a);
}
