//! Holds any device to an older class, so that its refusals show on a developer's machine.

use crate::backend::LEAST_INDEX_VALUE;
use crate::{Caps, Feature, Format, FormatCaps, FormatKind, Support};
use tercet_shader_types::Profile;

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
const BEYOND_ES2: &[Feature] = &[
    Feature::VertexTextures,
    Feature::MultipleTargets,
    Feature::MaskedTargets,
    Feature::Multisampling,
    Feature::ResolveToSlice,
    Feature::FragDepth,
    Feature::DepthCopies,
    Feature::ReversedFloatDepth,
];

const BEYOND_ES2_MIN: &[Feature] =
    &[Feature::Derivatives, Feature::Anisotropy, Feature::MinMaxBlend, Feature::ComparisonSamplers];

pub(crate) fn restrict(caps: &mut Caps, profile: Profile) {
    caps.profile = Some(profile);
    let (absent, texture_size, volume_size, color_targets): (&[&[Feature]], _, _, _) = match profile {
        Profile::Es3 => (&[BEYOND_ES3, &[Feature::Anisotropy]], 2048, 256, 4),
        Profile::Es2 => (&[BEYOND_ES3, BEYOND_ES2], 2048, 128, 1),
        _ => (&[BEYOND_ES3, BEYOND_ES2, BEYOND_ES2_MIN], 1024, 64, 1),
    };
    for &feature in absent.iter().copied().flatten() {
        caps.set_feature(feature, Support::Absent);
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
        (&mut limits.vertex_stride, 255),
        (&mut limits.index_value, LEAST_INDEX_VALUE),
        (&mut limits.uniform_size, 16 << 10),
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

fn restrict_format(caps: &mut FormatCaps, format: Format, profile: Profile) {
    let is_float = format.kind() == FormatKind::Float;
    let is_integer = matches!(format.kind(), FormatKind::Uint | FormatKind::Sint);
    let is_etc2 =
        matches!(format, Format::Etc2Rgb8Unorm | Format::Etc2Rgb8Srgb | Format::Etc2Rgba8Unorm | Format::Etc2Rgba8Srgb);
    let (is_es2, is_es2_min) = (profile != Profile::Es3, profile == Profile::Es2Min);
    let needs_extension = is_float || format.has_depth() && format != Format::Depth16;
    // ETC1 is decoded where it is missing.
    let is_missing = format.is_compressed() && format != Format::Etc1Rgb8Unorm && (is_es2 || !is_etc2);
    if is_missing || is_es2_min && needs_extension {
        *caps = FormatCaps::default();
    }
    let cannot_draw = is_float || is_integer && is_es2;
    for (support, is_absent) in [
        (&mut caps.sample, is_es2_min && format.has_depth()),
        (&mut caps.filter, is_float && format.block_bytes() == 4 * format.channels()),
        (&mut caps.target, cannot_draw),
        (&mut caps.blend, cannot_draw),
        (&mut caps.multisample, cannot_draw || is_integer || is_es2),
        (&mut caps.storage, true),
        (&mut caps.read_write_storage, true),
        (&mut caps.copy, format.is_compressed() || is_es2 && format.has_depth()),
    ] {
        if is_absent {
            *support = Support::Absent;
        }
    }
}
