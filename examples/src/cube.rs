//! A cube from -1 to 1.

use crate::wgsl::mesh::Vertex;
use tercet::glam::{Vec2, Vec3};
use tercet::{Buffer, Device, Error, Pass};

pub struct Cube {
    vertices: Buffer,
    indices: Buffer,
}

impl Cube {
    pub fn new(device: &mut Device) -> Result<Self, Error> {
        let face = |normal: Vec3| {
            let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::NEG_Z };
            [Vec2::ZERO, Vec2::Y, Vec2::X, Vec2::ONE].map(|uv| {
                let position = normal + up.cross(normal) * (2.0 * uv.x - 1.0) + up * (1.0 - 2.0 * uv.y);
                Vertex { position, normal, uv }
            })
        };
        let vertices = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z].map(face);
        let indices: Vec<u16> = (0..6).flat_map(|face| [0, 1, 2, 2, 1, 3].map(|corner| 4 * face + corner)).collect();
        Ok(Self {
            vertices: device.create_vertices("cube", vertices.as_flattened())?,
            indices: device.create_indices("cube", &indices)?,
        })
    }

    /// Draws it from stream 0.
    pub fn draw(&self, pass: &mut Pass, instances: u32) {
        pass.set_vertices(0, self.vertices);
        pass.set_indices(self.indices);
        pass.draw_indexed_instanced(0..36, 0, 0..instances);
    }
}
