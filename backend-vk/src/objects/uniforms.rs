//! The ring buffer that recorded uniforms are copied to.

use crate::caps::MAX_UNIFORM_SIZE;
use crate::device::{AllocatedBuffer, Gpu};
use crate::queue::SUBMISSIONS_IN_FLIGHT;
use ash::vk;
use gpu_allocator::MemoryLocation;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult};

/// One mapped buffer with an equal segment for each submission in flight, so that a group needs only one set.
pub struct UniformRing {
    pub memory: AllocatedBuffer,
    pub segment_size: u32,
}

impl UniformRing {
    pub fn new(gpu: &Arc<Gpu>, needed: usize) -> BackendResult<Self> {
        let segment_size = (needed as u64 + needed as u64 / 2).next_multiple_of(1 << 16).max(1 << 16);
        // With one more block at the end, a descriptor's range fits at any offset.
        let size = segment_size * SUBMISSIONS_IN_FLIGHT as u64 + u64::from(MAX_UNIFORM_SIZE);
        if size > i32::MAX as u64 {
            return Err(BackendError::OutOfMemory);
        }
        let memory = AllocatedBuffer::new(gpu, size, vk::BufferUsageFlags::UNIFORM_BUFFER, MemoryLocation::CpuToGpu)?;
        gpu.name(memory.raw(), "recorded uniforms");
        Ok(Self { memory, segment_size: segment_size as u32 })
    }
}
