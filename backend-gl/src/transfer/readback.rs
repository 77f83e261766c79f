//! Getting texels back without waiting for the GPU.
//!
//! They are read into a buffer behind a fence. ES 2 has neither, so it sets a copy aside and reads that later, when
//! the GPU has most likely finished with it.

use super::copy::copy;
use super::primitives::Transfer;
use crate::api::{Gl, created};
use crate::objects::{Fence, Image, Texture, packing};
use glow::{HasContext, PixelPackData};
use tercet_renderer_core::Format;
use tercet_renderer_core::backend::{BackendError, BackendResult, TexelBox, host_memory};

/// How often a copy answers "not yet". Programs poll once a frame, and the GPU is about two frames behind.
const POLLS_WITHOUT_FENCE: u32 = 2;

pub(crate) struct Readback {
    format: Format,
    source: Source,
}

enum Source {
    Texels(Vec<u8>),
    Buffer { buffer: glow::Buffer, size: usize, fence: Fence },
    Copies { layers: Vec<Image>, polls: u32 },
}

impl Readback {
    pub fn start(transfer: &mut Transfer, texture: &Texture, area: TexelBox) -> BackendResult<Self> {
        let source = if let Some(texels) = texture.read_cpu_copy(area)? {
            Source::Texels(texels)
        } else if transfer.gl.abilities.pixel_buffers() && transfer.gl.abilities.fences() {
            let buffer = created(transfer.gl.calls.create_buffer())?;
            read_into(transfer, buffer, texture, area).inspect_err(|_| transfer.gl.bindings.delete_buffer(buffer))?
        } else {
            let mut layers = Vec::new();
            let copied = texture.subimages(area).try_for_each(|layer| {
                let scratch = layers.push_mut(transfer.cache.scratch.borrow(transfer.gl, &layer)?);
                copy(transfer, layer, scratch.whole())
            });
            copied.inspect_err(|_| transfer.cache.scratch.give_back(layers.drain(..)))?;
            transfer.gl.calls.flush();
            Source::Copies { layers, polls: 0 }
        };
        Ok(Self { format: texture.primary.storage.format, source })
    }

    pub fn finish(&mut self, transfer: &mut Transfer, wait: bool) -> BackendResult<Option<Vec<u8>>> {
        let bytes = match &mut self.source {
            Source::Texels(texels) => return Ok(Some(std::mem::take(texels))),
            Source::Buffer { fence, .. } if !fence.is_signaled(transfer.gl, wait)? => return Ok(None),
            Source::Buffer { buffer, size, .. } => {
                transfer.gl.calls.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(*buffer));
                download(transfer.gl, *size)?
            }
            Source::Copies { polls, .. } if !wait && *polls < POLLS_WITHOUT_FENCE => {
                *polls += 1;
                return Ok(None);
            }
            Source::Copies { layers, .. } => {
                let mut bytes = Vec::new();
                for layer in layers.iter() {
                    let texels = transfer.read(layer.whole())?;
                    host_memory::grow_to(&mut bytes, texels.len().saturating_mul(layers.len()))?;
                    bytes.extend(texels);
                }
                bytes
            }
        };
        transfer.gl.errors.check()?;
        packing::unpack(self.format, bytes).map(Some)
    }

    pub fn delete(self, transfer: &mut Transfer) {
        match self.source {
            Source::Texels(_) => {}
            Source::Buffer { buffer, fence, .. } => {
                transfer.gl.bindings.delete_buffer(buffer);
                fence.delete(transfer.gl);
            }
            Source::Copies { layers, .. } => transfer.cache.scratch.give_back(layers),
        }
    }
}

fn read_into(
    transfer: &mut Transfer,
    buffer: glow::Buffer,
    texture: &Texture,
    area: TexelBox,
) -> BackendResult<Source> {
    let (pixel_format, pixel_type, texel_size) = packing::read_format(texture.primary.storage.format);
    let [width, height, depth] = area.size.map(|edge| edge as usize);
    let layer_size = width * height * texel_size;
    let size = i32::try_from(layer_size * depth).map_err(|_| BackendError::OutOfMemory)?;
    transfer.gl.calls.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(buffer));
    transfer.gl.calls.buffer_data_size(glow::PIXEL_PACK_BUFFER, size, glow::STREAM_READ);
    transfer.gl.errors.check_unless_web()?;
    for (layer, offset) in texture.subimages(area).zip((0..).step_by(layer_size)) {
        transfer.attach_one(layer)?;
        let ([x, y, width, height], to) = (layer.bounds(), PixelPackData::BufferOffset(offset));
        // SAFETY: a pack buffer is bound, so the offset is not taken for an address, and GL checks the buffer's size.
        unsafe { transfer.gl.calls.raw.read_pixels(x, y, width, height, pixel_format, pixel_type, to) };
    }
    Ok(Source::Buffer { buffer, size: size as usize, fence: Fence::new(transfer.gl)? })
}

/// The first `size` bytes of the bound pack buffer.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn download(gl: &mut Gl, size: usize) -> BackendResult<Vec<u8>> {
    let raw = &gl.calls.raw;
    // SAFETY: a mapping is null or has the size that was asked for, and is read before it is unmapped.
    unsafe {
        let start = raw.map_buffer_range(glow::PIXEL_PACK_BUFFER, 0, size as i32, glow::MAP_READ_BIT);
        if start.is_null() {
            return gl.errors.check().and(Err(BackendError::OutOfMemory));
        }
        let bytes = host_memory::copy(std::slice::from_raw_parts(start, size));
        raw.unmap_buffer(glow::PIXEL_PACK_BUFFER);
        bytes
    }
}

/// The first `size` bytes of the bound pack buffer.
#[cfg(target_family = "wasm")]
pub(crate) fn download(gl: &mut Gl, size: usize) -> BackendResult<Vec<u8>> {
    let mut bytes = host_memory::zeroed(size as u64)?;
    // SAFETY: it writes the slice and no more.
    unsafe { gl.calls.raw.get_buffer_sub_data(glow::PIXEL_PACK_BUFFER, 0, &mut bytes) };
    Ok(bytes)
}
