//! The rules of a render pass, written as plainly as they can be: nothing is remembered but what was last set.

use super::scene::{Call, DrawCall, Reader, Scene};
use crate::rig::{EDGE, STRIDE};
use std::collections::HashMap;
use tercet_renderer_core::*;

/// A draw with all the state that its pipeline reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawn {
    pub call: DrawCall,
    pub pipeline: Pipeline,
    /// By rising index, each with the first byte of its recorded uniform.
    pub groups: Vec<(Group, Option<u8>)>,
    /// Their first byte.
    pub immediates: Option<u8>,
    pub streams: Vec<(Buffer, u64)>,
    pub indices: Option<Buffer>,
    pub scissor: Rect,
}

#[derive(Debug)]
pub struct Mistake {
    /// The call that makes it.
    pub at: usize,
    /// The name of an `ErrorKind`.
    pub kind: &'static str,
}

type Checked<T = ()> = Result<T, &'static str>;

fn require(holds: bool, kind: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(kind) }
}

fn suits(packed_for: Option<Reader>, reader: Reader) -> Checked {
    require(packed_for.is_none_or(|packed_for| packed_for == reader), "WrongUniforms")
}

pub fn draws(scene: &Scene, calls: &[Call]) -> Result<Vec<Drawn>, Mistake> {
    let mut state = State { scissor: Rect::new(0, 0, EDGE, EDGE), ..State::default() };
    let mut draws = Vec::new();
    for (at, call) in calls.iter().enumerate() {
        draws.extend(state.apply(scene, call).map_err(|kind| Mistake { at, kind })?);
    }
    Ok(draws)
}

#[derive(Default)]
struct State {
    pipeline: Option<Pipeline>,
    groups: HashMap<u32, Group>,
    /// These two end with whose block they are, unless they are plain bytes.
    camera: Option<(u8, Option<Reader>)>,
    immediates: (usize, u8, Option<Reader>),
    /// Each with the number of elements that it holds.
    streams: HashMap<u32, (BufferRange, u64)>,
    indices: Option<Buffer>,
    scissor: Rect,
}

impl State {
    fn apply(&mut self, scene: &Scene, call: &Call) -> Checked<Option<Drawn>> {
        let exists = |buffer| scene.vertex_buffers.contains_key(&buffer) || scene.index_buffers.contains_key(&buffer);
        match *call {
            Call::Pipeline(pipeline) => {
                require(scene.pipelines.contains_key(&pipeline), "StaleHandle")?;
                self.pipeline = Some(pipeline);
            }
            Call::Group(index, group) => {
                require(index < 4, "OutOfRange")?;
                require(scene.groups.contains_key(&group), "StaleHandle")?;
                self.groups.insert(index, group);
            }
            Call::Camera(value) => self.camera = Some((value, None)),
            Call::CameraBlock(reader, value) => self.camera = Some((value, Some(reader))),
            Call::Immediates(size, value) => self.immediates = (size, value, None),
            Call::ImmediateBlock(reader, value) => self.immediates = (16, value, Some(reader)),
            Call::Vertices(stream, range) => {
                require(stream < 8, "OutOfRange")?;
                require(exists(range.buffer), "StaleHandle")?;
                let size = *scene.vertex_buffers.get(&range.buffer).ok_or("WrongUse")?;
                let end = range.end.unwrap_or(size);
                require(end <= size, "OutOfRange")?;
                require(range.offset % 4 == 0, "Misaligned")?;
                self.streams.insert(stream, (range, (end - range.offset) / u64::from(STRIDE)));
            }
            Call::Indices(buffer) => {
                require(exists(buffer), "StaleHandle")?;
                require(scene.index_buffers.contains_key(&buffer), "WrongUse")?;
                self.indices = Some(buffer);
            }
            Call::Scissor(Rect { x, y, width, height }) => {
                self.scissor = Rect::new(x, y, width.min(EDGE - x), height.min(EDGE - y));
            }
            Call::Draw(ref draw) if draw.elements.is_empty() || draw.instances.is_empty() => {}
            Call::Draw(ref draw) => return self.draw(scene, draw).map(Some),
        }
        Ok(None)
    }

    fn draw(&self, scene: &Scene, call: &DrawCall) -> Checked<Drawn> {
        let pipeline = self.pipeline.ok_or("NoPipeline")?;
        let facts = scene.pipelines[&pipeline];
        let (mut groups, mut immediates) = (Vec::new(), None);
        if facts.moved {
            suits(self.immediates.2, facts.reader)?;
            require(self.immediates.0 >= 16, "MissingUniforms")?;
            immediates = Some(self.immediates.1);
            groups.push(self.camera_group(scene, facts.reader)?);
        }
        if facts.textured {
            let group = *self.groups.get(&1).ok_or("MissingGroup")?;
            require(scene.groups[&group].index == 1, "WrongGroup")?;
            scene.groups[&group].error.map_or(Ok(()), Err)?;
            groups.push((group, None));
        }

        let mut streams = Vec::new();
        for stream in 0..=u32::from(facts.instanced) {
            let &(range, elements) = self.streams.get(&stream).ok_or("MissingVertices")?;
            require(elements > 0, "TooFewVertices")?;
            streams.push((range.buffer, range.offset));
        }
        let indices = if call.indexed { Some(self.indices.ok_or("MissingIndices")?) } else { None };
        let vertices = match indices {
            Some(buffer) => vertices_named(&scene.index_buffers[&buffer], call, facts.strip)?,
            None => call.elements.clone().map(u64::from).collect(),
        };
        require(vertices.iter().all(|&vertex| vertex < self.streams[&0].1), "TooFewVertices")?;
        require(!facts.instanced || u64::from(call.instances.end) <= self.streams[&1].1, "TooFewVertices")?;
        Ok(Drawn { call: call.clone(), pipeline, groups, immediates, streams, indices, scissor: self.scissor })
    }

    fn camera_group(&self, scene: &Scene, reader: Reader) -> Checked<(Group, Option<u8>)> {
        match (self.groups.get(&0), self.camera) {
            (Some(group), _) if scene.groups[group].index == 0 => {
                suits(scene.groups[group].packed_for, reader).map(|()| (*group, None))
            }
            (_, Some((camera, packed_for))) => suits(packed_for, reader).map(|()| (scene.implicit_group, Some(camera))),
            (Some(_), None) => Err("WrongGroup"),
            (None, None) => Err("MissingUniforms"),
        }
    }
}

fn vertices_named(indices: &[u16], call: &DrawCall, is_strip: bool) -> Checked<Vec<u64>> {
    let drawn = indices.get(call.elements.start as usize..call.elements.end as usize).ok_or("OutOfRange")?;
    require(is_strip || !drawn.contains(&u16::MAX), "Invalid")?;
    let vertex = |&index: &u16| u64::try_from(i32::from(index) + call.base_vertex).map_err(|_| "Invalid");
    drawn.iter().filter(|&&index| index != u16::MAX).map(vertex).collect()
}
