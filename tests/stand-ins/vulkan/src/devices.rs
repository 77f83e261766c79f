//! Instances and devices: counting them, losing one, and running out of memory.

use crate::controls::CONTROLS;
use ash::vk;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

/// A structure that is only passed on.
pub(crate) type Opaque = *const c_void;

/// Lasts until a device is destroyed.
static IS_LOST: AtomicBool = AtomicBool::new(false);

pub(crate) fn counted(count: &AtomicI32, created: vk::Result) -> vk::Result {
    count.fetch_add((created == vk::Result::SUCCESS).into(), SeqCst);
    CONTROLS.most_devices.fetch_max(CONTROLS.devices.load(SeqCst), SeqCst);
    CONTROLS.most_surfaces.fetch_max(CONTROLS.surfaces.load(SeqCst), SeqCst);
    created
}

pub(crate) fn uncount(count: &AtomicI32, destroyed: impl vk::Handle) {
    count.fetch_sub((!destroyed.is_null()).into(), SeqCst);
}

/// The real driver still does the work, so that it can be destroyed safely.
fn unless_lost(result: vk::Result) -> vk::Result {
    if IS_LOST.load(SeqCst) { vk::Result::ERROR_DEVICE_LOST } else { result }
}

fn waited(timeout: u64, result: vk::Result) -> vk::Result {
    if timeout == 0 && CONTROLS.lose_device_in_wait.load(SeqCst) {
        return vk::Result::TIMEOUT;
    }
    IS_LOST.fetch_or(CONTROLS.lose_device_in_wait.swap(false, SeqCst), SeqCst);
    unless_lost(result)
}

pub(crate) fn allocating(allocate: impl FnOnce() -> vk::Result) -> vk::Result {
    if CONTROLS.out_of_memory.load(SeqCst) { vk::Result::ERROR_OUT_OF_DEVICE_MEMORY } else { allocate() }
}

intercept! {
    fn vkCreateInstance(info: Opaque, allocator: Opaque, out: *mut vk::Instance) -> vk::Result =
        |real| counted(&CONTROLS.instances, real(info, allocator, out));

    fn vkDestroyInstance(instance: vk::Instance, allocator: Opaque) = |real| {
        real(instance, allocator);
        uncount(&CONTROLS.instances, instance);
    };

    fn vkCreateDevice(gpu: vk::PhysicalDevice, info: Opaque, allocator: Opaque, out: *mut vk::Device) -> vk::Result =
        |real| counted(&CONTROLS.devices, real(gpu, info, allocator, out));

    fn vkDestroyDevice(device: vk::Device, allocator: Opaque) = |real| {
        real(device, allocator);
        uncount(&CONTROLS.devices, device);
        IS_LOST.store(false, SeqCst);
    };

    fn vkWaitForFences(device: vk::Device, count: u32, fences: Opaque, all: vk::Bool32, timeout: u64) -> vk::Result =
        |real| waited(timeout, real(device, count, fences, all, timeout));

    fn vkWaitSemaphores(device: vk::Device, info: Opaque, timeout: u64) -> vk::Result =
        |real| waited(timeout, real(device, info, timeout));

    fn vkGetSemaphoreCounterValue(device: vk::Device, semaphore: vk::Semaphore, out: *mut u64) -> vk::Result =
        |real| unless_lost(real(device, semaphore, out));

    fn vkQueueSubmit(queue: vk::Queue, count: u32, batches: Opaque, fence: vk::Fence) -> vk::Result =
        |real| unless_lost(real(queue, count, batches, fence));

    fn vkQueueWaitIdle(queue: vk::Queue) -> vk::Result = |real| unless_lost(real(queue));

    fn vkDeviceWaitIdle(device: vk::Device) -> vk::Result = |real| unless_lost(real(device));
}
