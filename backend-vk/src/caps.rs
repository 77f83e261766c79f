//! What the chosen GPU can do, in the core's terms.

use crate::convert;
use crate::gpu::Gpu;
use ash::vk::{self, FormatFeatureFlags as Can};
use tercet_renderer_core::{Adapter, Caps, Feature, Format, FormatCaps, Limits, MAX_COLOR_TARGETS, Support};
use tercet_shader_types::Scalar;

/// The most uniform blocks in a pipeline on any device, so that a group's offsets fit on the stack.
pub const MAX_UNIFORM_BLOCKS: usize = 16;
/// The largest uniform block on any device.
pub const MAX_UNIFORM_SIZE: u32 = 1 << 16;

pub fn query(gpu: &Gpu, adapter: Adapter) -> Caps {
    let mut caps = Caps::new(adapter, limits(gpu));
    for &feature in Feature::ALL {
        caps.set_feature(feature, Support::native_if(has(gpu, feature)));
    }
    for &format in Format::ALL {
        *caps.format_mut(format) = format_caps(gpu, format);
    }
    caps
}

fn has(gpu: &Gpu, feature: Feature) -> bool {
    let enabled = &gpu.physical.features;
    let flag = match feature {
        Feature::CubeArrays => enabled.image_cube_array,
        Feature::Anisotropy => enabled.sampler_anisotropy,
        Feature::IndependentBlend => enabled.independent_blend,
        Feature::DepthBiasClamp => enabled.depth_bias_clamp,
        Feature::Storage => enabled.fragment_stores_and_atomics,
        Feature::Indirect => enabled.draw_indirect_first_instance,
        // lavapipe resolves to level 0 of layer 0, whichever is asked for.
        Feature::ResolveToSlice => return gpu.physical.properties.vendor_id != vk::VendorId::MESA.as_raw() as u32,
        Feature::Timers => return gpu.physical.timestamp_bits > 0,
        Feature::DebugLabels => return gpu.labels.is_some(),
        _ => vk::TRUE,
    };
    flag == vk::TRUE
}

/// Every uniform is bound with a dynamic offset, because a layout does not know which will be recorded.
pub fn uniform_blocks(gpu: &Gpu) -> u32 {
    let limits = gpu.limits();
    let blocks = limits.max_descriptor_set_uniform_buffers_dynamic.min(limits.max_per_stage_descriptor_uniform_buffers);
    blocks.min(MAX_UNIFORM_BLOCKS as u32)
}

fn limits(gpu: &Gpu) -> Limits {
    let mut memory = vk::PhysicalDeviceMaintenance3Properties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut memory);
    // SAFETY: both structures are core in Vulkan 1.1.
    unsafe { gpu.instance.raw.get_physical_device_properties2(gpu.physical.raw, &mut properties) };

    let device = gpu.limits();
    let target_size = device.max_framebuffer_width.min(device.max_framebuffer_height);
    let mut limits = Limits::default();
    limits.texture_size = device.max_image_dimension2_d.min(target_size);
    limits.cube_size = device.max_image_dimension_cube.min(target_size);
    limits.volume_size = device.max_image_dimension3_d.min(target_size);
    limits.texture_layers = device.max_image_array_layers;
    limits.color_targets = device.max_color_attachments.min(MAX_COLOR_TARGETS as u32);
    // Vulkan 1.1 has no limit on a buffer's size to ask for, and drivers have faults past 2 GiB.
    limits.buffer_size = memory.max_memory_allocation_size.min(i32::MAX as u64) & !15;
    limits.uniform_size = device.max_uniform_buffer_range.min(MAX_UNIFORM_SIZE);
    limits.uniform_blocks = uniform_blocks(gpu);
    limits.storage_size = device.max_storage_buffer_range.min(limits.buffer_size as u32);
    limits.vertex_stride = device.max_vertex_input_binding_stride.min(device.max_vertex_input_attribute_offset + 1);
    limits.workgroup_size = device.max_compute_work_group_size;
    limits.workgroup_invocations = device.max_compute_work_group_invocations;
    limits.workgroup_bytes = device.max_compute_shared_memory_size;

    let units = device.max_per_stage_descriptor_sampled_images;
    let shader = &mut limits.shader;
    (shader.fragment_rows, shader.vertex_rows) = (limits.uniform_size / 16, limits.uniform_size / 16);
    (shader.fragment_units, shader.vertex_units) = (units, units);
    // The position and the point size count as outputs.
    shader.varying_rows = (device.max_vertex_output_components.min(device.max_fragment_input_components) - 5) / 4;
    shader.attributes = device.max_vertex_input_attributes;
    limits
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

fn format_caps(gpu: &Gpu, format: Format) -> FormatCaps {
    let mut caps = FormatCaps::default();
    let native = native_format(gpu, format);
    if native == vk::Format::UNDEFINED {
        return caps;
    }
    let features = features_of(gpu, native);
    // Zeroing a new texture is a transfer.
    let can = |what: Can| features.contains(what | Can::TRANSFER_SRC | Can::TRANSFER_DST);
    let is_float_color = format.scalar() == Scalar::F32 && !format.has_depth();
    let is_target = can(Can::COLOR_ATTACHMENT) || can(Can::DEPTH_STENCIL_ATTACHMENT);
    let has_four_samples = || {
        let usage = convert::target_usage(format) | vk::ImageUsageFlags::TRANSFER_DST;
        let info = vk::ImageCreateInfo::default().format(native).image_type(vk::ImageType::TYPE_2D).usage(usage);
        image_limits(gpu, &info).is_some_and(|limits| limits.sample_counts.contains(vk::SampleCountFlags::TYPE_4))
    };
    caps.sample = Support::native_if(can(Can::SAMPLED_IMAGE));
    caps.filter = Support::native_if(is_float_color && can(Can::SAMPLED_IMAGE_FILTER_LINEAR));
    caps.target = Support::native_if(is_target);
    caps.blend = Support::native_if(is_float_color && can(Can::COLOR_ATTACHMENT_BLEND));
    caps.multisample = Support::native_if(is_target && has_four_samples());
    caps.storage = Support::native_if(can(Can::STORAGE_IMAGE) && convert::is_storage_format(format));
    caps.copy = Support::native_if(can(Can::empty()));
    caps
}
