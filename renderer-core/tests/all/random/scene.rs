//! The resources of the random passes, what the model knows of each, and the passes themselves.

use crate::rig::{CAMERA, EDGE, Rig, SHADER, STRIDE, pipeline_desc};
use fastrand::Rng;
use std::collections::HashMap;
use std::ops::Range;
use tercet_renderer_core::*;
use tercet_shader_types::{UniformBlock, Values};

/// The two vertex stages that read group 0 and the immediates. Each has blocks of its own there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    Moved,
    Lit,
}

impl Reader {
    /// Its uniform and its immediates. The first byte of each is `value`.
    fn blocks(self, value: u8) -> [UniformBlock; 2] {
        let mut values = Values::new(SHADER.material());
        for name in ["camera", "lamp", "shift", "sway"] {
            values.set(name, &[f32::from_bits(value.into()).into(); 4]).unwrap();
        }
        [values.binding_block(self as u32, 0), values.immediate_block(self as u32, 0)].map(Option::unwrap)
    }
}

#[derive(Clone, Copy)]
pub struct PipelineFacts {
    /// Whether it reads group 0 and the immediates.
    pub moved: bool,
    pub reader: Reader,
    /// Whether it reads group 1.
    pub textured: bool,
    /// Whether it reads stream 1.
    pub instanced: bool,
    pub strip: bool,
}

#[derive(Clone, Copy)]
pub struct GroupFacts {
    /// The index that it was made for.
    pub index: u32,
    /// What drawing with it gives.
    pub error: Option<&'static str>,
    /// Whose block its buffer holds, if that is not plain bytes.
    pub packed_for: Option<Reader>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DrawCall {
    pub indexed: bool,
    pub elements: Range<u32>,
    pub base_vertex: i32,
    pub instances: Range<u32>,
}

#[derive(Clone, Debug)]
pub enum Call {
    Pipeline(Pipeline),
    Group(u32, Group),
    /// Fills the uniform of group 0 with this byte.
    Camera(u8),
    /// This many bytes of this value.
    Immediates(usize, u8),
    /// The same two, as blocks that know their layout.
    CameraBlock(Reader, u8),
    ImmediateBlock(Reader, u8),
    Vertices(u32, BufferRange),
    Indices(Buffer),
    Scissor(Rect),
    Draw(DrawCall),
}

impl Call {
    pub fn record(&self, pass: &mut Pass) {
        match self.clone() {
            Self::Pipeline(pipeline) => pass.set_pipeline(pipeline),
            Self::Group(index, group) => pass.set_group(index, group),
            Self::Camera(value) => pass.set_uniform_bytes(CAMERA, &[value; 16]),
            Self::Immediates(size, value) => pass.set_uniform_bytes(Place::Immediates, &vec![value; size]),
            Self::CameraBlock(reader, value) => pass.set_uniform_block(&reader.blocks(value)[0]),
            Self::ImmediateBlock(reader, value) => pass.set_uniform_block(&reader.blocks(value)[1]),
            Self::Vertices(stream, range) => pass.set_vertices(stream, range),
            Self::Indices(buffer) => pass.set_indices(buffer),
            Self::Scissor(rect) => pass.set_scissor(rect),
            Self::Draw(draw) if draw.indexed => {
                pass.draw_indexed_instanced(draw.elements, draw.base_vertex, draw.instances);
            }
            Self::Draw(draw) => pass.draw_instanced(draw.elements, draw.instances),
        }
    }
}

/// Handles to pick from: those that are right for most draws, and those that are not.
struct Choices<T> {
    usual: Vec<T>,
    odd: Vec<T>,
}

/// A destroyed resource is in none of the maps.
pub struct Scene {
    pub rig: Rig,
    pub pipelines: HashMap<Pipeline, PipelineFacts>,
    pub groups: HashMap<Group, GroupFacts>,
    /// The core's own group 0, for a recorded camera.
    pub implicit_group: Group,
    /// The bytes of each.
    pub vertex_buffers: HashMap<Buffer, u64>,
    pub index_buffers: HashMap<Buffer, Vec<u16>>,
    pipeline_choices: Choices<Pipeline>,
    group_choices: Choices<(u32, Group)>,
    vertex_choices: Choices<BufferRange>,
    index_choices: Choices<Buffer>,
}

impl Scene {
    pub fn new() -> Self {
        let mut rig = Rig::new();
        let (pipelines, pipeline_choices) = pipelines(&mut rig);
        let implicit_group = rig.last_group();
        let (groups, group_choices) = groups(&mut rig);

        let [large, small, tiny, destroyed] = [32, 12, 2, 32].map(|count| rig.vertices(count));
        rig.device.destroy(destroyed).unwrap();
        let size = |buffer| rig.device.buffer_desc(buffer).unwrap().size;
        let vertex_buffers = [large, small, tiny].map(|buffer| (buffer, size(buffer))).into();
        let contents = [
            vec![2, 3, 4, 4, 3, 5],
            vec![7, 6, 5, 4, 3, 2, 2, 2],
            vec![2, 3, 4, u16::MAX, 5, 6],
            vec![0, 1, 2, 3, 30, 31],
            vec![2, 3],
        ];
        let indices = contents.each_ref().map(|indices| rig.indices(indices));
        let index_buffers = indices.into_iter().zip(contents).collect();

        let stride = u64::from(STRIDE);
        let mut odd = vec![tiny.into(), destroyed.into(), indices[0].into(), small.at(2), small.at(12 * stride)];
        odd.extend([large.range(0..5 * stride - 4), small.range(0..13 * stride)]);
        let usual = vec![large.into(), small.into(), large.at(4), large.range(stride..13 * stride)];
        let vertex_choices = Choices { usual, odd };
        let index_choices =
            Choices { usual: indices[..2].to_vec(), odd: [&indices[2..], &[large, destroyed]].concat() };
        Self {
            rig,
            pipelines,
            groups,
            implicit_group,
            vertex_buffers,
            index_buffers,
            pipeline_choices,
            group_choices,
            vertex_choices,
            index_choices,
        }
    }

    /// Most passes start by setting all state, so that many draws pass before the first mistake.
    pub fn random_calls(&self, seed: u64) -> Vec<Call> {
        let mut rng = Rng::with_seed(seed);
        let mut calls = vec![
            Call::Pipeline(rng.choice(&self.pipeline_choices.usual).copied().unwrap()),
            Call::Group(1, self.group_choices.usual[0].1),
            Call::Camera(0),
            Call::Immediates(16, 0),
            Call::Vertices(0, self.vertex_choices.usual[0]),
            Call::Vertices(1, self.vertex_choices.usual[1]),
            Call::Indices(self.index_choices.usual[0]),
        ];
        calls.retain(|_| !is_odd(&mut rng));
        let suits_fast_path = rng.bool();
        for _ in 0..rng.usize(..60) {
            let call = self.random_call(&mut rng);
            let is_slow = matches!(
                call,
                Call::Pipeline(_)
                    | Call::Camera(_)
                    | Call::CameraBlock(..)
                    | Call::Vertices(1.., _)
                    | Call::Group(3, _)
            );
            if !(suits_fast_path && is_slow) {
                calls.push(call);
            }
        }
        calls
    }

    fn random_call(&self, rng: &mut Rng) -> Call {
        let reader = if rng.bool() { Reader::Moved } else { Reader::Lit };
        match rng.u8(..12) {
            0 => Call::Pipeline(self.pipeline_choices.pick(rng)),
            1 | 2 => {
                let (index, group) = self.group_choices.pick(rng);
                Call::Group(index, group)
            }
            3 if rng.u8(..4) == 0 => Call::CameraBlock(reader, rng.u8(..)),
            4 if rng.u8(..4) == 0 => Call::ImmediateBlock(reader, rng.u8(..)),
            3 => Call::Camera(rng.u8(..)),
            4 => Call::Immediates(if is_odd(rng) { 4 } else { 16 << rng.u8(..2) }, rng.u8(..)),
            5 | 6 => Call::Vertices(if is_odd(rng) { 8 } else { rng.u32(..3) }, self.vertex_choices.pick(rng)),
            7 => Call::Indices(self.index_choices.pick(rng)),
            8 => Call::Scissor(Rect::new(rng.u32(..3) * EDGE / 2, 0, EDGE, rng.u32(1..3) * EDGE)),
            _ => Call::Draw(random_draw(rng)),
        }
    }
}

fn is_odd(rng: &mut Rng) -> bool {
    rng.u8(..16) == 0
}

impl<T: Copy> Choices<T> {
    fn pick(&self, rng: &mut Rng) -> T {
        let from = if is_odd(rng) { &self.odd } else { &self.usual };
        from[rng.usize(..from.len())]
    }
}

fn random_draw(rng: &mut Rng) -> DrawCall {
    let mut range = |usual_end: u32| {
        let end = if is_odd(rng) { rng.u32(..15) } else { rng.u32(1..=usual_end) };
        rng.u32(..end.max(1))..end
    };
    let (elements, instances, indexed) = (range(6), range(3), rng.bool());
    let base_vertex = if is_odd(rng) { rng.i32(-5..10) } else { rng.i32(-2..3) };
    DrawCall { indexed, elements, base_vertex: if indexed { base_vertex } else { 0 }, instances }
}

fn pipelines(rig: &mut Rig) -> (HashMap<Pipeline, PipelineFacts>, Choices<Pipeline>) {
    let (mut facts, mut usual) = (HashMap::new(), Vec::new());
    for vertex in ["plain", "moved", "lit", "instanced"] {
        for (fragment, strip) in [("white", false), ("textured", false), ("textured", true)] {
            let topology = if strip { Topology::TriangleStrip } else { Topology::Triangles };
            let desc = pipeline_desc(&SHADER, vertex, fragment).topology(topology);
            let pipeline = rig.device.create_pipeline(desc).unwrap();
            let (moved, instanced, textured) =
                (matches!(vertex, "moved" | "lit"), vertex == "instanced", fragment == "textured");
            let reader = if vertex == "lit" { Reader::Lit } else { Reader::Moved };
            facts.insert(pipeline, PipelineFacts { moved, reader, textured, instanced, strip });
            usual.push(pipeline);
        }
    }
    let destroyed = rig.pipeline("plain", "white");
    rig.device.destroy(destroyed).unwrap();
    (facts, Choices { usual, odd: vec![destroyed] })
}

fn groups(rig: &mut Rig) -> (HashMap<Group, GroupFacts>, Choices<(u32, Group)>) {
    let buffer = rig.buffer(BufferDesc::new("camera", 16).uniform());
    let camera = rig.group(0, |desc| desc.buffer(0, buffer));
    let with_blocks = [Reader::Moved, Reader::Lit].map(|reader| {
        let buffer = rig.buffer(BufferDesc::new("block", 16).uniform());
        rig.device.write_uniform_block(buffer, &reader.blocks(0)[0]).unwrap();
        (rig.group(0, |desc| desc.buffer(0, buffer)), GroupFacts { index: 0, error: None, packed_for: Some(reader) })
    });
    let [first, second, destroyed] = [(); 3].map(|()| rig.image_group());
    let texture = rig.texture();
    let (stale, of_target, empty) = (rig.group_of(texture), rig.group_of(rig.target), rig.group(1, |desc| desc));
    rig.device.destroy(texture).unwrap();
    rig.device.destroy(destroyed).unwrap();
    let facts = [
        (camera, 0, None),
        (first, 1, None),
        (second, 1, None),
        (stale, 1, Some("StaleGroup")),
        (of_target, 1, Some("SamplesOwnTarget")),
        (empty, 1, Some("MissingBinding")),
    ];
    let mut usual = vec![(1, first), (1, second), (0, camera), (0, first), (3, stale)];
    usual.extend(with_blocks.map(|(group, _)| (0, group)));
    let odd = vec![(1, stale), (1, of_target), (1, empty), (1, camera), (1, destroyed), (4, first)];
    let facts = facts.map(|(group, index, error)| (group, GroupFacts { index, error, packed_for: None }));
    (facts.into_iter().chain(with_blocks).collect(), Choices { usual, odd })
}
