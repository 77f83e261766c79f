//! Images and their memory: counting them, running out, and a type of memory that is lazily allocated.

use crate::Act;
use crate::controls::CONTROLS;
use crate::devices::{Opaque, allocating, counted, uncount};
use ash::vk;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// The index of the added type, which stands for the real driver's first.
static LAZY_TYPE: AtomicU32 = AtomicU32::new(u32::MAX);
static TRANSIENT_IMAGES: Mutex<Vec<vk::Image>> = Mutex::new(Vec::new());

fn add_lazy_type(memory: &mut vk::PhysicalDeviceMemoryProperties) {
    if Act::LazyMemory.is_on() {
        let property_flags = vk::MemoryPropertyFlags::DEVICE_LOCAL | vk::MemoryPropertyFlags::LAZILY_ALLOCATED;
        memory.memory_types[memory.memory_type_count as usize] = vk::MemoryType { property_flags, heap_index: 0 };
        LAZY_TYPE.store(memory.memory_type_count, SeqCst);
        memory.memory_type_count += 1;
    }
}

fn allow_lazy_type(image: vk::Image, requirements: &mut vk::MemoryRequirements) {
    if Act::LazyMemory.is_on() && TRANSIENT_IMAGES.lock().unwrap().contains(&image) {
        requirements.memory_type_bits |= 1 << LAZY_TYPE.load(SeqCst);
    }
}

intercept! {
    fn vkGetPhysicalDeviceMemoryProperties(
        gpu: vk::PhysicalDevice,
        out: &mut vk::PhysicalDeviceMemoryProperties
    ) = |real| {
        real(gpu, out);
        add_lazy_type(out);
    };

    fn vkGetPhysicalDeviceMemoryProperties2(
        gpu: vk::PhysicalDevice,
        out: &mut vk::PhysicalDeviceMemoryProperties2<'_>
    ) = |real| {
        real(gpu, out);
        add_lazy_type(&mut out.memory_properties);
    };

    fn vkCreateImage(
        device: vk::Device,
        info: &vk::ImageCreateInfo<'_>,
        allocator: Opaque,
        out: *mut vk::Image
    ) -> vk::Result = |real| {
        let result = counted(&CONTROLS.images, real(device, info, allocator, out));
        if result == vk::Result::SUCCESS && info.usage.contains(vk::ImageUsageFlags::TRANSIENT_ATTACHMENT) {
            TRANSIENT_IMAGES.lock().unwrap().push(*out);
        }
        result
    };

    fn vkDestroyImage(device: vk::Device, image: vk::Image, allocator: Opaque) = |real| {
        TRANSIENT_IMAGES.lock().unwrap().retain(|&other| other != image);
        real(device, image, allocator);
        uncount(&CONTROLS.images, image);
    };

    fn vkGetImageMemoryRequirements(device: vk::Device, image: vk::Image, out: &mut vk::MemoryRequirements) = |real| {
        real(device, image, out);
        allow_lazy_type(image, out);
    };

    fn vkGetImageMemoryRequirements2(
        device: vk::Device,
        info: &vk::ImageMemoryRequirementsInfo2<'_>,
        out: &mut vk::MemoryRequirements2<'_>
    ) = |real| {
        real(device, info, out);
        allow_lazy_type(info.image, &mut out.memory_requirements);
    };

    fn vkAllocateMemory(
        device: vk::Device,
        info: &vk::MemoryAllocateInfo<'_>,
        allocator: Opaque,
        out: *mut vk::DeviceMemory
    ) -> vk::Result = |real| {
        let is_lazy = info.memory_type_index == LAZY_TYPE.load(SeqCst);
        CONTROLS.lazy_allocations.fetch_add(is_lazy.into(), SeqCst);
        let info = if is_lazy { info.memory_type_index(0) } else { *info };
        allocating(|| real(device, &info, allocator, out))
    };
}
