//! Device memory, and buffers bound to it. All that the CPU maps is coherent, so nothing is ever flushed.

use super::gpu::{Gpu, Owned};
use crate::convert::OrBackend;
use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, Fault, host_memory};

/// A piece of a block of device memory, returned when dropped.
pub struct Memory {
    pub allocation: Allocation,
    gpu: Arc<Gpu>,
}

impl Memory {
    fn new(
        gpu: &Arc<Gpu>,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
        allocation_scheme: AllocationScheme,
    ) -> BackendResult<Self> {
        if gpu.faults.take(Fault::OutOfMemory) {
            return Err(BackendError::OutOfMemory);
        }
        let desc = AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        Ok(Self { allocation: gpu.allocator().allocate(&desc).or_backend()?, gpu: gpu.clone() })
    }

    /// Gives memory to an image that has none yet. On a tiling GPU a transient one takes none until a pass stores it.
    pub fn for_image(image: &Owned<vk::Image>, is_transient: bool) -> BackendResult<Self> {
        let gpu = image.gpu();
        // SAFETY: the image is live, and the memory meets the requirements that it states.
        unsafe {
            let mut requirements = gpu.device.get_image_memory_requirements(image.raw);
            let mut scheme = AllocationScheme::GpuAllocatorManaged;
            let lazy_types = if is_transient { requirements.memory_type_bits & lazy_types(gpu) } else { 0 };
            if lazy_types != 0 {
                requirements.memory_type_bits = lazy_types;
                // A driver may commit a whole allocation at once.
                scheme = AllocationScheme::DedicatedImage(image.raw);
            }
            let memory = Self::new(gpu, requirements, MemoryLocation::GpuOnly, false, scheme)?;
            let allocation = &memory.allocation;
            gpu.device.bind_image_memory(image.raw, allocation.memory(), allocation.offset()).or_backend()?;
            Ok(memory)
        }
    }
}

/// A bit for each type of memory that is lazily allocated.
fn lazy_types(gpu: &Gpu) -> u32 {
    // SAFETY: the device is of this instance.
    let memory = unsafe { gpu.instance.raw.get_physical_device_memory_properties(gpu.physical.raw) };
    let is_lazy = |ty: &vk::MemoryType| ty.property_flags.contains(vk::MemoryPropertyFlags::LAZILY_ALLOCATED);
    memory.memory_types_as_slice().iter().rfold(0, |bits, ty| bits << 1 | u32::from(is_lazy(ty)))
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Err(error) = self.gpu.allocator().free(std::mem::take(&mut self.allocation)) {
            log::error!("freeing Vulkan memory failed: {error}");
        }
    }
}

pub struct AllocatedBuffer {
    buffer: Owned<vk::Buffer>,
    memory: Memory,
    pub size: u64,
}

impl AllocatedBuffer {
    pub fn new(
        gpu: &Arc<Gpu>,
        size: u64,
        usage: vk::BufferUsageFlags,
        location: MemoryLocation,
    ) -> BackendResult<Self> {
        let info = vk::BufferCreateInfo::default().size(size).usage(usage);
        // SAFETY: no caller asks for an empty buffer, and the memory meets the requirements that the buffer states.
        unsafe {
            let buffer = gpu.own(gpu.device.create_buffer(&info, None))?;
            let requirements = gpu.device.get_buffer_memory_requirements(buffer.raw);
            let memory = Memory::new(gpu, requirements, location, true, AllocationScheme::GpuAllocatorManaged)?;
            let allocation = &memory.allocation;
            gpu.device.bind_buffer_memory(buffer.raw, allocation.memory(), allocation.offset()).or_backend()?;
            Ok(Self { buffer, memory, size })
        }
    }

    /// A buffer in the CPU's cached memory, for copies to or from the GPU.
    pub fn on_host(gpu: &Arc<Gpu>, size: u64) -> BackendResult<Self> {
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        Self::new(gpu, size, usage, MemoryLocation::GpuToCpu)
    }

    #[inline]
    pub fn raw(&self) -> vk::Buffer {
        self.buffer.raw
    }

    fn mapped(&self, offset: u64, length: usize) -> *mut u8 {
        assert!(offset + length as u64 <= self.size, "the range was reserved in this buffer");
        let start = self.memory.allocation.mapped_ptr().expect("only host-visible buffers are read or written");
        start.as_ptr().cast::<u8>().wrapping_add(offset as usize)
    }

    /// # Safety
    /// Neither the GPU nor another thread is using these bytes.
    pub unsafe fn write(&self, offset: u64, bytes: &[u8]) {
        // SAFETY: `mapped` checks the range, and the caller promises that it is ours alone.
        unsafe { self.mapped(offset, bytes.len()).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    /// # Safety
    /// The GPU has finished writing all of the buffer.
    pub unsafe fn read(&self) -> BackendResult<Vec<u8>> {
        // SAFETY: the caller's promise.
        host_memory::copy(unsafe { std::slice::from_raw_parts(self.mapped(0, self.size as usize), self.size as usize) })
    }
}
