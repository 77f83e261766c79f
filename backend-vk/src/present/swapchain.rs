//! One swapchain, with a framebuffer for each image, and its semaphores.

use super::presenter::{Presenter, Target, is_sideways};
use super::surface::Surface;
use crate::convert::OrBackend;
use crate::device::{Gpu, Owned};
use crate::queue::SUBMISSIONS_IN_FLIGHT;
use ash::prelude::VkResult;
use ash::vk;
use std::sync::Arc;
use tercet_renderer_core::PresentMode;
use tercet_renderer_core::backend::{BackendResult, WindowConfig};

const ACQUIRE_TIMEOUT_NS: u64 = 1_000_000_000;

/// An image that has been acquired.
pub struct Image {
    pub target: Target,
    pub acquired: vk::Semaphore,
    pub drawn: vk::Semaphore,
}

/// What belongs to one of the swapchain's images.
struct Frame {
    framebuffer: Owned<vk::Framebuffer>,
    _view: Owned<vk::ImageView>,
    /// Its present waits on this, which is known to be free only when the image is acquired again.
    drawn: Owned<vk::Semaphore>,
}

pub struct Swapchain {
    // Dropped before the images that they view.
    frames: Vec<Frame>,
    raw: Owned<vk::SwapchainKHR>,
    /// What its images share. Each has its own framebuffer.
    target: Target,
    /// One for each submission in flight.
    acquired: Vec<Owned<vk::Semaphore>>,
    /// The image that is acquired and not yet presented.
    current_image: Option<u32>,
    surface: Arc<Surface>,
}

impl Swapchain {
    /// `None` while the window has no area.
    pub fn new(
        gpu: &Arc<Gpu>,
        presenter: &mut Presenter,
        surface: &Arc<Surface>,
        config: WindowConfig,
        old: Option<Self>,
    ) -> BackendResult<Option<Self>> {
        let format = surface.format_for(&gpu.physical)?;
        let allowed = surface.capabilities(&gpu.physical)?;
        // SAFETY: the device supports the surface.
        let modes =
            unsafe { gpu.instance.surfaces.get_physical_device_surface_present_modes(gpu.physical.raw, surface.raw) };
        let modes = modes.or_backend()?;
        let size = extent(&allowed, config.size);
        if size.width == 0 || size.height == 0 {
            return Ok(None);
        }
        let target = presenter.target(format, size, allowed.current_transform)?;
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count(image_count(&allowed))
            .image_format(format)
            .image_color_space(vk::ColorSpaceKHR::SRGB_NONLINEAR)
            .image_extent(size)
            .image_array_layers(1)
            // The one use that every surface allows.
            .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(target.transform)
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
        let frame = |image| {
            let (view, framebuffer) = target.create_framebuffer(gpu, image)?;
            Ok(Frame { framebuffer, _view: view, drawn: semaphore()? })
        };
        let frames = images.into_iter().map(frame).collect::<BackendResult<_>>()?;
        let acquired = (0..SUBMISSIONS_IN_FLIGHT).map(|_| semaphore()).collect::<BackendResult<_>>()?;
        Ok(Some(Self { frames, raw, target, acquired, current_image: None, surface: surface.clone() }))
    }

    /// Whether a new swapchain would have this one's size and transform.
    pub fn fits_window(&self, config: WindowConfig) -> BackendResult<bool> {
        let allowed = self.surface.capabilities(&self.raw.gpu().physical)?;
        Ok(extent(&allowed, config.size) == self.target.size && allowed.current_transform == self.target.transform)
    }

    /// The next image, and whether the swapchain is suboptimal. The open submission, in `slot`, must wait for it.
    pub fn acquire(&mut self, slot: usize) -> VkResult<(Image, bool)> {
        let (swapchains, acquired) = (&self.raw.gpu().swapchains, self.acquired[slot].raw);
        // SAFETY: the submission that last waited on this semaphore has finished, or the slot would not be open.
        let (index, is_suboptimal) =
            unsafe { swapchains.acquire_next_image(self.raw.raw, ACQUIRE_TIMEOUT_NS, acquired, vk::Fence::null()) }?;
        self.current_image = Some(index);
        let frame = &self.frames[index as usize];
        let target = Target { framebuffer: frame.framebuffer.raw, ..self.target };
        Ok((Image { target, acquired, drawn: frame.drawn.raw }, is_suboptimal))
    }

    /// Presents the image that is held, if one is, and tells whether the swapchain is suboptimal.
    pub fn present(&mut self) -> Option<VkResult<bool>> {
        let indices = [self.current_image.take()?];
        let gpu = self.raw.gpu();
        let swapchains = [self.raw.raw];
        let drawn = [self.frames[indices[0] as usize].drawn.raw];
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

/// The size of the images, which lie as the display does when it is not turned.
fn extent(allowed: &vk::SurfaceCapabilitiesKHR, wanted: [u32; 2]) -> vk::Extent2D {
    let current = allowed.current_extent;
    let [mut width, mut height] = if current.width == u32::MAX { wanted } else { [current.width, current.height] };
    if width == 0 || height == 0 {
        return current;
    }
    if is_sideways(allowed.current_transform) {
        (width, height) = (height, width);
    }
    let (min, max) = (allowed.min_image_extent, allowed.max_image_extent);
    vk::Extent2D { width: width.max(min.width).min(max.width), height: height.max(min.height).min(max.height) }
}

fn image_count(allowed: &vk::SurfaceCapabilitiesKHR) -> u32 {
    let max = if allowed.max_image_count == 0 { u32::MAX } else { allowed.max_image_count };
    allowed.min_image_count.max(3).min(max)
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
    fn a_quarter_turn_exchanges_the_edges_where_the_surface_allows_it() {
        let turned = vk::SurfaceCapabilitiesKHR::default()
            .current_transform(vk::SurfaceTransformFlagsKHR::ROTATE_270)
            .current_extent(size(800, 600));
        assert_eq!(extent(&turned.max_image_extent(size(4096, 4096)), [800, 600]), size(600, 800));
        let fixed = turned.min_image_extent(size(800, 600)).max_image_extent(size(800, 600));
        assert_eq!(extent(&fixed, [600, 800]), size(800, 600));
    }

    #[test]
    fn three_images_unless_the_surface_insists() {
        let count =
            |min, max| image_count(&vk::SurfaceCapabilitiesKHR::default().min_image_count(min).max_image_count(max));
        assert_eq!([count(2, 0), count(1, 2), count(4, 8)], [3, 2, 4]);
    }

    #[test]
    fn a_missing_mode_falls_back_to_vsync() {
        let offered = [vk::PresentModeKHR::IMMEDIATE, vk::PresentModeKHR::FIFO];
        assert_eq!(present_mode(&offered, PresentMode::Mailbox), vk::PresentModeKHR::FIFO);
        assert_eq!(present_mode(&offered, PresentMode::Immediate), vk::PresentModeKHR::IMMEDIATE);
    }
}
