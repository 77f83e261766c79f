//! The single steps that copies are made of. Each first gets all that can be refused, and stops there in a dry run.

use super::blit::{Blit, Blitter};
use super::read_pixels;
use super::scratch::ScratchPool;
use crate::api::Gl;
use crate::objects::{Framebuffers, Image, Subimage, must_draw_blits};
use tercet_renderer_core::backend::BackendResult;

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
    pub(super) is_dry_run: bool,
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

    /// Lends `work` a scratch texture of the size and format of `like`.
    pub(super) fn with_scratch(
        &mut self,
        like: Subimage,
        work: impl FnOnce(&mut Self, Subimage) -> BackendResult,
    ) -> BackendResult {
        let scratch = self.cache.scratch.borrow(self.gl, &like)?;
        let result = work(self, scratch.whole());
        self.cache.scratch.give_back(scratch);
        result
    }

    /// Covers `to` with one of the backend's own shaders.
    pub fn draw(&mut self, to: Subimage, blit: &Blit) -> BackendResult {
        let framebuffer = self.cache.framebuffers.single(self.gl, to)?;
        if self.is_dry_run {
            return self.cache.blitter.prepare(self.gl, blit.shader);
        }
        self.gl.bindings.bind_framebuffer(Some(framebuffer));
        self.cache.blitter.draw(self.gl, to.rect, blit)
    }

    /// `glBlitFramebuffer`, which also resolves samples and scales.
    pub fn blit_framebuffer(&mut self, from: Subimage, to: Subimage, filter: u32) -> BackendResult {
        let read = self.cache.framebuffers.single(self.gl, from)?;
        let draw = self.cache.framebuffers.single(self.gl, to)?;
        if self.is_dry_run {
            return Ok(());
        }
        // One of these changes the binding, so `FlushOnFramebufferChange` flushes before the uncached calls below.
        self.gl.bindings.bind_framebuffer(Some(read));
        self.gl.bindings.bind_framebuffer(Some(draw));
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

    /// `glCopyTexSubImage2D`, which reaches levels that cannot be attached.
    pub(super) fn copy_tex_sub_image(&mut self, from: Subimage, to: Subimage) -> BackendResult {
        let framebuffer = self.cache.framebuffers.single(self.gl, from)?;
        if !self.is_dry_run {
            self.gl.bindings.bind_framebuffer(Some(framebuffer));
            to.image.bind_for_editing(self.gl);
            let [x, y, width, height] = from.bounds();
            let [to_x, to_y, ..] = to.bounds();
            self.gl.calls.copy_tex_sub_image_2d(to.target_2d(), to.level as i32, to_x, to_y, x, y, width, height);
        }
        Ok(())
    }

    /// For formats of four bytes. This waits for the GPU.
    pub(super) fn copy_through_cpu(&mut self, from: Subimage, to: Subimage) -> BackendResult {
        if self.is_dry_run {
            return self.cache.framebuffers.single(self.gl, from).map(drop);
        }
        let texels = read_pixels::to_vec(self.gl, &mut self.cache.framebuffers, from)?;
        to.upload(self.gl, &texels);
        Ok(())
    }
}
