//! What the driver can do with a format.

use super::gpu::Gpu;
use crate::convert;
use ash::vk::{self, FormatFeatureFlags as FormatFeatures};
use tercet_renderer_core::Format;

impl Gpu {
    pub fn format_features(&self, format: vk::Format) -> FormatFeatures {
        // SAFETY: every format that we name is core in Vulkan 1.0.
        unsafe { self.instance.raw.get_physical_device_format_properties(self.physical.raw, format) }
            .optimal_tiling_features
    }

    /// Vulkan promises only one of the 24-bit and 32-bit depth formats.
    pub fn native_format(&self, format: Format) -> vk::Format {
        let first_choice = convert::format(format);
        let wider = match format {
            Format::Depth24 => vk::Format::D32_SFLOAT,
            Format::Depth24Stencil8 => vk::Format::D32_SFLOAT_S8_UINT,
            _ => return first_choice,
        };
        let is_usable = self
            .format_features(first_choice)
            .contains(FormatFeatures::DEPTH_STENCIL_ATTACHMENT | FormatFeatures::SAMPLED_IMAGE);
        if is_usable { first_choice } else { wider }
    }

    /// What images like `info` can be, or `None` if the device has none.
    pub fn image_limits(&self, info: &vk::ImageCreateInfo<'_>) -> Option<vk::ImageFormatProperties> {
        let &vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = info;
        let (instance, physical) = (&self.instance.raw, self.physical.raw);
        // SAFETY: a query, which answers an error for what the device lacks.
        unsafe {
            instance.get_physical_device_image_format_properties(physical, format, image_type, tiling, usage, flags)
        }
        .ok()
    }
}
