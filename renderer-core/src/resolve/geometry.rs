//! Vertex streams and indices: no draw may read past a buffer's end.

use super::Resolver;
use crate::backend::{Command, Draw};
use crate::check::{Subject, aligned, buffer, usable, within};
use crate::error::Checked;
use crate::index_contents::Reach;
use crate::resources::{BufferRecord, PipelineRecord, StreamNeeds};
use crate::{Buffer, BufferRange, ErrorKind, Feature, IndexFormat, MAX_STREAMS};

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
    #[inline]
    fn capacity(&self, needs: &StreamNeeds) -> u64 {
        self.size.checked_sub(needs.extent).map_or(0, |rest| u64::from(rest / needs.stride) + 1)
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
    pub next_end: Option<u32>,
    streams: [Option<Stream<'a>>; MAX_STREAMS],
    bound_streams: [Option<(Buffer, u32)>; MAX_STREAMS],
    indices: Option<Indices<'a>>,
    bound_indices: Option<Buffer>,
    streams_checked: bool,
    indices_checked: bool,
    vertex_capacity: u64,
    instance_capacity: u64,
    index_count: u64,
    /// One past the highest index in the whole buffer, or too high to pass if its indices need a closer look.
    index_end: u64,
}

impl Geometry<'_> {
    pub fn check_again(&mut self) {
        (self.streams_checked, self.indices_checked) = (false, false);
    }

    /// The quick test, which nearly every draw passes. Gives the vertices that they draw.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn surely_inside(&self, draws: &[Draw], indexed: bool) -> Option<u64> {
        let (last_end, last_base) = match indexed {
            true if !self.indices_checked => return None,
            true => (self.index_count, self.vertex_capacity.checked_sub(self.index_end)?),
            false => (self.vertex_capacity, 0),
        };
        draws.iter().try_fold(0u64, |vertices, draw| {
            let [count, instances] = [draw.count, draw.instances].map(u64::from);
            // A negative base vertex becomes too large to pass.
            let is_inside = u64::from(draw.base_vertex as u32) <= last_base
                && u64::from(draw.first) + count <= last_end
                && u64::from(draw.first_instance) + instances <= self.instance_capacity;
            is_inside.then(|| vertices.wrapping_add(count * instances))
        })
    }
}

impl Resolver<'_> {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn set_vertices(&mut self, stream: u32, buffer: Buffer, offset: u32) -> Checked {
        within(&self.out.label, "the vertex streams", u64::from(stream) + 1, MAX_STREAMS as u64)?;
        let record = self.cx.resources.buffers.get(buffer)?;
        let desc = &record.desc;
        usable(&desc.label, desc.vertices, "vertices")?;
        let range = BufferRange { buffer, offset: offset.into(), end: self.geometry.next_end.take().map(u64::from) };
        let size = buffer::range_size(range, desc)? as u32;
        aligned(&desc.label, "a vertex stream's offset", offset, 4u32)?;
        self.geometry.streams[stream as usize] = Some(Stream { buffer, record, offset, size });
        self.geometry.streams_checked = false;
        Ok(())
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn set_indices(&mut self, buffer: Buffer) -> Checked {
        let record = self.cx.resources.buffers.get(buffer)?;
        let Some(format) = record.desc.indices else { return usable(&record.desc.label, false, "indices") };
        self.geometry.indices = Some(Indices { buffer, record, format });
        self.geometry.indices_checked = false;
        Ok(())
    }

    /// Sets and binds a pipeline's only stream, unless that could be a mistake or a hazard.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn swap_vertices(
        &mut self,
        index: u16,
        buffer: Buffer,
        offset: u32,
        pipeline: &PipelineRecord,
    ) -> Option<()> {
        let [needs @ StreamNeeds { per_instance: false, .. }] = &pipeline.streams[..] else { return None };
        let record = self.cx.resources.buffers.find(buffer)?;
        let stream = Stream { buffer, record, offset, size: (record.desc.size as u32).checked_sub(offset)? };
        let is_plain = record.desc.vertices && !record.desc.storage && offset.is_multiple_of(4);
        if !is_plain || needs.stream != u32::from(index) || stream.size < needs.extent {
            return None;
        }
        let (geometry, binding) = (&mut self.geometry, Some((buffer, offset)));
        geometry.streams[usize::from(index)] = Some(stream);
        geometry.vertex_capacity = stream.capacity(needs).min(MAX_COUNT);
        if std::mem::replace(&mut geometry.bound_streams[usize::from(index)], binding) != binding {
            self.out.commands.push(Command::SetVertices { stream: index as u8, buffer, offset });
        }
        Some(())
    }

    /// Sets and binds indices, unless they could be a mistake, a hazard or a restart.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn swap_indices(&mut self, buffer: Buffer) -> Option<()> {
        let record = self.cx.resources.buffers.find(buffer).filter(|record| !record.desc.storage)?;
        let (format, summary) = (record.desc.indices?, record.indices.as_ref().filter(|it| !it.whole.restarts)?);
        if summary.whole.highest() > self.cx.caps.limits.index_value {
            return None;
        }
        let geometry = &mut self.geometry;
        (geometry.indices, geometry.indices_checked) = (Some(Indices { buffer, record, format }), true);
        (geometry.index_count, geometry.index_end) =
            (record.desc.size >> format.size().ilog2(), summary.whole.end.into());
        if geometry.bound_indices.replace(buffer) != Some(buffer) {
            self.out.commands.push(Command::SetIndices { buffer, format });
        }
        Some(())
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn prepare_draw(&mut self, indexed: bool) -> Checked {
        self.prepare()?;
        if !self.geometry.streams_checked {
            self.bind_streams()?;
        }
        if indexed && !self.geometry.indices_checked {
            self.bind_indices()?;
        }
        Ok(())
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn bind_streams(&mut self) -> Checked {
        let Some(pipeline) = self.pipeline else { return Err(ErrorKind::NoPipeline) };
        let geometry = &mut self.geometry;
        let (mut vertices, mut instances) =
            (MAX_COUNT, if self.cx.caps.has(Feature::Instancing) { MAX_COUNT } else { 1 });
        for needs in &pipeline.streams {
            let Some(stream) = &geometry.streams[needs.stream as usize] else {
                return Err(ErrorKind::MissingVertices { pipeline: pipeline.info.label.clone(), stream: needs.stream });
            };
            let (capacity, least) =
                (stream.capacity(needs), if needs.per_instance { &mut instances } else { &mut vertices });
            if capacity == 0 {
                return Err(too_few(stream, 1, 0));
            }
            *least = capacity.min(*least);
            let binding = Some((stream.buffer, stream.offset));
            if std::mem::replace(&mut geometry.bound_streams[needs.stream as usize], binding) != binding {
                self.hazards.read_buffer(stream.buffer, &stream.record.desc)?;
                let (buffer, offset) = (stream.buffer, stream.offset);
                self.out.commands.push(Command::SetVertices { stream: needs.stream as u8, buffer, offset });
            }
        }
        (geometry.vertex_capacity, geometry.instance_capacity, geometry.streams_checked) = (vertices, instances, true);
        Ok(())
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn bind_indices(&mut self) -> Checked {
        let can_restart = self.can_restart();
        let geometry = &mut self.geometry;
        let Some(Indices { buffer, record, format }) = geometry.indices else { return Err(ErrorKind::MissingIndices) };
        geometry.index_count = record.desc.size >> format.size().ilog2();
        geometry.index_end = match &record.indices {
            Some(summary) if summary.whole.restarts && !can_restart => MAX_COUNT + 1,
            Some(summary) if summary.whole.highest() > self.cx.caps.limits.index_value => MAX_COUNT + 1,
            Some(summary) => summary.whole.end.into(),
            None => 0,
        };
        self.geometry.indices_checked = true;
        if self.geometry.bound_indices.replace(buffer) != Some(buffer) {
            self.hazards.read_buffer(buffer, &record.desc)?;
            self.out.commands.push(Command::SetIndices { buffer, format });
        }
        Ok(())
    }

    fn is_strip(&self) -> bool {
        self.pipeline.is_some_and(|pipeline| pipeline.info.topology.is_strip())
    }

    fn can_restart(&self) -> bool {
        self.is_strip() && self.cx.caps.has(Feature::PrimitiveRestart)
    }

    /// The exact test, for a draw that the quick one could not pass.
    pub(super) fn check_draw(&self, draw: &Draw, indexed: bool) -> Checked {
        let instances = u64::from(draw.first_instance) + u64::from(draw.instances);
        self.subject().feature_if(instances > 1, Feature::Instancing)?;
        let end = u64::from(draw.first) + u64::from(draw.count);
        let vertices = match self.geometry.indices {
            Some(indices) if indexed => self.vertices_reached(indices.record, draw, end)?,
            _ => end,
        };
        if vertices <= self.geometry.vertex_capacity && instances <= self.geometry.instance_capacity {
            return Ok(());
        }
        for needs in self.pipeline.iter().flat_map(|pipeline| &pipeline.streams) {
            let needed = if needs.per_instance { instances } else { vertices };
            if let Some(stream) = self.geometry.streams[needs.stream as usize].filter(|s| s.capacity(needs) < needed) {
                return Err(too_few(&stream, needed, stream.capacity(needs)));
            }
        }
        within(&self.out.label, "the vertices or instances", vertices.max(instances), MAX_COUNT)
    }

    /// What an indirect draw must stay within. It may name any of the bound indices.
    pub(super) fn indirect_bounds(&self, indexed: bool) -> Checked<[u32; 2]> {
        let geometry = &self.geometry;
        if let Some(Indices { record, .. }) = geometry.indices.filter(|_| indexed)
            && let Some(summary) = &record.indices
        {
            self.check_index_values(record, summary.whole)?;
        }
        let elements = if indexed { geometry.index_count } else { geometry.vertex_capacity };
        Ok([elements, geometry.instance_capacity].map(|count| count.min(MAX_COUNT) as u32))
    }

    fn check_index_values(&self, indices: &BufferRecord, reach: Reach) -> Checked {
        let caps = self.cx.caps;
        Subject::new(&indices.desc.label, caps).limit("an index's value", reach.highest(), caps.limits.index_value)
    }

    fn vertices_reached(&self, indices: &BufferRecord, draw: &Draw, end: u64) -> Checked<u64> {
        let label = &indices.desc.label;
        within(label, "the indices", end, self.geometry.index_count)?;
        let Some(summary) = &indices.indices else { return Ok(0) };
        let drawn = draw.first as usize..end as usize;
        let reach = summary.reach(&indices.contents, drawn.clone());
        if reach.restarts && !self.is_strip() {
            let problem = "it has the largest index, which only restarts strips; use wider indices";
            return Err(ErrorKind::invalid(label, problem));
        }
        self.subject().feature_if(reach.restarts, Feature::PrimitiveRestart)?;
        self.check_index_values(indices, reach)?;
        let lowest = || i64::from(summary.lowest(&indices.contents, drawn)) + i64::from(draw.base_vertex);
        if let Some(lowest @ ..0) = (draw.base_vertex < 0).then(lowest) {
            return Err(ErrorKind::invalid(label, format!("with its base vertex, the draw reads vertex {lowest}")));
        }
        Ok(if reach.end == 0 { 0 } else { (i64::from(reach.end) + i64::from(draw.base_vertex)) as u64 })
    }
}

#[cold]
fn too_few(stream: &Stream<'_>, needed: u64, available: u64) -> ErrorKind {
    ErrorKind::TooFewVertices { buffer: stream.record.desc.label.clone(), needed, available }
}
