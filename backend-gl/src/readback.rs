//! Getting texels back without waiting for the GPU.
//!
//! GL 3 and ES 3 read into a buffer behind a fence. ES 2 has neither, so it sets a copy aside and reads that later,
//! when the GPU has most likely finished with it.

use crate::format::{HALF_FLOAT_OES, Storage};
use crate::gpu::{Gpu, named};
use crate::image::{Image, Picture};
use crate::submit::Fence;
use crate::texture::Texture;
use glow::{self as gl, HasContext, PixelPackData};
use tercet_renderer_core::backend::{BackendError, BackendResult, TexelBox};

/// How many times ES 2 answers "not yet". Programs poll once a frame, and the GPU is about two frames behind.
const ES2_POLLS: u32 = 2;

pub(crate) struct Readback {
    storage: Storage,
    /// Of one layer, as GL gives it.
    layer_size: usize,
    held: Held,
}

enum Held {
    Texels(Vec<u8>),
    Buffer { buffer: glow::Buffer, size: usize, fence: Option<Fence> },
    Copies { layers: Vec<Image>, polls: u32 },
}

impl Readback {
    pub fn start(gpu: &mut Gpu, texture: &Texture, area: TexelBox) -> BackendResult<Self> {
        let storage = texture.home.storage;
        let [width, height, depth] = area.size.map(|edge| edge as usize);
        let layer_size = width * height * storage.read_as().2;
        let held = match texture.shadowed(area) {
            Some(texels) => Held::Texels(texels),
            None if gpu.has.v3() => {
                Held::Buffer { buffer: named(gpu.gl.create_buffer())?, size: layer_size * depth, fence: None }
            }
            None => Held::Copies { layers: Vec::new(), polls: 0 },
        };
        let mut readback = Self { storage, layer_size, held };
        match readback.copy(gpu, texture.pictures(area)) {
            Ok(()) => Ok(readback),
            Err(error) => {
                readback.delete(gpu);
                Err(error)
            }
        }
    }

    fn copy<'a>(&mut self, gpu: &mut Gpu, pictures: impl Iterator<Item = Picture<'a>>) -> BackendResult {
        match &mut self.held {
            Held::Texels(_) => {}
            Held::Buffer { buffer, size, fence } => {
                let size = i32::try_from(*size).map_err(|_| BackendError::OutOfMemory)?;
                gpu.gl.bind_buffer(gl::PIXEL_PACK_BUFFER, Some(*buffer));
                gpu.gl.buffer_data_size(gl::PIXEL_PACK_BUFFER, size, gl::STREAM_READ);
                gpu.check_natively()?;
                for (picture, offset) in pictures.zip((0..).step_by(self.layer_size)) {
                    // SAFETY: a buffer is bound, and GL checks its size.
                    unsafe { read(gpu, picture, PixelPackData::BufferOffset(offset)) }?;
                }
                *fence = Some(Fence::new(gpu)?);
            }
            Held::Copies { layers, .. } => {
                for picture in pictures {
                    let copy = layers.push_mut(gpu.borrow_scratch(&picture)?);
                    gpu.copy(picture, copy.whole())?;
                }
                gpu.gl.flush();
            }
        }
        Ok(())
    }

    pub fn finish(&mut self, gpu: &mut Gpu, wait: bool) -> BackendResult<Option<Vec<u8>>> {
        let bytes = match &mut self.held {
            Held::Texels(texels) => return Ok(Some(std::mem::take(texels))),
            Held::Buffer { fence: Some(fence), .. } if !fence.is_passed(gpu, wait)? => return Ok(None),
            Held::Buffer { buffer, size, .. } => {
                gpu.gl.bind_buffer(gl::PIXEL_PACK_BUFFER, Some(*buffer));
                download(gpu, *size)?
            }
            Held::Copies { polls, .. } if !wait && *polls < ES2_POLLS => {
                *polls += 1;
                return Ok(None);
            }
            Held::Copies { layers, .. } => {
                layers.iter().map(|layer| read_now(gpu, layer.whole())).collect::<BackendResult<Vec<_>>>()?.concat()
            }
        };
        gpu.check()?;
        Ok(Some(self.storage.unpack(bytes)))
    }

    pub fn delete(self, gpu: &mut Gpu) {
        match self.held {
            Held::Texels(_) => {}
            Held::Buffer { buffer, fence, .. } => {
                gpu.delete_buffer(buffer);
                fence.into_iter().for_each(|fence| fence.delete(gpu));
            }
            Held::Copies { layers, .. } => layers.into_iter().for_each(|layer| gpu.return_scratch(layer)),
        }
    }
}

/// The picture in its [`Storage::read_as`] form. This waits for the GPU.
pub(crate) fn read_now(gpu: &mut Gpu, picture: Picture) -> BackendResult<Vec<u8>> {
    let [width, height] = picture.size().map(|edge| edge as usize);
    if let Some(floats) = read_halves(gpu, picture)? {
        return Ok(floats);
    }
    let mut bytes = vec![0; width * height * picture.image.storage.read_as().2];
    // SAFETY: rows have no padding, so the slice has the picture's size.
    unsafe { read(gpu, picture, PixelPackData::Slice(Some(&mut bytes))) }?;
    Ok(bytes)
}

/// Some ES 2 drivers read a float target only in the form that they name. Gives `None` unless that is half floats.
fn read_halves(gpu: &mut Gpu, picture: Picture) -> BackendResult<Option<Vec<u8>>> {
    if crate::WEB || picture.image.storage.read_as().1 != gl::FLOAT {
        return Ok(None);
    }
    gpu.attach_one(picture)?;
    let [layout, number] =
        [gl::IMPLEMENTATION_COLOR_READ_FORMAT, gl::IMPLEMENTATION_COLOR_READ_TYPE].map(|name| gpu.gl.number(name));
    let channels = match (layout, matches!(number, gl::HALF_FLOAT | HALF_FLOAT_OES)) {
        (gl::RED, true) => 1,
        (gl::RG, true) => 2,
        (gl::RGBA, true) => 4,
        _ => return Ok(None),
    };
    let [x, y, width, height] = picture.bounds();
    let mut halves = vec![0u16; width as usize * height as usize * channels];
    let to = PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut halves)));
    // SAFETY: rows have no padding, so the slice holds the picture in that form.
    unsafe { gpu.gl.raw.read_pixels(x, y, width, height, layout, number, to) };
    let lanes =
        halves.chunks_exact(channels).flat_map(|texel| (0..4).map(|lane| texel.get(lane).copied().unwrap_or_default()));
    Ok(Some(lanes.flat_map(|bits| half::f16::from_bits(bits).to_f32().to_ne_bytes()).collect()))
}

/// # Safety
/// `to` has room for the picture in its [`Storage::read_as`] form.
unsafe fn read(gpu: &mut Gpu, picture: Picture, to: PixelPackData) -> BackendResult {
    gpu.attach_one(picture)?;
    let ([x, y, width, height], (layout, number, _)) = (picture.bounds(), picture.image.storage.read_as());
    // SAFETY: by the caller.
    unsafe { gpu.gl.raw.read_pixels(x, y, width, height, layout, number, to) };
    Ok(())
}

/// The first `size` bytes of the bound pack buffer.
#[cfg(not(target_family = "wasm"))]
fn download(gpu: &mut Gpu, size: usize) -> BackendResult<Vec<u8>> {
    let raw = &gpu.gl.raw;
    // SAFETY: a mapping is null or has the size that was asked for, and is read before it is unmapped.
    unsafe {
        let start = raw.map_buffer_range(gl::PIXEL_PACK_BUFFER, 0, size as i32, gl::MAP_READ_BIT);
        if start.is_null() {
            return gpu.check().and(Err(BackendError::OutOfMemory));
        }
        let bytes = std::slice::from_raw_parts(start, size).to_vec();
        raw.unmap_buffer(gl::PIXEL_PACK_BUFFER);
        Ok(bytes)
    }
}

/// The first `size` bytes of the bound pack buffer.
#[cfg(target_family = "wasm")]
fn download(gpu: &mut Gpu, size: usize) -> BackendResult<Vec<u8>> {
    let mut bytes = vec![0; size];
    // SAFETY: it writes the slice and no more.
    unsafe { gpu.gl.raw.get_buffer_sub_data(gl::PIXEL_PACK_BUFFER, 0, &mut bytes) };
    Ok(bytes)
}
