//! A number from 0 to 1 in 24 bits of an RGBA8 texel, which every device can draw and read. White is 1.

const STEPS = 16777215.0;

fn pack_depth(depth: f32) -> vec4f {
    let steps = floor(saturate(depth) * STEPS);
    let high = floor(steps / 65536.0);
    let rest = steps - high * 65536.0;
    let middle = floor(rest / 256.0);
    return vec4f(high, middle, rest - middle * 256.0, 255.0) / 255.0;
}

fn unpack_depth(texel: vec4f) -> f32 {
    return dot(floor(texel.rgb * 255.0 + 0.5), vec3f(65536.0, 256.0, 1.0)) / STEPS;
}
