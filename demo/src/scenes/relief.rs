//! Noise and meshes for terrain.

use tercet::glam::{FloatExt, Vec2, Vec3, vec3};
use tercet_shaders::mesh::{Mesh, MeshVertex};
use tercet_shaders::noise::random;

/// Smooth noise from -1 to 1, with features about one unit across.
pub fn swell(x: f32, y: f32, seed: u32) -> f32 {
    let (column, row) = (x.floor(), y.floor());
    let corner = |right: i32, down: i32| random((column as i32 + right) as u32, (row as i32 + down) as u32, seed);
    let [across, along] = [x - column, y - row].map(|t| t * t * (3.0 - 2.0 * t));
    2.0 * corner(0, 0).lerp(corner(1, 0), across).lerp(corner(0, 1).lerp(corner(1, 1), across), along) - 1.0
}

/// Sharp ridges from 0 to about 1. Each octave is turned, which hides the lattice.
pub fn ridges(at: Vec2, seed: u32) -> f32 {
    let (mut x, mut y, mut weight, mut sum) = (at.x, at.y, 0.6, 0.0);
    for octave in 0..5 {
        let crest = 1.0 - swell(x, y, seed + octave).abs();
        sum += weight * crest * crest;
        (x, y) = (1.7 * x - 1.2 * y + 0.3, 1.2 * x + 1.7 * y + 0.6);
        weight *= 0.25 + 0.3 * crest;
    }
    sum
}

/// A disc of ground around the origin, whose cells grow with distance so that all look alike from there.
///
/// The rings lie from `radii[0]` to `radii[1]`, and a fan closes the middle.
pub fn disc([spokes, rings]: [u32; 2], radii: [f32; 2], height: impl Fn(Vec2) -> f32) -> Mesh {
    let mesh = Mesh::sheet(spokes, rings, |uv| {
        // Rings crowd more slowly than in perspective, to leave enough for far hills.
        let radius = radii[0].powf(0.25).lerp(radii[1].powf(0.25), uv.y).powi(4) * f32::from(uv.y > 0.0);
        let ground = Vec2::from_angle(std::f32::consts::TAU * (0.25 - uv.x.fract())) * radius;
        MeshVertex::new(vec3(ground.x, height(ground), ground.y), Vec3::Y, Vec2::ZERO)
    });
    mesh.smoothed()
}
