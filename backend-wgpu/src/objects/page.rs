//! The buffer that holds one submission's recorded uniforms.
//!
//! One is enough: the queue orders each refill after the submissions that read the bytes before it.

use super::{Objects, buffer};
use crate::caps::MAX_UNIFORM_SIZE;
use crate::device::Gpu;
use tercet_renderer_core::MAX_IMMEDIATE_SIZE;
use tercet_renderer_core::backend::{BackendError, BackendResult};

pub(crate) struct Page {
    pub buffer: wgpu::Buffer,
    pub alignment: u32,
}

impl Page {
    pub fn new(gpu: &Gpu) -> Self {
        let alignment = gpu.limits.min_uniform_buffer_offset_alignment.clamp(16, 256);
        Self { buffer: create(gpu, MAX_UNIFORM_SIZE.into()), alignment }
    }

    /// The bytes that each value of emulated immediates takes.
    pub fn immediates_stride(&self) -> usize {
        MAX_IMMEDIATE_SIZE.max(self.alignment as usize)
    }

    pub fn write(&self, gpu: &Gpu, offset: u32, bytes: &[u8]) {
        if !bytes.is_empty() {
            gpu.write_buffer(&self.buffer, offset.into(), bytes);
        }
    }
}

impl Objects {
    /// Makes room for `size` bytes in the page. That may take a new buffer, which groups must then name.
    pub fn reserve_page(&mut self, gpu: &Gpu, size: u64) -> BackendResult {
        if size <= self.page.buffer.size() {
            return Ok(());
        }
        let largest = gpu.limits.max_buffer_size.min(1 << u32::BITS);
        if size > largest {
            return Err(BackendError::OutOfMemory);
        }
        self.page.buffer = gpu.checked(create(gpu, size.next_power_of_two().min(largest)))?;
        for group in self.groups.values_mut().chain([&mut self.empty_group]) {
            group.forget_page();
        }
        Ok(())
    }
}

fn create(gpu: &Gpu, size: u64) -> wgpu::Buffer {
    buffer::create_raw(gpu, "recorded uniforms", size, wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST)
}
