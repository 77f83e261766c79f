//! The outline that a pool and its wet zone share.

import super::super::frame::frame::frame;
import super::super::shading::noise::value_noise;

/// The point of the noise that shapes the edge beyond `uv`.
fn edge_point(uv: vec2f) -> vec2f {
    return 3.0 * (uv - 0.5) / max(length(uv - 0.5), 1e-6);
}

/// The distance from the pool's centre over that of its edge, which is at `grown_edge` once the pool has spread.
fn share_of_edge(uv: vec2f, grown_edge: f32) -> f32 {
    let edge = grown_edge * frame.weather.z;
    return select(1e3, length(uv - 0.5) / max(edge, 1e-6), edge > 0.0);
}

/// The distance from the pool's centre, where its edge is at 1.
fn puddle_distance(uv: vec2f, radius: f32, edge_noise: f32) -> f32 {
    return share_of_edge(uv, radius + edge_noise * value_noise(edge_point(uv)));
}

/// `smoothstep` from `start` over `width`, which may be 0 for a hard step.
fn soft_step(start: f32, width: f32, x: f32) -> f32 {
    return smoothstep(0.0, 1.0, (x - start) / max(width, 1e-6));
}
