//! Converts texels on their way into an image and out of it, where GL keeps or gives them in another form.

use crate::api::{Packing, Storage, WEB};
use std::borrow::Cow;
use tercet_renderer_core::backend::{BackendResult, host_memory, rgba8};
use tercet_renderer_core::{Format, FormatKind};

/// The bytes to upload for these texels of the format.
pub(super) fn pack<'a>(storage: &Storage, texels: &'a [u8]) -> BackendResult<Cow<'a, [u8]>> {
    let texel_size = storage.format.block_bytes() as usize;
    let channel_size = texel_size / storage.format.channels() as usize;
    Ok(match storage.packing() {
        // JavaScript views wide numbers only at aligned addresses, which a new allocation has.
        Packing::Plain if WEB && !texels.as_ptr().cast::<u32>().is_aligned() => host_memory::copy(texels)?.into(),
        Packing::Plain | Packing::RawSrgb => texels.into(),
        Packing::Widened => {
            // Zeros up to the alpha, which is 1.
            let mut padding = vec![0; 3 * channel_size - texel_size];
            match channel_size {
                1 => padding.push(u8::MAX),
                2 => padding.extend(half::f16::ONE.to_ne_bytes()),
                _ => padding.extend(1f32.to_ne_bytes()),
            }
            let pieces = texels.chunks_exact(texel_size).flat_map(|texel| [texel, &padding]);
            host_memory::concat((texels.len() / texel_size).saturating_mul(4 * channel_size), pieces)?.into()
        }
        Packing::Words => {
            let is_signed = storage.format.kind() == FormatKind::Sint;
            let extend_to_word = |channel: &[u8]| {
                let is_negative = is_signed && channel[channel_size - 1] > 127;
                let mut word = [if is_negative { 255 } else { 0 }; 4];
                word[..channel_size].copy_from_slice(channel);
                word
            };
            let channels = texels.chunks_exact(channel_size);
            host_memory::collect(channels.len().saturating_mul(4), channels.flat_map(extend_to_word))?.into()
        }
    })
}

/// The form in which `glReadPixels` always gives a format: GL's `format` and `type`, and the size of a texel. It has
/// four channels.
pub(crate) fn read_format(format: Format) -> (u32, u32, usize) {
    match format.kind() {
        FormatKind::Float => (glow::RGBA, glow::FLOAT, 16),
        FormatKind::Uint => (glow::RGBA_INTEGER, glow::UNSIGNED_INT, 16),
        FormatKind::Sint => (glow::RGBA_INTEGER, glow::INT, 16),
        _ => (glow::RGBA, glow::UNSIGNED_BYTE, 4),
    }
}

/// The format's own texels, from those that were read in its [`read_format`].
pub(crate) fn unpack(format: Format, read: Vec<u8>) -> BackendResult<Vec<u8>> {
    if let Some(bits) = format.packed_bits() {
        return rgba8::pack(bits, &read);
    }
    let (.., read_size) = read_format(format);
    let texel_size = format.block_bytes() as usize;
    if read_size == texel_size {
        return Ok(read);
    }
    let channels = format.channels() as usize;
    let channel_size = texel_size / channels;
    let mut texels = host_memory::with_capacity(read.len() / read_size * texel_size)?;
    for texel in read.chunks_exact(read_size) {
        for channel in texel.chunks_exact(read_size / 4).take(channels) {
            if format.kind() == FormatKind::Float && channel_size == 2 {
                texels.extend(half::f16::from_f32(bytemuck::pod_read_unaligned(channel)).to_ne_bytes());
            } else {
                texels.extend(&channel[..channel_size]);
            }
        }
    }
    Ok(texels)
}

/// Texels of half floats, as four floats each.
pub(crate) fn widen_halves(texels: &[u8], texel_size: usize) -> BackendResult<Vec<u8>> {
    let halves =
        texels.chunks_exact(texel_size).flat_map(|texel| texel.as_chunks().0.iter().chain(&[[0; 2]; 3]).take(4));
    let floats = halves.flat_map(|&bytes| half::f16::from_ne_bytes(bytes).to_f32().to_ne_bytes());
    host_memory::collect((texels.len() / texel_size).saturating_mul(16), floats)
}

/// What to clear an image to, for it to hold `color`.
pub(crate) fn clear_value(storage: &Storage, [red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    let encode = |value: f32| if value < 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
    match storage.packing() {
        Packing::Widened => [red, if storage.format.channels() > 1 { green } else { 0.0 }, 0.0, 1.0],
        Packing::RawSrgb => [encode(red), encode(green), encode(blue), alpha],
        Packing::Plain | Packing::Words => [red, green, blue, alpha],
    }
}
