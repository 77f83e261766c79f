//! A number from 0 to 1 in 24 bits of an RGBA8 texel, which every device can draw and read. White is 1.
//!
//! No step leaves the range of a 16-bit float, so a GPU that has only those keeps the bits that it has.

/// The largest fraction that 24 bits hold.
const LARGEST = 16777215.0 / 16777216.0;

fn pack_depth(depth: f32) -> vec4f {
    let steps = 256.0 * clamp(depth * LARGEST, 0.0, LARGEST);
    // In 16 bits `LARGEST` is 1, which each `min` makes up for.
    let high = min(floor(steps), 255.0);
    let rest = 256.0 * (steps - high);
    let middle = min(floor(rest), 255.0);
    return vec4f(high, middle, floor(256.0 * (rest - middle)), 255.0) / 255.0;
}

fn unpack_depth(texel: vec4f) -> f32 {
    return dot(floor(texel.rgb * 255.0 + 0.5), vec3f(16.0, 1.0 / 16.0, 1.0 / 4096.0)) / (4096.0 * LARGEST);
}
