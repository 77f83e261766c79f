//! What the context can do, for the backend itself and for the user.
//!
//! All here follows from the driver's answers and makes no GL call, so it is tested with other devices' figures.

#[cfg(test)]
mod tests;

use crate::context::Driver;
use crate::format::{Formats, Packing};
use crate::state::{MAX_ATTRIBUTES, MAX_BLOCKS, MAX_UNITS};
use tercet_renderer_core::Support::{self, Absent, Emulated, Native};
use tercet_renderer_core::backend::{BackendError, BackendResult, LEAST_INDEX_VALUE, Workarounds};
use tercet_renderer_core::{
    Adapter, AdapterKind, BackendKind, Caps, Feature, Format, Limits, MAX_COLOR_TARGETS, Workaround,
};

/// The driver's answer to `glGetIntegerv`, which is never negative.
pub(crate) type Answers<'a> = &'a dyn Fn(u32) -> u32;

/// The core takes no larger texture, and with this one the sums of a sheet's layout cannot overflow.
const MOST_TEXELS_ACROSS: u32 = 1 << 15;

/// The parts of GL that this context has, in its version or by an extension that may be used.
#[derive(Clone, Copy)]
pub(crate) struct Has {
    pub kind: BackendKind,
    pub vertex_arrays: bool,
    pub instancing: bool,
    pub base_vertex: bool,
    pub index32: bool,
    pub first_vertex: bool,
    pub npot: bool,
    pub max_level: bool,
    pub seamless_cubes: bool,
    pub texture_storage: bool,
    pub texture_lod: bool,
    pub derivatives: bool,
    pub frag_depth: bool,
    pub draw_buffers: bool,
    pub independent_blend: bool,
    pub bias_clamp: bool,
    pub timers: bool,
    debug: bool,
    pub parallel_link: bool,
    pub program_binaries: bool,
    pub uniform_alignment: u32,
    pub anisotropy: u32,
    pub texture_size: u32,
    /// Texture units, in both stages together.
    pub units: u32,
    pub workarounds: Workarounds,
}

impl Has {
    /// GL 3.3 or ES 3.0. A constant in a program that has only those, or only ES 2.
    #[inline(always)]
    pub fn v3(&self) -> bool {
        is_v3(self.kind)
    }

    #[inline(always)]
    pub fn debug(&self) -> bool {
        !crate::WEB && self.debug
    }

    #[inline(always)]
    pub fn needs(&self, workaround: Workaround) -> bool {
        self.workarounds.has(workaround)
    }

    pub fn new(kind: BackendKind, driver: &Driver, get: Answers, workarounds: Workarounds) -> BackendResult<Self> {
        let (v3, desktop) = (is_v3(kind), !crate::WEB && kind == BackendKind::Gl3);
        let anisotropic = driver.has_any(&["EXT_texture_filter_anisotropic", "ARB_texture_filter_anisotropic"]);
        // Under ES 2 these extensions have no instanced draw.
        let base_vertex =
            desktop || v3 && driver.has_any(&["OES_draw_elements_base_vertex", "EXT_draw_elements_base_vertex"]);
        let texture_storage = kind == BackendKind::Gles3 || desktop && driver.has("ARB_texture_storage");
        let alignment = if v3 { get(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT).max(1) } else { 1 };
        if 256 % alignment != 0 {
            let why = format!("the driver aligns uniforms to {alignment} bytes, which is no divisor of 256");
            return Err(BackendError::Unsupported(why));
        }
        Ok(Self {
            kind,
            vertex_arrays: v3 || driver.has("OES_vertex_array_object"),
            instancing: v3
                || driver.has_any(&["ANGLE_instanced_arrays", "EXT_instanced_arrays"])
                || driver.has("NV_draw_instanced") && driver.has("NV_instanced_arrays"),
            base_vertex: base_vertex && !workarounds.has(Workaround::NoBaseVertex),
            index32: v3 || driver.has("OES_element_index_uint"),
            first_vertex: desktop || v3 && driver.has("ANGLE_provoking_vertex"),
            npot: v3 || driver.has("OES_texture_npot"),
            max_level: v3 || driver.has("APPLE_texture_max_level"),
            // ES 3 filters across a cube's edges, whichever version was asked for.
            seamless_cubes: v3 || !driver.extensions.is_empty() && driver.version.starts_with("OpenGL ES 3"),
            texture_storage: texture_storage && !workarounds.has(Workaround::NoTextureStorage),
            texture_lod: v3 || driver.has("EXT_shader_texture_lod"),
            derivatives: v3 || driver.has("OES_standard_derivatives") && !workarounds.has(Workaround::NoDerivatives),
            frag_depth: v3 || driver.has("EXT_frag_depth"),
            draw_buffers: v3 || driver.has("EXT_draw_buffers"),
            independent_blend: v3
                && driver.has_any(&["ARB_draw_buffers_blend", "OES_draw_buffers_indexed", "EXT_draw_buffers_indexed"]),
            bias_clamp: driver.has("EXT_polygon_offset_clamp"),
            timers: (desktop || driver.has("EXT_disjoint_timer_query")) && !workarounds.has(Workaround::NoTimers),
            debug: driver.has("KHR_debug"),
            parallel_link: driver.has_any(&["KHR_parallel_shader_compile", "ARB_parallel_shader_compile"]),
            program_binaries: !crate::WEB
                && (kind == BackendKind::Gles3
                    || driver.has_any(&["OES_get_program_binary", "ARB_get_program_binary"]))
                && !workarounds.has(Workaround::NoProgramCache)
                && get(glow::NUM_PROGRAM_BINARY_FORMATS) > 0,
            uniform_alignment: alignment.max(16),
            anisotropy: if anisotropic { get(glow::MAX_TEXTURE_MAX_ANISOTROPY_EXT) } else { 1 },
            texture_size: get(glow::MAX_TEXTURE_SIZE).min(MOST_TEXELS_ACROSS),
            units: get(glow::MAX_COMBINED_TEXTURE_IMAGE_UNITS).min(MAX_UNITS as u32),
            workarounds,
        })
    }
}

#[inline(always)]
pub(crate) fn is_v3(kind: BackendKind) -> bool {
    !crate::ES2 || cfg!(feature = "v3") && kind != BackendKind::Gles2
}

pub(crate) fn adapter(kind: BackendKind, driver: &Driver) -> Adapter {
    let name = driver.renderer.to_ascii_lowercase();
    let any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let sort = if any(&["llvmpipe", "softpipe", "swiftshader", "software", "basic render"]) {
        AdapterKind::Software
    } else if any(&["tegra", "intel", "mali", "adreno", "powervr", "apple", "v3d"]) {
        AdapterKind::Integrated
    } else if any(&["nvidia", "geforce", "quadro", "radeon rx", "radeon pro"]) {
        AdapterKind::Discrete
    } else {
        AdapterKind::Unknown
    };
    Adapter::new(kind, driver.renderer.clone(), driver.version.clone(), sort)
}

pub(crate) fn caps(driver: &Driver, get: Answers, has: &Has, formats: &Formats) -> Caps {
    let mut caps = Caps::new(adapter(has.kind, driver), limits(get, has));
    caps.set_workarounds(has.workarounds);
    for &feature in Feature::ALL {
        caps.set_feature(feature, support(feature, driver, has, &caps.limits, formats));
    }
    for &format in Format::ALL {
        describe_format(&mut caps, has, formats, format);
    }
    caps
}

fn limits(get: Answers, has: &Has) -> Limits {
    let mut limits = Limits::default();
    limits.texture_size = has.texture_size.min(get(glow::MAX_RENDERBUFFER_SIZE)).min(get(glow::MAX_VIEWPORT_DIMS));
    limits.cube_size = get(glow::MAX_CUBE_MAP_TEXTURE_SIZE).min(limits.texture_size);
    // An attribute that ES 2 converts can grow from 4 bytes to 16.
    limits.buffer_size = crate::MOST_BYTES as u64 / if has.v3() { 1 } else { 4 };
    limits.color_targets = 1;
    if has.draw_buffers {
        limits.color_targets =
            get(glow::MAX_DRAW_BUFFERS).min(get(glow::MAX_COLOR_ATTACHMENTS)).min(MAX_COLOR_TARGETS as u32);
    }
    let shader = &mut limits.shader;
    shader.attributes = get(glow::MAX_VERTEX_ATTRIBS).min(MAX_ATTRIBUTES as u32);
    shader.fragment_units = get(glow::MAX_TEXTURE_IMAGE_UNITS).min(has.units).min(16);
    shader.vertex_units = get(glow::MAX_VERTEX_TEXTURE_IMAGE_UNITS).min(has.units).min(16);
    if !crate::WEB && has.kind == BackendKind::Gl3 {
        shader.vertex_rows = get(glow::MAX_VERTEX_UNIFORM_COMPONENTS) / 4;
        shader.fragment_rows = get(glow::MAX_FRAGMENT_UNIFORM_COMPONENTS) / 4;
        // The position takes one row.
        let components = get(glow::MAX_VERTEX_OUTPUT_COMPONENTS).min(get(glow::MAX_FRAGMENT_INPUT_COMPONENTS));
        shader.varying_rows = (components / 4).saturating_sub(1);
    } else {
        shader.vertex_rows = get(glow::MAX_VERTEX_UNIFORM_VECTORS);
        shader.fragment_rows = get(glow::MAX_FRAGMENT_UNIFORM_VECTORS);
        shader.varying_rows = get(glow::MAX_VARYING_VECTORS);
    }
    if has.v3() {
        limits.volume_size = get(glow::MAX_3D_TEXTURE_SIZE).min(limits.texture_size);
        limits.texture_layers = get(glow::MAX_ARRAY_TEXTURE_LAYERS);
        limits.uniform_size = get(glow::MAX_UNIFORM_BLOCK_SIZE).min(1 << 16);
        let blocks = get(glow::MAX_VERTEX_UNIFORM_BLOCKS).min(get(glow::MAX_FRAGMENT_UNIFORM_BLOCKS));
        // A block that both stages read counts twice.
        let blocks = blocks.min(get(glow::MAX_COMBINED_UNIFORM_BLOCKS) / 2).min(get(glow::MAX_UNIFORM_BUFFER_BINDINGS));
        limits.uniform_blocks = blocks.min(MAX_BLOCKS as u32);
    } else {
        // A cube of this edge fits one sheet.
        limits.volume_size = (1..=has.texture_size)
            .take_while(|&edge| u64::from(edge).pow(3) <= u64::from(has.texture_size).pow(2))
            .count() as u32;
        limits.texture_layers = 256;
        limits.uniform_size = 1 << 16;
        limits.uniform_blocks = MAX_BLOCKS as u32;
    }
    if has.kind == BackendKind::Gles3 {
        // An answer past 31 bits is clamped, or wraps to below the least that ES 3 allows.
        let index = get(glow::MAX_ELEMENT_INDEX);
        if (LEAST_INDEX_VALUE..i32::MAX as u32).contains(&index) {
            limits.index_value = index;
        }
    }
    limits.vertex_stride = if crate::WEB { 252 } else { 2048 };
    limits
}

fn support(feature: Feature, driver: &Driver, has: &Has, limits: &Limits, formats: &Formats) -> Support {
    let native_or = |native: bool, how| if native { Native } else { Emulated(how) };
    match feature {
        Feature::Instancing => native_or(has.instancing, "one draw for each instance"),
        Feature::VertexIndex => native_or(has.v3(), "an attribute that counts, up to 16,777,216"),
        Feature::BaseVertex => Emulated("attribute pointers are moved, where the API has no such argument"),
        Feature::Index32 => {
            native_or(has.index32, "split into runs of 16-bit indices, or copied out where one primitive spans more")
        }
        Feature::PrimitiveRestart => native_or(has.v3(), "strips that restart are rewritten as lists"),
        Feature::IntegerAttributes => native_or(has.v3(), "converted to floats"),
        Feature::FlatVaryings if has.v3() => {
            native_or(has.first_vertex, "indices are reordered; a line may gain or lose the pixel at an end")
        }
        Feature::FlatVaryings => Emulated("interpolated, so all vertices of a primitive must have the same value"),
        Feature::Immediates => Emulated("plain uniforms"),
        Feature::Derivatives => Support::native_if(has.derivatives),
        Feature::FragDepth => Support::native_if(has.frag_depth),
        Feature::ExplicitLevel => {
            native_or(has.texture_lod, "filtered by the shader, from a copy that must fit one 2D texture")
        }
        Feature::VertexTextures => Support::native_if(limits.shader.vertex_units > 0),
        Feature::ArrayTextures | Feature::VolumeTextures => {
            native_or(has.v3(), "filtered by the shader, without anisotropy; all slices must fit one 2D texture")
        }
        Feature::ComparisonSamplers if has.v3() => Native,
        Feature::ComparisonSamplers if formats.samples_depth() => Emulated("compared and filtered by the shader"),
        Feature::Anisotropy => Support::native_if(has.anisotropy > 1),
        Feature::NpotRepeat | Feature::NpotMipmaps => native_or(has.npot, "filtered by the shader, without anisotropy"),
        Feature::LevelRanges => native_or(has.v3(), "the levels are copied to a texture of their own"),
        Feature::DrawToLevel | Feature::DrawToLayer => native_or(has.v3(), "drawn to another texture, then copied"),
        Feature::DepthCopies if has.v3() => Native,
        Feature::DepthCopies if has.frag_depth && formats.samples_depth() => Emulated("drawn, so without stencil"),
        Feature::MultipleTargets => Support::native_if(limits.color_targets > 1),
        Feature::IndependentBlend => Support::native_if(has.independent_blend),
        Feature::MinMaxBlend => Support::native_if(has.v3() || driver.has("EXT_blend_minmax")),
        Feature::DepthBiasClamp => Support::native_if(has.bias_clamp),
        Feature::Multisampling | Feature::ResolveToSlice => {
            Support::native_if(formats.get(Format::Rgba8Unorm).is_some_and(|rgba| rgba.multisample))
        }
        Feature::Timers => Support::native_if(has.timers),
        Feature::DebugLabels => Support::native_if(has.debug()),
        _ => Absent,
    }
}

fn describe_format(caps: &mut Caps, has: &Has, formats: &Formats, format: Format) {
    let Some(storage) = formats.get(format) else { return };
    let how = match storage.packing {
        Packing::Plain if format == Format::Depth32Float && !has.v3() => Emulated("kept as 24-bit fixed point"),
        Packing::Plain => Native,
        Packing::Widened => Emulated("kept with four channels"),
        Packing::Words => Emulated("kept as four bytes per channel"),
        Packing::RawSrgb => Emulated("the shader converts, and filters without anisotropy"),
    };
    let when = |available: bool| if available { how } else { Absent };
    let depth_copies = caps.has(Feature::DepthCopies) && (has.v3() || storage.sample && !format.has_stencil());
    let described = caps.format_mut(format);
    described.sample = when(storage.sample);
    described.filter = when(storage.filter);
    described.target = when(storage.draw);
    described.blend = when(storage.blend);
    described.multisample = when(storage.multisample);
    described.copy = match () {
        () if format.has_depth() => when(depth_copies),
        () if format.is_compressed() => Absent,
        () if storage.draw => how,
        () => Emulated("from a copy in the CPU's memory"),
    };
}
