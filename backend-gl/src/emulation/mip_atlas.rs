//! Textures that ES 2 cannot sample. A mip atlas has all their levels and layers side by side in one 2D texture, which
//! the shader wraps, filters and compares by itself. [`Atlas`](tercet_shader_types::glsl::Atlas) has the layout.

use crate::api::{Abilities, Packing, Storage};
use crate::objects::{Image, Shape};
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{Compare, Filter, SamplerDesc, TextureDesc, Wrap};
use tercet_shader_types::Dimension;
use tercet_shader_types::glsl::{atlas_code, filter_code, wrap_code};

/// Whether ES 2 lets a texture of this size repeat, and have levels.
pub(super) fn has_tiling_size(abilities: &Abilities, shape: &Shape) -> bool {
    abilities.npot() || shape.size[0].is_power_of_two() && shape.size[1].is_power_of_two()
}

/// Whether ES 2 would filter each face of this texture by itself.
pub(super) fn has_seams(abilities: &Abilities, shape: &Shape) -> bool {
    shape.dimension == Dimension::Cube && !abilities.seamless_cubes()
}

/// Whether ES 2 can sample these levels as a texture of their own, if it clamps.
pub(super) fn needs_no_atlas(abilities: &Abilities, storage: &Storage, shape: &Shape) -> bool {
    let [width, height, _] = shape.size;
    let has_all_levels = shape.levels == width.max(height).ilog2() + 1;
    let levels_fit =
        shape.levels == 1 || has_tiling_size(abilities, shape) && (has_all_levels || abilities.max_level());
    let format_fits = matches!(storage.packing, Packing::Plain | Packing::Widened) && !storage.format.has_depth();
    let dimension_fits = !matches!(shape.dimension, Dimension::D2Array | Dimension::D3);
    shape.is_one_slice() || levels_fit && format_fits && dimension_fits
}

/// The shape of a new texture's primary image, which is an atlas if no draw could read it otherwise.
pub(crate) fn primary_shape(abilities: &Abilities, storage: &Storage, desc: &TextureDesc) -> BackendResult<Shape> {
    let TextureDesc { format, dimension, size, levels, samples, .. } = *desc;
    let shape = Shape { dimension, size, levels, samples, atlas: false };
    if abilities.all_texture_lookups() {
        return Ok(shape);
    }
    // Blocks cannot be uploaded to an atlas, so a compressed cube gets one only as a shadow copy.
    let must_hide_seams = has_seams(abilities, &shape) && !format.is_compressed();
    if !must_hide_seams && needs_no_atlas(abilities, storage, &shape) {
        return Ok(shape);
    }
    let can_copy_depth = storage.sample && abilities.frag_depth() && !format.has_stencil();
    let why = if format.is_compressed() {
        "ES 2 takes compressed textures only as 2D or cubes, with one level or with all levels of a size that is a \
         power of two; use such a shape, or an uncompressed format"
    } else if format.has_depth() && !can_copy_depth {
        "on ES 2, depth with levels, layers or faces needs `OES_depth_texture`, `EXT_frag_depth` and a format without \
         stencil; use one 2D depth texture for each"
    } else {
        return Ok(Shape { atlas: true, ..shape });
    };
    Err(BackendError::Unsupported(why.into()))
}

/// The value of [`HiddenValue::Atlas`](tercet_shader_types::glsl::HiddenValue::Atlas).
pub(crate) fn atlas_uniform(image: &Image, compare: Option<Compare>) -> [f32; 4] {
    let code = match (image.storage.packing, compare) {
        (Packing::Words, _) => image.storage.format.channels(),
        (Packing::RawSrgb, _) => atlas_code::DECODE_SRGB,
        (_, Some(compare)) => atlas_code::COMPARE + passing_outcomes(compare),
        (_, None) => atlas_code::PLAIN,
    };
    [1.0 / image.extent[0] as f32, 1.0 / image.extent[1] as f32, image.atlas.columns as f32, code as f32]
}

fn passing_outcomes(compare: Compare) -> u32 {
    use atlas_code::{EQUAL, GREATER, LESS};
    match compare {
        Compare::Never => 0,
        Compare::Less => LESS,
        Compare::Equal => EQUAL,
        Compare::LessEqual => LESS | EQUAL,
        Compare::Greater => GREATER,
        Compare::NotEqual => LESS | GREATER,
        Compare::GreaterEqual => GREATER | EQUAL,
        Compare::Always => LESS | EQUAL | GREATER,
    }
}

/// The value of [`HiddenValue::Sampler`](tercet_shader_types::glsl::HiddenValue::Sampler).
pub(super) fn sampler_uniform(desc: &SamplerDesc) -> [f32; 4] {
    let [u, v, w] = desc.wraps.map(|wrap| match wrap {
        Wrap::Clamp => wrap_code::CLAMP,
        Wrap::Repeat => wrap_code::REPEAT,
        Wrap::Mirror => wrap_code::MIRROR,
        _ => unreachable!("the core has this crate's version"),
    });
    let if_linear = |filter, code| if filter == Filter::Linear { code } else { 0 };
    let filters = if_linear(desc.mag_filter, filter_code::MAG)
        | if_linear(desc.min_filter, filter_code::MIN)
        | if_linear(desc.mip_filter, filter_code::MIP);
    [u, v, w, filters].map(|code| code as f32)
}
