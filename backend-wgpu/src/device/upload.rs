//! Writes to buffers and textures outside a browser, through staging buffers of our own.
//!
//! wgpu's queue loses the device when it cannot get staging memory. Creating a buffer only fails.

use super::errors::ErrorSink;
use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use tercet_renderer_core::backend::BackendError;

/// A program that loads without drawing has its writes sent whenever they hold this much memory.
pub(crate) const MAX_STAGED_BYTES: u64 = 64 << 20;
const MIN_CHUNK_BYTES: u64 = 256 << 10;
/// A chunk that no write has needed for this many submissions is freed.
const IDLE_SUBMISSIONS: u64 = 64;

/// Packed rows of texels, or of blocks.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub bytes: &'a [u8],
    pub row_bytes: usize,
    pub rows_per_image: u32,
}

impl Rows<'_> {
    pub fn layout(self, offset: u64, pitch: usize) -> wgpu::TexelCopyBufferLayout {
        wgpu::TexelCopyBufferLayout {
            offset,
            bytes_per_row: Some(pitch as u32),
            rows_per_image: Some(self.rows_per_image),
        }
    }
}

/// WebGPU pads the rows of a texture in a buffer.
pub(crate) fn row_pitch(row_bytes: usize) -> usize {
    row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize)
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Resource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::Texture),
}

struct Chunk {
    buffer: wgpu::Buffer,
    used: u64,
    /// When it was last sent.
    submission: u64,
}

pub(crate) struct Uploads {
    device: wgpu::Device,
    errors: ErrorSink,
    /// The copies since the last submission.
    encoder: Option<wgpu::CommandEncoder>,
    /// The chunks that they read, the one with room last.
    filling: Vec<Chunk>,
    /// Those that are in flight, or mapped again, oldest first.
    spare: VecDeque<Chunk>,
    /// What they write to.
    pub written: HashSet<Resource>,
    pub staged_bytes: u64,
    submissions: u64,
    /// The last submission whose chunks are mapped again.
    mapped: Arc<AtomicU64>,
}

impl Uploads {
    pub fn new(device: wgpu::Device, errors: ErrorSink) -> Self {
        Self {
            device,
            errors,
            encoder: None,
            filling: Vec::new(),
            spare: VecDeque::with_capacity(32),
            written: HashSet::new(),
            staged_bytes: 0,
            submissions: 0,
            mapped: Arc::default(),
        }
    }

    pub fn write_buffer(&mut self, to: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        let size = bytes.len() as u64;
        let staged = self.stage(size, wgpu::MAP_ALIGNMENT, |view| view.copy_from_slice(bytes));
        if let Some((encoder, from, start)) = staged {
            encoder.copy_buffer_to_buffer(from, start, to, offset, size);
            self.written.insert(Resource::Buffer(to.clone()));
        }
    }

    pub fn write_texture(&mut self, to: wgpu::TexelCopyTextureInfo<'_>, size: wgpu::Extent3d, rows: Rows<'_>) {
        let pitch = row_pitch(rows.row_bytes);
        let fill = |view: &mut wgpu::BufferViewMut| {
            for (row, start) in rows.bytes.chunks(rows.row_bytes).zip((0..).step_by(pitch)) {
                view.slice(start..start + row.len()).copy_from_slice(row);
            }
        };
        // Direct3D copies from other offsets row by row.
        const ALIGNMENT: u64 = 512;
        let padded = (rows.bytes.len() / rows.row_bytes * pitch) as u64;
        if let Some((encoder, buffer, start)) = self.stage(padded, ALIGNMENT, fill) {
            let from = wgpu::TexelCopyBufferInfo { buffer, layout: rows.layout(start, pitch) };
            encoder.copy_buffer_to_texture(from, to, size);
            self.written.insert(Resource::Texture(to.texture.clone()));
        }
    }

    /// Has `fill` write `size` bytes of a chunk, and gives what a copy from there needs. A failure is reported.
    fn stage(
        &mut self,
        size: u64,
        alignment: u64,
        fill: impl FnOnce(&mut wgpu::BufferViewMut),
    ) -> Option<(&mut wgpu::CommandEncoder, &wgpu::Buffer, u64)> {
        let has_room = |chunk: &Chunk| chunk.used.next_multiple_of(alignment) + size <= chunk.buffer.size();
        if !self.filling.last().is_some_and(has_room) {
            let chunk = self.empty_chunk(size);
            self.filling.push(chunk);
        }
        let chunk = self.filling.last_mut()?;
        let start = chunk.used.next_multiple_of(alignment);
        match chunk.buffer.get_mapped_range_mut(start..start + size) {
            Ok(mut view) => fill(&mut view),
            Err(error) => {
                // If the chunk could not be made, that has been reported first.
                self.errors.fail(BackendError::Driver(error.to_string()));
                self.filling.pop();
                return None;
            }
        }
        chunk.used = start + size;
        self.staged_bytes += size;
        let encoder = self.encoder.get_or_insert_with(|| self.device.create_command_encoder(&Default::default()));
        Some((encoder, &self.filling.last()?.buffer, start))
    }

    fn empty_chunk(&mut self, size: u64) -> Chunk {
        // Sizes are rounded so that chunks suit later frames too. A huge one is used once.
        let size = if size > MAX_STAGED_BYTES { size } else { size.next_power_of_two().max(MIN_CHUNK_BYTES) };
        let mapped = self.mapped.load(Ordering::Acquire);
        let suits = |chunk: &Chunk| chunk.buffer.size() == size && chunk.submission <= mapped;
        if let Some(chunk) = self.spare.iter().rposition(suits).and_then(|index| self.spare.remove(index)) {
            return chunk;
        }
        let usage = wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC;
        let desc = wgpu::BufferDescriptor { label: Some("staging"), size, usage, mapped_at_creation: true };
        Chunk { buffer: self.device.create_buffer(&desc), used: 0, submission: 0 }
    }

    /// The copies, to be submitted at once. `recall` follows.
    pub fn finish(&mut self) -> Option<wgpu::CommandBuffer> {
        for chunk in &self.filling {
            chunk.buffer.unmap();
        }
        self.encoder.take().map(wgpu::CommandEncoder::finish)
    }

    /// Asks for the chunks back once the submission has run.
    pub fn recall(&mut self) {
        self.staged_bytes = 0;
        self.submissions += 1;
        self.written.clear();
        let mut kept_bytes: u64 = self.spare.iter().map(|chunk| chunk.buffer.size()).sum();
        for chunk in self.filling.drain(..) {
            if kept_bytes + chunk.buffer.size() <= MAX_STAGED_BYTES {
                kept_bytes += chunk.buffer.size();
                let (mapped, submission) = (self.mapped.clone(), self.submissions);
                // A failure shows when the chunk is next filled.
                chunk.buffer.map_async(wgpu::MapMode::Write, .., move |_| mapped.store(submission, Ordering::Release));
                self.spare.push_back(Chunk { used: 0, submission, ..chunk });
            }
        }
        while self.spare.pop_front_if(|chunk| chunk.submission + IDLE_SUBMISSIONS < self.submissions).is_some() {}
    }
}
