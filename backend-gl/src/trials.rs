//! Tries each format as a target when the device opens. Drivers may refuse one whatever they advertise, or give it
//! fewer bits, so `Caps` lists only what has worked.

use crate::format::Storage;
use crate::gpu::Gpu;
use crate::image::{Image, Shape};
use glow as gl;
use tercet_renderer_core::backend::{BackendError, BackendResult, Overrides};
use tercet_renderer_core::{BackendKind, Format, Workaround};

const DEPTH_BITS: u32 = 0x0D56;

/// What came of drawing to a format.
#[derive(PartialEq)]
enum Trial {
    NoImage,
    NoTarget,
    Target { depth_bits: u32 },
}

impl Gpu {
    pub fn try_targets(&mut self, overrides: &Overrides) -> BackendResult {
        // WebGL allows neither fault.
        let is_open = |workaround| !crate::WEB && overrides.workaround(workaround).is_none();
        if is_open(Workaround::ColorWithDepth) {
            self.find_whether_depth_needs_color()?;
        }
        if is_open(Workaround::DrawSrgbBlits) && self.has.kind == BackendKind::Gl3 && !self.blits_decode_srgb()? {
            self.has.workarounds = self.has.workarounds.with(Workaround::DrawSrgbBlits);
        }
        if crate::WEB {
            self.try_astc()?;
        }
        for &format in Format::ALL {
            let Some(storage) = self.formats.get(format).filter(|storage| storage.draw) else { continue };
            let tried = if format.has_depth() { self.try_depth(storage) } else { self.try_color(storage, overrides) };
            let mut tried = tried?;
            if let Some(storage) = &mut tried {
                storage.blend &= storage.draw;
                storage.multisample &= storage.draw;
                storage.multisample = storage.multisample && matches!(self.trial(*storage, 4)?, Trial::Target { .. });
            }
            self.formats.set(format, tried);
        }
        Ok(())
    }

    /// Firefox refuses to write fewer than all of an ASTC level's blocks.
    fn try_astc(&mut self) -> BackendResult {
        let Some(astc) = self.formats.get(Format::Astc4x4Unorm) else { return Ok(()) };
        let written = self.create_image(astc, Shape::flat([8, 4])).and_then(|image| {
            self.upload(image.whole().part([4, 0], [4, 4]), &[0; 16]);
            self.delete_image(image);
            self.check()
        });
        if unless_refused(written)?.is_none() {
            use Format::{Astc4x4Srgb, Astc4x4Unorm, Astc6x6Srgb, Astc6x6Unorm, Astc8x8Srgb, Astc8x8Unorm};
            for format in [Astc4x4Unorm, Astc4x4Srgb, Astc6x6Unorm, Astc6x6Srgb, Astc8x8Unorm, Astc8x8Srgb] {
                self.formats.set(format, None);
            }
        }
        Ok(())
    }

    /// The version does not tell: NVIDIA decodes, and reports the 3.3 that was asked for.
    fn blits_decode_srgb(&mut self) -> BackendResult<bool> {
        /// Half of full light.
        const MEAN: u8 = 188;
        let srgb = Storage::new(Format::Rgba8Srgb, gl::SRGB8_ALPHA8, gl::RGBA, gl::UNSIGNED_BYTE);
        let halves = self.create_image(srgb, Shape::flat([2, 1]))?;
        self.upload(halves.whole(), &[0, 0, 0, 0, 255, 255, 255, 255]);
        let mean = self.read_drawn(srgb, [1, 1], |gpu, to| gpu.blit_framebuffer(halves.whole(), to, gl::LINEAR));
        self.delete_image(halves);
        Ok(unless_refused(mean)?.is_some_and(|texel| texel[0].abs_diff(MEAN) <= 4))
    }

    fn find_whether_depth_needs_color(&mut self) -> BackendResult {
        let Some(depth) = self.formats.get(Format::Depth16) else { return Ok(()) };
        if self.trial(depth, 1)? == Trial::NoTarget {
            let without = self.has.workarounds;
            self.has.workarounds = without.with(Workaround::ColorWithDepth);
            if self.trial(depth, 1)? == Trial::NoTarget {
                self.has.workarounds = without;
            }
        }
        Ok(())
    }

    fn try_color(&mut self, storage: Storage, overrides: &Overrides) -> BackendResult<Option<Storage>> {
        let draw = match self.trial(storage, 1)? {
            Trial::NoImage => return Ok(None),
            Trial::NoTarget => false,
            Trial::Target { .. } if self.has.v3() || storage.number != gl::FLOAT => true,
            Trial::Target { .. } => unless_refused(self.output_is_exact(storage, overrides))? == Some(true),
        };
        Ok(Some(Storage { draw, ..storage }))
    }

    /// The first way to keep the format that has its bits. ES 2 lets a depth texture have any number from 16 up.
    fn try_depth(&mut self, storage: Storage) -> BackendResult<Option<Storage>> {
        let format = storage.format;
        let mut ways = [Some(storage), None, None];
        if !self.has.v3() && storage.sample && !format.has_stencil() {
            let with_stencil = self.formats.get(Format::Depth24Stencil8);
            ways[1] = with_stencil.map(|with_stencil| Storage { format, ..with_stencil });
            let internal = if format == Format::Depth16 { gl::DEPTH_COMPONENT16 } else { gl::DEPTH_COMPONENT24 };
            ways[2] = Some(Storage { internal, sample: false, ..storage });
        }
        for way in ways.into_iter().flatten() {
            let Trial::Target { depth_bits } = self.trial(way, 1)? else { continue };
            match format {
                _ if self.has.kind == BackendKind::Gl3 => return Ok(Some(way)),
                Format::Depth16 => {
                    return Ok(Some(Storage { depth_steps: (1 << (depth_bits.clamp(16, 24) - 16)) as f32, ..way }));
                }
                _ if self.has.v3() || depth_bits >= 24 => return Ok(Some(way)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn trial(&mut self, storage: Storage, samples: u32) -> BackendResult<Trial> {
        let image = self.create_image(storage, Shape { samples, ..Shape::flat([4, 4]) });
        let Some(image) = unless_refused(image)? else { return Ok(Trial::NoImage) };
        let attached = self.attach_one(image.whole());
        // The core profile has no such question, and its formats have the sizes that they name.
        let can_ask = attached.is_ok() && storage.format.has_depth() && self.has.kind != BackendKind::Gl3;
        let depth_bits = if can_ask { self.depth_bits(&image) } else { 0 };
        self.delete_image(image);
        let checked = self.check();
        Ok(unless_refused(attached.and(checked))?.map_or(Trial::NoTarget, |()| Trial::Target { depth_bits }))
    }

    /// Of an image that is new and attached. Firefox answers `DEPTH_BITS` with what was asked for, not what it gave.
    fn depth_bits(&self, image: &Image) -> u32 {
        if image.target != gl::RENDERBUFFER {
            return self.gl.number(DEPTH_BITS);
        }
        self.gl.get_renderbuffer_parameter_i32(gl::RENDERBUFFER, gl::RENDERBUFFER_DEPTH_SIZE).max(0) as u32
    }
}

/// A refusal is an answer. Only a lost context, or a lack of memory, keeps the device from opening.
fn unless_refused<T>(result: BackendResult<T>) -> BackendResult<Option<T>> {
    match result {
        Err(BackendError::Driver(_) | BackendError::Unsupported(_)) => Ok(None),
        result => result.map(Some),
    }
}
