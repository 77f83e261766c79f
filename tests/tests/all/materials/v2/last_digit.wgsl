@group(0) @binding(0) var<uniform> count: i32;

@vertex fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner / 2u) * 4.0 - 1.0, f32(corner % 2u) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment fn last_digit() -> @location(0) vec4f {
    return vec4f(f32(abs(count % 10)) / 255.0, 0.0, 0.0, 0.0);
}
