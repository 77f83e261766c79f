//! Shapes and textures that several scenes are built from.

use anyhow::Result;
use fastrand::Rng;
use std::f32::consts::FRAC_PI_2;
use tercet::glam::{Mat4, Vec2, Vec3, Vec4, vec2, vec3};
use tercet::{Device, Texture};
use tercet_shaders::lit::{Lit, Maps};
use tercet_shaders::mesh::{Mesh, MeshVertex};
use tercet_shaders::noise::{fractal, normal_map};

/// The edge of the generated textures.
pub const TEXELS: usize = 256;

pub fn at(x: f32, y: f32, z: f32) -> Mat4 {
    Mat4::from_translation(vec3(x, y, z))
}

pub fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * rng.f32()
}

/// 0 at `from`, rising smoothly to 1 at `to`.
pub fn ramp(from: f32, to: f32, x: f32) -> f32 {
    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// A box between two corners.
pub fn block(low: [f32; 3], high: [f32; 3]) -> Mesh {
    let (low, high) = (Vec3::from(low), Vec3::from(high));
    Mesh::cuboid(high - low).transformed(Mat4::from_translation((low + high) / 2.0))
}

/// A closed cylinder that stands on the origin.
pub fn post(radius: f32, height: f32, segments: u32) -> Mesh {
    let profile = [(0.0, 0.0), (radius, 0.0), (radius, 0.0), (radius, height), (radius, height), (0.0, height)];
    Mesh::lathe(&profile, segments)
}

/// The face of a worn stone, a unit square whose top is at 0 and whose edges fall to -1. It darkens towards the joints.
pub fn stone(rng: &mut Rng, cells: u32, roundness: f32) -> Mesh {
    let corners = [(); 4].map(|()| vec2(rng.f32() - 0.5, rng.f32() - 0.5) * 0.4 * roundness);
    let sheet = Mesh::sheet(cells, cells, |uv| {
        // Vertices gather at the edges, where the stone bends.
        let square = (2.0 * uv - 1.0).map(|x| (x * FRAC_PI_2).sin()).map(|x| (x * FRAC_PI_2).sin() * 0.5 + x * 0.5);
        let rounded = square * (1.0 - roundness * vec2(square.y, square.x).powf(2.0) * square.abs() * 0.5);
        let askew = corners[0].lerp(corners[1], uv.x).lerp(corners[2].lerp(corners[3], uv.x), uv.y);
        let fall = square.abs().map(|x| 1.0 - 0.6 * roundness * x * x - (1.0 - 0.6 * roundness) * x.powi(16));
        let height = fall.x.max(0.0) * fall.y.max(0.0) - 1.0 - 0.25 * roundness * rng.f32();
        let point = 0.5 * rounded + askew;
        let color = Vec3::splat(0.25 + 0.75 * ramp(-1.1, -0.2, height));
        MeshVertex { color, ..MeshVertex::new(vec3(point.x, height, point.y), Vec3::Y, uv) }
    });
    sheet.smoothed()
}

/// A boulder of radius about 1, cut by random planes.
pub fn rock(rng: &mut Rng) -> Mesh {
    let mut direction = || (vec3(rng.f32(), rng.f32(), rng.f32()) - 0.5).normalize();
    let cuts: Vec<Vec3> = (0..22).map(|index| direction() / (0.62 + 0.015 * index as f32)).collect();
    let mut mesh = Mesh::sphere(1.0, 28).transformed(Mat4::from_rotation_x(FRAC_PI_2));
    for vertex in &mut mesh.vertices {
        // A soft maximum, for worn edges.
        let reach: f32 = cuts.iter().map(|cut| cut.dot(vertex.position).max(0.0).powi(24)).sum();
        vertex.position /= (1.0 + reach).powf(1.0 / 24.0);
    }
    mesh.smoothed()
}

/// A tiling picture, from a linear colour and alpha for each texel's uv and index.
pub fn picture(device: &mut Device, texel: impl Fn(Vec2, usize) -> Vec4) -> Result<Texture> {
    let mut bytes = Vec::with_capacity(4 * TEXELS * TEXELS);
    for index in 0..TEXELS * TEXELS {
        let uv = vec2(((index % TEXELS) as f32 + 0.5) / TEXELS as f32, ((index / TEXELS) as f32 + 0.5) / TEXELS as f32);
        let [r, g, b, a] = texel(uv, index).to_array();
        bytes.extend_from_slice(&[(255.0 * r) as u8, (255.0 * g) as u8, (255.0 * b) as u8, (255.0 * a) as u8]);
    }
    texture(device, &bytes)
}

pub fn texture(device: &mut Device, bytes: &[u8]) -> Result<Texture> {
    Ok(tercet_shaders::square_texture(device, "generated", bytes)?)
}

/// The mottle and bumps of stone.
pub fn grain(device: &mut Device, lit: &mut Lit) -> Result<Maps> {
    let heights = fractal(TEXELS, 8, 5, 1);
    let mottle = fractal(TEXELS, 4, 5, 2);
    let specks = fractal(TEXELS, 64, 2, 3);
    let color = picture(device, |_, index| {
        let shade = 0.25 + 0.6 * mottle[index] + 0.35 * specks[index];
        Vec4::new(shade, shade, shade, 0.7 + 0.4 * heights[index])
    })?;
    let normals = texture(device, &normal_map(&heights, 16.0))?;
    Ok(lit.maps(device, Some(color), Some(normals))?)
}
