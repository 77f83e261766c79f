//! Clears, with GL's calls or, where the driver gets those wrong, by drawing.

use super::blit::Shader;
use super::primitives::Transfer;
use crate::api::RasterState;
use crate::objects::{Attachments, DEPTH, Image, Subimage, packing};
use glow::HasContext;
use tercet_renderer_core::backend::{BackendResult, Targets, host_memory};
use tercet_renderer_core::{Compare, FormatKind, Load, StencilFace, StencilOp, StencilState, Workaround};

/// A new texture is zeroed in bands of this height, so that the CPU never needs as much memory as the GPU.
const ZEROED_BLOCK_ROWS: u32 = 64;

/// The value that a target is cleared to, if it is.
pub(crate) fn value<T>(load: Load<T>) -> Option<T> {
    if let Load::Clear(value) = load { Some(value) } else { None }
}

/// Clears those of a pass's `targets` that ask for it. `attachments` stand for them, and are attached before and after.
pub(crate) fn pass(transfer: &mut Transfer, attachments: &Attachments, targets: &Targets) -> BackendResult {
    if transfer.gl.abilities.needs(Workaround::ClearByDrawing) {
        transfer.cache.blitter.prepare(transfer.gl, Shader::Fill([0.0; 4]))?;
    }
    // `glClear` would give them all one colour.
    let one_by_one = attachments[1].is_some() && !transfer.gl.abilities.clear_buffer();
    for (index, (color, &attachment)) in targets.colors.iter().flatten().zip(attachments.iter().flatten()).enumerate() {
        match value(color.load) {
            Some(color) if one_by_one => channels(transfer, attachment, [true; 4], color.to_array())?,
            Some(color) => clear_color(transfer, index as u32, attachment, [true; 4], color.to_array())?,
            None => {}
        }
    }
    if one_by_one {
        transfer.attach(attachments)?;
    }
    let (Some(depth), Some(attachment)) = (targets.depth, attachments[DEPTH]) else { return Ok(()) };
    clear_depth(transfer, attachment, value(depth.load), value(depth.load_stencil))
}

/// Clears the channels in `mask` of one colour image.
pub(crate) fn channels(transfer: &mut Transfer, target: Subimage, mask: [bool; 4], color: [f32; 4]) -> BackendResult {
    transfer.attach_one(target)?;
    clear_color(transfer, 0, target, mask, color)
}

/// Fills a new image, which GL leaves undefined.
pub(crate) fn zero(transfer: &mut Transfer, image: &Image, is_target: bool) -> BackendResult {
    // Allocating such levels has filled them.
    if image.storage.whole_levels() {
        return Ok(());
    }
    let format = image.storage.format;
    let prefers_clear = is_target || format.has_depth() || image.shape.samples > 1;
    let mut zeros = Vec::new();
    for (level, layer) in image.shape.slices() {
        let slice = image.slice(level, layer);
        if !prefers_clear || !slice.can_attach(&transfer.gl.abilities) {
            for band in slice.bands(ZEROED_BLOCK_ROWS) {
                host_memory::grow_to(&mut zeros, band.byte_size())?;
                zeros.resize(band.byte_size(), 0);
                band.upload(transfer.gl, &zeros)?;
            }
        } else if format.has_depth() {
            transfer.attach_one(slice)?;
            clear_depth(transfer, slice, Some(0.0), Some(0))?;
        } else {
            channels(transfer, slice, [true; 4], [0.0; 4])?;
        }
    }
    Ok(())
}

/// `target` is the bound framebuffer's colour attachment of this index.
fn clear_color(
    transfer: &mut Transfer,
    index: u32,
    target: Subimage,
    mask: [bool; 4],
    color: [f32; 4],
) -> BackendResult {
    if transfer.is_dry_run {
        return Ok(());
    }
    transfer.gl.raster.reset_to(target.rect);
    transfer.gl.raster.set_state(&RasterState::with_write_mask(mask));
    let color = packing::clear_value(&target.image.storage, color);
    if transfer.gl.abilities.clear_buffer() {
        let raw = &transfer.gl.calls.raw;
        // SAFETY: GL reads four numbers.
        unsafe {
            match target.format().kind() {
                FormatKind::Uint => raw.clear_buffer_u32_slice(glow::COLOR, index, &color.map(|value| value as u32)),
                FormatKind::Sint => raw.clear_buffer_i32_slice(glow::COLOR, index, &color.map(|value| value as i32)),
                _ => raw.clear_buffer_f32_slice(glow::COLOR, index, &color),
            }
        }
    } else if transfer.gl.abilities.needs(Workaround::ClearByDrawing) {
        transfer.cache.blitter.fill(transfer.gl, color)?;
    } else {
        transfer.gl.calls.clear_color(color[0], color[1], color[2], color[3]);
        transfer.gl.calls.clear(glow::COLOR_BUFFER_BIT);
    }
    Ok(())
}

/// `target` is the bound framebuffer's depth attachment.
fn clear_depth(transfer: &mut Transfer, target: Subimage, depth: Option<f32>, stencil: Option<u8>) -> BackendResult {
    let stencil = stencil.filter(|_| target.format().has_stencil());
    if depth.is_none() && stencil.is_none() || transfer.is_dry_run {
        return Ok(());
    }
    transfer.gl.raster.reset_to(target.rect);
    if transfer.gl.abilities.needs(Workaround::ClearByDrawing) {
        let replace = StencilFace::new(Compare::Always).pass(StencilOp::Replace);
        transfer.gl.raster.set_state(&RasterState {
            depth_test: depth.map(|_| Compare::Always),
            stencil: stencil.map(|_| StencilState::new(replace)),
            ..RasterState::with_write_mask([false; 4])
        });
        transfer.gl.raster.set_stencil_reference(stencil.unwrap_or(0));
        // Every depth then lands on the one value.
        transfer.gl.raster.set_depth_range([depth.unwrap_or(0.0); 2]);
        return transfer.cache.blitter.fill(transfer.gl, [0.0; 4]);
    }
    let mut mask = 0;
    if let Some(depth) = depth {
        transfer.gl.calls.clear_depth(depth.into());
        mask |= glow::DEPTH_BUFFER_BIT;
    }
    if let Some(stencil) = stencil {
        transfer.gl.calls.clear_stencil(stencil.into());
        mask |= glow::STENCIL_BUFFER_BIT;
    }
    transfer.gl.calls.clear(mask);
    Ok(())
}
