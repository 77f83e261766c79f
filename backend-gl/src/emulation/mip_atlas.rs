//! Textures that ES 2 cannot sample. A mip atlas has all their levels and layers side by side in one 2D texture, which
//! the shader addresses by itself. [`Atlas`](tercet_shader_types::glsl::Atlas) has the layout.

use crate::api::{Abilities, Packing, Storage};
use crate::objects::{Image, Shape};
use tercet_renderer_core::TextureDesc;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_shader_types::Dimension;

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
    let shape = Shape { dimension, size, levels, samples, atlas: false, border: false };
    if abilities.all_texture_lookups() || needs_no_atlas(abilities, storage, &shape) {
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
pub(crate) fn atlas_uniform(image: &Image, code: u8) -> [f32; 4] {
    [1.0 / image.extent[0] as f32, 1.0 / image.extent[1] as f32, image.atlas.columns as f32, code.into()]
}
