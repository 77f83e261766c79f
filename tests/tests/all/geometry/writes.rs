//! After small writes, the emulations' copies draw what copies made afresh do.

use super::*;
use crate::harness::{drawn, gl_setups, on, on_every_backend};
use anyhow::{Context, ensure};
use fastrand::Rng;
use tercet::glam::vec4;
use tercet_tests::drawing::{GROUND, SIZE};

/// The vertices that are drawn, and as many indices. The halves hold whole primitives.
const COUNT: u32 = 2400;
const HALF: u32 = COUNT / 2;
/// Before the draw's own, in each buffer.
const SKIPPED: u32 = 6;
const RESTART: u32 = u32::MAX;

/// Small primitives all over the picture, so that few hide others.
struct Model {
    rng: Rng,
    topology: Topology,
    format: Option<IndexFormat>,
    vertices: Vec<u8>,
    indices: Vec<u32>,
}

impl Model {
    fn new(topology: Topology, format: Option<IndexFormat>, seed: u64) -> Self {
        let indices = vec![0; (SKIPPED + COUNT) as usize];
        let mut model = Self { rng: Rng::with_seed(seed), topology, format, vertices: Vec::new(), indices };
        model.vertices.resize(STRIDE * model.slot(COUNT) as usize, 0);
        for place in 0..COUNT {
            model.move_vertex(place);
            model.change_index(place);
            if topology.is_strip() && (place == HALF || model.rng.u8(..) < 8) {
                model.indices[(SKIPPED + place) as usize] = RESTART;
            }
        }
        model
    }

    /// With 32 bits, the second half lies beyond the reach of 16.
    fn slot(&self, place: u32) -> u32 {
        SKIPPED + place + if self.format == Some(IndexFormat::U32) && place >= HALF { 66_000 } else { 0 }
    }

    /// Gives the bytes that have changed.
    fn move_vertex(&mut self, place: u32) -> Range<usize> {
        let (row, along) = (place / 90, place % 90);
        let x = if row % 2 == 0 { along } else { 89 - along } as f32 + 4.0 * self.rng.f32();
        let vertex = element(x, 3.4 * row as f32 + 5.0 * self.rng.f32(), self.rng.u8(..));
        let start = STRIDE * self.slot(place) as usize;
        self.vertices[start..start + STRIDE].copy_from_slice(&vertex);
        start..start + STRIDE
    }

    /// It names a vertex nearby, in the same half. A restart stays.
    fn change_index(&mut self, place: u32) {
        let first = place / HALF * HALF;
        let near = place.saturating_add_signed(self.rng.i32(-3..=3)).clamp(first, first + HALF - 1);
        if self.indices[(SKIPPED + place) as usize] != RESTART {
            self.indices[(SKIPPED + place) as usize] = self.slot(near);
        }
    }

    fn write_indices(&self, device: &mut Device, mesh: &Mesh, places: Range<u32>) -> Result<()> {
        let (Some(buffer), Some(format)) = (mesh.indices, self.format) else { return Ok(()) };
        let (first, size) = ((SKIPPED + places.start) as usize, format.size() as usize);
        let indices = self.indices[first..][..places.len()].iter();
        let bytes: Vec<u8> = indices.flat_map(|index| index.to_le_bytes().into_iter().take(size)).collect();
        Ok(device.write_buffer(buffer.at((first * size) as u64), &bytes)?)
    }

    fn create(&self, device: &mut Device, pipeline: Pipeline, instances: Buffer) -> Result<Mesh> {
        let short = || self.indices.iter().map(|&index| index as u16).collect::<Vec<_>>();
        let indices = self.format.map(|format| match format {
            IndexFormat::U16 => device.create_indices("indices", &short()),
            IndexFormat::U32 => device.create_indices("indices", &self.indices),
        });
        // The base vertex undoes the offset, and has the indices rewritten.
        let vertices = device.create_vertices("vertices", &self.vertices)?.at(2 * STRIDE as u64);
        let elements = if indices.is_some() { SKIPPED..SKIPPED + COUNT } else { SKIPPED - 2..SKIPPED - 2 + COUNT };
        Ok(Mesh {
            pipeline,
            vertices,
            instances: instances.into(),
            indices: indices.transpose()?,
            elements,
            base_vertex: -2,
        })
    }

    /// A few small writes. Some rounds also move a restart, or join the halves.
    fn edit(&mut self, device: &mut Device, mesh: &Mesh, round: u32) -> Result<()> {
        // The ends, and where one page of indices meets the next.
        let edges = [0, COUNT - 5, HALF - 2, 256 - SKIPPED, 512 - SKIPPED - 5];
        for first in [self.rng.u32(..COUNT - 5), edges[round as usize % edges.len()]] {
            if round % 3 != 1 {
                for place in first..first + 5 {
                    let bytes = self.move_vertex(place);
                    device.write_buffer(mesh.vertices.buffer.at(bytes.start as u64), &self.vertices[bytes])?;
                }
            }
            if !round.is_multiple_of(3) {
                (first..first + 5).for_each(|place| self.change_index(place));
                self.write_indices(device, mesh, first..first + 5)?;
            }
        }
        let (place, index) = match round {
            3 if self.topology.is_strip() => (self.rng.u32(..COUNT), RESTART),
            5 => (HALF - 2, self.slot(HALF + 1)),
            _ => return Ok(()),
        };
        self.indices[(SKIPPED + place) as usize] = index;
        self.write_indices(device, mesh, place..place + 1)
    }
}

fn follows_writes(device: &mut Device, mut model: Model, is_flat: bool) -> Result<()> {
    let colors = if model.format == Some(IndexFormat::U32) { VertexFormat::Unorm8x4 } else { VertexFormat::Snorm8x4 };
    let pipeline = pipeline(device, model.topology, is_flat, colors)?;
    let instances = device.create_vertices("instance", &element(0.0, 0.0, 90))?;
    let once = || std::iter::once(0..1);
    let mesh = model.create(device, pipeline, instances)?;
    let first = mesh.picture(device, once())?;
    for round in 0..9 {
        model.edit(device, &mesh, round)?;
        let found = mesh.picture(device, once())?;
        // Rounds 3 and 5 may have all made again, which would hide a fault.
        if [2, 4, 8].contains(&round) {
            let fresh = model.create(device, pipeline, instances)?;
            let expected = fresh.picture(device, once())?;
            ensure!(found == expected && found != first, "round {round} differs, or shows no write");
            fresh.indices.into_iter().chain([fresh.vertices.buffer]).try_for_each(|buffer| device.destroy(buffer))?;
        }
    }
    Ok(device.destroy(mesh.vertices.buffer)?)
}

#[test]
fn small_writes_give_the_picture_of_new_buffers() -> Result<()> {
    let formats = [None, Some(IndexFormat::U16), Some(IndexFormat::U32)];
    let shapes = TOPOLOGIES.into_iter().flat_map(|topology| formats.map(|format| (topology, format)));
    let cases: Vec<_> = shapes.flat_map(|shape| [(shape, false), (shape, true)]).collect();
    gl_setups().filter(|setup| setup.bare || setup.backend == BackendKind::Gles3).try_for_each(|setup| {
        on(setup, |device| {
            cases.iter().zip(0..).try_for_each(|(&((topology, format), is_flat), seed)| {
                let followed = follows_writes(device, Model::new(topology, format, seed), is_flat);
                followed.context(format!("{setup}, {topology:?}, {format:?}, flat: {is_flat}"))
            })
        })
    })
}

#[test]
fn a_base_vertex_may_go_back_as_far_as_the_new_indices_allow() {
    on_every_backend(|device| {
        let mut mesh = sprites(device, 1)?;
        let mut indices = [2u16; 1200];
        indices[0] = 1;
        let corners = [(4.0, 0.0), (0.0, 4.0), (0.0, 0.0)].map(|(x, y)| element(x, y, 51));
        mesh.vertices = device.create_vertices("corners", corners.as_flattened())?.into();
        let buffer = device.create_indices("indices", &indices)?;
        (mesh.indices, mesh.elements, mesh.base_vertex) = (Some(buffer), 0..1200, -1);
        mesh.picture(device, std::iter::once(0..1))?.expect(|_, _| GROUND)?;
        device.write(buffer, &[2u16, 3, 4])?;
        mesh.base_vertex = -2;
        let found = mesh.picture(device, std::iter::once(0..1))?.at(0, 0);
        ensure!(found.x == 0.2, "{found}");
        Ok(())
    });
}

/// Small values let GLSL ES 100 multiply in one float.
#[test]
fn one_large_value_in_a_long_buffer_is_noticed() {
    let shader = compile(
        "ranges",
        "struct Varyings { @builtin(position) clip: vec4f, @location(0) red: f32 }
        @vertex fn place(@location(0) n: u32) -> Varyings { return Varyings(vec4f(0, 0, 0, 1), f32(n * 77u % 251u)); }
        @fragment fn fill(in: Varyings) -> @location(0) vec4f { return vec4f(in.red / 255.0, 0, 0, 1); }",
    );
    on_every_backend(|device| {
        let pipeline =
            device.create_pipeline(PipelineDesc::new(shader.clone()).topology(Topology::Points).target(RGBA))?;
        let (numbers, mut rng) = (device.create_vertices("numbers", &[1u32; 3000])?, Rng::with_seed(3));
        for vertex in [0, 127, 128, 1500, 2999] {
            for value in [rng.u32(..200), rng.u32(1 << 30..), rng.u32(..200)] {
                device.write(numbers.at(4 * u64::from(vertex)), &[value])?;
                let picture = drawn(device, pipeline, |pass| {
                    pass.set_vertices(0, numbers);
                    pass.draw(vertex..vertex + 1);
                })?;
                let (found, red) = (picture.at(SIZE[0] / 2, SIZE[1] / 2), value.wrapping_mul(77) % 251);
                ensure!(found == vec4(red as f32 / 255.0, 0.0, 0.0, 1.0), "{value} at {vertex} gives {found}");
            }
        }
        Ok(())
    });
}
