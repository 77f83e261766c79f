//! What the driver says about itself. `caps` turns it into the core's terms, and asks the driver nothing.

use crate::convert;
use crate::gpu::Gpu;
use ash::vk::{self, FormatFeatureFlags as Can};
use tercet_renderer_core::Format;

#[derive(Clone, Copy)]
pub struct Answers {
    pub limits: vk::PhysicalDeviceLimits,
    /// Those that we enable.
    pub features: vk::PhysicalDeviceFeatures,
    pub max_allocation_size: u64,
    pub timestamp_bits: u32,
    pub has_labels: bool,
    /// In the order of `Format::ALL`.
    pub formats: [FormatAnswers; Format::ALL.len()],
}

#[derive(Clone, Copy, Default)]
pub struct FormatAnswers {
    pub features: Can,
    /// Those that a target can have.
    pub sample_counts: vk::SampleCountFlags,
}

impl Answers {
    pub fn query(gpu: &Gpu) -> Self {
        let mut memory = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut memory);
        // SAFETY: both structures are core in Vulkan 1.1.
        unsafe { gpu.instance.raw.get_physical_device_properties2(gpu.physical.raw, &mut properties) };
        Self {
            limits: *gpu.limits(),
            features: gpu.physical.features,
            max_allocation_size: memory.max_memory_allocation_size,
            timestamp_bits: gpu.physical.timestamp_bits,
            has_labels: gpu.labels.is_some(),
            formats: std::array::from_fn(|index| FormatAnswers::query(gpu, Format::ALL[index])),
        }
    }
}

impl FormatAnswers {
    fn query(gpu: &Gpu, format: Format) -> Self {
        let native = native_format(gpu, format);
        if native == vk::Format::UNDEFINED {
            return Self::default();
        }
        let features = features_of(gpu, native);
        let usage = convert::target_usage(format) | vk::ImageUsageFlags::TRANSFER_DST;
        let info = vk::ImageCreateInfo::default().format(native).image_type(vk::ImageType::TYPE_2D).usage(usage);
        let is_target = features.intersects(Can::COLOR_ATTACHMENT | Can::DEPTH_STENCIL_ATTACHMENT);
        let target = if is_target { image_limits(gpu, &info) } else { None };
        Self { features, sample_counts: target.unwrap_or_default().sample_counts }
    }
}

pub fn features_of(gpu: &Gpu, format: vk::Format) -> Can {
    // SAFETY: every format that we name is core in Vulkan 1.0.
    unsafe { gpu.instance.raw.get_physical_device_format_properties(gpu.physical.raw, format) }.optimal_tiling_features
}

/// Vulkan promises only one of the 24-bit and 32-bit depth formats.
pub fn native_format(gpu: &Gpu, format: Format) -> vk::Format {
    let first_choice = convert::format(format);
    let wider = match format {
        Format::Depth24 => vk::Format::D32_SFLOAT,
        Format::Depth24Stencil8 => vk::Format::D32_SFLOAT_S8_UINT,
        _ => return first_choice,
    };
    let is_usable = features_of(gpu, first_choice).contains(Can::DEPTH_STENCIL_ATTACHMENT | Can::SAMPLED_IMAGE);
    if is_usable { first_choice } else { wider }
}

/// What images like `info` can be, or `None` if the device has none.
pub fn image_limits(gpu: &Gpu, info: &vk::ImageCreateInfo<'_>) -> Option<vk::ImageFormatProperties> {
    let &vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = info;
    let (instance, physical) = (&gpu.instance.raw, gpu.physical.raw);
    // SAFETY: a query, which answers an error for what the device lacks.
    unsafe { instance.get_physical_device_image_format_properties(physical, format, image_type, tiling, usage, flags) }
        .ok()
}
