//! Tries each format as a target. Drivers may refuse one whatever they advertise, or give it fewer bits, so `Caps`
//! lists only what has worked.

use super::packed_targets::rounds_to_its_bits;
use super::precision::{output_is_exact, read_drawn};
use crate::api::{Gl, Storage, WEB};
use crate::objects::{Image, Shape};
use crate::transfer::Transfer;
use tercet_renderer_core::backend::{BackendError, BackendResult, Overrides};
use tercet_renderer_core::{Format, Workaround};

const DEPTH_BITS: u32 = 0x0D56;

/// What came of drawing to a format.
#[derive(PartialEq)]
enum Trial {
    NoImage,
    NoTarget,
    /// With its bits of depth, if the driver can be asked.
    Target(Option<u32>),
}

pub(super) fn try_all(transfer: &mut Transfer, overrides: &Overrides) -> BackendResult {
    if WEB {
        try_astc(transfer)?;
    } else {
        find_workarounds(transfer, overrides)?;
    }
    for &format in Format::ALL {
        let Some(storage) = transfer.gl.formats.get(format).filter(|storage| storage.draw) else { continue };
        let mut tried =
            if format.has_depth() { try_depth(transfer, storage) } else { try_color(transfer, storage, overrides) }?;
        if let Some(storage) = &mut tried {
            storage.blend &= storage.draw;
            storage.multisample &= storage.draw;
            if storage.multisample {
                storage.multisample = matches!(trial(transfer, *storage, 4)?, Trial::Target(_));
            }
        }
        transfer.gl.formats.set(format, tried);
    }
    Ok(())
}

/// Those that the driver's name does not tell of, unless the user has decided. WebGL allows neither fault.
fn find_workarounds(transfer: &mut Transfer, overrides: &Overrides) -> BackendResult {
    if overrides.workaround(Workaround::ColorWithDepth).is_none()
        && let Some(depth) = transfer.gl.formats.get(Format::Depth16)
        && trial(transfer, depth, 1)? == Trial::NoTarget
    {
        let without = transfer.gl.abilities.workarounds;
        transfer.gl.abilities.workarounds = without.with(Workaround::ColorWithDepth);
        if trial(transfer, depth, 1)? == Trial::NoTarget {
            transfer.gl.abilities.workarounds = without;
        }
    }
    // Where sRGB cannot be switched off, blits always decode it.
    if overrides.workaround(Workaround::DrawSrgbBlits).is_none()
        && transfer.gl.abilities.srgb_write_control()
        && !blits_decode_srgb(transfer)?
    {
        transfer.gl.abilities.workarounds = transfer.gl.abilities.workarounds.with(Workaround::DrawSrgbBlits);
    }
    Ok(())
}

/// Firefox refuses to write fewer than all of an ASTC level's blocks.
fn try_astc(transfer: &mut Transfer) -> BackendResult {
    let Some(astc) = transfer.gl.formats.get(Format::Astc4x4Unorm) else { return Ok(()) };
    let written = Image::new(transfer.gl, astc, Shape::plain_2d([8, 4])).and_then(|image| {
        let uploaded = image.whole().part([4, 0], [4, 4]).upload(transfer.gl, &[0; 16]);
        transfer.delete_image(image);
        transfer.gl.errors.check().and(uploaded)
    });
    if unless_refused(written)?.is_none() {
        use Format::{Astc4x4Srgb, Astc4x4Unorm, Astc6x6Srgb, Astc6x6Unorm, Astc8x8Srgb, Astc8x8Unorm};
        for format in [Astc4x4Unorm, Astc4x4Srgb, Astc6x6Unorm, Astc6x6Srgb, Astc8x8Unorm, Astc8x8Srgb] {
            transfer.gl.formats.set(format, None);
        }
    }
    Ok(())
}

/// The version does not tell: NVIDIA decodes, and reports the 3.3 that was asked for.
fn blits_decode_srgb(transfer: &mut Transfer) -> BackendResult<bool> {
    /// Half of full light.
    const MEAN: u8 = 188;
    let srgb = Storage::new(Format::Rgba8Srgb, glow::SRGB8_ALPHA8, glow::RGBA, glow::UNSIGNED_BYTE);
    let black_and_white = Image::new(transfer.gl, srgb, Shape::plain_2d([2, 1]))?;
    black_and_white.whole().upload(transfer.gl, &[0, 0, 0, 0, 255, 255, 255, 255])?;
    let mean = read_drawn(transfer, srgb, [1, 1], |transfer, to| {
        transfer.blit_framebuffer(black_and_white.whole(), to, glow::LINEAR)
    });
    transfer.delete_image(black_and_white);
    Ok(unless_refused(mean)?.is_some_and(|texel| texel[0].abs_diff(MEAN) <= 4))
}

fn try_color(transfer: &mut Transfer, storage: Storage, overrides: &Overrides) -> BackendResult<Option<Storage>> {
    let draw = match trial(transfer, storage, 1)? {
        Trial::NoImage => return Ok(None),
        Trial::NoTarget => false,
        Trial::Target(_) if storage.format.is_packed() => {
            unless_refused(rounds_to_its_bits(transfer, storage))? == Some(true)
        }
        Trial::Target(_) if transfer.gl.abilities.exact_arithmetic() || storage.pixel_type != glow::FLOAT => true,
        Trial::Target(_) => unless_refused(output_is_exact(transfer, storage, overrides))? == Some(true),
    };
    Ok(Some(Storage { draw, ..storage }))
}

/// The first way to keep the format that has its bits. An unsized depth texture may have any number from 16 up.
fn try_depth(transfer: &mut Transfer, storage: Storage) -> BackendResult<Option<Storage>> {
    let format = storage.format;
    let mut ways = vec![storage];
    if !transfer.gl.abilities.sized_formats() && storage.sample && !format.has_stencil() {
        if let Some(with_stencil) = transfer.gl.formats.get(Format::Depth24Stencil8) {
            ways.push(Storage { format, ..with_stencil });
        }
        let renderbuffer = if format == Format::Depth16 { glow::DEPTH_COMPONENT16 } else { glow::DEPTH_COMPONENT24 };
        ways.push(Storage { internal: renderbuffer, sample: false, ..storage });
    }
    for way in ways {
        match trial(transfer, way, 1)? {
            Trial::Target(Some(bits)) if format == Format::Depth16 => {
                let extra_bits = bits.clamp(16, 24) - 16;
                return Ok(Some(Storage { depth_steps: (1 << extra_bits) as f32, ..way }));
            }
            Trial::Target(Some(bits)) if bits < 24 && !transfer.gl.abilities.sized_formats() => {}
            Trial::Target(_) => return Ok(Some(way)),
            Trial::NoImage | Trial::NoTarget => {}
        }
    }
    Ok(None)
}

fn trial(transfer: &mut Transfer, storage: Storage, samples: u32) -> BackendResult<Trial> {
    let image = Image::new(transfer.gl, storage, Shape { samples, ..Shape::plain_2d([4, 4]) });
    let Some(image) = unless_refused(image)? else { return Ok(Trial::NoImage) };
    let attached = transfer.attach_one(image.whole());
    let can_ask = attached.is_ok() && storage.format.has_depth() && transfer.gl.abilities.depth_bits_query();
    let bits = can_ask.then(|| depth_bits(transfer.gl, &image));
    transfer.delete_image(image);
    let checked = transfer.gl.errors.check();
    Ok(unless_refused(attached.and(checked))?.map_or(Trial::NoTarget, |()| Trial::Target(bits)))
}

/// Of an image that is new and attached. Firefox answers `DEPTH_BITS` with what was asked for, not what it gave.
fn depth_bits(gl: &Gl, image: &Image) -> u32 {
    if image.target != glow::RENDERBUFFER {
        return gl.calls.get_u32(DEPTH_BITS);
    }
    gl.calls.get_renderbuffer_parameter_i32(glow::RENDERBUFFER, glow::RENDERBUFFER_DEPTH_SIZE).max(0) as u32
}

/// A refusal is an answer. Only a lost context, or a lack of memory, keeps the device from opening.
fn unless_refused<T>(result: BackendResult<T>) -> BackendResult<Option<T>> {
    match result {
        Err(BackendError::Driver(_) | BackendError::Unsupported(_)) => Ok(None),
        result => result.map(Some),
    }
}
