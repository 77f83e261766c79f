void main() {
    bool encode_srgb = options.y > 0.5;
    bool opaque = options.z > 0.5;
    vec4 color = encode_srgb ? tc_encode_srgb(read()) : read();
    COLOR = vec4(color.rgb, opaque ? 1.0 : color.a);
}
