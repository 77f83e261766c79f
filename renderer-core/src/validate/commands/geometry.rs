//! Vertex streams and indices: no draw may read past a buffer's end.

use super::state::{PassState, dirty};
use crate::backend::{Command, Draw};
use crate::error::Checked;
use crate::resources::{BufferRecord, IndexBounds, StreamRequirements};
use crate::validate::desc::buffer::range_size;
use crate::validate::{Checker, aligned, usable, within};
use crate::{Buffer, BufferRange, Error, ErrorKind, Feature, IndexFormat, MAX_STREAMS};
use std::ops::Range;

/// GL counts vertices and instances in an `i32`.
const MAX_COUNT: u64 = i32::MAX as u64;

#[derive(Clone, Copy)]
struct Stream<'a> {
    buffer: Buffer,
    record: &'a BufferRecord,
    offset: u32,
    size: u32,
}

impl Stream<'_> {
    /// How many vertices or instances it holds.
    #[inline]
    fn capacity(&self, required: &StreamRequirements) -> u64 {
        self.size.checked_sub(required.extent).map_or(0, |rest| u64::from(rest / required.stride) + 1)
    }

    fn too_few(&self, needed: u64, available: u64) -> ErrorKind {
        ErrorKind::TooFewVertices { buffer: self.record.desc.label.clone(), needed, available }
    }
}

#[derive(Clone, Copy)]
struct Indices<'a> {
    buffer: Buffer,
    record: &'a BufferRecord,
    format: IndexFormat,
}

#[derive(Default)]
pub(super) struct Geometry<'a> {
    /// From `Call::VerticesEnd`.
    pub next_end: Option<u32>,
    /// What was last set.
    streams: [Option<Stream<'a>>; MAX_STREAMS],
    indices: Option<Indices<'a>>,
    /// What the backend has.
    bound_streams: [(Option<Buffer>, u32); MAX_STREAMS],
    bound_indices: Option<Buffer>,
    /// How many of each the bound buffers hold.
    vertex_capacity: u64,
    instance_capacity: u64,
    index_count: u64,
    /// One past the highest index in the whole buffer. If some of its indices are mistakes, it is past any capacity.
    index_end: u64,
}

impl Geometry<'_> {
    /// The quick test, which nearly every draw passes. It takes an indexed draw to use every index of the buffer.
    ///
    /// If all of `draws` pass, it returns their count for `Stats::vertices`.
    #[inline(always)]
    pub fn surely_fit(&self, draws: &[Draw], indexed: bool) -> Option<u64> {
        let (elements, highest_base_vertex) = match indexed {
            true => (self.index_count, self.vertex_capacity.checked_sub(self.index_end)?),
            false => (self.vertex_capacity, 0),
        };
        draws.iter().try_fold(0u64, |vertices, draw| {
            // A negative base vertex becomes too large to pass.
            let fits = u64::from(draw.base_vertex as u32) <= highest_base_vertex
                && u64::from(draw.first) + u64::from(draw.count) <= elements
                && u64::from(draw.first_instance) + u64::from(draw.instances) <= self.instance_capacity;
            fits.then(|| vertices.wrapping_add(vertices_drawn(draw)))
        })
    }
}

#[inline(always)]
fn vertices_drawn(draw: &Draw) -> u64 {
    u64::from(draw.count) * u64::from(draw.instances)
}

impl<'a> PassState<'a> {
    #[inline(always)]
    pub(super) fn set_vertices(&mut self, stream: u32, buffer: Buffer, offset: u32) -> Checked {
        within(&self.list.label, "the vertex streams", u64::from(stream) + 1, MAX_STREAMS as u64)?;
        let record = self.cx.resources.buffers.get(buffer)?;
        let desc = &record.desc;
        usable(&desc.label, desc.vertices, "vertices")?;
        let end = self.geometry.next_end.take().map(u64::from);
        let size = range_size(BufferRange { buffer, offset: offset.into(), end }, desc)? as u32;
        aligned(&desc.label, "a vertex stream's offset", offset, 4u32)?;
        self.geometry.streams[stream as usize] = Some(Stream { buffer, record, offset, size });
        self.dirty |= dirty::STREAMS;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn set_indices(&mut self, buffer: Buffer) -> Checked {
        let record = self.cx.resources.buffers.get(buffer)?;
        let Some(format) = record.desc.indices else { return usable(&record.desc.label, false, "indices") };
        self.geometry.indices = Some(Indices { buffer, record, format });
        self.dirty |= dirty::INDICES;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn flush_streams(&mut self) -> Checked {
        let Some(pipeline) = self.render_pipeline else { return Err(ErrorKind::NoPipeline) };
        let mut vertices = MAX_COUNT;
        let mut instances = if self.cx.caps.has(Feature::Instancing) { MAX_COUNT } else { 1 };
        for required in &pipeline.streams {
            let Some(stream) = self.geometry.streams[required.stream as usize] else {
                let (pipeline, stream) = (pipeline.info.label.clone(), required.stream);
                return Err(ErrorKind::MissingVertices { pipeline, stream });
            };
            match stream.capacity(required) {
                0 => return Err(stream.too_few(1, 0)),
                capacity if required.per_instance => instances = instances.min(capacity),
                capacity => vertices = vertices.min(capacity),
            }
            self.usage.read_buffer(stream.buffer, &stream.record.desc)?;
            self.bind_stream(required.stream, stream);
        }
        self.geometry.vertex_capacity = vertices;
        self.geometry.instance_capacity = instances;
        self.dirty &= !dirty::STREAMS;
        Ok(())
    }

    #[inline(always)]
    fn bind_stream(&mut self, index: u32, Stream { buffer, offset, .. }: Stream<'_>) {
        let bound = &mut self.geometry.bound_streams[index as usize];
        if *bound != (Some(buffer), offset) {
            *bound = (Some(buffer), offset);
            self.out.commands.push(Command::SetVertices { stream: index as u8, buffer, offset });
        }
    }

    #[inline(always)]
    pub(super) fn flush_indices(&mut self) -> Checked {
        let Some(indices @ Indices { buffer, record, format }) = self.geometry.indices else {
            return Err(ErrorKind::MissingIndices);
        };
        let end = match &record.indices {
            Some(summary) if self.allows(summary.whole) => summary.whole.end.into(),
            Some(_) => MAX_COUNT + 1,
            None => 0,
        };
        self.usage.read_buffer(buffer, &record.desc)?;
        self.bind_indices(indices, record.desc.size >> format.size().ilog2(), end);
        Ok(())
    }

    #[inline(always)]
    fn bind_indices(&mut self, Indices { buffer, format, .. }: Indices<'_>, count: u64, end: u64) {
        self.geometry.index_count = count;
        self.geometry.index_end = end;
        self.dirty &= !dirty::INDICES;
        if self.geometry.bound_indices != Some(buffer) {
            self.geometry.bound_indices = Some(buffer);
            self.out.commands.push(Command::SetIndices { buffer, format });
        }
    }

    /// Whether this pipeline and device can draw with every one of such indices.
    #[inline(always)]
    fn allows(&self, bounds: IndexBounds) -> bool {
        let caps = self.cx.caps;
        let can_restart = || self.is_strip() && caps.has(Feature::PrimitiveRestart);
        bounds.highest() <= caps.limits.index_value && (!bounds.restarts || can_restart())
    }

    #[inline(always)]
    pub(super) fn has_small_integers(&self) -> bool {
        self.render_pipeline.is_some_and(|pipeline| !pipeline.requirements.small_integers.is_empty())
    }

    fn is_strip(&self) -> bool {
        self.render_pipeline.is_some_and(|pipeline| pipeline.info.topology.is_strip())
    }

    /// For the fast path: sets and flushes stream 0, the pipeline's `only` one, unless that could be a mistake or a
    /// conflict.
    #[inline(always)]
    pub(super) fn try_swap_vertices(&mut self, only: &StreamRequirements, buffer: Buffer, offset: u32) -> Option<()> {
        let record = self.cx.resources.buffers.find(buffer)?;
        let stream = Stream { buffer, record, offset, size: (record.desc.size as u32).checked_sub(offset)? };
        let is_plain = record.desc.vertices && !record.desc.storage && offset.is_multiple_of(4);
        if !is_plain || stream.size < only.extent {
            return None;
        }
        self.geometry.vertex_capacity = stream.capacity(only);
        self.geometry.streams[0] = Some(stream);
        self.bind_stream(0, stream);
        Some(())
    }

    /// For the fast path: sets and flushes indices, unless they could be a mistake, a conflict or a restart.
    #[inline(always)]
    pub(super) fn try_swap_indices(&mut self, buffer: Buffer) -> Option<()> {
        let record = self.cx.resources.buffers.find(buffer)?;
        // A buffer with storage use has no summary.
        let summary = record.indices.as_ref()?;
        if summary.whole.restarts || summary.whole.end > self.cx.caps.limits.index_value {
            return None;
        }
        let indices = Indices { buffer, record, format: summary.format };
        self.geometry.indices = Some(indices);
        self.bind_indices(indices, summary.count as u64, summary.whole.end.into());
        Some(())
    }

    /// Checks a run of draws whose state has been flushed. An error has the line of the draw at fault.
    #[inline(never)]
    pub(super) fn draws(&mut self, indexed: bool, run: Range<u32>) -> Result<(), Error> {
        let draws = &self.list.draws[run.start as usize..run.end as usize];
        let vertices = match self.geometry.surely_fit(draws, indexed) {
            Some(vertices) if !self.has_small_integers() => vertices,
            _ => self.check_each(draws, indexed)?,
        };
        self.push_draws(indexed, run, vertices);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn push_draws(&mut self, indexed: bool, run: Range<u32>, vertices: u64) {
        self.stats.vertices = self.stats.vertices.wrapping_add(vertices);
        self.out.commands.push(if indexed { Command::IndexedDraws(run) } else { Command::Draws(run) });
    }

    /// Returns their count for `Stats::vertices`.
    fn check_each(&self, draws: &[Draw], indexed: bool) -> Result<u64, Error> {
        let mut vertices = 0u64;
        for draw in draws {
            let at_draw = |kind| Error::at(kind, draw.site);
            if self.geometry.surely_fit(std::slice::from_ref(draw), indexed).is_none() {
                self.check_fits(draw, indexed).map_err(at_draw)?;
            }
            self.check_small_immediates(draw.immediates).map_err(at_draw)?;
            vertices = vertices.wrapping_add(vertices_drawn(draw));
        }
        Ok(vertices)
    }

    /// The exact test, for a draw that the quick one could not pass.
    fn check_fits(&self, draw: &Draw, indexed: bool) -> Checked {
        let instances = u64::from(draw.first_instance) + u64::from(draw.instances);
        self.check().feature_if(instances > 1, Feature::Instancing)?;
        let end = u64::from(draw.first) + u64::from(draw.count);
        let vertices = match self.geometry.indices {
            Some(indices) if indexed => self.vertices_needed(indices.record, draw, end)?,
            _ => end,
        };
        for required in self.render_pipeline.iter().flat_map(|pipeline| &pipeline.streams) {
            let needed = if required.per_instance { instances } else { vertices };
            if let Some(stream) = self.geometry.streams[required.stream as usize]
                && stream.capacity(required) < needed
            {
                return Err(stream.too_few(needed, stream.capacity(required)));
            }
        }
        within(&self.list.label, "the vertices or instances", vertices.max(instances), MAX_COUNT)
    }

    /// One past the highest vertex that an indexed draw reads. `end` is one past its last index.
    fn vertices_needed(&self, indices: &BufferRecord, draw: &Draw, end: u64) -> Checked<u64> {
        let label = &indices.desc.label;
        within(label, "the indices", end, self.geometry.index_count)?;
        let Some(summary) = &indices.indices else { return Ok(0) };
        let drawn = draw.first as usize..end as usize;
        let bounds = summary.bounds(&indices.contents, drawn.clone());
        if bounds.restarts && !self.is_strip() {
            let problem = "it has the largest index, which only restarts strips; use wider indices";
            return Err(ErrorKind::invalid(label, problem));
        }
        self.check().feature_if(bounds.restarts, Feature::PrimitiveRestart)?;
        self.check_index_values(indices, bounds)?;
        let base_vertex = i64::from(draw.base_vertex);
        if base_vertex < 0 {
            let lowest = i64::from(summary.lowest(&indices.contents, drawn)) + base_vertex;
            if lowest < 0 {
                return Err(ErrorKind::invalid(label, format!("with its base vertex, the draw reads vertex {lowest}")));
            }
        }
        Ok(if bounds.end == 0 { 0 } else { (i64::from(bounds.end) + base_vertex) as u64 })
    }

    fn check_index_values(&self, indices: &BufferRecord, bounds: IndexBounds) -> Checked {
        let caps = self.cx.caps;
        Checker::new(&indices.desc.label, caps).limit("an index's value", bounds.highest(), caps.limits.index_value)
    }

    /// What an indirect draw must stay within. It may name any of the bound indices.
    pub(super) fn indirect_bounds(&self, indexed: bool) -> Checked<[u32; 2]> {
        let geometry = &self.geometry;
        if indexed
            && let Some(Indices { record, .. }) = geometry.indices
            && let Some(summary) = &record.indices
        {
            self.check_index_values(record, summary.whole)?;
        }
        let elements = if indexed { geometry.index_count } else { geometry.vertex_capacity };
        Ok([elements, geometry.instance_capacity].map(|count| count.min(MAX_COUNT) as u32))
    }
}
