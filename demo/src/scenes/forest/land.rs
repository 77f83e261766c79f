//! The forest's terrain. The camera starts on a knoll at the origin, and looks along -Z.

use super::leaves::SOLID;
use crate::scenes::props::ramp;
use crate::scenes::relief::{disc, ridges, swell};
use tercet::Error;
use tercet::glam::{Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use tercet_shaders::culling::{Fit, Geometry, Instance};
use tercet_shaders::mesh::Mesh;

pub const WOODED_RADIUS: f32 = 950.0;

fn hill(ground: Vec2, middle: Vec2, reach: Vec2) -> f32 {
    (-((ground - middle) / reach).length_squared()).exp()
}

fn height(ground: Vec2) -> f32 {
    let distance = ground.length();
    let rolling = |size: f32, seed| swell(ground.x / size, ground.y / size, seed);
    let near = 52.0 * hill(ground, vec2(0.0, 25.0), vec2(190.0, 125.0))
        + 62.0 * hill(ground, vec2(-170.0, -300.0), vec2(170.0, 75.0))
        + 78.0 * hill(ground, vec2(270.0, -520.0), vec2(250.0, 100.0))
        + 85.0 * hill(ground, vec2(-200.0, -900.0), vec2(420.0, 130.0))
        + 14.0 * rolling(170.0, 1) * ramp(40.0, 260.0, distance)
        + 0.7 * rolling(17.0, 2);
    let mountains = ramp(1200.0, 4600.0, distance);
    if mountains == 0.0 { near } else { near + 1150.0 * mountains * ridges(ground / 2300.0, 30) }
}

pub fn point(ground: Vec2) -> Vec3 {
    vec3(ground.x, height(ground), ground.y)
}

/// How densely trees stand, from 0 to 1.
pub fn woods(ground: Vec2) -> f32 {
    // The meadow runs down the slope ahead, which keeps the view open.
    let meadow = ((ground - vec2(4.0, -42.0)) / vec2(30.0, 85.0)).length();
    ramp(0.95, 1.2, meadow) * ramp(0.72, 0.5, swell(ground.x / 110.0, ground.y / 110.0, 3))
}

pub fn grass_color(ground: Vec2) -> Vec3 {
    let dryness = swell(ground.x / 9.0, ground.y / 9.0, 4) + 0.5 * swell(ground.x / 2.5, ground.y / 2.5, 5);
    vec3(0.12, 0.21, 0.035).lerp(vec3(0.33, 0.31, 0.08), ramp(-0.7, 1.0, dryness))
}

fn color(position: Vec3, normal: Vec3) -> Vec3 {
    let ground = position.xz();
    let canopy = vec3(0.022, 0.042, 0.018);
    if ground.length() < WOODED_RADIUS {
        return (0.75 * grass_color(ground)).lerp(canopy, woods(ground));
    }
    let altitude = position.y + 110.0 * swell(ground.x / 190.0, ground.y / 190.0, 6);
    let snow = ramp(560.0, 680.0, altitude) * ramp(0.68, 0.82, normal.y);
    canopy.lerp(vec3(0.13, 0.12, 0.11), ramp(300.0, 480.0, altitude)).lerp(Vec3::splat(0.8), snow)
}

/// Adds the ground, and as an exact occluder the part of it that has trees behind it.
pub fn add(geometry: &mut Geometry) -> Result<(), Error> {
    let mut ground = disc([360, 110], [2.0, 6500.0], height);
    for vertex in &mut ground.vertices {
        vertex.color = color(vertex.position, vertex.normal);
        vertex.uv = SOLID;
    }
    geometry.add(&ground, &[Instance::IN_PLACE])?;
    let is_near = |corners: &&[u32]| ground.vertices[corners[0] as usize].position.xz().length() < 0.7 * WOODED_RADIUS;
    let indices = ground.indices.chunks(3).filter(is_near).flatten().copied().collect();
    geometry.add_occluder(&Mesh { indices, ..ground }, &[Instance::IN_PLACE], Fit::Exact)
}
