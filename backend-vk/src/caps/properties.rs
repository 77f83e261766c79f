//! What the driver says about itself. It is plain data, so that tests can give other devices' figures.

use crate::convert;
use crate::device::Gpu;
use ash::vk::{self, FormatFeatureFlags as FormatFeatures};
use tercet_renderer_core::Format;

#[derive(Clone, Copy)]
pub struct DeviceProperties {
    pub limits: vk::PhysicalDeviceLimits,
    /// Those that we enable.
    pub features: vk::PhysicalDeviceFeatures,
    pub max_allocation_size: u64,
    pub timestamp_bits: u32,
    pub has_labels: bool,
    /// In the order of `Format::ALL`.
    pub formats: [FormatProperties; Format::ALL.len()],
}

#[derive(Clone, Copy, Default)]
pub struct FormatProperties {
    pub features: FormatFeatures,
    /// Those that a target can have.
    pub sample_counts: vk::SampleCountFlags,
}

impl DeviceProperties {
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
            formats: std::array::from_fn(|index| FormatProperties::query(gpu, Format::ALL[index])),
        }
    }
}

impl FormatProperties {
    fn query(gpu: &Gpu, format: Format) -> Self {
        let native = gpu.native_format(format);
        if native == vk::Format::UNDEFINED {
            return Self::default();
        }
        let features = gpu.format_features(native);
        let usage = convert::target_usage(format) | vk::ImageUsageFlags::TRANSFER_DST;
        let info = vk::ImageCreateInfo::default().format(native).image_type(vk::ImageType::TYPE_2D).usage(usage);
        let is_target =
            features.intersects(FormatFeatures::COLOR_ATTACHMENT | FormatFeatures::DEPTH_STENCIL_ATTACHMENT);
        let target = if is_target { gpu.image_limits(&info) } else { None };
        Self { features, sample_counts: target.unwrap_or_default().sample_counts }
    }
}
