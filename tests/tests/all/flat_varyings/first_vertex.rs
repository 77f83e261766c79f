//! Where the vertices differ, the first one's value is used.
//!
//! The expected picture is drawn without flat varyings, from a list in which the CPU has given each primitive one
//! colour. So a line must also cover the same pixels as it does there.

use crate::harness::{compile, drawn, on_every_backend};
use anyhow::{Context, Result, ensure};
use std::ops::Range;
use tercet::glam::{Vec2, Vec4, vec2, vec4};
use tercet::*;
use tercet_tests::Picture;
use tercet_tests::drawing::*;

/// The entry points make one colour in different ways. Each w is a power of two, which moves no vertex.
const SHADER: &str = "
struct Vertex { @location(0) at: vec2f, @location(1) tint: vec4f, @location(2) number: u32, @location(3) lift: f32 }
struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) tint: vec2f,
    @location(1) @interpolate(flat) number: u32,
    @location(2) @interpolate(flat) lift: f32,
}
struct Either { @builtin(position) position: vec4f, @location(0) @interpolate(flat, either) tint: vec4f }
var<private> runs = 0u;

fn place(in: Vertex, w: f32) -> vec4f { return vec4f(in.at.x, in.at.y + in.lift, 0.0, 1.0) * w; }
fn distance_of(number: u32) -> f32 { return array(1.0, 8.0, 0.25)[number % 3u]; }

@vertex fn own_attributes(in: Vertex) -> Varyings {
    return Varyings(place(in, 2.0), in.tint.xy, in.number, in.lift);
}
@vertex fn shared_attribute(in: Vertex) -> Varyings {
    runs += 1u;
    return Varyings(place(in, distance_of(in.number)) * vec4f(f32(runs), 1.0, 1.0, 1.0), in.tint.xy, in.number, in.lift);
}
@vertex fn own_index(in: Vertex, @builtin(vertex_index) index: u32) -> Varyings {
    return Varyings(place(in, distance_of(in.number)), in.tint.xy, index, in.lift);
}
@vertex fn shared_index(in: Vertex, @builtin(vertex_index) index: u32) -> Varyings {
    return Varyings(place(in, distance_of(index)), in.tint.xy, index, in.lift);
}
@fragment fn show(in: Varyings) -> @location(0) vec4f {
    return vec4f(in.tint, f32(in.number) * 20.0 / 255.0, 1.0 + in.lift * 0.8);
}

@vertex fn either(in: Vertex) -> Either { return Either(place(in, distance_of(in.number)), in.tint); }
@fragment fn show_either(in: Either) -> @location(0) vec4f { return in.tint; }";

const VERTICES: u32 = 10;
/// Of each instance, in clip space.
const LIFTS: [f32; 3] = [0.0, -0.25, -1.0];
const RESTART: u32 = u32::MAX;
const TOPOLOGIES: [Topology; 5] =
    [Topology::Points, Topology::Lines, Topology::LineStrip, Topology::Triangles, Topology::TriangleStrip];

/// A zigzag through the centres of pixels, where a line's direction decides which end is drawn.
fn position(index: u32) -> Vec2 {
    clip(vec2(1.5 + 2.0 * index as f32, if index.is_multiple_of(2) { 0.5 } else { 4.5 }), SIZE)
}

fn tint(index: u32) -> [u8; 4] {
    [25 * index as u8, 250 - 20 * index as u8, 0, 255]
}

fn mesh(tint: impl Fn(u32) -> [u8; 4]) -> Vec<[u32; 4]> {
    let vertex = |index| {
        let [x, y] = position(index).to_array().map(f32::to_bits);
        [x, y, u32::from_le_bytes(tint(index)), index]
    };
    (0..VERTICES).map(vertex).collect()
}

fn pipeline_desc(shader: &Shader, entry: &'static str, topology: Topology) -> PipelineDesc {
    let per_vertex = VertexLayout::new(16)
        .attribute(0, VertexFormat::Float32x2, 0)
        .attribute(1, VertexFormat::Unorm8x4, 8)
        .attribute(2, VertexFormat::Uint32, 12);
    let mut per_instance = VertexLayout::new(4).attribute(3, VertexFormat::Float32, 0);
    per_instance.per_instance = true;
    let desc = PipelineDesc::new(shader.clone()).vertex(entry).fragment("show").topology(topology);
    desc.stream(per_vertex).stream(per_instance).cull(Cull::Back).target(RGBA)
}

/// WebGPU's primitive assembly.
fn assemble(topology: Topology, vertices: &[u32]) -> Vec<Vec<u32>> {
    let strips = vertices.split(|&vertex| vertex == RESTART);
    let wound = |(index, corners): (usize, &[u32])| vec![corners[0], corners[1 + index % 2], corners[2 - index % 2]];
    match topology {
        Topology::Points => vertices.chunks_exact(1).map(Vec::from).collect(),
        Topology::Lines => vertices.chunks_exact(2).map(Vec::from).collect(),
        Topology::Triangles => vertices.chunks_exact(3).map(Vec::from).collect(),
        Topology::LineStrip => strips.flat_map(|strip| strip.windows(2)).map(Vec::from).collect(),
        _ => strips.flat_map(|strip| strip.windows(3).enumerate().map(wound)).collect(),
    }
}

/// The buffers of the mesh, and a pipeline for the expected pictures.
struct Scene {
    topology: Topology,
    vertices: Buffer,
    lifts: Buffer,
    smooth: Pipeline,
}

impl Scene {
    fn new(device: &mut Device, topology: Topology) -> Result<Self> {
        let list = match topology {
            Topology::LineStrip => Topology::Lines,
            Topology::TriangleStrip => Topology::Triangles,
            list => list,
        };
        Ok(Self {
            topology,
            vertices: device.create_vertices("vertices", &mesh(tint))?,
            lifts: device.create_vertices("lifts", &LIFTS)?,
            smooth: device.create_pipeline(points("plain").topology(list).cull(Cull::Back))?,
        })
    }

    fn draw(&self, device: &mut Device, pipeline: Pipeline, record: impl FnOnce(&mut Pass)) -> Result<Picture> {
        Ok(drawn(device, pipeline, |pass| {
            pass.set_vertices(0, self.vertices);
            pass.set_vertices(1, self.lifts);
            record(pass);
        })?)
    }

    /// Checks a picture of these vertices and instances.
    fn check(
        &self,
        device: &mut Device,
        found: &Picture,
        vertices: &[u32],
        instances: Range<u32>,
        tint: impl Fn(u32) -> [u8; 4],
    ) -> Result<()> {
        let mut list = Vec::new();
        for lift in instances.map(|instance| LIFTS[instance as usize]) {
            for primitive in assemble(self.topology, vertices) {
                let [red, green, ..] = tint(primitive[0]).map(f32::from);
                let color = vec4(red, green, 20.0 * primitive[0] as f32, 255.0 + 204.0 * lift) / 255.0;
                for corner in primitive.into_iter().map(position) {
                    list.push([corner.x, corner.y + lift, color.x, color.y, color.z, color.w]);
                }
            }
        }
        let buffer = device.create_vertices("list", &list)?;
        let expected = drawn(device, self.smooth, |pass| {
            pass.set_vertices(0, buffer);
            pass.draw(0..list.len() as u32);
        })?;
        ensure!(expected.expect(|_, _| GROUND).is_err(), "nothing is in sight");
        found.expect(|x, y| expected.at(x, y))
    }
}

fn in_every_kind_of_draw(entry: &'static str) {
    let shader = compile("first", SHADER);
    on_every_backend(|device| {
        for topology in TOPOLOGIES {
            let scene = Scene::new(device, topology)?;
            let pipeline = device.create_pipeline(pipeline_desc(&shader, entry, topology))?;
            for (vertices, instances) in [(0..VERTICES, 0..1), (2..9, 1..3)] {
                let found =
                    scene.draw(device, pipeline, |pass| pass.draw_instanced(vertices.clone(), instances.clone()))?;
                let checked = scene.check(device, &found, &Vec::from_iter(vertices.clone()), instances, tint);
                checked.with_context(|| format!("{topology:?} of {vertices:?}"))?;
            }
            let is_strip = matches!(topology, Topology::LineStrip | Topology::TriangleStrip);
            let vertices = [9, 4, 2, 3, 4, if is_strip { RESTART } else { 5 }, 6, 7, 8, 6, 9];
            for (base, is_wide, instances) in
                [(0, false, 0..1), (2, true, 0..3), (-5, false, 2..3), (-70_000, true, 1..2)]
            {
                let indices =
                    vertices.map(|vertex| if vertex == RESTART { vertex } else { (vertex as i32 - base) as u32 });
                let indices = match is_wide {
                    true => device.create_indices("wide", &indices)?,
                    false => device.create_indices("narrow", &indices.map(|index| index as u16))?,
                };
                let found = scene.draw(device, pipeline, |pass| {
                    pass.set_indices(indices);
                    pass.draw_indexed_instanced(1..vertices.len() as u32, base, instances.clone());
                })?;
                let checked = scene.check(device, &found, &vertices[1..], instances, tint);
                checked.with_context(|| format!("{topology:?} with a base vertex of {base}"))?;
            }
        }
        Ok(())
    });
}

#[test]
fn from_attributes_that_nothing_else_reads() {
    in_every_kind_of_draw("own_attributes");
}

#[test]
fn from_an_attribute_that_the_position_reads_too() {
    in_every_kind_of_draw("shared_attribute");
}

#[test]
fn from_the_vertex_index() {
    in_every_kind_of_draw("own_index");
}

#[test]
fn from_a_vertex_index_that_the_position_reads_too() {
    in_every_kind_of_draw("shared_index");
}

#[test]
fn after_the_vertices_or_the_indices_change() {
    let shader = compile("first", SHADER);
    let changed = |index| tint(if index < 4 { index + 5 } else { index });
    on_every_backend(|device| {
        for topology in [Topology::Lines, Topology::Triangles] {
            let scene = Scene::new(device, topology)?;
            let pipeline = device.create_pipeline(pipeline_desc(&shader, "own_attributes", topology))?;
            let indices = device.create_indices("indices", &[0u32, 1, 2, 4, 5, 6])?;
            let draw = |device: &mut Device| {
                scene.draw(device, pipeline, |pass| {
                    pass.set_indices(indices);
                    pass.draw_indexed(0..6);
                })
            };
            for _ in 0..2 {
                let found = draw(device)?;
                scene.check(device, &found, &[0, 1, 2, 4, 5, 6], 0..1, tint)?;
            }
            device.write(scene.vertices, &mesh(changed)[..4])?;
            let found = draw(device)?;
            scene.check(device, &found, &[0, 1, 2, 4, 5, 6], 0..1, changed).context("new vertices")?;
            device.write(indices, &[1u32, 2, 0])?;
            let found = draw(device)?;
            scene.check(device, &found, &[1, 2, 0, 4, 5, 6], 0..1, changed).context("new indices")?;
        }
        Ok(())
    });
}

#[test]
fn either_is_the_first_or_the_last_and_never_a_blend() {
    let shader = compile("first", SHADER);
    on_every_backend(|device| {
        let scene = Scene::new(device, Topology::Triangles)?;
        let pipeline =
            device.create_pipeline(pipeline_desc(&shader, "either", scene.topology).fragment("show_either"))?;
        let found = scene.draw(device, pipeline, |pass| pass.draw(0..3))?;
        let is_from = |vertex| {
            let color = Vec4::from(tint(vertex).map(f32::from)) / 255.0;
            let is_ground = |x, y| found.at(x, y).abs_diff_eq(GROUND, 0.01);
            !is_ground(3, 1) && found.expect(|x, y| if is_ground(x, y) { GROUND } else { color }).is_ok()
        };
        ensure!(is_from(0) || is_from(2), "the triangle has the colour of neither vertex");
        Ok(())
    });
}
