//! Makes each level from the one before, as WebGPU programs do. `glGenerateMipmap` leaves its filter to the driver.

use super::blit::{Blit, Shader};
use super::copy::{copy, with_copy};
use super::primitives::Transfer;
use crate::objects::{Image, Subimage, TexParams, must_draw_blits};
use tercet_renderer_core::backend::BackendResult;

pub(crate) fn generate(transfer: &mut Transfer, image: &Image) -> BackendResult {
    let mut slices = image.shape.slices().filter(|&(level, _)| level > 0);
    slices.try_for_each(|(level, layer)| downsample(transfer, image, level, layer))
}

/// Fills one layer of a level with linear samples of the level before.
fn downsample(transfer: &mut Transfer, image: &Image, level: u32, layer: u32) -> BackendResult {
    let to = image.slice(level, layer);
    let source = |layer| image.slice(level - 1, layer);
    let [source_depth, depth] = [level - 1, level].map(|level| image.shape.level_size(level)[2]);
    let abilities = &transfer.gl.abilities;
    if source_depth == depth && abilities.blit_framebuffer() && !must_draw_blits(abilities, to.format()) {
        return transfer.blit_framebuffer(source(layer), to, glow::LINEAR);
    }
    // A volume's depth is halved too, so the sample may lie between two slices.
    let z = (layer as f32 + 0.5) * source_depth as f32 / depth as f32 - 0.5;
    let (front_layer, back_share) = if source_depth == depth { (layer, 0.0) } else { (z as u32, z.fract()) };
    with_copy(transfer, source(front_layer), |transfer, front| {
        if back_share == 0.0 {
            return draw(transfer, [front, front], 0.0, to);
        }
        with_copy(transfer, source(front_layer + 1), |transfer, back| draw(transfer, [front, back], back_share, to))
    })
}

fn draw(transfer: &mut Transfer, slices: [Subimage; 2], back_share: f32, to: Subimage) -> BackendResult {
    let size = slices[0].size().map(|edge| edge as f32);
    let raw_srgb = to.image.storage.is_raw_srgb();
    // 16-bit floats cannot find the texels of a large level, but the hardware's filter can.
    let by_filter = transfer.gl.abilities.half_floats().is_some() && to.image.storage.filter;
    let (shader, params) = if by_filter && !raw_srgb && back_share == 0.0 {
        (Shader::Copy { level_bias: 0.0, encode_srgb: false, opaque: false }, TexParams::LINEAR)
    } else {
        (Shader::Downsample { size, back_share, raw_srgb }, TexParams::NEAREST)
    };
    let sources = slices.map(|slice| (slice.image, params));
    transfer.with_scratch(to, |transfer, scratch| {
        transfer.draw(scratch, &Blit::whole(shader, &sources))?;
        copy(transfer, scratch, to)
    })
}
