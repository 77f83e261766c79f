//! Shapes, each centred on the origin.

use super::{Mesh, MeshVertex};
use std::f32::consts::{FRAC_PI_2, PI, TAU};
use tercet::glam::{Mat4, Vec2, Vec3, vec2, vec3};

impl Mesh {
    /// A sheet of `columns` by `rows` cells. `vertex` gives the corner at each uv from 0 to 1; seen from the front, u
    /// runs to the right and v down.
    pub fn sheet(columns: u32, rows: u32, mut vertex: impl FnMut(Vec2) -> MeshVertex) -> Self {
        let (columns, rows) = (columns.max(1), rows.max(1));
        let mut mesh = Self::default();
        for row in 0..=rows {
            for column in 0..=columns {
                let corner = mesh.vertices.len() as u32;
                mesh.vertices.push(vertex(vec2(column as f32 / columns as f32, row as f32 / rows as f32)));
                if row < rows && column < columns {
                    let below = corner + columns + 1;
                    mesh.indices.extend_from_slice(&[corner, below, below + 1, corner, below + 1, corner + 1]);
                }
            }
        }
        mesh
    }

    /// A rectangle that faces up, with u along X and v along Z.
    pub fn plane(size: Vec2) -> Self {
        Self::sheet(1, 1, |uv| MeshVertex::new(vec3((uv.x - 0.5) * size.x, 0.0, (uv.y - 0.5) * size.y), Vec3::Y, uv))
    }

    /// A box, with uv from 0 to 1 on each face.
    pub fn cuboid(size: Vec3) -> Self {
        let top = Self::plane(Vec2::ONE).transformed(Mat4::from_translation(Vec3::Y * 0.5));
        let sides =
            (0..4).map(|side| Mat4::from_rotation_y(side as f32 * FRAC_PI_2) * Mat4::from_rotation_x(FRAC_PI_2));
        let mut mesh = top.clone();
        for turn in sides.chain([Mat4::from_rotation_x(PI)]) {
            // A quarter turn is not exact in floats, and would leave cracks.
            let exact = Mat4::from_cols_array(&turn.to_cols_array().map(f32::round));
            mesh.append(&top.clone().transformed(exact));
        }
        mesh.vertices.iter_mut().for_each(|vertex| vertex.position *= size);
        mesh
    }

    /// A ball with `segments` cells around its equator.
    pub fn sphere(radius: f32, segments: u32) -> Self {
        Self::sheet(segments, segments / 2, |uv| {
            let (sin, cos) = (PI * uv.y).sin_cos();
            let normal = around_y(vec2(sin.abs(), cos), uv.x);
            MeshVertex::new(normal * radius, normal, uv)
        })
    }

    /// Turns a profile of radii and heights, listed from the bottom up, around the Y axis.
    ///
    /// The surface is smooth, but for a crease wherever a point is given twice.
    pub fn lathe(profile: &[(f32, f32)], segments: u32) -> Self {
        let Some(last) = profile.len().checked_sub(1) else { return Self::default() };
        let point = |index: usize| Vec2::from(profile[index.min(last)]);
        Self::sheet(segments, last as u32, |uv| {
            let index = ((1.0 - uv.y) * last as f32).round() as usize;
            let before = point(index) - point(index.saturating_sub(1));
            let after = point(index + 1) - point(index);
            let outward = -(before.normalize_or_zero() + after.normalize_or_zero()).perp().normalize_or(Vec2::NEG_X);
            MeshVertex::new(around_y(point(index), uv.x), around_y(outward, uv.x), uv)
        })
    }
}

fn around_y(point: Vec2, turns: f32) -> Vec3 {
    let (sin, cos) = (TAU * turns.fract()).sin_cos();
    vec3(point.x * sin, point.y, point.x * cos)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The signed volume is right only if the surface is closed and every triangle faces out.
    #[test]
    fn solids_have_their_volume_and_normals_that_agree_with_their_winding() {
        let can = [(0.0, 0.0), (1.0, 0.0), (1.0, 0.0), (1.0, 2.0), (1.0, 2.0), (0.0, 2.0)];
        let mirrored = Mesh::cuboid(Vec3::ONE).transformed(Mat4::from_scale(vec3(-2.0, 1.0, 1.0)));
        for (mesh, volume) in [
            (Mesh::cuboid(vec3(1.0, 2.0, 3.0)), 6.0),
            (Mesh::sphere(1.0, 64), 4.0 / 3.0 * PI),
            (Mesh::lathe(&can, 64), TAU),
            (mirrored, 2.0),
        ] {
            let mut sum = 0.0;
            for (_, [a, b, c]) in mesh.triangles() {
                let area = (b.position - a.position).cross(c.position - a.position);
                assert!(area.length() < 1e-6 || area.normalize().dot(a.normal) > 0.9);
                sum += area.dot(a.position) / 6.0;
            }
            assert!((sum / volume - 1.0).abs() < 0.01, "{sum} is not {volume}");
        }
    }
}
