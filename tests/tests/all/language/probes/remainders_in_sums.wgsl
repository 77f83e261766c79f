// A remainder is exact before anything is added to it, however large the number that it came from.
@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let odd = u32(at.x) % 2u == 1u;
    let unsigned = select(16777216u, 14542186u, odd) % 5u + 1u;
    let signed = select(-16777216, -14542186, odd) % 5 - 1;
    let with_fraction = f32(select(14542187, 9000002, odd) % 7) + 0.015625;
    let by_power = f32(select(14542187u, 9000003u, odd) % 8u) + 0.015625;
    let masked = f32(select(0x8000fff3u, 0x9000ff13u, odd) & 15u) + 0.0009765625;
    let negative = f32(select(-1, 0x7fff0000 + 65535, at.y < 0.0) ^ (i32(odd) << 20u)) + 0.0009765625;
    let right = unsigned == 2u && signed == -2 && with_fraction == select(2.015625, 4.015625, odd)
        && by_power == 3.015625 && masked == 3.0009765625 && (odd || negative == -0.9990234375);
    return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), right);
}
