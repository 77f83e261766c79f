//! One swapchain and its semaphores. Pictures are blitted to it, so it needs no views and no render pass.

use crate::caps;
use crate::convert::OrBackend;
use crate::encoder::Levels;
use crate::gpu::{Gpu, Owned};
use crate::queue::SLOTS;
use crate::window::Surface;
use ash::prelude::VkResult;
use ash::vk;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, WindowConfig};
use tercet_renderer_core::{Format, PresentMode};

const ACQUIRE_TIMEOUT_NS: u64 = 1_000_000_000;

/// An image that has been acquired.
pub struct Image {
    pub levels: Levels,
    pub size: [u32; 3],
    pub acquired: vk::Semaphore,
    pub drawn: vk::Semaphore,
}

pub struct Swapchain {
    raw: Owned<vk::SwapchainKHR>,
    /// The format of the textures that it takes.
    pub shows: Format,
    size: vk::Extent2D,
    /// Each with the semaphore that its present waits on, which is known to be free only when it is acquired again.
    images: Vec<(vk::Image, Owned<vk::Semaphore>)>,
    /// One for each submission in flight.
    acquired: Vec<Owned<vk::Semaphore>>,
    held: Option<u32>,
    _surface: Arc<Surface>,
}

impl Swapchain {
    /// `None` while the window has no area.
    pub fn new(
        gpu: &Arc<Gpu>,
        surface: &Arc<Surface>,
        config: WindowConfig,
        shows: Format,
        old: Option<Self>,
    ) -> BackendResult<Option<Self>> {
        let (surfaces, physical) = (&gpu.instance.surfaces, gpu.physical.raw);
        // SAFETY: the device supports the surface.
        let (allowed, formats, modes) = unsafe {
            (
                surfaces.get_physical_device_surface_capabilities(physical, surface.raw).or_backend()?,
                surfaces.get_physical_device_surface_formats(physical, surface.raw).or_backend()?,
                surfaces.get_physical_device_surface_present_modes(physical, surface.raw).or_backend()?,
            )
        };
        let size = extent(&allowed, config.size);
        if size.width == 0 || size.height == 0 {
            return Ok(None);
        }
        let usage = vk::ImageUsageFlags::TRANSFER_DST;
        let format = surface_format(gpu, &formats, shows).filter(|_| allowed.supported_usage_flags.contains(usage));
        let format = format.ok_or_else(|| {
            BackendError::Unsupported(format!("the window takes no copies of {shows:?}; try another backend"))
        })?;
        let identity = vk::SurfaceTransformFlagsKHR::IDENTITY;
        let transform =
            if allowed.supported_transforms.contains(identity) { identity } else { allowed.current_transform };
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count(image_count(&allowed))
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(size)
            .image_array_layers(1)
            .image_usage(usage | vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(transform)
            .composite_alpha(composite_alpha(allowed.supported_composite_alpha))
            .present_mode(present_mode(&modes, config.present_mode))
            .clipped(true)
            .old_swapchain(old.as_ref().map_or(vk::SwapchainKHR::null(), |old| old.raw.raw));
        // SAFETY: every value is one that the surface has just offered, and `old` is this surface's last swapchain.
        let raw = gpu.own(unsafe { gpu.swapchains.create_swapchain(&info, None) })?;
        // SAFETY: the swapchain is live.
        let images = unsafe { gpu.swapchains.get_swapchain_images(raw.raw) }.or_backend()?;
        // SAFETY: the device is live.
        let semaphore = || gpu.own(unsafe { gpu.device.create_semaphore(&Default::default(), None) });
        let images = images.into_iter().map(|image| Ok((image, semaphore()?))).collect::<BackendResult<_>>()?;
        let acquired = (0..SLOTS).map(|_| semaphore()).collect::<BackendResult<_>>()?;
        Ok(Some(Self { raw, shows, size, images, acquired, held: None, _surface: surface.clone() }))
    }

    /// The next image, and whether the swapchain is suboptimal. The open submission, in `slot`, must wait for it.
    pub fn acquire(&mut self, slot: usize) -> VkResult<(Image, bool)> {
        let (swapchains, acquired) = (&self.raw.gpu().swapchains, self.acquired[slot].raw);
        // SAFETY: the submission that last waited on this semaphore has finished, or the slot would not be open.
        let (index, is_suboptimal) =
            unsafe { swapchains.acquire_next_image(self.raw.raw, ACQUIRE_TIMEOUT_NS, acquired, vk::Fence::null()) }?;
        self.held = Some(index);
        let (image, drawn) = &self.images[index as usize];
        let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let levels = Levels {
            image: *image,
            range: range.level_count(1).layer_count(1),
            rest: vk::ImageLayout::PRESENT_SRC_KHR,
        };
        Ok((Image { levels, size: [self.size.width, self.size.height, 1], acquired, drawn: drawn.raw }, is_suboptimal))
    }

    /// Presents the image that is held, if one is, and tells whether the swapchain is suboptimal.
    pub fn present(&mut self) -> Option<VkResult<bool>> {
        let indices = [self.held.take()?];
        let (gpu, swapchains, drawn) = (self.raw.gpu(), [self.raw.raw], [self.images[indices[0] as usize].1.raw]);
        let info =
            vk::PresentInfoKHR::default().wait_semaphores(&drawn).swapchains(&swapchains).image_indices(&indices);
        // SAFETY: the submission that signals the semaphore, and leaves the image ready to present, has been sent.
        Some(unsafe { gpu.swapchains.queue_present(gpu.queue, &info) })
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // No fence tells when a present is done with its semaphore.
        self.raw.gpu().wait_idle();
    }
}

fn extent(allowed: &vk::SurfaceCapabilitiesKHR, [width, height]: [u32; 2]) -> vk::Extent2D {
    if allowed.current_extent.width != u32::MAX {
        return allowed.current_extent;
    }
    let (least, most) = (allowed.min_image_extent, allowed.max_image_extent);
    vk::Extent2D { width: width.max(least.width).min(most.width), height: height.max(least.height).min(most.height) }
}

fn image_count(allowed: &vk::SurfaceCapabilitiesKHR) -> u32 {
    let most = if allowed.max_image_count == 0 { u32::MAX } else { allowed.max_image_count };
    allowed.min_image_count.max(3).min(most)
}

/// One with the texture's own curve, so that the blit leaves its bytes as they are.
fn surface_format(gpu: &Gpu, offered: &[vk::SurfaceFormatKHR], shows: Format) -> Option<vk::SurfaceFormatKHR> {
    let wanted = match shows {
        Format::Rgba8Srgb => [vk::Format::B8G8R8A8_SRGB, vk::Format::R8G8B8A8_SRGB],
        _ => [vk::Format::B8G8R8A8_UNORM, vk::Format::R8G8B8A8_UNORM],
    };
    offered.iter().copied().find(|offer| {
        wanted.contains(&offer.format)
            && offer.color_space == vk::ColorSpaceKHR::SRGB_NONLINEAR
            && caps::features_of(gpu, offer.format).contains(vk::FormatFeatureFlags::BLIT_DST)
    })
}

fn composite_alpha(offered: vk::CompositeAlphaFlagsKHR) -> vk::CompositeAlphaFlagsKHR {
    use vk::CompositeAlphaFlagsKHR as Alpha;
    let by_preference = [Alpha::OPAQUE, Alpha::INHERIT, Alpha::PRE_MULTIPLIED];
    by_preference.into_iter().find(|&mode| offered.contains(mode)).unwrap_or(Alpha::POST_MULTIPLIED)
}

fn present_mode(offered: &[vk::PresentModeKHR], wanted: PresentMode) -> vk::PresentModeKHR {
    let mode = match wanted {
        PresentMode::Mailbox => vk::PresentModeKHR::MAILBOX,
        PresentMode::Immediate => vk::PresentModeKHR::IMMEDIATE,
        _ => vk::PresentModeKHR::FIFO,
    };
    if offered.contains(&mode) { mode } else { vk::PresentModeKHR::FIFO }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn size(width: u32, height: u32) -> vk::Extent2D {
        vk::Extent2D { width, height }
    }

    #[test]
    fn the_surface_has_the_last_word_on_size() {
        let allowed =
            vk::SurfaceCapabilitiesKHR::default().min_image_extent(size(4, 4)).max_image_extent(size(800, 600));
        assert_eq!(extent(&allowed.current_extent(size(800, 600)), [800, 800]), size(800, 600));
        assert_eq!(extent(&allowed.current_extent(size(0, 0)), [800, 800]), size(0, 0));
        assert_eq!(extent(&allowed.current_extent(size(u32::MAX, u32::MAX)), [1, 800]), size(4, 600));
    }

    #[test]
    fn three_images_unless_the_surface_insists() {
        let count = |least, most| {
            image_count(&vk::SurfaceCapabilitiesKHR::default().min_image_count(least).max_image_count(most))
        };
        assert_eq!([count(2, 0), count(1, 2), count(4, 8)], [3, 2, 4]);
    }

    #[test]
    fn a_missing_mode_falls_back_to_vsync() {
        let offered = [vk::PresentModeKHR::IMMEDIATE, vk::PresentModeKHR::FIFO];
        assert_eq!(present_mode(&offered, PresentMode::Mailbox), vk::PresentModeKHR::FIFO);
        assert_eq!(present_mode(&offered, PresentMode::Immediate), vk::PresentModeKHR::IMMEDIATE);
    }
}
