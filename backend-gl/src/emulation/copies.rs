//! What [gathered vertices](super::gather) and [batched instances](super::instances) share: copying attributes out of
//! their streams, and keeping the copies from one frame to the next.

use super::attributes::Source;
use super::first_vertex::Need;
use super::primitives::Primitives;
use crate::api::{Gl, PointerLayout};
use crate::objects::{Buffers, Streams};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;
use tercet_renderer_core::backend::Draw;
use tercet_renderer_core::{Buffer, Topology};

/// A copy is idle when so many submissions have not drawn it.
const IDLE_SUBMISSIONS: u32 = 64;
/// One that is out of date waits for so many, since a frame may be several.
const STALE_SUBMISSIONS: u32 = 8;
/// About the least that a driver spends on a buffer.
const LEAST_SIZE: usize = 4096;

/// One attribute of a copy.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Column {
    pub source: Source,
    /// In the stream.
    pub layout: PointerLayout,
    /// Whose value a vertex gets. For both, each has two of four floats, its own first.
    pub need: Need,
}

impl Eq for Column {}

impl Hash for Column {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.source.hash(state);
    }
}

impl Column {
    pub fn stream(&self) -> Option<usize> {
        if let Source::Stream { stream, .. } = self.source { Some(stream) } else { None }
    }

    /// In the copy. What GL can read keeps its format, so that it gives the same values as from the stream.
    pub(super) fn copied_layout(&self) -> PointerLayout {
        let own = PointerLayout { per_instance: false, ..self.layout };
        match self.source {
            _ if self.need == Need::Both => PointerLayout::floats(4, false),
            Source::Stream { conversion, is_native: true, .. } => {
                PointerLayout { stride: conversion.format.size().next_multiple_of(4) as u16, ..own }
            }
            Source::Stream { .. } => PointerLayout::floats(4, false),
            Source::Counter => own,
        }
    }
}

/// What a copy is made of: vertices, or else instances. The CPU has the contents of the buffers.
#[derive(Clone, Copy)]
pub(crate) struct Vertices<'a> {
    pub columns: &'a Rc<[Column]>,
    pub buffers: &'a Buffers,
    pub streams: &'a Streams,
}

impl Vertices<'_> {
    /// The bytes that one takes in a copy.
    pub(super) fn copied_size(&self) -> usize {
        self.columns.iter().map(|column| usize::from(column.copied_layout().stride)).sum()
    }

    /// Appends a column's value for the vertex `own`, of a primitive that starts with the vertex `first`.
    pub(super) fn push(&self, bytes: &mut Vec<u8>, column: &Column, own: u32, first: u32) {
        let vertex = if column.need == Need::First { first } else { own };
        match column.source {
            _ if column.need == Need::Both => {
                for vertex in [own, first] {
                    bytes.extend_from_slice(bytemuck::cast_slice(&self.floats(column, vertex)[..2]));
                }
            }
            Source::Counter if column.layout.integer => bytes.extend_from_slice(&vertex.to_ne_bytes()),
            Source::Counter => bytes.extend_from_slice(&(vertex as f32).to_ne_bytes()),
            Source::Stream { stream, offset, conversion, is_native: true } => {
                let size = conversion.format.size() as usize;
                bytes.extend_from_slice(&self.stored(stream, offset, column, vertex)[..size]);
                bytes.resize(bytes.len().next_multiple_of(4), 0);
            }
            Source::Stream { .. } => bytes.extend_from_slice(bytemuck::bytes_of(&self.floats(column, vertex))),
        }
    }

    fn floats(&self, column: &Column, vertex: u32) -> [f32; 4] {
        match column.source {
            Source::Counter => [vertex as f32, 0.0, 0.0, 1.0],
            Source::Stream { stream, offset, conversion, .. } => {
                conversion.read(self.stored(stream, offset, column, vertex))
            }
        }
    }

    /// The stream's bytes, from `offset` in a vertex on.
    fn stored(&self, stream: usize, offset: u32, column: &Column, vertex: u32) -> &[u8] {
        let (buffer, start) = self.streams[stream].expect("the core has checked that the pipeline's streams are set");
        &self.buffers[buffer].cpu_copy[(start + offset + vertex * u32::from(column.layout.stride)) as usize..]
    }

    /// Those of `vertices` that may have been written after `content_id`, stream after stream.
    pub(super) fn changed(&self, content_id: u64, vertices: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let streams = self.streams.iter().enumerate().filter_map(|(stream, &bound)| {
            let column = self.columns.iter().find(|column| column.stream() == Some(stream))?;
            Some((bound?, column.layout.stride.into()))
        });
        streams.flat_map(move |((buffer, start), stride)| {
            self.buffers[buffer].changed(content_id, start, stride, vertices.clone())
        })
    }

    /// The streams that the columns read.
    fn read_streams(&self) -> Streams {
        let mut streams = Streams::default();
        for stream in self.columns.iter().filter_map(Column::stream) {
            streams[stream] = self.streams[stream];
        }
        streams
    }
}

/// What a copy is of.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    columns: Rc<[Column]>,
    streams: Streams,
    indices: Option<Buffer>,
    part: Part,
}

#[derive(PartialEq, Eq, Hash)]
enum Part {
    Primitives { first: u32, count: u32, base_vertex: i32, topology: Topology },
    Instances { first: u32, vertices_each: u32 },
}

impl Key {
    pub fn of_primitives(from: Vertices, Primitives { draw, indices, topology, .. }: Primitives) -> Self {
        let Draw { first, count, base_vertex, .. } = *draw;
        let part = Part::Primitives { first, count, base_vertex, topology };
        let indices = indices.map(|(buffer, _)| buffer.handle);
        Self { columns: from.columns.clone(), streams: from.read_streams(), indices, part }
    }

    pub fn of_instances(from: Vertices, first: u32, vertices_each: u32) -> Self {
        let part = Part::Instances { first, vertices_each };
        Self { columns: from.columns.clone(), streams: from.read_streams(), indices: None, part }
    }

    /// The highest content id of its buffers, and at least 1. None if one has been deleted.
    pub fn content_id(&self, buffers: &Buffers) -> Option<u64> {
        let mut read = self.streams.iter().flatten().map(|&(buffer, _)| buffer).chain(self.indices);
        read.try_fold(1, |highest, buffer| Some(buffers.get(buffer)?.content_id.max(highest)))
    }
}

#[derive(Default)]
pub(super) struct Kept<T> {
    pub vertices: Option<glow::Buffer>,
    pub indices: Option<glow::Buffer>,
    /// The [content id](Key::content_id) that they are up to date with, or 0 if they must be filled.
    pub as_of: u64,
    /// The most bytes that they have been asked to hold.
    size: usize,
    submissions_since_drawn: u32,
    pub contents: T,
}

#[derive(Default)]
pub(super) struct Copies<T> {
    kept: FxHashMap<Key, Kept<T>>,
    size: usize,
}

impl<T: Default> Copies<T> {
    /// Deletes those that have stayed out of date, and the idle ones while all take more than `idle_budget` bytes.
    pub fn begin_submission(&mut self, gl: &mut Gl, buffers: &Buffers, idle_budget: usize) {
        let is_over_budget = self.size > idle_budget;
        self.kept.retain(|key, copy| {
            copy.submissions_since_drawn = copy.submissions_since_drawn.saturating_add(1);
            let goes = match key.content_id(buffers) {
                None => true,
                Some(content_id) if content_id != copy.as_of => copy.submissions_since_drawn > STALE_SUBMISSIONS,
                Some(_) => is_over_budget && copy.submissions_since_drawn > IDLE_SUBMISSIONS,
            };
            if goes {
                self.size = self.size.saturating_sub(copy.size);
                for buffer in copy.vertices.into_iter().chain(copy.indices) {
                    gl.bindings.delete_buffer(buffer);
                }
            }
            !goes
        });
    }

    /// The copy for a draw, which may be new. None if holding `size` bytes would take all past `budget`.
    pub fn get(&mut self, key: Key, size: usize, budget: usize) -> Option<&mut Kept<T>> {
        let entry = self.kept.entry(key);
        let held = if let Entry::Occupied(known) = &entry { known.get().size } else { 0 };
        let growth = size.max(LEAST_SIZE).saturating_sub(held);
        self.size = Some(self.size.saturating_add(growth)).filter(|&total| total <= budget)?;
        let copy = entry.or_default();
        copy.size += growth;
        copy.submissions_since_drawn = 0;
        Some(copy)
    }
}
