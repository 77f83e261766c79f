//! Copies a draw's vertices out in order, to be drawn without indices.
//!
//! That serves primitives whose vertices lie further apart than 16-bit indices reach, and flat varyings, for which a
//! vertex needs [attributes of another](super::first_vertex). A copy is kept until one of its buffers changes.

use super::attributes::Source;
use super::first_vertex::Need;
use super::indices::{Primitives, list_of};
use crate::api::{Gl, MAX_ATTRIBUTES, MAX_BUFFER_SIZE, Pointer, PointerLayout, created};
use crate::objects::{Buffers, Streams};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::rc::{Rc, Weak};
use tercet_renderer_core::backend::{BackendError, BackendResult, host_memory};
use tercet_renderer_core::{MAX_STREAMS, Topology};

/// Each takes at most four floats.
const MAX_VALUES: usize = MAX_BUFFER_SIZE / 16;
/// A draw of so many indices passes [`check`] with any pipeline. Each index of a strip becomes three vertices.
pub(crate) const ALWAYS_FITS: u32 = (MAX_VALUES / MAX_ATTRIBUTES / 3) as u32;

/// While the copies take more bytes than this, those that are idle are deleted.
const BUDGET: usize = 32 << 20;
/// A copy is idle when so many submissions have not drawn it.
const IDLE_SUBMISSIONS: u32 = 64;
/// About the least that a driver spends on a buffer.
const LEAST_SIZE: usize = 4096;

/// `why` starts the message.
pub(crate) fn check(why: &str, attributes: usize, vertices: u64) -> BackendResult {
    let most = MAX_VALUES / attributes.max(1);
    if vertices <= most as u64 {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "{why} the draw's {vertices} vertices must be copied out, and the most is {most}; split the draw"
    )))
}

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
    fn copied_layout(&self) -> PointerLayout {
        match self.source {
            _ if self.need == Need::Both => PointerLayout::floats(4, false),
            Source::Stream { conversion, is_native: true, .. } => {
                PointerLayout { stride: conversion.format.size().next_multiple_of(4) as u16, ..self.layout }
            }
            Source::Stream { .. } => PointerLayout::floats(4, false),
            Source::Counter => self.layout,
        }
    }
}

/// What a copy is made of. The CPU has the contents of the buffers.
#[derive(Clone, Copy)]
pub(crate) struct Vertices<'a> {
    pub columns: &'a Rc<[Column]>,
    pub buffers: &'a Buffers,
    pub streams: &'a Streams,
}

impl Vertices<'_> {
    /// Appends a column's value for a vertex.
    fn push(&self, bytes: &mut Vec<u8>, column: &Column, vertex: u32) {
        match column.source {
            Source::Counter if column.layout.integer => bytes.extend(vertex.to_ne_bytes()),
            Source::Counter => bytes.extend((vertex as f32).to_ne_bytes()),
            Source::Stream { stream, offset, conversion, is_native: true } => {
                bytes.extend(&self.stored(stream, offset, column, vertex)[..conversion.format.size() as usize]);
                bytes.resize(bytes.len().next_multiple_of(4), 0);
            }
            Source::Stream { .. } => bytes.extend(bytemuck::bytes_of(&self.floats(column, vertex))),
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
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    columns: Rc<[Column]>,
    /// The content id and the offset of each stream that those read.
    streams: [(u64, u32); MAX_STREAMS],
    /// The index buffer's content id, and the first index.
    indices: Option<(u64, u32)>,
    count: u32,
    shift: i32,
    topology: Topology,
}

impl Key {
    fn new(from: Vertices, primitives: Primitives) -> Self {
        let mut streams = [(0, 0); MAX_STREAMS];
        for stream in from.columns.iter().filter_map(Column::stream) {
            if let Some((buffer, offset)) = from.streams[stream] {
                streams[stream] = (from.buffers[buffer].content_id, offset);
            }
        }
        let Primitives { draw, indices, topology, .. } = primitives;
        let indices = indices.map(|(buffer, _)| (buffer.content_id, draw.first));
        Self { columns: from.columns.clone(), streams, indices, count: draw.count, shift: primitives.shift(), topology }
    }
}

/// One column of all vertices, then the next.
struct Gathered {
    buffer: glow::Buffer,
    vertices: u32,
    size: usize,
    /// Each lives until a buffer that this was made of changes.
    sources: Vec<Weak<()>>,
    submissions_since_drawn: u32,
}

impl Gathered {
    fn new(gl: &mut Gl, from: Vertices, primitives: Primitives) -> BackendResult<Self> {
        let (list, corners) = (primitives.list()?, list_of(primitives.topology).1);
        let vertex_size: usize = from.columns.iter().map(|column| usize::from(column.copied_layout().stride)).sum();
        let mut bytes = host_memory::with_capacity(vertex_size * list.len())?;
        for column in from.columns.iter() {
            for primitive in list.chunks_exact(corners) {
                for &own in primitive {
                    let [own, first] = [own, primitive[0]].map(|index| index.wrapping_add_signed(primitives.shift()));
                    match column.need {
                        Need::Own => from.push(&mut bytes, column, own),
                        Need::First => from.push(&mut bytes, column, first),
                        Need::Both => {
                            for vertex in [own, first] {
                                bytes.extend(bytemuck::cast_slice(&from.floats(column, vertex)[..2]));
                            }
                        }
                    }
                }
            }
        }

        let buffer = created(gl.calls.create_buffer())?;
        gl.bindings.bind_buffer(glow::ARRAY_BUFFER, buffer);
        gl.calls.buffer_data_u8_slice(glow::ARRAY_BUFFER, &bytes, glow::STATIC_DRAW);
        gl.errors.check_unless_web().inspect_err(|_| gl.bindings.delete_buffer(buffer))?;

        let streams = from.columns.iter().filter_map(|column| from.streams[column.stream()?]);
        let read = streams.map(|(buffer, _)| &from.buffers[buffer]).chain(primitives.indices.unzip().0);
        let sources = read.map(|buffer| buffer.watch()).collect();
        let size = bytes.len().max(LEAST_SIZE);
        Ok(Self { buffer, vertices: list.len() as u32, size, sources, submissions_since_drawn: 0 })
    }
}

#[derive(Default)]
pub(crate) struct Copies(FxHashMap<Key, Gathered>);

impl Copies {
    /// Deletes the copies that are out of date, and those that are idle if there are too many.
    pub fn begin_submission(&mut self, gl: &mut Gl) {
        let is_over_budget = self.0.values().map(|copy| copy.size as u64).sum::<u64>() > BUDGET as u64;
        self.0.retain(|_, copy| {
            copy.submissions_since_drawn = copy.submissions_since_drawn.saturating_add(1);
            let is_stale = copy.sources.iter().any(|source| source.strong_count() == 0);
            let goes = is_stale || is_over_budget && copy.submissions_since_drawn > IDLE_SUBMISSIONS;
            if goes {
                gl.bindings.delete_buffer(copy.buffer);
            }
            !goes
        });
    }

    /// Points the first attributes at a copy of the primitives' vertices, and tells how many it has. The draw has passed
    /// [`check`].
    pub fn set_pointers(&mut self, gl: &mut Gl, from: Vertices, primitives: Primitives) -> BackendResult<u32> {
        let copy = match self.0.entry(Key::new(from, primitives)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Gathered::new(gl, from, primitives)?),
        };
        copy.submissions_since_drawn = 0;
        let mut offset = 0;
        for (column, index) in from.columns.iter().zip(0..) {
            let layout = column.copied_layout();
            gl.bindings.set_pointer(index, Pointer { buffer: copy.buffer, offset, layout });
            offset += copy.vertices * u32::from(layout.stride);
        }
        Ok(copy.vertices)
    }
}
