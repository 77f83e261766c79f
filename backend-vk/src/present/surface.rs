//! A window's surface, and whether a GPU can present to it.

use crate::convert::OrBackend;
use crate::device::{Instance, PhysicalDevice, offers};
use ash::{khr, vk};
use std::ffi::CStr;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{WindowHandle, Workaround};

/// The formats that we present in, most faithful first.
const FORMATS: [vk::Format; 15] = [
    vk::Format::B8G8R8A8_UNORM,
    vk::Format::R8G8B8A8_UNORM,
    vk::Format::A8B8G8R8_UNORM_PACK32,
    vk::Format::B8G8R8A8_SRGB,
    vk::Format::R8G8B8A8_SRGB,
    vk::Format::A8B8G8R8_SRGB_PACK32,
    vk::Format::A2R10G10B10_UNORM_PACK32,
    vk::Format::A2B10G10R10_UNORM_PACK32,
    vk::Format::R16G16B16A16_UNORM,
    vk::Format::R16G16B16A16_SFLOAT,
    vk::Format::R5G6B5_UNORM_PACK16,
    vk::Format::B5G6R5_UNORM_PACK16,
    vk::Format::A1R5G5B5_UNORM_PACK16,
    vk::Format::R5G5B5A1_UNORM_PACK16,
    vk::Format::B5G5R5A1_UNORM_PACK16,
];

pub struct Surface {
    pub raw: vk::SurfaceKHR,
    instance: Arc<Instance>,
    _window: Arc<dyn WindowHandle>,
}

impl Surface {
    pub fn new(instance: &Arc<Instance>, window: Arc<dyn WindowHandle>) -> BackendResult<Self> {
        let unavailable = |error| BackendError::Unsupported(format!("the window has no handle: {error}"));
        let display = window.display_handle().map_err(unavailable)?.as_raw();
        let handle = window.window_handle().map_err(unavailable)?.as_raw();
        // SAFETY: the names are ash's own static C strings.
        let is_enabled = |&name| instance.has(unsafe { CStr::from_ptr(name) });
        if !ash_window::enumerate_required_extensions(display).is_ok_and(|names| names.iter().all(is_enabled)) {
            return Err(BackendError::Unsupported("no Vulkan driver here presents to this kind of window".into()));
        }
        // SAFETY: the extensions are enabled, and we keep the window alive for as long as the surface.
        let raw = unsafe { ash_window::create_surface(instance.entry, &instance.raw, display, handle, None) };
        Ok(Self { raw: raw.or_backend()?, instance: instance.clone(), _window: window })
    }

    /// The format that `physical` would present in, or why it cannot present here.
    pub fn format_for(&self, physical: &PhysicalDevice) -> BackendResult<vk::Format> {
        let refuse = |why: &str| Err(BackendError::Unsupported(why.into()));
        let (surfaces, raw) = (&self.instance.surfaces, physical.raw);
        // SAFETY: the device and the surface are of this instance, and the family is the device's.
        let presents = || unsafe { surfaces.get_physical_device_surface_support(raw, physical.family, self.raw) };
        if !offers(&physical.extensions, khr::swapchain::NAME) || !presents().or_backend()? {
            return refuse(
                "it cannot present to this window; open the device with the window, to get an adapter that can",
            );
        }
        let allowed = self.capabilities(physical)?;
        // SAFETY: the device supports the surface.
        let offered = unsafe { surfaces.get_physical_device_surface_formats(raw, self.raw) }.or_backend()?;
        let Some(format) = surface_format(&offered) else {
            return refuse("it offers no colour format for this window; try another backend");
        };
        if shows_nothing(physical, format, &allowed) {
            return refuse("this driver shows nothing in a window of this depth; try another backend");
        }
        Ok(format)
    }

    /// Only for a device that can present here.
    pub fn capabilities(&self, physical: &PhysicalDevice) -> BackendResult<vk::SurfaceCapabilitiesKHR> {
        // SAFETY: the device and the surface are of this instance.
        unsafe { self.instance.surfaces.get_physical_device_surface_capabilities(physical.raw, self.raw) }.or_backend()
    }
}

fn surface_format(offered: &[vk::SurfaceFormatKHR]) -> Option<vk::Format> {
    let color_space = vk::ColorSpaceKHR::SRGB_NONLINEAR;
    FORMATS.into_iter().find(|&format| offered.contains(&vk::SurfaceFormatKHR { format, color_space }))
}

/// Whether the window has a depth at which this driver is known to show nothing.
fn shows_nothing(physical: &PhysicalDevice, format: vk::Format, allowed: &vk::SurfaceCapabilitiesKHR) -> bool {
    let is_16_bits = format == vk::Format::R5G6B5_UNORM_PACK16;
    let is_30_bits = format == vk::Format::A2R10G10B10_UNORM_PACK32;
    // Only a window with an alpha channel cannot be opaque.
    let is_32_bits = !allowed.supported_composite_alpha.contains(vk::CompositeAlphaFlagsKHR::OPAQUE);
    is_16_bits && physical.workarounds.has(Workaround::No16BitWindows)
        || (is_30_bits || is_32_bits) && physical.workarounds.has(Workaround::NoDeepWindows)
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: a swapchain keeps its surface alive, so none is left.
        unsafe { self.instance.surfaces.destroy_surface(self.raw, None) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_faithful_format_of_the_srgb_colour_space_is_taken() {
        use vk::Format as F;
        let choose = |formats: &[F], color_space| {
            surface_format(
                &formats.iter().map(|&format| vk::SurfaceFormatKHR { format, color_space }).collect::<Vec<_>>(),
            )
        };
        let (srgb, deep, shallow) =
            (vk::ColorSpaceKHR::SRGB_NONLINEAR, F::A2R10G10B10_UNORM_PACK32, F::R5G6B5_UNORM_PACK16);
        assert_eq!(choose(&[shallow, deep, F::B8G8R8A8_SRGB, F::B8G8R8A8_UNORM], srgb), Some(F::B8G8R8A8_UNORM));
        assert_eq!(choose(&[shallow, deep], srgb), Some(deep));
        assert_eq!(choose(&[shallow], srgb), Some(shallow));
        assert_eq!(choose(&[deep], vk::ColorSpaceKHR::HDR10_ST2084_EXT), None);
    }
}
