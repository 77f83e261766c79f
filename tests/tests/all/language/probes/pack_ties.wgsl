// A value halfway between two codes takes the upper one, and one between two halves takes the even one.
@fragment
fn fs_main(@builtin(position) pos: vec4f) -> @location(0) vec4f {
    let one = sign(pos.x);
    var ok = pack4x8unorm(vec4f(0.3, 0.5, 2.0, -1.0) * one) == 0x00ff804du;
    ok &= pack4x8snorm(vec4f(-0.5, 0.5, 2.0, -2.0) * one) == 0x817f40c1u;
    ok &= pack2x16unorm(vec2f(0.5, 0.3) * one) == 0x4ccd8000u;
    ok &= pack2x16snorm(vec2f(-0.5, 0.5) * one) == 0x4000c001u;
    ok &= pack2x16float(vec2f(2049.0, -2051.0) * one) == 0xe8026800u;
    ok &= pack2x16float(vec2f(0x1.8p-24, 1.0009) * one) == 0x3c010002u;
    ok &= all(quantizeToF16(vec3f(2049.0, -2051.0, 0x1.8p-24) * one) == vec3f(2048.0, -2052.0, 0x1p-23));
    ok &= quantizeToF16(1.0009 * one) == 1.0 + 0x1p-10;
    return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), ok);
}
