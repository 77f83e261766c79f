//! What the materials in this folder share.

/// A triangle that covers the target.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index % 2u) * 4.0 - 1.0, f32(index / 2u) * 4.0 - 1.0, 0.0, 1.0);
}

/// Shows four whole numbers as the bytes of a pixel.
fn bytes(numbers: vec4f) -> vec4f {
    return numbers / 255.0;
}
