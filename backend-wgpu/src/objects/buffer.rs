//! Buffers: the user's, and the ones that carry results back to the CPU.

use crate::device::Gpu;
use std::sync::{Arc, OnceLock};
use tercet_renderer_core::BufferDesc;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use wgpu::BufferUsages as Usages;

pub(crate) fn create(gpu: &Gpu, desc: &BufferDesc) -> wgpu::Buffer {
    let mut usage = Usages::COPY_DST;
    usage.set(Usages::VERTEX, desc.vertices);
    usage.set(Usages::INDEX, desc.indices.is_some());
    usage.set(Usages::UNIFORM, desc.uniform);
    usage.set(Usages::STORAGE | Usages::COPY_SRC, desc.storage);
    usage.set(Usages::INDIRECT, desc.indirect);
    create_raw(gpu, &desc.label, desc.size + if desc.vertices { gpu.vertex_padding } else { 0 }, usage)
}

/// A vertex buffer from `offset` on, without its padding.
#[inline]
pub(crate) fn stream<'a>(gpu: &Gpu, buffer: &'a wgpu::Buffer, offset: u32) -> wgpu::BufferSlice<'a> {
    buffer.slice(offset.into()..buffer.size() - gpu.vertex_padding)
}

pub(crate) fn create_raw(gpu: &Gpu, label: &str, size: u64, usage: Usages) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false })
}

/// A buffer that the GPU fills and the CPU then reads.
pub(crate) struct ReadbackBuffer {
    pub raw: wgpu::Buffer,
    mapped: Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>,
}

impl ReadbackBuffer {
    pub fn new(gpu: &Gpu, label: &str, size: u64) -> Self {
        Self { raw: create_raw(gpu, label, size, Usages::COPY_DST | Usages::MAP_READ), mapped: Arc::default() }
    }

    /// Asks for the bytes as they are once the submitted work has run.
    pub fn request(&mut self) {
        self.mapped = Arc::default();
        let mapped = self.mapped.clone();
        self.raw.map_async(wgpu::MapMode::Read, .., move |result| drop(mapped.set(result)));
    }

    pub fn has_arrived(&self) -> bool {
        self.mapped.get().is_some()
    }

    /// Reads the bytes that have arrived, after which the buffer can be filled again.
    pub fn read<T>(&self, read: impl FnOnce(&[u8]) -> T) -> BackendResult<T> {
        if let Some(Err(error)) = self.mapped.get() {
            return Err(BackendError::Driver(error.to_string()));
        }
        let value = read(&self.raw.get_mapped_range(..).map_err(|error| BackendError::Driver(error.to_string()))?);
        self.raw.unmap();
        Ok(value)
    }
}
