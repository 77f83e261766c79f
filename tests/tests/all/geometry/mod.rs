//! The copies that GL's emulations make of vertices, indices and instances: what they draw, and what they cost.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod costs;
mod instances;
mod writes;

use crate::harness::compile;
use anyhow::Result;
use std::ops::Range;
use std::sync::LazyLock;
use tercet::*;
use tercet_tests::Picture;
use tercet_tests::drawing::{RGBA, over_ground};

const EDGE: u32 = 96;
const TOPOLOGIES: [Topology; 5] =
    [Topology::Points, Topology::Lines, Topology::LineStrip, Topology::Triangles, Topology::TriangleStrip];
/// The bytes of a vertex and of an instance: a place in pixels, and four bytes of colour.
const STRIDE: usize = 12;

/// Red is the vertex's and green the instance's. Blue and alpha count them, in steps of 16 of 255.
fn source(interpolation: &str) -> String {
    format!(
        "struct Varyings {{ @builtin(position) clip: vec4f, @location(0) {interpolation} color: vec4f }}
        @vertex fn place(
            @builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32,
            @location(0) corner: vec2f, @location(1) red: vec4f, @location(2) shift: vec2f, @location(3) green: vec4f,
        ) -> Varyings {{
            let clip = (corner + shift) / vec2f(48.0, -48.0) + vec2f(-1.0, 1.0);
            let counts = fract(vec2f(f32(vertex), f32(instance)) / 16.0) * 256.0 / 255.0;
            return Varyings(vec4f(clip, 0.0, 1.0), vec4f(abs(red.x), abs(green.y), counts));
        }}
        @fragment fn fill(in: Varyings) -> @location(0) vec4f {{ return in.color; }}"
    )
}

/// ES 2 reads colours of `Unorm8x4` by itself, and has those of `Snorm8x4` converted.
fn pipeline(device: &mut Device, topology: Topology, is_flat: bool, colors: VertexFormat) -> Result<Pipeline> {
    static SHADERS: LazyLock<[Shader; 2]> =
        LazyLock::new(|| ["", "@interpolate(flat)"].map(|interpolation| compile("copies", &source(interpolation))));
    let layout = |first| {
        VertexLayout::new(STRIDE as u32).attribute(first, VertexFormat::Float32x2, 0).attribute(first + 1, colors, 8)
    };
    let desc = PipelineDesc::new(SHADERS[usize::from(is_flat)].clone()).topology(topology).target(RGBA);
    Ok(device.create_pipeline(desc.stream(layout(0)).stream(layout(2).per_instance()))?)
}

fn element(x: f32, y: f32, color: u8) -> [u8; STRIDE] {
    bytemuck::cast([x.to_le_bytes(), y.to_le_bytes(), [color; 4]])
}

/// All that a draw reads.
#[derive(Clone)]
struct Mesh {
    pipeline: Pipeline,
    vertices: BufferRange,
    instances: BufferRange,
    indices: Option<Buffer>,
    elements: Range<u32>,
    base_vertex: i32,
}

impl Mesh {
    /// Draws each of these ranges of instances.
    fn submit(
        &self,
        device: &mut Device,
        target: Texture,
        draws: impl IntoIterator<Item = Range<u32>>,
    ) -> Result<(), Error> {
        let mut pass = device.pass(over_ground(target))?;
        pass.set_pipeline(self.pipeline);
        pass.set_vertices(0, self.vertices);
        pass.set_vertices(1, self.instances);
        for instances in draws {
            match self.indices {
                Some(indices) => {
                    pass.set_indices(indices);
                    pass.draw_indexed_instanced(self.elements.clone(), self.base_vertex, instances);
                }
                None => pass.draw_instanced(self.elements.clone(), instances),
            }
        }
        device.submit([pass])
    }

    fn picture(&self, device: &mut Device, draws: impl IntoIterator<Item = Range<u32>>) -> Result<Picture> {
        let target = target(device)?;
        self.submit(device, target, draws)?;
        let picture = Picture::new(EDGE, device.read_texture(target)?);
        device.destroy(target)?;
        Ok(picture)
    }
}

fn target(device: &mut Device) -> Result<Texture, Error> {
    device.create_texture(TextureDesc::new("picture", RGBA, EDGE, EDGE).target())
}

/// A square of two pixels from four vertices, and so many instances at the origin.
fn sprites(device: &mut Device, count: u32) -> Result<Mesh> {
    let corners = [(0.0, 0.0), (2.0, 0.0), (0.0, 2.0), (2.0, 2.0)].map(|(x, y)| element(x, y, 200));
    let instances = BufferDesc::new("sprites", STRIDE as u64 * u64::from(count)).vertices().dynamic();
    Ok(Mesh {
        pipeline: pipeline(device, Topology::Triangles, false, VertexFormat::Unorm8x4)?,
        vertices: device.create_vertices("corners", corners.as_flattened())?.into(),
        instances: device.create_buffer(instances)?.into(),
        indices: Some(device.create_indices("square", &[0u16, 1, 2, 2, 1, 3])?),
        elements: 0..6,
        base_vertex: 0,
    })
}
