//! Buffers. All live in the GPU's memory and are written by copies in the queue, so a write never waits for a draw.

use crate::Vulkan;
use crate::caps::MAX_VERTEX_STRIDE;
use crate::memory::BoundBuffer;
use crate::queue::{Queue, Written};
use ash::vk::BufferUsageFlags as Usage;
use gpu_allocator::MemoryLocation;
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{Buffer, BufferDesc};

pub struct VkBuffer {
    /// Tells this buffer from an earlier one in its slot.
    pub handle: Buffer,
    pub memory: BoundBuffer,
    written: Written,
}

impl Vulkan {
    pub(crate) fn add_buffer(&mut self, handle: Buffer, desc: &BufferDesc) -> BackendResult {
        let uses = [
            (desc.vertices, Usage::VERTEX_BUFFER),
            (desc.indices.is_some(), Usage::INDEX_BUFFER),
            (desc.uniform, Usage::UNIFORM_BUFFER),
            (desc.storage, Usage::STORAGE_BUFFER),
            (desc.indirect, Usage::INDIRECT_BUFFER),
        ];
        let usage = crate::convert::flags(Usage::TRANSFER_SRC | Usage::TRANSFER_DST, uses);
        // Plain robust access may round a stream down to whole strides, and so lose a last vertex that is shorter.
        let is_padded = desc.vertices && !self.gpu.physical.has_robust_access_2;
        let size = desc.size + if is_padded { MAX_VERTEX_STRIDE.into() } else { 0 };
        self.queue.account(size)?;
        let memory = BoundBuffer::new(&self.gpu, size, usage, MemoryLocation::GpuOnly)?;
        self.gpu.name(memory.raw(), &desc.label);

        let mut written = Written::default();
        let encoder = self.queue.buffer_writer(&mut written, 0..size)?;
        // SAFETY: the size is the buffer's, and a multiple of 4.
        unsafe { encoder.gpu.device.cmd_fill_buffer(encoder.raw, memory.raw(), 0, size, 0) };
        self.objects.buffers.insert(handle, VkBuffer { handle, memory, written });
        Ok(())
    }
}

impl VkBuffer {
    pub fn write(&mut self, queue: &mut Queue, offset: u64, bytes: &[u8]) -> BackendResult {
        let size = bytes.len() as u64;
        let (staging, staged_at) = queue.stage(bytes)?;
        let encoder = queue.buffer_writer(&mut self.written, offset..offset + size)?;
        encoder.copy_buffer(staging, staged_at, self.memory.raw(), offset, size);
        Ok(())
    }
}
