vec4 decode(vec4 color) {
    vec3 curve = pow((color.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(mix(color.rgb / 12.92, curve, step(0.04045, color.rgb)), color.a);
}
