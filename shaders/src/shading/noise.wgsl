//! Noise without textures or integers.

/// From 0 to 1. Its low bits depend on the GPU's rounding, so it suits sparkle and dither, not shapes.
fn hash(point: vec2f) -> f32 {
    var q = fract(0.1031 * point.xyx);
    q += dot(q, q.yzx + 33.33);
    return fract((q.x + q.y) * q.z);
}

fn modulo_289(whole: vec4f) -> vec4f {
    return whole - floor((whole + 0.5) / 289.0) * 289.0;
}

fn permute(whole: vec4f) -> vec4f {
    return modulo_289((34.0 * whole + 10.0) * whole);
}

/// Smooth noise from 0 to 1 that repeats every 289 units. Its lattice is exact in a float, so every GPU agrees on it.
fn value_noise(point: vec2f) -> f32 {
    let cell = floor(point);
    let corners = modulo_289(cell.xyxy + vec4f(0.0, 0.0, 1.0, 1.0));
    let values = permute(permute(corners.xzxz) + corners.yyww) / 288.0;
    let part = point - cell;
    let weight = part * part * (3.0 - 2.0 * part);
    let rows = mix(values.xz, values.yw, weight.x);
    return mix(rows.x, rows.y, weight.y);
}
