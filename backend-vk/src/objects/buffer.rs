//! Buffers. All live in the GPU's memory and are written by copies in the queue, so a write never waits for a draw.

use crate::caps::MAX_VERTEX_STRIDE;
use crate::device::{AllocatedBuffer, Gpu};
use crate::queue::{Queue, WrittenRange};
use ash::vk::BufferUsageFlags as Usage;
use gpu_allocator::MemoryLocation;
use std::sync::Arc;
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{Buffer, BufferDesc};

pub struct VkBuffer {
    /// Tells this buffer from an earlier one in its slot.
    pub handle: Buffer,
    pub memory: AllocatedBuffer,
    written: WrittenRange,
}

impl VkBuffer {
    pub fn new(gpu: &Arc<Gpu>, queue: &mut Queue, handle: Buffer, desc: &BufferDesc) -> BackendResult<Self> {
        let uses = [
            (desc.vertices, Usage::VERTEX_BUFFER),
            (desc.indices.is_some(), Usage::INDEX_BUFFER),
            (desc.uniform, Usage::UNIFORM_BUFFER),
            (desc.storage, Usage::STORAGE_BUFFER),
            (desc.indirect, Usage::INDIRECT_BUFFER),
        ];
        let usage = crate::convert::flags(Usage::TRANSFER_SRC | Usage::TRANSFER_DST, uses);
        // Plain robust access may round a stream down to whole strides, and so lose a last vertex that is shorter.
        let is_padded = desc.vertices && !gpu.physical.has_robust_access_2;
        let size = desc.size + if is_padded { MAX_VERTEX_STRIDE.into() } else { 0 };
        queue.hold_memory(size)?;
        let memory = AllocatedBuffer::new(gpu, size, usage, MemoryLocation::GpuOnly)?;
        gpu.name(memory.raw(), &desc.label);

        let mut written = WrittenRange::default();
        let encoder = queue.buffer_writer(&mut written, 0..size)?;
        // SAFETY: the size is the buffer's, and a multiple of 4.
        unsafe { gpu.device.cmd_fill_buffer(encoder.raw, memory.raw(), 0, size, 0) };
        Ok(Self { handle, memory, written })
    }

    pub fn write(&mut self, queue: &mut Queue, offset: u64, bytes: &[u8]) -> BackendResult {
        let size = bytes.len() as u64;
        let (staging, staged_at) = queue.stage(bytes)?;
        let encoder = queue.buffer_writer(&mut self.written, offset..offset + size)?;
        encoder.copy_buffer(staging, staged_at, self.memory.raw(), offset, size);
        Ok(())
    }
}
