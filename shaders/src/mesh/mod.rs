//! Triangle meshes, and a few shapes to build scenes from.

mod shapes;

use crate::wgsl::vertex::{MeshInput, Placement};
use tercet::glam::{Mat3, Mat4, Vec2, Vec3};
use tercet::{Buffer, BufferDesc, Device, Error, Index, Label, Packed, Pass, VertexLayout};

/// A corner of a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeshVertex {
    /// Where it is.
    pub position: Vec3,
    /// The unit vector out of the surface.
    pub normal: Vec3,
    /// Its place in a texture.
    pub uv: Vec2,
    /// Multiplies the surface's colour.
    pub color: Vec3,
}

impl MeshVertex {
    /// A white vertex.
    pub fn new(position: Vec3, normal: Vec3, uv: Vec2) -> Self {
        Self { position, normal, uv, color: Vec3::ONE }
    }
}

/// Triangles on the CPU. Their fronts run counter-clockwise.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// The corners.
    pub vertices: Vec<MeshVertex>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
}

impl Mesh {
    /// Moves every vertex.
    #[must_use]
    pub fn transformed(mut self, transform: Mat4) -> Self {
        let for_normals = Mat3::from_mat4(transform).inverse().transpose();
        for vertex in &mut self.vertices {
            vertex.position = transform.transform_point3(vertex.position);
            vertex.normal = (for_normals * vertex.normal).normalize_or_zero();
        }
        if transform.determinant() < 0.0 {
            self.indices.reverse();
        }
        self
    }

    /// Gives every vertex one colour.
    #[must_use]
    pub fn painted(mut self, color: Vec3) -> Self {
        self.vertices.iter_mut().for_each(|vertex| vertex.color = color);
        self
    }

    /// Gives each vertex the mean normal of the triangles that share it.
    #[must_use]
    pub fn smoothed(mut self) -> Self {
        let mut sums = vec![Vec3::ZERO; self.vertices.len()];
        for (indices, [a, b, c]) in self.triangles() {
            let area = (b.position - a.position).cross(c.position - a.position);
            for index in indices {
                sums[index] += area;
            }
        }
        for (vertex, sum) in self.vertices.iter_mut().zip(sums) {
            vertex.normal = sum.normalize_or(vertex.normal);
        }
        self
    }

    /// Adds the triangles of `other`.
    pub fn append(&mut self, other: &Self) {
        let first = self.vertices.len() as u32;
        self.indices.extend(other.indices.iter().map(|index| first + index));
        self.vertices.extend_from_slice(&other.vertices);
    }

    /// Copies it to the device, with tangents that follow its uv.
    pub fn upload(&self, device: &mut Device, label: impl Into<Label>) -> Result<GpuMesh, Error> {
        let label = label.into();
        let size = (self.vertices.len().max(1) * MeshInput::SIZE) as u64;
        let desc = BufferDesc::new(label.clone(), size).vertices().retained();
        let vertices = device.create_buffer_with(desc, &self.with_tangents())?;
        let short: Result<Vec<u16>, _> = self.indices.iter().map(|&index| u16::try_from(index)).collect();
        let indices = match short {
            Ok(short) if !short.contains(&u16::MAX) => upload_indices(device, label, &short)?,
            _ => upload_indices(device, label, &self.indices)?,
        };
        Ok(GpuMesh { vertices, indices, count: self.indices.len() as u32 })
    }

    /// The corners of each triangle. One with an index out of range is left out: drawing it is an error.
    pub(crate) fn triangles(&self) -> impl Iterator<Item = ([usize; 3], [&MeshVertex; 3])> {
        self.indices.chunks_exact(3).filter_map(|triangle| {
            let [a, b, c] = [triangle[0] as usize, triangle[1] as usize, triangle[2] as usize];
            Some(([a, b, c], [self.vertices.get(a)?, self.vertices.get(b)?, self.vertices.get(c)?]))
        })
    }

    fn with_tangents(&self) -> Vec<MeshInput> {
        let mut tangents = vec![(Vec3::ZERO, Vec3::ZERO); self.vertices.len()];
        for (indices, [a, b, c]) in self.triangles() {
            let (first, second) = (b.position - a.position, c.position - a.position);
            let (first_uv, second_uv) = (b.uv - a.uv, c.uv - a.uv);
            let side = first_uv.perp_dot(second_uv).signum();
            let along_u = (first * second_uv.y - second * first_uv.y) * side;
            let along_v = (second * first_uv.x - first * second_uv.x) * side;
            for index in indices {
                tangents[index].0 += along_u;
                tangents[index].1 += along_v;
            }
        }
        let input = |(&MeshVertex { position, normal, uv, color }, (along_u, along_v)): (_, (Vec3, Vec3))| {
            let tangent = along_u.reject_from_normalized(normal).normalize_or_zero();
            let tangent = tangent.extend(normal.cross(tangent).dot(along_v).signum());
            MeshInput { position, normal, uv, color, tangent }
        };
        self.vertices.iter().zip(tangents).map(input).collect()
    }
}

pub(crate) fn upload_indices<I: Index>(device: &mut Device, label: Label, indices: &[I]) -> Result<Buffer, Error> {
    let size = (indices.len().max(1) * I::SIZE) as u64;
    device.create_buffer_with(BufferDesc::new(label, size).indices(I::FORMAT).retained(), indices)
}

/// A [`Mesh`] on a device. Its vertices are the WGSL struct `mesh::vertex::MeshInput`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuMesh {
    vertices: Buffer,
    indices: Buffer,
    count: u32,
}

impl GpuMesh {
    /// The layout of the vertices, for a shader that takes only some of them.
    pub fn layout() -> VertexLayout {
        VertexLayout::of::<MeshInput>()
    }

    /// Draws it with the pass's pipeline.
    pub fn draw(&self, pass: &mut Pass) {
        pass.set_vertices(0, self.vertices);
        pass.set_indices(self.indices);
        pass.draw_indexed(0..self.count);
    }

    /// Frees the buffers.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.vertices)?;
        device.destroy(self.indices)
    }

    pub(crate) fn draw_at(&self, pass: &mut Pass, model: Mat4, id: u8) {
        pass.set_uniforms(&Placement { model, id: f32::from(id) / 255.0 });
        self.draw(pass);
    }
}
