//! Trees and grass, made of cut-out cards. Their colours are shades that an instance's tint multiplies.

use super::leaves::{BIRCH, GRASS, SOLID, SPRUCE, uv};
use crate::scenes::props::between;
use fastrand::Rng;
use std::f32::consts::TAU;
use tercet::glam::{Vec2, Vec3, vec2, vec3};
use tercet_shaders::mesh::{Mesh, MeshVertex};

const SPRUCE_HEIGHT: f32 = 16.0;
/// Turning by this each time never lines two branches up.
const GOLDEN_ANGLE: f32 = 2.399_963;

fn level(angle: f32) -> Vec3 {
    vec3(angle.cos(), 0.0, angle.sin())
}

fn shaded(position: Vec3, normal: Vec3, uv: Vec2, shade: f32) -> MeshVertex {
    MeshVertex { color: Vec3::splat(shade), ..MeshVertex::new(position, normal, uv) }
}

pub fn trunk() -> Mesh {
    let mut mesh = Mesh::lathe(&[(0.26, -1.5), (0.06, 10.0)], 5);
    mesh.vertices.iter_mut().for_each(|vertex| vertex.uv = SOLID);
    mesh
}

/// Drooping branches around a dark core.
pub fn spruce(rng: &mut Rng, detailed: bool) -> Mesh {
    let mut mesh = Mesh::lathe(&[(1.0, 3.0), (0.0, SPRUCE_HEIGHT)], 4).painted(Vec3::splat(0.25));
    mesh.vertices.iter_mut().for_each(|vertex| vertex.uv = SOLID);
    let (branches, breadth) = if detailed { (188, 0.36) } else { (44, 0.62) };
    for branch in 0..branches {
        // Branches are shorter towards the top, so more of them are needed there.
        let rise = (branch as f32 / branches as f32).powf(0.85);
        let length = (0.55 + 3.3 * (1.0 - rise)) * between(rng, 0.75, 1.12);
        let out = level(GOLDEN_ANGLE * branch as f32 + rng.f32());
        let root = Vec3::Y * (3.8 + (SPRUCE_HEIGHT - 3.9) * rise);
        let along = (out - Vec3::Y * between(rng, 0.3, 0.8)) * length;
        let side = (out.cross(Vec3::Y) + Vec3::Y * between(rng, -0.6, 0.6)) * length * breadth;
        let (normal, shade) = (out + 0.6 * Vec3::Y, between(rng, 0.75, 1.0) * (0.7 + 0.3 * rise));
        let corner = |x: f32, y: f32| {
            shaded(root + along * y + side * (2.0 * x - 1.0), normal, uv(SPRUCE, vec2(x, y)), shade * (0.3 + 0.7 * y))
        };
        let vertices = vec![corner(0.5, 0.0), corner(0.0, 0.6), corner(0.5, 1.0), corner(1.0, 0.6)];
        mesh.append(&Mesh { vertices, indices: vec![0, 1, 2, 0, 2, 3] });
    }
    mesh
}

/// Sprays of leaves over an egg-shaped crown.
pub fn birch(rng: &mut Rng, detailed: bool) -> Mesh {
    let (middle, reach) = (Vec3::Y * 8.2, vec3(2.7, 4.6, 2.7));
    let (sprays, size) = if detailed { (192, 1.9) } else { (48, 3.2) };
    let mut mesh = Mesh::default();
    for spray in 0..sprays {
        let rise = 1.0 - 1.85 * (spray as f32 + 0.5) / sprays as f32;
        let out = level(GOLDEN_ANGLE * spray as f32) * (1.0 - rise * rise).sqrt() * (0.9 - 0.2 * rise) + Vec3::Y * rise;
        let centre = middle + reach * out * between(rng, 0.55, 1.05);
        let facing = (out + 2.0 * (vec3(rng.f32(), rng.f32(), rng.f32()) - 0.5)).normalize_or(Vec3::Y);
        let (across, up) = facing.any_orthonormal_pair();
        let shade = between(rng, 0.75, 1.0);
        mesh.append(&Mesh::sheet(1, 1, |at| {
            let position = centre + (across * (at.x - 0.5) + up * (at.y - 0.5)) * size;
            let outward = (position - middle) / reach;
            shaded(position, outward + 0.3 * Vec3::Y, uv(BIRCH, at), shade * outward.length().clamp(0.35, 1.0))
        }));
    }
    mesh
}

/// One triangle that stands on its tip, just below `root`.
pub fn tuft(rng: &mut Rng, root: Vec3, size: f32, color: Vec3) -> Mesh {
    let (side, lean) = (level(TAU * rng.f32()) * size, level(TAU * rng.f32()) * 0.3);
    let up = (Vec3::Y + lean) * size.sqrt() * between(rng, 0.55, 1.05);
    let color = color * between(rng, 0.9, 1.4);
    let corner = |x: f32, y: f32| MeshVertex {
        color: color * (0.45 + 0.75 * y),
        ..MeshVertex::new(root + side * (x - 0.5) * 1.3 + up * (y - 0.15), Vec3::Y + lean, uv(GRASS, vec2(x, y)))
    };
    Mesh { vertices: vec![corner(0.5, 0.0), corner(0.0, 1.0), corner(1.0, 1.0)], indices: vec![0, 1, 2] }
}
