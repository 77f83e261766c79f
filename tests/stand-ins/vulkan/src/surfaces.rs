//! Surfaces and swapchains that offer less, say less, or get lost.

use crate::Act;
use crate::controls::CONTROLS;
use crate::devices::{Opaque, counted, uncount};
use ash::vk;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

fn unless_lost(losses: &AtomicU32, call: impl FnOnce() -> vk::Result) -> vk::Result {
    match losses.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
        Ok(_) => vk::Result::ERROR_SURFACE_LOST_KHR,
        Err(_) => call(),
    }
}

fn quietly(result: vk::Result) -> vk::Result {
    if result == vk::Result::SUBOPTIMAL_KHR && Act::NeverSuboptimal.is_on() { vk::Result::SUCCESS } else { result }
}

fn is_offered(format: vk::Format) -> bool {
    let is_srgb = matches!(format, vk::Format::B8G8R8A8_SRGB | vk::Format::R8G8B8A8_SRGB);
    !Act::NoFormats.is_on() && (is_srgb || !Act::SrgbOnly.is_on())
}

fn rotate(surface: &mut vk::SurfaceCapabilitiesKHR) {
    use vk::SurfaceTransformFlagsKHR as Transform;
    let sideways = Transform::ROTATE_90
        | Transform::ROTATE_270
        | Transform::HORIZONTAL_MIRROR_ROTATE_90
        | Transform::HORIZONTAL_MIRROR_ROTATE_270;
    surface.current_transform = Transform::from_raw(CONTROLS.transform.load(SeqCst));
    surface.supported_transforms = surface.current_transform;
    surface.min_image_extent = vk::Extent2D { width: 1, height: 1 };
    surface.max_image_extent = vk::Extent2D { width: 4096, height: 4096 };
    if sideways.contains(surface.current_transform) {
        let vk::Extent2D { width, height } = &mut surface.current_extent;
        std::mem::swap(width, height);
    }
}

intercept! {
    fn vkCreateXcbSurfaceKHR(instance: vk::Instance, info: Opaque, allocator: Opaque, out: Opaque) -> vk::Result =
        |real| counted(&CONTROLS.surfaces, real(instance, info, allocator, out));

    fn vkDestroySurfaceKHR(instance: vk::Instance, surface: vk::SurfaceKHR, allocator: Opaque) = |real| {
        real(instance, surface, allocator);
        uncount(&CONTROLS.surfaces, surface);
    };

    fn vkGetPhysicalDeviceSurfaceCapabilitiesKHR(
        gpu: vk::PhysicalDevice,
        surface: vk::SurfaceKHR,
        out: &mut vk::SurfaceCapabilitiesKHR
    ) -> vk::Result = |real| {
        let result = unless_lost(&CONTROLS.lost_queries, || real(gpu, surface, out));
        if Act::NoTransfer.is_on() {
            out.supported_usage_flags = vk::ImageUsageFlags::COLOR_ATTACHMENT;
        }
        if Act::Rotated.is_on() {
            rotate(out);
        }
        result
    };

    fn vkGetPhysicalDeviceSurfaceFormatsKHR(
        gpu: vk::PhysicalDevice,
        surface: vk::SurfaceKHR,
        count: &mut u32,
        out: *mut vk::SurfaceFormatKHR
    ) -> vk::Result = |real| {
        let (mut all, mut found) = ([vk::SurfaceFormatKHR::default(); 64], 64);
        let result = real(gpu, surface, &mut found, all.as_mut_ptr());
        if result != vk::Result::SUCCESS {
            return result;
        }
        let offered: Vec<_> = all[..found as usize].iter().copied().filter(|it| is_offered(it.format)).collect();
        let room = if out.is_null() { u32::MAX } else { *count };
        *count = room.min(offered.len() as u32);
        if !out.is_null() {
            out.copy_from_nonoverlapping(offered.as_ptr(), *count as usize);
        }
        if (*count as usize) < offered.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
    };

    fn vkCreateSwapchainKHR(
        device: vk::Device,
        info: &vk::SwapchainCreateInfoKHR<'_>,
        allocator: Opaque,
        out: Opaque
    ) -> vk::Result = |real| {
        let info = info.pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY);
        unless_lost(&CONTROLS.lost_swapchains, || counted(&CONTROLS.swapchains, real(device, &info, allocator, out)))
    };

    fn vkDestroySwapchainKHR(device: vk::Device, swapchain: vk::SwapchainKHR, allocator: Opaque) = |real| {
        real(device, swapchain, allocator);
        uncount(&CONTROLS.swapchains, swapchain);
    };

    fn vkAcquireNextImageKHR(
        device: vk::Device,
        swapchain: vk::SwapchainKHR,
        timeout: u64,
        semaphore: vk::Semaphore,
        fence: vk::Fence,
        out: *mut u32
    ) -> vk::Result = |real| quietly(real(device, swapchain, timeout, semaphore, fence, out));

    fn vkQueuePresentKHR(queue: vk::Queue, info: Opaque) -> vk::Result = |real| quietly(real(queue, info));
}
