//! `glReadPixels`, which gives texels in their [`ReadFormat`].

use crate::api::{Gl, HALF_FLOAT_OES, WEB};
use crate::objects::packing::ReadFormat;
use crate::objects::{Framebuffers, Subimage};
use glow::{HasContext, PixelPackData};
use tercet_renderer_core::backend::BackendResult;

/// This waits for the GPU.
pub(crate) fn to_vec(gl: &mut Gl, framebuffers: &mut Framebuffers, from: Subimage) -> BackendResult<Vec<u8>> {
    framebuffers.bind_single(gl, from)?;
    let ReadFormat { pixel_format, pixel_type, texel_size } = ReadFormat::of(from.format());
    if !WEB
        && pixel_type == glow::FLOAT
        && let Some(floats) = read_as_halves(gl, from)
    {
        return Ok(floats);
    }
    let [x, y, width, height] = from.bounds();
    let mut bytes = vec![0; width as usize * height as usize * texel_size];
    let to = PixelPackData::Slice(Some(&mut bytes));
    // SAFETY: rows have no padding, so the slice holds them all.
    unsafe { gl.calls.raw.read_pixels(x, y, width, height, pixel_format, pixel_type, to) };
    Ok(bytes)
}

/// # Safety
/// A pixel pack buffer is bound.
pub(super) unsafe fn to_buffer(
    gl: &mut Gl,
    framebuffers: &mut Framebuffers,
    from: Subimage,
    offset: u32,
) -> BackendResult {
    framebuffers.bind_single(gl, from)?;
    let ReadFormat { pixel_format, pixel_type, .. } = ReadFormat::of(from.format());
    let [x, y, width, height] = from.bounds();
    let to = PixelPackData::BufferOffset(offset);
    // SAFETY: by the caller the offset is not taken for an address, and GL checks the buffer's size.
    unsafe { gl.calls.raw.read_pixels(x, y, width, height, pixel_format, pixel_type, to) };
    Ok(())
}

/// Some ES 2 drivers read a float target only in the form that they name. Gives `None` unless that is half floats.
fn read_as_halves(gl: &Gl, from: Subimage) -> Option<Vec<u8>> {
    let pixel_format = gl.calls.get_u32(glow::IMPLEMENTATION_COLOR_READ_FORMAT);
    let pixel_type = gl.calls.get_u32(glow::IMPLEMENTATION_COLOR_READ_TYPE);
    let channels = match (pixel_format, pixel_type) {
        (glow::RED, glow::HALF_FLOAT | HALF_FLOAT_OES) => 1,
        (glow::RG, glow::HALF_FLOAT | HALF_FLOAT_OES) => 2,
        (glow::RGBA, glow::HALF_FLOAT | HALF_FLOAT_OES) => 4,
        _ => return None,
    };
    let [x, y, width, height] = from.bounds();
    let mut halves = vec![0u16; width as usize * height as usize * channels];
    let to = PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut halves)));
    // SAFETY: rows have no padding, so the slice holds them all in that form.
    unsafe { gl.calls.raw.read_pixels(x, y, width, height, pixel_format, pixel_type, to) };
    let rgba = halves.chunks_exact(channels).flat_map(|texel| texel.iter().chain(&[0; 3]).take(4));
    Some(rgba.flat_map(|&bits| half::f16::from_bits(bits).to_f32().to_ne_bytes()).collect())
}
