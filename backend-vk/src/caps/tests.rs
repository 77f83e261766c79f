//! Capabilities from the extremes, and from real devices' properties.
//!
//! The Pi's figures are from Mesa's `v3dv_device.c`, `v3dv_limits.h` and `v3d_limits.h`. The others are from the named
//! files under `profiles/` in github.com/KhronosGroup/Vulkan-Profiles, at commit 9a121df3.

use super::*;
use tercet_renderer_core::backend::Overrides;
use tercet_renderer_core::{AdapterKind, BackendKind};
use tercet_shader_types::Profile;

const MAX: u32 = u32::MAX;

/// The properties that capabilities depend on, by short names.
#[derive(Clone, Copy)]
struct Figures {
    /// Of 2D textures, cubes and framebuffers, which are equal on all these devices.
    edge: u32,
    volume_edge: u32,
    layers: u32,
    targets: u32,
    allocation: u64,
    uniform_range: u32,
    storage_range: u32,
    dynamic_uniforms: u32,
    stage_uniforms: u32,
    stage_textures: u32,
    attributes: u32,
    attribute_offset: u32,
    stride: u32,
    vertex_outputs: u32,
    fragment_inputs: u32,
    index_value: u32,
    workgroup_size: [u32; 3],
    workgroup_invocations: u32,
    workgroup_bytes: u32,
}

/// `vp_gpuinfo_amd_radeon_rx_5700_2_0_353_windows_10.json`
const AMD: Figures = Figures {
    edge: 16_384,
    volume_edge: 8192,
    layers: 8192,
    targets: 8,
    allocation: 1 << 31,
    uniform_range: MAX,
    storage_range: MAX,
    dynamic_uniforms: 8,
    stage_uniforms: MAX,
    stage_textures: MAX,
    attributes: 64,
    attribute_offset: MAX,
    stride: 16_383,
    vertex_outputs: 128,
    fragment_inputs: 128,
    index_value: MAX,
    workgroup_size: [1024; 3],
    workgroup_invocations: 1024,
    workgroup_bytes: 32_768,
};

/// `vp_gpuinfo_amd_radeon_rx_570_series__radv_polaris10__26_0_6_linuxmint_22_3.json`
const RADV: Figures = Figures {
    volume_edge: 2048,
    layers: 2048,
    allocation: 4_294_967_292,
    dynamic_uniforms: 16,
    stage_uniforms: 8_388_606,
    stage_textures: 8_388_606,
    attributes: 32,
    stride: 2048,
    workgroup_bytes: 65_536,
    ..AMD
};

/// `vp_gpuinfo_intel_r__hd_graphics_620__kbl_gt2__26_1_2_debian_unknown.json`
const INTEL: Figures = Figures {
    volume_edge: 2048,
    layers: 2048,
    allocation: 6_173_607_936,
    uniform_range: 1 << 27,
    stage_uniforms: 201_326_592,
    stage_textures: 201_326_592,
    attributes: 29,
    attribute_offset: 2047,
    stride: 4095,
    fragment_inputs: 116,
    workgroup_bytes: 49_152,
    ..AMD
};

/// `vp_gpuinfo_apple_m1_0_2_2209_macos_26_5_1.json`
const MOLTEN_VK: Figures = Figures {
    volume_edge: 2048,
    layers: 2048,
    allocation: 1 << 32,
    dynamic_uniforms: 155,
    stage_uniforms: 31,
    stage_textures: 256,
    attributes: 31,
    attribute_offset: (1 << 30) - 1,
    stride: 1 << 30,
    vertex_outputs: 124,
    fragment_inputs: 124,
    ..AMD
};

/// `VP_ANDROID_vulkan_profile_2022.json`, which names no allocation size: this is the least that Vulkan allows.
const ANDROID: Figures = Figures {
    edge: 4096,
    volume_edge: 512,
    layers: 256,
    targets: 4,
    allocation: 1 << 30,
    uniform_range: 16_384,
    storage_range: 1 << 27,
    dynamic_uniforms: 8,
    stage_uniforms: 12,
    stage_textures: 16,
    attributes: 16,
    attribute_offset: 2047,
    stride: 2048,
    vertex_outputs: 64,
    fragment_inputs: 64,
    index_value: MAX,
    workgroup_size: [128, 128, 64],
    workgroup_invocations: 128,
    workgroup_bytes: 16_384,
};

const PI_4: Figures = Figures {
    volume_edge: 4096,
    layers: 2048,
    uniform_range: 1 << 30,
    storage_range: 1 << 30,
    stage_uniforms: 16,
    attribute_offset: MAX,
    stride: 65_535,
    index_value: 0x00ff_ffff,
    workgroup_size: [256; 3],
    workgroup_invocations: 256,
    ..ANDROID
};

impl Figures {
    fn all(value: u32, allocation: u64) -> Self {
        Self {
            edge: value,
            volume_edge: value,
            layers: value,
            targets: value,
            allocation,
            uniform_range: value,
            storage_range: value,
            dynamic_uniforms: value,
            stage_uniforms: value,
            stage_textures: value,
            attributes: value,
            attribute_offset: value,
            stride: value,
            vertex_outputs: value,
            fragment_inputs: value,
            index_value: value,
            workgroup_size: [value; 3],
            workgroup_invocations: value,
            workgroup_bytes: value,
        }
    }

    /// With no optional feature and no format.
    fn properties(self) -> DeviceProperties {
        let limits = vk::PhysicalDeviceLimits {
            max_image_dimension2_d: self.edge,
            max_image_dimension_cube: self.edge,
            max_framebuffer_width: self.edge,
            max_framebuffer_height: self.edge,
            max_image_dimension3_d: self.volume_edge,
            max_image_array_layers: self.layers,
            max_color_attachments: self.targets,
            max_fragment_output_attachments: self.targets,
            max_uniform_buffer_range: self.uniform_range,
            max_storage_buffer_range: self.storage_range,
            max_descriptor_set_uniform_buffers_dynamic: self.dynamic_uniforms,
            max_per_stage_descriptor_uniform_buffers: self.stage_uniforms,
            max_per_stage_descriptor_sampled_images: self.stage_textures,
            max_vertex_input_attributes: self.attributes,
            max_vertex_input_attribute_offset: self.attribute_offset,
            max_vertex_input_binding_stride: self.stride,
            max_vertex_output_components: self.vertex_outputs,
            max_fragment_input_components: self.fragment_inputs,
            max_draw_indexed_index_value: self.index_value,
            max_compute_work_group_size: self.workgroup_size,
            max_compute_work_group_invocations: self.workgroup_invocations,
            max_compute_shared_memory_size: self.workgroup_bytes,
            ..Default::default()
        };
        DeviceProperties {
            limits,
            features: Default::default(),
            max_allocation_size: self.allocation,
            timestamp_bits: 0,
            has_labels: false,
            formats: [FormatProperties::default(); Format::ALL.len()],
        }
    }
}

fn caps_named(name: &str, properties: &DeviceProperties) -> Caps {
    let adapter = Adapter::new(BackendKind::Vulkan, name.into(), String::new(), AdapterKind::Unknown);
    let workarounds = Workarounds::new(&adapter, &Overrides::default());
    from_properties(adapter, properties, workarounds)
}

#[test]
fn the_smallest_properties_allow_nothing() {
    let caps = caps_named("", &Figures::all(0, 0).properties());
    let mut nothing = Limits::default();
    (nothing.index_value, nothing.varying_components) = (0, 0);
    (nothing.storage_buffers, nothing.storage_textures, nothing.textures, nothing.samplers) = (0, 0, 0, 0);
    assert_eq!(caps.limits, nothing);
    assert!(Format::ALL.iter().all(|&format| caps.format(format) == FormatCaps::default()));
    for feature in [Feature::CubeArrays, Feature::Storage, Feature::Indirect, Feature::Timers, Feature::DebugLabels] {
        assert!(!caps.has(feature), "{feature:?}");
    }
}

#[test]
fn the_largest_properties_stop_at_our_own_limits() {
    let mut properties = Figures::all(MAX, u64::MAX).properties();
    properties.features = vk::PhysicalDeviceFeatures::default()
        .image_cube_array(true)
        .sampler_anisotropy(true)
        .independent_blend(true)
        .depth_bias_clamp(true)
        .fragment_stores_and_atomics(true)
        .draw_indirect_first_instance(true);
    (properties.timestamp_bits, properties.has_labels) = (MAX, true);
    properties
        .formats
        .fill(FormatProperties { features: !FormatFeatures::empty(), sample_counts: !vk::SampleCountFlags::empty() });
    let caps = caps_named("", &properties);
    let limits = caps.limits;
    assert_eq!([limits.texture_size, limits.cube_size, limits.volume_size, limits.texture_layers], [1 << 15; 4]);
    assert_eq!((limits.buffer_size, limits.storage_size), ((1 << 31) - 2064, (1 << 31) - 2064));
    assert_eq!([limits.uniform_size, limits.uniform_blocks, limits.vertex_stride], [1 << 16, 16, 2048]);
    assert_eq!((limits.color_targets as usize, limits.shader.varying_rows), (MAX_COLOR_TARGETS, (1 << 30) - 2));
    assert!(Feature::ALL.iter().all(|&feature| caps.has(feature)));
    let (color, integer) = (caps.format(Format::Rgba8Unorm), caps.format(Format::R32Uint));
    assert!([color.filter, color.blend, color.multisample, integer.storage].iter().all(|it| it.is_available()));
    assert_eq!([integer.filter, integer.blend, caps.format(Format::Rgba8Srgb).storage], [Support::Absent; 3]);
}

#[test]
fn real_devices_get_their_limits_and_all_that_es_3_promises() {
    let es3 = Profile::Es3.budget();
    for (name, figures, expected) in [
        ("AMD", AMD, [8192, 1 << 16, 8, 31, MAX]),
        ("RADV", RADV, [2048, 1 << 16, 16, 31, MAX]),
        ("Intel", INTEL, [2048, 1 << 16, 8, 28, MAX]),
        ("MoltenVK", MOLTEN_VK, [2048, 1 << 16, 16, 30, MAX]),
        ("Android", ANDROID, [512, 16_384, 8, 15, MAX]),
        ("Pi 4", PI_4, [4096, 1 << 16, 8, 15, (1 << 24) - 1]),
    ] {
        let limits = caps_named(name, &figures.properties()).limits;
        let shader = limits.shader;
        let found =
            [limits.volume_size, limits.uniform_size, limits.uniform_blocks, shader.varying_rows, limits.index_value];
        assert_eq!(found, expected, "{name}");
        assert_eq!(limits.vertex_stride, 2048, "{name}");
        assert!(limits.storage_size >= 1 << 27 && limits.buffer_size + 2048 <= figures.allocation, "{name}");
        assert!(shader.varying_rows >= es3.varying_rows && shader.attributes >= es3.attributes, "{name}");
        assert!(shader.fragment_units >= es3.fragment_units && shader.vertex_rows >= es3.vertex_rows, "{name}");
    }
}

#[test]
fn a_workaround_takes_its_feature_away() {
    let has_it = |name| caps_named(name, &AMD.properties()).has(Feature::ResolveToSlice);
    assert_eq!([has_it("AMD Radeon RX 5700"), has_it("llvmpipe (LLVM 15.0.6, 256 bits)")], [true, false]);
}
