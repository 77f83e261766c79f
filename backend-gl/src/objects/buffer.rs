//! Buffers, with a copy in the CPU's memory where an emulation may need their contents.

use super::changes::Changes;
use super::summaries::Summaries;
use crate::api::{Abilities, Gl, WEB, created};
use std::cell::{OnceCell, RefCell};
use std::ops::{Index, Range};
use tercet_renderer_core::backend::{BackendResult, Table, host_memory};
use tercet_renderer_core::{self as core, BufferDesc, IndexFormat};

/// The most that the core adds to a buffer's size.
const PADDING: [u8; 12] = [0; 12];
/// The index that restarts a strip, in either format.
pub(crate) const RESTART: u32 = u32::MAX;

pub(crate) struct Buffer {
    pub handle: core::Buffer,
    /// None for uniforms on a context without uniform buffers, which live in `cpu_copy` alone.
    pub name: Option<glow::Buffer>,
    target: u32,
    pub usage: u32,
    size: usize,
    /// From here on it holds zeros.
    written: usize,
    /// Empty where no emulation needs it.
    pub cpu_copy: Vec<u8>,
    /// Rises with each write, and is never the same for two buffers.
    pub content_id: u64,
    /// Of the CPU's copy, if it holds vertices or indices.
    pub changes: Changes,
    index_summary: OnceCell<IndexSummary>,
    index_summaries: RefCell<Summaries<IndexSummary>>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct IndexSummary {
    /// Restarts aside.
    pub highest: u32,
    pub restarts: bool,
}

impl IndexSummary {
    pub fn of(indices: impl Iterator<Item = u32>) -> Self {
        indices.fold(Self::default(), |summary, index| match index {
            RESTART => Self { restarts: true, ..summary },
            _ => Self { highest: summary.highest.max(index), ..summary },
        })
    }

    fn join(self, other: Self) -> Self {
        Self { highest: self.highest.max(other.highest), restarts: self.restarts || other.restarts }
    }
}

impl Buffer {
    /// A write over everything gets new storage, so that earlier draws can go on reading the old. Only that can fail.
    fn write(&mut self, gl: &mut Gl, offset: usize, bytes: &[u8]) -> BackendResult {
        let Some(name) = self.name else { return Ok(()) };
        gl.bindings.bind_buffer(self.target, name);
        self.written = self.written.max(offset + bytes.len());
        if bytes.len() == self.size {
            gl.calls.buffer_data_u8_slice(self.target, bytes, self.usage);
            return gl.errors.check_unless_web();
        }
        let unwritten = self.size - self.written;
        let covers_all_but_padding = bytes.len() == self.written && unwritten <= PADDING.len();
        if covers_all_but_padding {
            gl.calls.buffer_data_size(self.target, self.size as i32, self.usage);
            gl.errors.check_unless_web()?;
            gl.calls.buffer_sub_data_u8_slice(self.target, self.written as i32, &PADDING[..unwritten]);
        }
        gl.calls.buffer_sub_data_u8_slice(self.target, offset as i32, bytes);
        Ok(())
    }

    /// Gives it new storage, which holds the CPU's copy, or else zeros.
    fn reallocate(&self, gl: &mut Gl) -> BackendResult {
        let Some(name) = self.name else { return Ok(()) };
        let contents = if self.cpu_copy.is_empty() { &host_memory::zeroed(self.size as u64)? } else { &self.cpu_copy };
        gl.bindings.bind_buffer(self.target, name);
        gl.calls.buffer_data_u8_slice(self.target, contents, self.usage);
        gl.errors.check()
    }

    /// Those of `elements` that may have been written after `content_id`. They lie `stride` apart, from `start` on.
    pub fn changed(
        &self,
        content_id: u64,
        start: u32,
        stride: u32,
        elements: Range<u32>,
    ) -> impl Iterator<Item = Range<u32>> {
        let byte = |element: u32| element.saturating_mul(stride).saturating_add(start) as usize;
        let changed = self.changes.since(content_id, byte(elements.start)..byte(elements.end));
        changed.map(move |bytes| (bytes.start as u32 - start) / stride..(bytes.end as u32 - start).div_ceil(stride))
    }

    /// One index of the CPU's copy.
    #[inline]
    pub fn index(&self, format: IndexFormat, position: u32) -> u32 {
        let size = format.size() as usize;
        read_index(&self.cpu_copy[position as usize * size..][..size])
    }

    /// These indices of the CPU's copy.
    pub fn indices(&self, format: IndexFormat, range: Range<u32>) -> impl Iterator<Item = u32> {
        let size = format.size() as usize;
        self.cpu_copy[range.start as usize * size..range.end as usize * size].chunks_exact(size).map(read_index)
    }

    /// Of all indices of the CPU's copy.
    #[inline]
    pub fn index_summary(&self, format: IndexFormat) -> IndexSummary {
        *self.index_summary.get_or_init(|| {
            let (contents, size) = ((&self.changes, self.content_id), format.size() as usize);
            let of = |indices| IndexSummary::of(self.indices(format, indices));
            self.index_summaries.borrow_mut().whole(contents, 0..self.cpu_copy.len(), size, of, IndexSummary::join)
        })
    }
}

#[inline]
fn read_index(bytes: &[u8]) -> u32 {
    match *bytes {
        [255, 255] => RESTART,
        [low, high] => u16::from_le_bytes([low, high]).into(),
        _ => bytemuck::pod_read_unaligned(bytes),
    }
}

/// Whether an emulation may read such a buffer's contents.
fn needs_cpu_copy(abilities: &Abilities, desc: &BufferDesc) -> bool {
    let reads_any = !abilities.uniform_buffers() || !abilities.all_vertex_formats() || !abilities.primitive_restart();
    let rewrites_indices = !abilities.first_provoking_vertex() || !abilities.base_vertex();
    reads_any || desc.indices.is_some() && rewrites_indices
}

#[derive(Default)]
pub(crate) struct Buffers {
    table: Table<core::Buffer, Buffer>,
    /// Those whose last write could not get new storage. They may have none, so nothing is drawn until they do.
    without_storage: Vec<core::Buffer>,
    last_content_id: u64,
}

impl Index<core::Buffer> for Buffers {
    type Output = Buffer;
    #[inline]
    fn index(&self, handle: core::Buffer) -> &Buffer {
        &self.table[handle]
    }
}

impl Buffers {
    /// None if it has been deleted.
    pub fn get(&self, handle: core::Buffer) -> Option<&Buffer> {
        self.table.get(handle).filter(|buffer| buffer.handle == handle)
    }

    /// Never 0, and never given twice.
    pub fn next_content_id(&mut self) -> u64 {
        self.last_content_id += 1;
        self.last_content_id
    }

    pub fn create(&mut self, gl: &mut Gl, handle: core::Buffer, desc: &BufferDesc) -> BackendResult {
        let target = if desc.indices.is_some() { glow::ELEMENT_ARRAY_BUFFER } else { glow::ARRAY_BUFFER };
        let usage = if desc.dynamic { glow::DYNAMIC_DRAW } else { glow::STATIC_DRAW };
        let zeros = host_memory::zeroed(desc.size)?;
        let (size, content_id) = (zeros.len(), self.next_content_id());
        let (is_geometry, has_cpu_copy) =
            (desc.vertices || desc.indices.is_some(), needs_cpu_copy(&gl.abilities, desc));
        let changes = Changes::new(if is_geometry && has_cpu_copy { size } else { 0 }, content_id)?;
        let is_read_by_gl = gl.abilities.uniform_buffers() || is_geometry;
        let name = if is_read_by_gl { Some(created(gl.calls.create_buffer())?) } else { None };
        if let Some(name) = name {
            gl.bindings.bind_buffer(target, name);
            gl.calls.buffer_data_u8_slice(target, &zeros, usage);
            gl.labels.set(glow::BUFFER, name, &desc.label);
            gl.errors.check().inspect_err(|_| gl.bindings.delete_buffer(name))?;
        }
        let cpu_copy = if has_cpu_copy { zeros } else { Vec::new() };
        let (index_summary, index_summaries) = Default::default();
        let buffer = Buffer {
            handle,
            name,
            target,
            usage,
            size,
            written: 0,
            cpu_copy,
            content_id,
            changes,
            index_summary,
            index_summaries,
        };
        self.table.insert(handle, buffer);
        Ok(())
    }

    pub fn write(&mut self, gl: &mut Gl, handle: core::Buffer, offset: usize, bytes: &[u8]) -> BackendResult {
        let content_id = self.next_content_id();
        let buffer = &mut self.table[handle];
        if let Some(position) = self.without_storage.iter().position(|&other| other == handle) {
            buffer.reallocate(gl)?;
            self.without_storage.swap_remove(position);
        }
        let written = buffer.write(gl, offset, bytes);
        // WebGL itself draws nothing from a buffer that is too small.
        if written.is_err() && !WEB {
            self.without_storage.push(handle);
        }
        written?;
        if let Some(kept) = buffer.cpu_copy.get_mut(offset..offset + bytes.len()) {
            kept.copy_from_slice(bytes);
        }
        buffer.content_id = content_id;
        buffer.index_summary.take();
        buffer.changes.mark(offset..offset + bytes.len(), content_id);
        Ok(())
    }

    /// Has the CPU keep a copy from here on. If there is none yet, `read` gives so many bytes of GL's buffer.
    pub fn keep_cpu_copy(
        &mut self,
        handle: core::Buffer,
        read: impl FnOnce(glow::Buffer, usize) -> BackendResult<Vec<u8>>,
    ) -> BackendResult {
        let buffer = &mut self.table[handle];
        if let Some(name) = buffer.name.filter(|_| buffer.cpu_copy.len() < buffer.size) {
            buffer.changes = Changes::new(buffer.size, buffer.content_id)?;
            buffer.cpu_copy = read(name, buffer.size)?;
        }
        Ok(())
    }

    /// Makes every buffer safe to draw from.
    pub fn restore_storage(&mut self, gl: &mut Gl) -> BackendResult {
        while let Some(&buffer) = self.without_storage.last() {
            self.table[buffer].reallocate(gl)?;
            self.without_storage.pop();
        }
        Ok(())
    }

    pub fn delete(&mut self, gl: &mut Gl, handle: core::Buffer) {
        self.without_storage.retain(|&buffer| buffer != handle);
        if let Some(Buffer { name: Some(name), .. }) = self.table.remove(handle) {
            gl.bindings.delete_buffer(name);
        }
    }
}
