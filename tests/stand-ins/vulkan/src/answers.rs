//! Other devices' limits and features.

use crate::Act;
use ash::vk;

fn change_limits(limits: &mut vk::PhysicalDeviceLimits) {
    if Act::Amd.is_on() {
        limits.max_vertex_input_attribute_offset = u32::MAX;
        limits.max_per_stage_resources = u32::MAX;
        limits.max_fragment_combined_output_resources = u32::MAX;
    }
    if Act::Android.is_on() {
        limits.max_vertex_output_components = 64;
        limits.max_fragment_input_components = 64;
        limits.max_uniform_buffer_range = 16_384;
        limits.max_per_stage_descriptor_uniform_buffers = 12;
        limits.max_descriptor_set_uniform_buffers_dynamic = 8;
        limits.max_per_stage_descriptor_storage_buffers = 4;
        limits.max_per_stage_descriptor_storage_images = 4;
        limits.max_color_attachments = 4;
        limits.max_draw_indirect_count = 1;
        limits.min_uniform_buffer_offset_alignment = 256;
        limits.min_storage_buffer_offset_alignment = 256;
    }
    if Act::FewOutputs.is_on() {
        limits.max_fragment_combined_output_resources = 4;
    }
    if Act::SmallIndices.is_on() {
        limits.max_draw_indexed_index_value = (1 << 24) - 1;
    }
}

fn change_features(features: &mut vk::PhysicalDeviceFeatures) {
    if Act::Android.is_on() {
        features.multi_draw_indirect = vk::FALSE;
    }
    if Act::SmallIndices.is_on() {
        features.full_draw_index_uint32 = vk::FALSE;
    }
}

intercept! {
    fn vkGetPhysicalDeviceProperties(gpu: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceProperties) = |real| {
        real(gpu, out);
        change_limits(&mut out.limits);
    };

    fn vkGetPhysicalDeviceProperties2(gpu: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceProperties2<'_>) = |real| {
        real(gpu, out);
        change_limits(&mut out.properties.limits);
    };

    fn vkGetPhysicalDeviceFeatures(gpu: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceFeatures) = |real| {
        real(gpu, out);
        change_features(out);
    };

    fn vkGetPhysicalDeviceFeatures2(gpu: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceFeatures2<'_>) = |real| {
        real(gpu, out);
        change_features(&mut out.features);
        let mut next = out.p_next.cast::<vk::BaseOutStructure<'_>>();
        while !next.is_null() {
            if (*next).s_type == vk::StructureType::PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT && Act::PlainRobustness.is_on() {
                (*next.cast::<vk::PhysicalDeviceRobustness2FeaturesEXT<'_>>()).robust_buffer_access2 = vk::FALSE;
            }
            next = (*next).p_next;
        }
    };
}
