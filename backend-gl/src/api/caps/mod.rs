//! What the user is told that the device can do. Like the abilities that it rests on, it makes no GL call.

#[cfg(test)]
mod tests;

use super::abilities::{Abilities, Answers, MAX_BLOCKS, MAX_BUFFER_SIZE};
use super::context::Driver;
use super::formats::{Formats, Packing};
use super::version::{WEB, is_desktop, is_es3};
use tercet_renderer_core::Support::{self, Absent, Emulated, Native};
use tercet_renderer_core::backend::LEAST_INDEX_VALUE;
use tercet_renderer_core::{Adapter, AdapterKind, BackendKind, Caps, Feature, Format, Limits, MAX_COLOR_TARGETS};

const REVERSED_DEPTH: &str = "the fragment stage writes reversed depth, which takes a varying and the early depth test";

pub(crate) fn adapter(kind: BackendKind, driver: &Driver) -> Adapter {
    let name = driver.renderer.to_ascii_lowercase();
    let any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let adapter_kind = if any(&["llvmpipe", "softpipe", "swiftshader", "software", "basic render"]) {
        AdapterKind::Software
    } else if any(&["tegra", "intel", "mali", "adreno", "powervr", "apple", "v3d"]) {
        AdapterKind::Integrated
    } else if any(&["nvidia", "geforce", "quadro", "radeon rx", "radeon pro"]) {
        AdapterKind::Discrete
    } else {
        AdapterKind::Unknown
    };
    Adapter::new(kind, driver.renderer.clone(), driver.version.clone(), adapter_kind)
}

pub(crate) fn caps(driver: &Driver, get: Answers, abilities: &Abilities, formats: &Formats) -> Caps {
    let mut caps = Caps::new(adapter(abilities.kind, driver), limits(get, abilities));
    caps.limits.vertex_stride = caps.limits.vertex_stride.min(largest_stride(driver));
    caps.set_workarounds(abilities.workarounds);
    for &feature in Feature::ALL {
        caps.set_feature(feature, support(feature, abilities, &caps.limits, formats));
    }
    for &format in Format::ALL {
        describe_format(&mut caps, abilities, formats, format);
    }
    if abilities.half_floats().is_some() {
        super::half_floats::restrict(&mut caps);
    }
    caps
}

/// ES before 3.1 has no way to ask. Mesa takes a larger stride on these GPUs, and cuts it to their 8 bits.
fn largest_stride(driver: &Driver) -> u32 {
    match &driver.renderer {
        name if name.contains("Vivante") => 128,
        name if name.contains("VC4 V3D") || name.starts_with("FD2") => 255,
        _ => u32::MAX,
    }
}

fn limits(get: Answers, abilities: &Abilities) -> Limits {
    let mut limits = Limits::default();
    limits.texture_size =
        abilities.texture_size.min(get(glow::MAX_RENDERBUFFER_SIZE)).min(get(glow::MAX_VIEWPORT_DIMS));
    limits.cube_size = get(glow::MAX_CUBE_MAP_TEXTURE_SIZE).min(limits.texture_size);
    // An attribute that ES 2 converts can grow from 4 bytes to 16.
    limits.buffer_size = MAX_BUFFER_SIZE as u64 / if abilities.all_vertex_formats() { 1 } else { 4 };
    limits.color_targets = 1;
    if abilities.draw_buffers() {
        limits.color_targets =
            get(glow::MAX_DRAW_BUFFERS).min(get(glow::MAX_COLOR_ATTACHMENTS)).min(MAX_COLOR_TARGETS as u32);
    }
    let shader = &mut limits.shader;
    shader.attributes = abilities.attributes;
    shader.fragment_units = get(glow::MAX_TEXTURE_IMAGE_UNITS).min(abilities.units).min(16);
    shader.vertex_units = get(glow::MAX_VERTEX_TEXTURE_IMAGE_UNITS).min(abilities.units).min(16);
    shader.varying_rows = abilities.varying_rows;
    if is_desktop(abilities.kind) {
        shader.vertex_rows = get(glow::MAX_VERTEX_UNIFORM_COMPONENTS) / 4;
        shader.fragment_rows = get(glow::MAX_FRAGMENT_UNIFORM_COMPONENTS) / 4;
    } else {
        shader.vertex_rows = get(glow::MAX_VERTEX_UNIFORM_VECTORS);
        shader.fragment_rows = get(glow::MAX_FRAGMENT_UNIFORM_VECTORS);
    }
    if abilities.all_texture_lookups() {
        limits.volume_size = get(glow::MAX_3D_TEXTURE_SIZE).min(limits.texture_size);
        limits.texture_layers = get(glow::MAX_ARRAY_TEXTURE_LAYERS);
    } else {
        let cube_fits_an_atlas = |&edge: &u32| u64::from(edge).pow(3) <= u64::from(abilities.texture_size).pow(2);
        limits.volume_size = (1..=abilities.texture_size).take_while(cube_fits_an_atlas).count() as u32;
        limits.texture_layers = 256;
    }
    limits.uniform_size = 1 << 16;
    limits.uniform_blocks = MAX_BLOCKS as u32;
    if abilities.uniform_buffers() {
        let per_stage = get(glow::MAX_VERTEX_UNIFORM_BLOCKS).min(get(glow::MAX_FRAGMENT_UNIFORM_BLOCKS));
        // A block that both stages read counts twice.
        let in_all = (get(glow::MAX_COMBINED_UNIFORM_BLOCKS) / 2).min(get(glow::MAX_UNIFORM_BUFFER_BINDINGS));
        limits.uniform_blocks = limits.uniform_blocks.min(per_stage).min(in_all);
        limits.uniform_size = limits.uniform_size.min(get(glow::MAX_UNIFORM_BLOCK_SIZE));
    }
    if is_es3(abilities.kind) {
        // An answer past 31 bits is clamped, or wraps to below the least that ES 3 allows.
        let index = get(glow::MAX_ELEMENT_INDEX);
        if (LEAST_INDEX_VALUE..i32::MAX as u32).contains(&index) {
            limits.index_value = index;
        }
    }
    limits.vertex_stride = if WEB { 252 } else { 2048 };
    limits
}

fn support(feature: Feature, abilities: &Abilities, limits: &Limits, formats: &Formats) -> Support {
    let native_or = |native: bool, how| if native { Native } else { Emulated(how) };
    match feature {
        Feature::Instancing => native_or(
            abilities.instancing(),
            "small meshes are repeated, so that one call draws many; others take a call each",
        ),
        Feature::VertexIndex => native_or(abilities.vertex_id(), "an attribute that counts, up to 16,777,216"),
        Feature::BaseVertex => Emulated("attribute pointers are moved, where the API has no such argument"),
        Feature::Index32 => native_or(
            abilities.u32_indices(),
            "split into runs of 16-bit indices, or copied out where one primitive spans more",
        ),
        Feature::PrimitiveRestart => {
            native_or(abilities.primitive_restart(), "strips that restart are rewritten as lists")
        }
        Feature::IntegerAttributes => native_or(abilities.all_vertex_formats(), "converted to floats"),
        Feature::FlatVaryings if abilities.flat_varyings() => native_or(
            abilities.first_provoking_vertex(),
            "where they depend on the vertex, triangles are reordered and lines are drawn from a copy",
        ),
        Feature::FlatVaryings => {
            Emulated("two or four components for each number; drawn from a copy where they depend on the vertex")
        }
        Feature::Immediates => Emulated("plain uniforms"),
        Feature::Derivatives => Support::native_if(abilities.derivatives()),
        Feature::FragDepth => Support::native_if(abilities.frag_depth()),
        Feature::ExplicitLevel => {
            native_or(abilities.texture_lod(), "filtered by the shader, from a copy that must fit one 2D texture")
        }
        Feature::VertexTextures => Support::native_if(limits.shader.vertex_units > 0),
        Feature::ArrayTextures | Feature::VolumeTextures => native_or(
            abilities.all_texture_lookups(),
            "filtered by the shader, without anisotropy; all slices must fit one 2D texture",
        ),
        Feature::ComparisonSamplers if abilities.all_texture_lookups() => Native,
        Feature::ComparisonSamplers if formats.samples_depth() => Emulated("compared and filtered by the shader"),
        Feature::Anisotropy => Support::native_if(abilities.anisotropy > 1),
        Feature::NpotRepeat | Feature::NpotMipmaps => {
            native_or(abilities.npot(), "filtered by the shader, without anisotropy")
        }
        Feature::LevelRanges => native_or(abilities.level_ranges(), "the levels are copied to a texture of their own"),
        Feature::DrawToLevel | Feature::DrawToLayer => {
            native_or(abilities.attach_any_level(), "drawn to another texture, then copied")
        }
        Feature::DepthCopies if abilities.blit_framebuffer() => Native,
        Feature::DepthCopies if abilities.frag_depth() && formats.samples_depth() => {
            Emulated("drawn, so without stencil")
        }
        Feature::MultipleTargets | Feature::MaskedTargets => Support::native_if(limits.color_targets > 1),
        Feature::IndependentBlend => Support::native_if(abilities.independent_blend()),
        Feature::MinMaxBlend => Support::native_if(abilities.min_max_blend()),
        Feature::DepthBiasClamp => Support::native_if(abilities.depth_bias_clamp()),
        Feature::ReversedFloatDepth if abilities.sized_formats() => native_or(abilities.clip_control(), REVERSED_DEPTH),
        Feature::ReversedFloatDepthSamplesAndBias => {
            Support::native_if(abilities.sized_formats() && abilities.clip_control())
        }
        Feature::Multisampling | Feature::ResolveToSlice => {
            Support::native_if(formats.get(Format::Rgba8Unorm).is_some_and(|rgba| rgba.multisample))
        }
        Feature::Timers => Support::native_if(abilities.timers()),
        Feature::DebugLabels => Support::native_if(abilities.debug()),
        _ => Absent,
    }
}

fn describe_format(caps: &mut Caps, abilities: &Abilities, formats: &Formats, format: Format) {
    let Some(storage) = formats.get(format) else { return };
    let how = match storage.packing {
        Packing::Plain if format == Format::Depth32Float && !abilities.sized_formats() => {
            Emulated("kept as 24-bit fixed point")
        }
        Packing::Plain => Native,
        Packing::Widened => Emulated("kept with four channels"),
        Packing::Words => Emulated("kept as four bytes per channel"),
        Packing::RawSrgb => Emulated("the shader converts, and filters without anisotropy"),
    };
    let when = |available: bool| if available { how } else { Absent };
    let can_draw_copies = storage.sample && !format.has_stencil();
    let depth_copies = caps.has(Feature::DepthCopies) && (abilities.blit_framebuffer() || can_draw_copies);
    let described = caps.format_mut(format);
    described.sample = when(storage.sample);
    described.filter = when(storage.filter);
    described.target = when(storage.draw);
    if format == Format::Depth32Float && described.target == Native && !abilities.clip_control() {
        described.target = Emulated(REVERSED_DEPTH);
    }
    described.blend = when(storage.blend);
    if storage.is_raw_srgb() && storage.blend {
        described.blend = Emulated("the shader blends, with two draws for each primitive or layer of overlap");
    }
    described.multisample = when(storage.multisample);
    described.copy = match () {
        () if format.has_depth() => when(depth_copies),
        () if format.is_compressed() => Absent,
        () if storage.draw => how,
        () => Emulated("from a copy in the CPU's memory"),
    };
}
