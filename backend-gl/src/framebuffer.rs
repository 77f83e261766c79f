//! Framebuffers, one for each set of attachments in use, and clearing them.

use crate::gpu::{Gpu, named};
use crate::image::{Object, Picture};
use glow::{self as gl, HasContext};
use rustc_hash::FxHashMap;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{FormatKind, MAX_COLOR_TARGETS};

/// Colours, then depth.
pub(crate) type Attachments<'a> = [Option<Picture<'a>>; MAX_COLOR_TARGETS + 1];
pub(crate) const DEPTH: usize = MAX_COLOR_TARGETS;

type Key = [Option<(Object, u32, u32)>; MAX_COLOR_TARGETS + 1];

#[derive(Default)]
pub(crate) struct Framebuffers(FxHashMap<Key, glow::Framebuffer>);

impl Gpu {
    /// Whether a framebuffer can hold the picture's level. ES 2 has only level 0.
    pub fn can_attach(&self, picture: &Picture) -> bool {
        picture.image.storage.draw && (self.has.v3() || picture.level == 0)
    }

    /// Binds a framebuffer with this picture alone.
    pub fn attach_one(&mut self, picture: Picture) -> BackendResult<glow::Framebuffer> {
        let mut attachments = Attachments::default();
        attachments[if picture.image.storage.format.has_depth() { DEPTH } else { 0 }] = Some(picture);
        self.attach(&attachments)
    }

    pub fn attach(&mut self, attachments: &Attachments) -> BackendResult<glow::Framebuffer> {
        attachments.iter().flatten().for_each(|picture| self.reveal(picture));
        let key =
            attachments.map(|picture| picture.map(|picture| (picture.image.object, picture.level, picture.layer)));
        if let Some(&framebuffer) = self.framebuffers.0.get(&key) {
            self.bind_framebuffer(Some(framebuffer));
            return Ok(framebuffer);
        }

        let framebuffer = named(self.gl.create_framebuffer())?;
        self.bind_framebuffer(Some(framebuffer));
        let colors = attachments[..DEPTH].iter().flatten();
        let points: Vec<u32> = (gl::COLOR_ATTACHMENT0..).take(colors.clone().count()).collect();
        colors.zip(&points).for_each(|(picture, &point)| self.attach_at(point, picture));
        if let Some(depth) = &attachments[DEPTH] {
            match (depth.image.storage.format.has_stencil(), self.has.v3() || crate::WEB) {
                (true, true) => self.attach_at(gl::DEPTH_STENCIL_ATTACHMENT, depth),
                (true, false) => [gl::DEPTH_ATTACHMENT, gl::STENCIL_ATTACHMENT]
                    .into_iter()
                    .for_each(|point| self.attach_at(point, depth)),
                (false, _) => self.attach_at(gl::DEPTH_ATTACHMENT, depth),
            }
        }
        if points.len() > 1 {
            self.gl.draw_buffers(&points);
        } else if points.is_empty() && self.has.v3() {
            self.gl.draw_buffers(&[gl::NONE]);
            self.gl.read_buffer(gl::NONE);
        }

        let status = self.gl.check_framebuffer_status(gl::FRAMEBUFFER);
        if status != gl::FRAMEBUFFER_COMPLETE {
            self.delete_framebuffer(framebuffer);
            self.check()?;
            let formats: Vec<_> = attachments.iter().flatten().map(|picture| picture.image.storage.format).collect();
            return Err(BackendError::Unsupported(format!(
                "the driver cannot draw to {formats:?} together (status {status:#x}); use other formats"
            )));
        }
        self.framebuffers.0.insert(key, framebuffer);
        Ok(framebuffer)
    }

    fn attach_at(&self, point: u32, picture: &Picture) {
        let (api, level) = (&self.gl, picture.level as i32);
        match picture.image.object {
            Object::Renderbuffer(object) => {
                api.framebuffer_renderbuffer(gl::FRAMEBUFFER, point, gl::RENDERBUFFER, Some(object))
            }
            Object::Texture(object) if picture.image.is_layered() => {
                api.framebuffer_texture_layer(gl::FRAMEBUFFER, point, Some(object), level, picture.layer as i32);
            }
            Object::Texture(object) => {
                api.framebuffer_texture_2d(gl::FRAMEBUFFER, point, picture.face(), Some(object), level)
            }
        }
    }

    pub fn forget_attachments(&mut self, object: Object) {
        let holds = |key: &Key, _: &mut _| key.iter().flatten().any(|attachment| attachment.0 == object);
        let gone: Vec<_> = self.framebuffers.0.extract_if(holds).collect();
        gone.into_iter().for_each(|(_, framebuffer)| self.delete_framebuffer(framebuffer));
    }

    /// Clears one colour attachment of the bound framebuffer, in the open area. ES 2 clears them all.
    pub fn clear_color(&self, index: usize, picture: &Picture, color: [f32; 4]) {
        let storage = &picture.image.storage;
        let color = storage.clear_value(color);
        if !self.has.v3() {
            self.gl.clear_color(color[0], color[1], color[2], color[3]);
            return self.gl.clear(gl::COLOR_BUFFER_BIT);
        }
        let (raw, index) = (&self.gl.raw, index as u32);
        // SAFETY: GL reads four numbers.
        unsafe {
            match storage.format.kind() {
                FormatKind::Uint => raw.clear_buffer_u32_slice(gl::COLOR, index, &color.map(|value| value as u32)),
                FormatKind::Sint => raw.clear_buffer_i32_slice(gl::COLOR, index, &color.map(|value| value as i32)),
                _ => raw.clear_buffer_f32_slice(gl::COLOR, index, &color),
            }
        }
    }

    pub fn clear_depth(&self, depth: Option<f32>, stencil: Option<u8>) {
        depth.inspect(|&depth| self.gl.clear_depth(depth.into()));
        stencil.inspect(|&stencil| self.gl.clear_stencil(stencil.into()));
        let mask = depth.map_or(0, |_| gl::DEPTH_BUFFER_BIT) | stencil.map_or(0, |_| gl::STENCIL_BUFFER_BIT);
        if mask != 0 {
            self.gl.clear(mask);
        }
    }

    /// Copies between two pictures with GL 3's blit, which also resolves samples and scales.
    pub fn blit_framebuffer(&mut self, from: Picture, to: Picture, filter: u32) -> BackendResult {
        let (read, draw) = (self.attach_one(from)?, self.attach_one(to)?);
        self.open_area(to.rect);
        let format = from.image.storage.format;
        let stencil = if format.has_stencil() { gl::STENCIL_BUFFER_BIT } else { 0 };
        let mask = if format.has_depth() { gl::DEPTH_BUFFER_BIT | stencil } else { gl::COLOR_BUFFER_BIT };
        let corners = |[x, y, width, height]: [i32; 4]| [x, y, x + width, y + height];
        let ([x0, y0, x1, y1], [to_x0, to_y0, to_x1, to_y1]) = (corners(from.bounds()), corners(to.bounds()));
        self.gl.bind_framebuffer(gl::READ_FRAMEBUFFER, Some(read));
        self.gl.blit_framebuffer(x0, y0, x1, y1, to_x0, to_y0, to_x1, to_y1, mask, filter);
        self.gl.bind_framebuffer(gl::READ_FRAMEBUFFER, Some(draw));
        Ok(())
    }
}
