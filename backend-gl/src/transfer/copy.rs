//! Copies and resolves on the GPU, by way of scratch textures where GL cannot reach an image directly.

use super::blit::{Blit, Shader};
use super::primitives::Transfer;
use crate::objects::{Subimage, TexParams, Textures, must_draw_blits};
use tercet_renderer_core::backend::{BackendResult, TexelBox};

pub(crate) fn copy_box(transfer: &mut Transfer, textures: &Textures, from: TexelBox, to: TexelBox) -> BackendResult {
    let mut layers = textures[from.texture].subimages(from).zip(textures[to.texture].subimages(to));
    layers.try_for_each(|(from, to)| copy(transfer, from, to))
}

/// Both have one size.
pub(crate) fn copy(transfer: &mut Transfer, from: Subimage, to: Subimage) -> BackendResult {
    let is_same_level = from.image.name == to.image.name && from.level == to.level;
    if is_same_level || !from.can_attach(&transfer.gl.abilities) {
        return with_copy(transfer, from, |transfer, scratch| copy(transfer, scratch, to));
    }
    let can_attach = to.can_attach(&transfer.gl.abilities);
    // `EXT_sRGB` allows no `glCopyTexSubImage2D` into its textures.
    let is_ext_srgb = !transfer.gl.abilities.sized_formats() && to.image.storage.internal == glow::SRGB_ALPHA;
    if transfer.gl.abilities.blit_framebuffer() && can_attach {
        transfer.blit_framebuffer(from, to, glow::NEAREST)
    } else if from.format().has_depth() || is_ext_srgb && can_attach {
        copy_by_drawing(transfer, from, to)
    } else if is_ext_srgb {
        transfer.copy_through_cpu(from, to)
    } else {
        transfer.copy_tex_sub_image(from, to)
    }
}

/// Lends `work` a scratch texture that holds the texels of `source`.
pub(super) fn with_copy(
    transfer: &mut Transfer,
    source: Subimage,
    work: impl FnOnce(&mut Transfer, Subimage) -> BackendResult,
) -> BackendResult {
    transfer.with_scratch(source, |transfer, scratch| {
        copy_to_scratch(transfer, source, scratch)?;
        work(transfer, scratch)
    })
}

pub(super) fn copy_to_scratch(transfer: &mut Transfer, source: Subimage, scratch: Subimage) -> BackendResult {
    if source.can_attach(&transfer.gl.abilities) {
        copy(transfer, source, scratch)
    } else {
        copy_by_drawing(transfer, source, scratch)
    }
}

/// ES 2 cannot name a level, but picks the right one when each of its texels covers one pixel.
fn copy_by_drawing(transfer: &mut Transfer, from: Subimage, to: Subimage) -> BackendResult {
    let image = from.image;
    let levels = image.shape.gl_levels();
    let [level_width, level_height] = image.level_extent(from.level).map(|edge| edge as f32);
    let [x, y, width, height] = from.bounds().map(|number| number as f32);
    // Halving rounds sizes down, so the scale is not quite a power of two. Any excess still gives the last level.
    let scale = (image.extent[0] as f32 / level_width).max(image.extent[1] as f32 / level_height);
    let level_bias = if from.level + 1 == levels { 2.0 } else { from.level as f32 - scale.log2() };
    let encode_srgb = !image.storage.is_raw_srgb() && to.image.storage.is_raw_srgb();
    let shader = match image.target {
        glow::TEXTURE_CUBE_MAP => Shader::CopyFace { level_bias, encode_srgb, face: from.layer },
        _ if from.format().has_depth() => Shader::CopyDepth,
        _ => Shader::Copy { level_bias, encode_srgb, opaque: false },
    };
    let blit = Blit {
        shader,
        sources: &[(image, TexParams::nearest(0, levels))],
        uv_rect: [x / level_width, y / level_height, width / level_width, height / level_height],
    };
    transfer.draw(to, &blit)
}

/// Fills `to` with the mean of each pixel's samples.
pub(crate) fn resolve(transfer: &mut Transfer, from: Subimage, to: Subimage) -> BackendResult {
    if !must_draw_blits(&transfer.gl.abilities, from.format()) {
        return transfer.blit_framebuffer(from, to, glow::NEAREST);
    }
    // A multisampled texture takes no parameters, so it keeps those that it has.
    transfer.draw(to, &Blit::whole(Shader::Resolve, &[(from.image, from.image.params.get())]))
}
