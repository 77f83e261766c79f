//! Capabilities from the extremes, and from real devices' properties.
//!
//! The figures have the sources that `backend-vk/src/caps/tests.rs` names, as wgpu-hal's `vulkan/adapter.rs` passes them on.

use super::*;
use tercet_renderer_core::backend::Overrides;

fn properties(limits: wgpu::Limits, features: Features, downlevel: Downlevel) -> DeviceProperties {
    let nothing = wgpu::TextureFormatFeatures { allowed_usages: Usages::empty(), flags: Flags::empty() };
    DeviceProperties {
        api: wgpu::Backend::Vulkan,
        debug: false,
        features,
        limits,
        downlevel,
        formats: [nothing; Format::ALL.len()],
    }
}

fn caps_named(name: &str, properties: &DeviceProperties) -> Caps {
    let adapter = Adapter::new(BackendKind::Wgpu, name.into(), String::new(), AdapterKind::Unknown);
    let workarounds = Workarounds::new(&adapter, &Overrides::default());
    from_properties(adapter, properties, workarounds)
}

/// Every limit that capabilities depend on.
fn all_limits(value: u32, size: u64) -> wgpu::Limits {
    wgpu::Limits {
        max_texture_dimension_2d: value,
        max_texture_dimension_3d: value,
        max_texture_array_layers: value,
        max_color_attachments: value,
        max_color_attachment_bytes_per_sample: value,
        max_buffer_size: size,
        max_uniform_buffer_binding_size: size,
        max_storage_buffer_binding_size: size,
        max_dynamic_uniform_buffers_per_pipeline_layout: value,
        max_uniform_buffers_per_shader_stage: value,
        max_sampled_textures_per_shader_stage: value,
        max_samplers_per_shader_stage: value,
        max_storage_buffers_per_shader_stage: value,
        max_storage_textures_per_shader_stage: value,
        max_buffers_and_acceleration_structures_per_shader_stage: value,
        max_vertex_buffer_array_stride: value,
        max_vertex_attributes: value,
        max_inter_stage_shader_variables: value,
        max_compute_workgroup_size_x: value,
        max_compute_workgroup_size_y: value,
        max_compute_workgroup_size_z: value,
        max_compute_invocations_per_workgroup: value,
        max_compute_workgroup_storage_size: value,
        ..Default::default()
    }
}

#[test]
fn the_smallest_properties_allow_nothing() {
    let caps = caps_named("", &properties(all_limits(0, 0), Features::empty(), Downlevel::empty()));
    let mut nothing = Limits::default();
    (nothing.index_value, nothing.varying_components) = ((1 << 24) - 1, 4);
    (nothing.storage_buffers, nothing.storage_textures, nothing.textures, nothing.samplers) = (0, 0, 0, 0);
    (nothing.vertex_storage_buffers, nothing.vertex_storage_textures, nothing.stage_buffers) = (0, 0, 0);
    (nothing.color_bytes_per_sample, nothing.color_locations, nothing.varyings) = (0, 0, 0);
    assert_eq!(caps.limits, nothing);
    assert!(Format::ALL.iter().all(|&format| caps.format(format) == FormatCaps::default()));
    for feature in [Feature::Compute, Feature::Storage, Feature::Indirect, Feature::Timers, Feature::DebugLabels] {
        assert!(!caps.has(feature), "{feature:?}");
    }
}

#[test]
fn the_largest_properties_stop_at_our_own_limits() {
    let mut properties = properties(all_limits(u32::MAX, u64::MAX), Features::all(), Downlevel::all());
    properties.formats.fill(wgpu::TextureFormatFeatures { allowed_usages: Usages::all(), flags: Flags::all() });
    properties.debug = true;
    let caps = caps_named("", &properties);
    let limits = caps.limits;
    assert_eq!([limits.texture_size, limits.cube_size, limits.volume_size, limits.texture_layers], [1 << 15; 4]);
    assert_eq!([limits.storage_size, limits.index_value, limits.varying_components], [u32::MAX; 3]);
    assert_eq!((limits.buffer_size, limits.uniform_size, limits.vertex_stride), (u64::MAX - 2048, 1 << 16, 2048));
    assert_eq!(limits.color_targets as usize, MAX_COLOR_TARGETS);
    assert!(Feature::ALL.iter().all(|&feature| caps.feature(feature) == Support::Native));
    assert_eq!([caps.format(Format::R32Uint).filter, caps.format(Format::Rgba8Srgb).storage], [Support::Absent; 2]);
}

#[test]
fn real_devices_get_their_limits() {
    // The stride, uniform range, dynamic uniforms and varying components, and whether indices have all 32 bits.
    for (name, [stride, uniform_range, dynamic_uniforms, components], has_full_indices, expected) in [
        ("AMD", [16_383, u32::MAX, 8, 128], true, [1 << 16, 8, 31, u32::MAX]),
        ("Intel", [4095, 1 << 27, 8, 116], true, [1 << 16, 8, 28, u32::MAX]),
        ("Android", [2048, 16_384, 8, 64], true, [16_384, 8, 15, u32::MAX]),
        ("Pi 4", [65_535, 1 << 30, 8, 64], false, [1 << 16, 8, 15, (1 << 24) - 1]),
        ("MoltenVK", [1 << 30, u32::MAX, 155, 124], true, [1 << 16, 12, 30, u32::MAX]),
    ] {
        let limits = wgpu::Limits {
            max_vertex_buffer_array_stride: stride,
            max_uniform_buffer_binding_size: uniform_range.into(),
            max_dynamic_uniform_buffers_per_pipeline_layout: dynamic_uniforms,
            max_inter_stage_shader_variables: components / 4 - 1,
            ..Default::default()
        };
        let mut downlevel = Downlevel::all();
        downlevel.set(Downlevel::FULL_DRAW_INDEX_UINT32, has_full_indices);
        let limits = caps_named(name, &properties(limits, Features::IMMEDIATES, downlevel)).limits;
        let found = [limits.uniform_size, limits.uniform_blocks, limits.shader.varying_rows, limits.index_value];
        assert_eq!(found, expected, "{name}");
        assert_eq!([limits.vertex_stride, limits.varying_components], [2048, components], "{name}");
    }
}

#[test]
fn a_workaround_takes_its_feature_away() {
    let properties = properties(Default::default(), Features::empty(), Downlevel::all());
    let has_it = |name| caps_named(name, &properties).has(Feature::ResolveToSlice);
    assert_eq!([has_it("AMD Radeon RX 5700"), has_it("llvmpipe (LLVM 15.0.6, 256 bits)")], [true, false]);
}
