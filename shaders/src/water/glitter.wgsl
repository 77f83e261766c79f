//! The sun's sparkle on water.

import super::super::shading::noise::hash;

/// The sun's reflection, before it is broken into sparks.
fn glitter_lobe(normal: vec3f, view: vec3f, light: vec3f, power: f32) -> f32 {
    return max(dot(normal, light), 0.0) * pow(max(dot(reflect(-view, normal), light), 1e-6), power);
}

/// From 0.6 to 1.4, changing from one cell to the next.
fn sparkle(cell: vec2f) -> f32 {
    return 0.6 + 0.8 * mix(hash(floor(cell)), hash(floor(3.7 * cell + 13.0)), 0.3);
}
