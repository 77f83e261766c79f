//! What a GPU can do, in the core's terms: a pure function of its driver's properties.

#[cfg(test)]
mod tests;

use crate::convert;
use crate::device::Gpu;
use ash::vk::{self, FormatFeatureFlags as FormatFeatures};
use tercet_renderer_core::backend::Workarounds;
use tercet_renderer_core::{
    Adapter, Caps, Feature, Format, FormatCaps, Limits, MAX_COLOR_TARGETS, Support, Workaround,
};
use tercet_shader_types::Scalar;

/// The most uniform blocks in a pipeline on any device, so that a group's offsets fit on the stack.
pub const MAX_UNIFORM_BLOCKS: usize = 16;
/// The largest uniform block on any device.
pub const MAX_UNIFORM_SIZE: u32 = 1 << 16;
/// The largest stride on any device, which is WebGPU's. Vertex buffers may be padded by as much.
pub const MAX_VERTEX_STRIDE: u32 = 2048;

/// What the driver says about itself. It is plain data, so that tests can give other devices' figures.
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

pub fn from_properties(adapter: Adapter, properties: &DeviceProperties, workarounds: Workarounds) -> Caps {
    let mut caps = Caps::new(adapter, limits(properties));
    caps.set_workarounds(workarounds);
    for &feature in Feature::ALL {
        caps.set_feature(feature, Support::native_if(has(properties, workarounds, feature)));
    }
    for (&format, of_format) in Format::ALL.iter().zip(properties.formats) {
        *caps.format_mut(format) = format_caps(format, of_format);
    }
    caps
}

fn has(properties: &DeviceProperties, workarounds: Workarounds, feature: Feature) -> bool {
    let enabled = &properties.features;
    let flag = match feature {
        Feature::CubeArrays => enabled.image_cube_array,
        Feature::Anisotropy => enabled.sampler_anisotropy,
        Feature::IndependentBlend | Feature::MaskedTargets => enabled.independent_blend,
        Feature::DepthBiasClamp => enabled.depth_bias_clamp,
        Feature::Storage => enabled.fragment_stores_and_atomics,
        Feature::Indirect => enabled.draw_indirect_first_instance,
        Feature::ResolveToSlice => return !workarounds.has(Workaround::NoResolveToSlice),
        Feature::Timers => return properties.timestamp_bits > 0,
        Feature::DebugLabels => return properties.has_labels,
        _ => vk::TRUE,
    };
    flag == vk::TRUE
}

/// Every uniform is bound with a dynamic offset, because a layout does not know which will be recorded.
fn uniform_blocks(limits: &vk::PhysicalDeviceLimits) -> u32 {
    let blocks = limits.max_descriptor_set_uniform_buffers_dynamic.min(limits.max_per_stage_descriptor_uniform_buffers);
    blocks.min(MAX_UNIFORM_BLOCKS as u32)
}

/// How many buffers and textures a pipeline may declare in all. Its colour targets count against the same limit.
pub fn stage_resources(limits: &vk::PhysicalDeviceLimits) -> u32 {
    limits.max_per_stage_resources.saturating_sub(limits.max_color_attachments)
}

fn limits(properties: &DeviceProperties) -> Limits {
    let device = &properties.limits;
    let target_size = device.max_framebuffer_width.min(device.max_framebuffer_height);
    let mut limits = Limits::default();
    limits.texture_size = device.max_image_dimension2_d.min(target_size);
    limits.cube_size = device.max_image_dimension_cube.min(target_size);
    limits.volume_size = device.max_image_dimension3_d.min(target_size);
    limits.texture_layers = device.max_image_array_layers;
    let targets = device.max_color_attachments.min(device.max_fragment_output_attachments);
    limits.color_targets = targets.min(MAX_COLOR_TARGETS as u32);
    // Vulkan 1.1 has no limit on a buffer's size to ask for, and drivers have faults past 2 GiB.
    let allocation_size = properties.max_allocation_size.min(i32::MAX as u64);
    limits.buffer_size = allocation_size.saturating_sub(MAX_VERTEX_STRIDE.into()) & !15;
    limits.uniform_size = device.max_uniform_buffer_range.min(MAX_UNIFORM_SIZE);
    limits.uniform_blocks = uniform_blocks(device);
    limits.storage_size = device.max_storage_buffer_range.min(limits.buffer_size as u32);
    // The fragment and compute stages see every binding of a layout.
    let resources = stage_resources(device);
    limits.storage_buffers = device.max_per_stage_descriptor_storage_buffers.min(resources);
    limits.storage_textures = device.max_per_stage_descriptor_storage_images.min(resources);
    limits.textures = device.max_per_stage_descriptor_sampled_images.min(resources);
    limits.samplers = device.max_per_stage_descriptor_samplers;
    // An attribute may start anywhere inside the stride.
    let offsets = device.max_vertex_input_attribute_offset.saturating_add(1);
    limits.vertex_stride = device.max_vertex_input_binding_stride.min(offsets).min(MAX_VERTEX_STRIDE);
    limits.index_value = device.max_draw_indexed_index_value;
    limits.varying_components = device.max_vertex_output_components.min(device.max_fragment_input_components);
    limits.workgroup_size = device.max_compute_work_group_size;
    limits.workgroup_invocations = device.max_compute_work_group_invocations;
    limits.workgroup_bytes = device.max_compute_shared_memory_size;

    let units = device.max_per_stage_descriptor_sampled_images;
    let shader = &mut limits.shader;
    shader.fragment_rows = limits.uniform_size / 16;
    shader.vertex_rows = limits.uniform_size / 16;
    shader.fragment_units = units;
    shader.vertex_units = units;
    // The position takes a row.
    shader.varying_rows = (limits.varying_components / 4).saturating_sub(1);
    shader.attributes = device.max_vertex_input_attributes;
    limits
}

fn format_caps(format: Format, FormatProperties { features, sample_counts }: FormatProperties) -> FormatCaps {
    // Zeroing a new texture is a transfer.
    let can =
        |what: FormatFeatures| features.contains(what | FormatFeatures::TRANSFER_SRC | FormatFeatures::TRANSFER_DST);
    let is_float_color = format.scalar() == Scalar::F32 && !format.has_depth();
    let is_target = can(FormatFeatures::COLOR_ATTACHMENT) || can(FormatFeatures::DEPTH_STENCIL_ATTACHMENT);
    let mut caps = FormatCaps::default();
    caps.sample = Support::native_if(can(FormatFeatures::SAMPLED_IMAGE));
    caps.filter = Support::native_if(is_float_color && can(FormatFeatures::SAMPLED_IMAGE_FILTER_LINEAR));
    caps.target = Support::native_if(is_target);
    caps.blend = Support::native_if(is_float_color && can(FormatFeatures::COLOR_ATTACHMENT_BLEND));
    caps.multisample = Support::native_if(is_target && sample_counts.contains(vk::SampleCountFlags::TYPE_4));
    caps.storage = Support::native_if(can(FormatFeatures::STORAGE_IMAGE) && convert::is_storage_format(format));
    caps.read_write_storage = caps.storage;
    caps.copy = Support::native_if(can(FormatFeatures::empty()));
    caps
}
