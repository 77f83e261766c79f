//! `value_noise` from a texture, for the `REDUCED` variants. Its lattice does not fit 16-bit floats.

import super::super::shading::ripples::tiling_sampler;
import super::puddle::{edge_point, share_of_edge};

@group(1) @binding(3) var noise_map: texture_2d<f32>;

/// The cells along the map's edge, after which it repeats.
const NOISE_CELLS: f32 = 32.0;

/// `value_noise(uv * NOISE_CELLS)`, for a `uv` within a half of 0.
fn mapped_noise(uv: vec2f) -> f32 {
    return textureSampleLevel(noise_map, tiling_sampler, uv, 0.0).r;
}

fn puddle_distance(uv: vec2f, radius: f32, edge_noise: f32) -> f32 {
    return share_of_edge(uv, radius + edge_noise * mapped_noise(edge_point(uv) / NOISE_CELLS));
}
