//! The single steps that transfers are made of. Each first gets all that can be refused, and stops there in a dry run.

use super::blit::{Blit, Blitter};
use super::scratch::ScratchPool;
use crate::api::{Gl, HALF_FLOAT_OES, WEB};
use crate::objects::{Attachments, DEPTH, Framebuffers, Image, Subimage, must_draw_blits, packing};
use glow::{HasContext, PixelPackData};
use tercet_renderer_core::Workaround;
use tercet_renderer_core::backend::{BackendResult, host_memory};

/// What transfers keep from one to the next.
#[derive(Default)]
pub(crate) struct TransferCache {
    pub framebuffers: Framebuffers,
    pub scratch: ScratchPool,
    pub blitter: Blitter,
}

impl TransferCache {
    pub fn with<'a>(&'a mut self, gl: &'a mut Gl) -> Transfer<'a> {
        Transfer { gl, cache: self, is_dry_run: false }
    }
}

/// All that a transfer works with.
pub(crate) struct Transfer<'a> {
    pub gl: &'a mut Gl,
    pub cache: &'a mut TransferCache,
    pub is_dry_run: bool,
}

impl Transfer<'_> {
    /// One that makes the framebuffers, programs and scratch textures that its work needs, and changes no texel. If
    /// that succeeds, the same work will not be refused.
    pub fn dry_run(&mut self) -> Transfer<'_> {
        Transfer { gl: self.gl, cache: self.cache, is_dry_run: true }
    }

    pub fn delete_image(&mut self, image: Image) {
        self.cache.framebuffers.delete_image(self.gl, image);
    }

    /// The framebuffer with these attachments, which it binds unless this is a dry run.
    pub fn attach(&mut self, attachments: &Attachments) -> BackendResult<glow::Framebuffer> {
        let framebuffer = self.cache.framebuffers.get(self.gl, attachments)?;
        if !self.is_dry_run {
            // Mesa waits for the GPU when it makes a stand-in for a texture that the program in use lacks.
            if self.gl.abilities.needs(Workaround::NoGpu) {
                self.gl.bindings.use_no_program();
            }
            attachments.iter().flatten().for_each(|attachment| attachment.expose_level(self.gl));
            self.gl.bindings.bind_framebuffer(Some(framebuffer));
        }
        Ok(framebuffer)
    }

    pub fn attach_one(&mut self, attachment: Subimage) -> BackendResult<glow::Framebuffer> {
        let mut attachments = Attachments::default();
        attachments[if attachment.format().has_depth() { DEPTH } else { 0 }] = Some(attachment);
        self.attach(&attachments)
    }

    /// Lends `work` a scratch texture of the size and format of `like`.
    pub(super) fn with_scratch(
        &mut self,
        like: Subimage,
        work: impl FnOnce(&mut Self, Subimage) -> BackendResult,
    ) -> BackendResult {
        let scratch = self.cache.scratch.borrow(self.gl, &like)?;
        let result = work(self, scratch.whole());
        self.cache.scratch.give_back([scratch]);
        result
    }

    /// Covers `to` with one of the backend's own shaders.
    pub fn draw(&mut self, to: Subimage, blit: &Blit) -> BackendResult {
        self.attach_one(to)?;
        if self.is_dry_run {
            return self.cache.blitter.prepare(self.gl, blit.shader).map(drop);
        }
        self.cache.blitter.draw(self.gl, to.rect, blit)
    }

    /// `glBlitFramebuffer`, which also resolves samples and scales.
    pub fn blit_framebuffer(&mut self, from: Subimage, to: Subimage, filter: u32) -> BackendResult {
        // One of these changes the binding, so `FlushOnFramebufferChange` flushes before the uncached calls below.
        let (read, draw) = (self.attach_one(from)?, self.attach_one(to)?);
        if self.is_dry_run {
            return Ok(());
        }
        self.gl.raster.reset_to(to.rect);
        let format = from.format();
        let stencil = if format.has_stencil() { glow::STENCIL_BUFFER_BIT } else { 0 };
        let mask = if format.has_depth() { glow::DEPTH_BUFFER_BIT | stencil } else { glow::COLOR_BUFFER_BIT };
        let corners = |[x, y, width, height]: [i32; 4]| [x, y, x + width, y + height];
        let [x0, y0, x1, y1] = corners(from.bounds());
        let [to_x0, to_y0, to_x1, to_y1] = corners(to.bounds());
        // A driver that does not decode sRGB may still encode it.
        let must_not_encode = must_draw_blits(&self.gl.abilities, format);
        self.gl.calls.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(read));
        if must_not_encode {
            self.gl.calls.disable(glow::FRAMEBUFFER_SRGB);
        }
        self.gl.calls.blit_framebuffer(x0, y0, x1, y1, to_x0, to_y0, to_x1, to_y1, mask, filter);
        if must_not_encode {
            self.gl.calls.enable(glow::FRAMEBUFFER_SRGB);
        }
        self.gl.calls.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(draw));
        Ok(())
    }

    /// `glCopyTexSubImage`, which reaches levels and layers that cannot be attached.
    pub(super) fn copy_tex_sub_image(&mut self, from: Subimage, to: Subimage) -> BackendResult {
        self.attach_one(from)?;
        if !self.is_dry_run {
            to.image.bind_for_editing(self.gl);
            let [x, y, width, height] = from.bounds();
            let [to_x, to_y, ..] = to.bounds();
            let (calls, target, level) = (&self.gl.calls, to.target_2d(), to.level as i32);
            if !WEB && to.image.is_layered() {
                calls.copy_tex_sub_image_3d(target, level, to_x, to_y, to.layer as i32, x, y, width, height);
            } else {
                calls.copy_tex_sub_image_2d(target, level, to_x, to_y, x, y, width, height);
            }
        }
        Ok(())
    }

    /// For formats of four bytes. This waits for the GPU.
    pub(super) fn copy_through_cpu(&mut self, from: Subimage, to: Subimage) -> BackendResult {
        self.attach_one(from)?;
        if !self.is_dry_run {
            let texels = read_attached(self.gl, from)?;
            to.upload(self.gl, &texels)?;
        }
        Ok(())
    }

    /// The texels in their [`packing::read_format`]. This waits for the GPU.
    pub fn read(&mut self, from: Subimage) -> BackendResult<Vec<u8>> {
        self.attach_one(from)?;
        read_attached(self.gl, from)
    }
}

fn read_attached(gl: &Gl, from: Subimage) -> BackendResult<Vec<u8>> {
    let read = |pixel_format, pixel_type, texel_size: usize| {
        let [x, y, width, height] = from.bounds();
        let mut bytes = host_memory::zeroed(width as u64 * height as u64 * texel_size as u64)?;
        let to = PixelPackData::Slice(Some(&mut bytes));
        // SAFETY: rows have no padding, and both callers give the size of a texel in that form.
        unsafe { gl.calls.raw.read_pixels(x, y, width, height, pixel_format, pixel_type, to) };
        Ok(bytes)
    };
    let (pixel_format, pixel_type, texel_size) = packing::read_format(from.format());
    // Some ES 2 drivers read a float target only in the form that they name, which may be half floats.
    if !WEB && pixel_type == glow::FLOAT {
        let own_format = gl.calls.get_u32(glow::IMPLEMENTATION_COLOR_READ_FORMAT);
        let own_type = gl.calls.get_u32(glow::IMPLEMENTATION_COLOR_READ_TYPE);
        let layouts = [(glow::RED, 2), (glow::RG, 4), (glow::RGBA, 8)];
        if let Some((_, size)) = layouts.into_iter().find(|&(format, _)| format == own_format)
            && matches!(own_type, glow::HALF_FLOAT | HALF_FLOAT_OES)
        {
            return packing::widen_halves(&read(own_format, own_type, size)?, size);
        }
    }
    read(pixel_format, pixel_type, texel_size)
}
