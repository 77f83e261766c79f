void main() {
    vec4 color = options.y > 0.5 ? tc_encode_srgb(read()) : read();
    COLOR = vec4(color.rgb, options.z > 0.5 ? 1.0 : color.a);
}
