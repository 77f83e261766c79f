//! What the opened device can do: a pure function of its features, limits and downlevel flags.

#[cfg(test)]
mod tests;

use crate::convert;
use crate::device::{Gpu, MAX_VERTEX_STRIDE, vertex_padding};
use tercet_renderer_core::backend::{LEAST_INDEX_VALUE, Workarounds};
use tercet_renderer_core::{
    Adapter, AdapterKind, BackendKind, Caps, Feature, Format, FormatCaps, FormatKind, Limits, MAX_COLOR_TARGETS,
    Support, Workaround,
};
use wgpu::{DownlevelFlags as Downlevel, Features, TextureFormatFeatureFlags as Flags, TextureUsages as Usages};

/// The page of recorded uniforms is never smaller than a block.
pub(crate) const MAX_UNIFORM_SIZE: u32 = 64 << 10;
/// What WebGPU counts an RGBA8 target as, against its limit on the bytes of all targets.
const RGBA8_TARGET_BYTES: u32 = 8;

pub(crate) fn describe(adapter: &wgpu::Adapter) -> Adapter {
    let info = adapter.get_info();
    let kind = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
        wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => AdapterKind::Unknown,
        wgpu::DeviceType::Cpu => AdapterKind::Software,
    };
    let driver = format!("{:?} {} {}", info.backend, info.driver, info.driver_info);
    // Browsers keep the name to themselves.
    let name = if info.name.is_empty() { "WebGPU".to_owned() } else { info.name };
    Adapter::new(BackendKind::Wgpu, name, driver.trim_end().to_owned(), kind)
}

/// What wgpu says about an opened device.
pub(crate) struct DeviceProperties {
    pub api: wgpu::Backend,
    /// Whether the instance passes labels on.
    pub debug: bool,
    pub features: Features,
    pub limits: wgpu::Limits,
    pub downlevel: Downlevel,
    /// The adapter's, in the order of `Format::ALL`.
    pub formats: [wgpu::TextureFormatFeatures; Format::ALL.len()],
}

impl DeviceProperties {
    pub fn query(gpu: &Gpu, debug: bool) -> Self {
        let format = |index: usize| gpu.adapter.get_texture_format_features(convert::format(Format::ALL[index]));
        Self {
            api: gpu.adapter.get_info().backend,
            debug,
            features: gpu.features,
            limits: gpu.limits.clone(),
            downlevel: gpu.downlevel,
            formats: std::array::from_fn(format),
        }
    }
}

pub(crate) fn from_properties(adapter: Adapter, properties: &DeviceProperties, workarounds: Workarounds) -> Caps {
    let mut caps = Caps::new(adapter, limits(properties));
    caps.set_workarounds(workarounds);
    for &feature in Feature::ALL {
        caps.set_feature(feature, support(properties, workarounds, feature));
    }
    for (&format, of_adapter) in Format::ALL.iter().zip(properties.formats) {
        *caps.format_mut(format) = format_caps(properties, format, of_adapter);
    }
    caps
}

fn support(properties: &DeviceProperties, workarounds: Workarounds, feature: Feature) -> Support {
    let has = |feature| properties.features.contains(feature);
    let needs = match feature {
        Feature::Immediates if !has(Features::IMMEDIATES) => return Support::Emulated("as a uniform bound by offset"),
        Feature::ResolveToSlice => return Support::native_if(!workarounds.has(Workaround::NoResolveToSlice)),
        Feature::Timers => return Support::native_if(has(Features::TIMESTAMP_QUERY)),
        Feature::DebugLabels => return Support::native_if(properties.debug || properties.api != wgpu::Backend::Vulkan),
        // Such a device drops a draw whose first instance is not 0, and only the GPU can see that number.
        Feature::Indirect if !has(Features::INDIRECT_FIRST_INSTANCE) => return Support::Absent,
        Feature::BaseVertex => Downlevel::BASE_VERTEX,
        Feature::CubeArrays => Downlevel::CUBE_ARRAY_TEXTURES,
        Feature::ComparisonSamplers => Downlevel::COMPARISON_SAMPLERS,
        Feature::Anisotropy => Downlevel::ANISOTROPIC_FILTERING,
        Feature::NpotMipmaps => Downlevel::NON_POWER_OF_TWO_MIPMAPPED_TEXTURES,
        Feature::DepthCopies => Downlevel::DEPTH_TEXTURE_AND_BUFFER_COPIES,
        Feature::IndependentBlend | Feature::MaskedTargets => Downlevel::INDEPENDENT_BLEND,
        Feature::DepthBiasClamp => Downlevel::DEPTH_BIAS_CLAMP,
        Feature::Compute => Downlevel::COMPUTE_SHADERS,
        Feature::Storage => Downlevel::FRAGMENT_STORAGE | Downlevel::FRAGMENT_WRITABLE_STORAGE,
        Feature::Indirect => Downlevel::INDIRECT_EXECUTION,
        _ => Downlevel::empty(),
    };
    Support::native_if(properties.downlevel.contains(needs))
}

fn format_caps(properties: &DeviceProperties, format: Format, of_adapter: wgpu::TextureFormatFeatures) -> FormatCaps {
    let raw = convert::format(format);
    let mut caps = FormatCaps::default();
    if format.is_packed() || !properties.features.contains(raw.required_features()) {
        return caps;
    }
    // The choice that wgpu's own validation makes.
    let ask_adapter = properties.features.contains(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
        || !properties.downlevel.contains(Downlevel::WEBGPU_TEXTURE_FORMAT_SUPPORT);
    let wgpu::TextureFormatFeatures { allowed_usages: usages, flags } =
        if ask_adapter { of_adapter } else { raw.guaranteed_format_features(properties.features) };

    let is_float = matches!(format.kind(), FormatKind::Unorm | FormatKind::Srgb | FormatKind::Float);
    let is_float32 = format.kind() == FormatKind::Float && format.block_bytes() == 4 * format.channels();
    let allows = |flag, float32_feature| {
        is_float && flags.contains(flag) && (!is_float32 || properties.features.contains(float32_feature))
    };
    let target = usages.contains(Usages::RENDER_ATTACHMENT);
    let resolves = !is_float || flags.contains(Flags::MULTISAMPLE_RESOLVE);
    caps.sample = Support::native_if(usages.contains(Usages::TEXTURE_BINDING));
    caps.filter = Support::native_if(allows(Flags::FILTERABLE, Features::FLOAT32_FILTERABLE));
    caps.target = Support::native_if(target);
    caps.blend = Support::native_if(target && allows(Flags::BLENDABLE, Features::FLOAT32_BLENDABLE));
    caps.multisample = Support::native_if(target && flags.contains(Flags::MULTISAMPLE_X4) && resolves);
    // WGSL can name only the storage formats that WebGPU guarantees.
    let storable = usages & raw.guaranteed_format_features(Features::empty()).allowed_usages;
    caps.storage = Support::native_if(storable.contains(Usages::STORAGE_BINDING));
    caps.read_write_storage =
        Support::native_if(caps.storage.is_available() && flags.contains(Flags::STORAGE_READ_WRITE));
    caps.copy = Support::native_if(usages.contains(Usages::COPY_SRC | Usages::COPY_DST));
    caps
}

fn limits(properties: &DeviceProperties) -> Limits {
    let raw = &properties.limits;
    let mut limits = Limits::default();
    limits.texture_size = raw.max_texture_dimension_2d;
    limits.cube_size = raw.max_texture_dimension_2d;
    limits.volume_size = raw.max_texture_dimension_3d;
    limits.texture_layers = raw.max_texture_array_layers;
    let fitting_targets = raw.max_color_attachment_bytes_per_sample / RGBA8_TARGET_BYTES;
    limits.color_targets = raw.max_color_attachments.min(fitting_targets).min(MAX_COLOR_TARGETS as u32);
    limits.color_bytes_per_sample = raw.max_color_attachment_bytes_per_sample;
    limits.color_locations = raw.max_color_attachments.min(MAX_COLOR_TARGETS as u32);
    limits.buffer_size = raw.max_buffer_size.saturating_sub(vertex_padding(properties.api));
    limits.uniform_size = raw.max_uniform_buffer_binding_size.min(MAX_UNIFORM_SIZE.into()) as u32;
    // Emulated immediates take one block.
    let blocks = raw.max_dynamic_uniform_buffers_per_pipeline_layout.min(raw.max_uniform_buffers_per_shader_stage);
    let for_immediates = u32::from(!properties.features.contains(Features::IMMEDIATES));
    limits.uniform_blocks = blocks.saturating_sub(for_immediates);
    // The limit is Metal's. For a browser wgpu makes one up, and holds nothing to it.
    if properties.api != wgpu::Backend::BrowserWebGpu {
        limits.stage_buffers =
            raw.max_buffers_and_acceleration_structures_per_shader_stage.saturating_sub(for_immediates);
    }
    // A browser that does not know the limits of single stages gives 0 for them.
    let in_fragment = |any_stage: u32, fragment: u32| if fragment == 0 { any_stage } else { any_stage.min(fragment) };
    limits.storage_buffers =
        in_fragment(raw.max_storage_buffers_per_shader_stage, raw.max_storage_buffers_in_fragment_stage);
    limits.storage_textures =
        in_fragment(raw.max_storage_textures_per_shader_stage, raw.max_storage_textures_in_fragment_stage);
    (limits.vertex_storage_buffers, limits.vertex_storage_textures) =
        match properties.downlevel.contains(Downlevel::VERTEX_STORAGE) {
            true => (raw.max_storage_buffers_in_vertex_stage, raw.max_storage_textures_in_vertex_stage),
            false => (0, 0),
        };
    limits.textures = raw.max_sampled_textures_per_shader_stage;
    limits.samplers = raw.max_samplers_per_shader_stage;
    limits.storage_size = raw.max_storage_buffer_binding_size.try_into().unwrap_or(u32::MAX);
    limits.vertex_stride = raw.max_vertex_buffer_array_stride;
    if properties.api == wgpu::Backend::Vulkan {
        limits.vertex_stride = limits.vertex_stride.min(MAX_VERTEX_STRIDE);
    }
    if !properties.downlevel.contains(Downlevel::FULL_DRAW_INDEX_UINT32) {
        limits.index_value = LEAST_INDEX_VALUE;
    }
    // wgpu leaves the position out.
    limits.varying_components = raw.max_inter_stage_shader_variables.saturating_add(1).saturating_mul(4);
    limits.varyings = raw.max_inter_stage_shader_variables;
    limits.workgroup_size =
        [raw.max_compute_workgroup_size_x, raw.max_compute_workgroup_size_y, raw.max_compute_workgroup_size_z];
    limits.workgroup_invocations = raw.max_compute_invocations_per_workgroup;
    limits.workgroup_bytes = raw.max_compute_workgroup_storage_size;
    limits.shader.fragment_rows = limits.uniform_size / 16;
    limits.shader.vertex_rows = limits.uniform_size / 16;
    limits.shader.varying_rows = raw.max_inter_stage_shader_variables;
    limits.shader.fragment_units = raw.max_sampled_textures_per_shader_stage;
    limits.shader.vertex_units = raw.max_sampled_textures_per_shader_stage;
    limits.shader.attributes = raw.max_vertex_attributes;
    limits
}
