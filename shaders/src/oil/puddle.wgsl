//! The outline that a pool and its wet zone share.

import super::super::frame::frame::frame;
import super::super::shading::noise::value_noise;

/// The distance from the pool's centre, where its edge is at 1.
fn puddle_distance(uv: vec2f, radius: f32, edge_noise: f32) -> f32 {
    let offset = uv - 0.5;
    let reach = length(offset);
    let edge = (radius + edge_noise * value_noise(3.0 * offset / max(reach, 1e-6))) * frame.weather.z;
    return select(1e3, reach / max(edge, 1e-6), edge > 0.0);
}

/// `smoothstep` from `start` over `width`, which may be 0 for a hard step.
fn soft_step(start: f32, width: f32, x: f32) -> f32 {
    return smoothstep(0.0, 1.0, (x - start) / max(width, 1e-6));
}
