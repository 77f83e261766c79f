@vertex
fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index) - 1.0, f32(index % 2u) * 2.0 - 1.0, 0.0, 1.0);
}

@fragment
fn fill() -> @location(0) vec4f {
    return vec4f(1.0, 0.4, 0.0, 1.0);
}
