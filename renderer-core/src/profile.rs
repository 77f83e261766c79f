//! Holds any device to an older class, so that its refusals show on a developer's machine.

use crate::backend::LEAST_INDEX_VALUE;
use crate::{Caps, Feature, Format, FormatCaps, FormatKind, Support};
use tercet_shader_types::{ES3_UNIFORM_BLOCKS, Profile};

/// The most bytes from one vertex to the next on Vivante's GPUs.
const VIVANTE_STRIDE: u32 = 128;

const BEYOND_ES3: &[Feature] = &[
    Feature::CubeArrays,
    Feature::IndependentBlend,
    Feature::DepthBiasClamp,
    Feature::ReversedFloatDepthSamplesAndBias,
    Feature::MultisampledTextures,
    Feature::Compute,
    Feature::Storage,
    Feature::Indirect,
];

/// Neither emulated on ES 2 nor among the extensions that nearly all its devices have.
const BEYOND_ES2: &[Feature] = &[Feature::VertexTextures, Feature::FragDepth, Feature::DepthCopies];

/// What no ES 2 device has, whatever its extensions.
const ONLY_ES3: &[Feature] = &[Feature::Multisampling, Feature::ResolveToSlice, Feature::ReversedFloatDepth];

const BEYOND_VIDEOCORE4: &[Feature] = &[Feature::Derivatives, Feature::Anisotropy];

/// Its fragment stage's floats are too short for the last two.
const BEYOND_MALI400: &[Feature] = &[Feature::VertexTextures, Feature::FlatVaryings, Feature::DepthCopies];

const BEYOND_ES2_MIN: &[Feature] =
    &[Feature::Derivatives, Feature::Anisotropy, Feature::MinMaxBlend, Feature::ComparisonSamplers];

pub(crate) fn restrict(caps: &mut Caps, profile: Profile) {
    caps.profile = Some(profile);
    let (absent, texture_size, volume_size, vertex_stride): (&[&[Feature]], _, _, _) = match profile {
        Profile::Es3 => (&[&[Feature::Anisotropy]], 2048, 256, 255),
        Profile::Es2 => (&[ONLY_ES3, BEYOND_ES2], 2048, 128, VIVANTE_STRIDE),
        Profile::VideoCore4 => (&[ONLY_ES3, BEYOND_VIDEOCORE4], 2048, 161, 255),
        Profile::Gc2000 => (&[ONLY_ES3], 8192, 406, VIVANTE_STRIDE),
        Profile::Mali400 => (&[ONLY_ES3, BEYOND_MALI400], 4096, 256, 2048),
        _ => (&[ONLY_ES3, BEYOND_ES2, BEYOND_ES2_MIN], 1024, 64, VIVANTE_STRIDE),
    };
    let color_targets = profile.color_targets();
    let of_targets: &[_] = if color_targets == 1 { &[Feature::MultipleTargets, Feature::MaskedTargets] } else { &[] };
    for &feature in absent.iter().chain(&[BEYOND_ES3, of_targets]).copied().flatten() {
        caps.set_feature(feature, Support::Absent);
    }
    if profile == Profile::VideoCore4 && caps.feature(Feature::Index32) == Support::Native {
        caps.set_feature(Feature::Index32, Support::Emulated("on the board, split into runs of 16-bit indices"));
    }
    for &format in Format::ALL {
        restrict_format(caps.format_mut(format), format, profile);
    }

    let (limits, budget) = (&mut caps.limits, profile.budget());
    for (limit, most) in [
        (&mut limits.texture_size, texture_size),
        (&mut limits.cube_size, texture_size),
        (&mut limits.volume_size, volume_size),
        (&mut limits.texture_layers, 256),
        (&mut limits.color_targets, color_targets),
        (&mut limits.vertex_stride, vertex_stride),
        (&mut limits.index_value, LEAST_INDEX_VALUE),
        (&mut limits.uniform_size, if profile.is_board() { 64 << 10 } else { 16 << 10 }),
        (&mut limits.uniform_blocks, if profile == Profile::Es3 { ES3_UNIFORM_BLOCKS } else { u32::MAX }),
        (&mut limits.shader.varying_rows, budget.varying_rows),
        (&mut limits.shader.fragment_units, budget.fragment_units),
        (&mut limits.shader.vertex_units, budget.vertex_units),
        (&mut limits.shader.attributes, budget.attributes),
    ] {
        *limit = most.min(*limit);
    }
    // Only `gles2` keeps uniforms in rows, so only its own limits count beside the profile's.
    let has_rows = caps.adapter.backend == crate::BackendKind::Gles2;
    for (limit, most) in
        [(&mut limits.shader.fragment_rows, budget.fragment_rows), (&mut limits.shader.vertex_rows, budget.vertex_rows)]
    {
        *limit = if has_rows { most.min(*limit) } else { most };
    }
}

/// Whether the profile's devices have the format at all.
fn has_format(format: Format, profile: Profile) -> bool {
    use Format::*;
    match format {
        Etc2Rgb8Unorm | Etc2Rgb8Srgb | Etc2Rgba8Unorm | Etc2Rgba8Srgb => profile == Profile::Es3,
        // Tercet decodes this where it is missing.
        Etc1Rgb8Unorm => true,
        // Mesa decodes these where the GPU cannot.
        Bc1Unorm | Bc1Srgb | Bc3Unorm | Bc3Srgb => profile.is_board(),
        Astc4x4Unorm | Astc4x4Srgb | Astc6x6Unorm | Astc6x6Srgb | Astc8x8Unorm | Astc8x8Srgb => profile.is_board(),
        _ if format.is_compressed() => false,
        R16Float | Rg16Float | Rgba16Float if profile == Profile::Mali400 => true,
        _ if format.kind() == FormatKind::Float => matches!(profile, Profile::Es2 | Profile::Es3),
        _ => profile != Profile::Es2Min || !format.has_depth() || format == Depth16,
    }
}

fn restrict_format(caps: &mut FormatCaps, format: Format, profile: Profile) {
    if !has_format(format, profile) {
        *caps = FormatCaps::default();
    }
    let is_float = format.kind() == FormatKind::Float;
    let is_integer = matches!(format.kind(), FormatKind::Uint | FormatKind::Sint);
    let (is_es2, is_es2_min) = (profile != Profile::Es3, profile == Profile::Es2Min);
    let cannot_draw = is_float || is_integer && is_es2;
    let copies_depth = !is_es2 || matches!(profile, Profile::VideoCore4 | Profile::Gc2000) && !format.has_stencil();
    for (support, is_absent) in [
        (&mut caps.sample, is_es2_min && format.has_depth() || profile == Profile::Mali400 && is_integer),
        (&mut caps.filter, is_float && format.block_bytes() == 4 * format.channels()),
        (&mut caps.target, cannot_draw),
        (&mut caps.blend, cannot_draw),
        (&mut caps.multisample, cannot_draw || is_integer || is_es2),
        (&mut caps.storage, true),
        (&mut caps.read_write_storage, true),
        (&mut caps.copy, format.is_compressed() || format.has_depth() && !copies_depth),
    ] {
        if is_absent {
            *support = Support::Absent;
        }
    }
}
