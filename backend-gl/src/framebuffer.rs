//! Framebuffers, one for each set of attachments in use.

use crate::format::Storage;
use crate::gpu::{Gpu, named};
use crate::image::{Image, Object, Picture, Shape};
use glow as gl;
use rustc_hash::FxHashMap;
use std::fmt::Write;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{Format, FormatKind, MAX_COLOR_TARGETS, Workaround};

/// Colours, then depth.
pub(crate) type Attachments<'a> = [Option<Picture<'a>>; MAX_COLOR_TARGETS + 1];
pub(crate) const DEPTH: usize = MAX_COLOR_TARGETS;

type Key = [Option<(Object, u32, u32)>; MAX_COLOR_TARGETS + 1];

#[derive(Default)]
pub(crate) struct Framebuffers {
    known: FxHashMap<Key, glow::Framebuffer>,
    /// Colour targets that nobody reads, one of each size, for a driver that takes no depth alone.
    placeholders: Vec<Image>,
}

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
        match attachments {
            [None, .., Some(depth)] if self.has.needs(Workaround::ColorWithDepth) => {
                self.attach_with_placeholder(*depth)
            }
            _ => self.attach_exactly(attachments),
        }
    }

    fn attach_with_placeholder(&mut self, depth: Picture) -> BackendResult<glow::Framebuffer> {
        let size = depth.image.extent.map(|edge| (edge >> depth.level).max(1));
        let shape = Shape { samples: depth.image.shape.samples, ..Shape::flat(size) };
        let placeholder = match self.framebuffers.placeholders.iter().position(|image| image.shape == shape) {
            Some(position) => self.framebuffers.placeholders.swap_remove(position),
            None => {
                let internal = if self.has.v3() { gl::RGBA8 } else { gl::RGBA };
                self.create_image(Storage::new(Format::Rgba8Unorm, internal, gl::RGBA, gl::UNSIGNED_BYTE), shape)?
            }
        };
        let mut attachments = Attachments::default();
        (attachments[0], attachments[DEPTH]) = (Some(placeholder.whole()), Some(depth));
        let framebuffer = self.attach_exactly(&attachments);
        self.framebuffers.placeholders.push(placeholder);
        framebuffer
    }

    fn attach_exactly(&mut self, attachments: &Attachments) -> BackendResult<glow::Framebuffer> {
        attachments.iter().flatten().for_each(|picture| self.reveal(picture));
        let key =
            attachments.map(|picture| picture.map(|picture| (picture.image.object, picture.level, picture.layer)));
        if let Some(&framebuffer) = self.framebuffers.known.get(&key) {
            self.bind_framebuffer(Some(framebuffer));
            return Ok(framebuffer);
        }

        let framebuffer = named(self.gl.create_framebuffer())?;
        self.bind_framebuffer(Some(framebuffer));
        let colors = attachments[..DEPTH].iter().flatten();
        let points: Vec<u32> = (gl::COLOR_ATTACHMENT0..).take(colors.clone().count()).collect();
        colors.zip(&points).for_each(|(picture, &point)| self.attach_at(point, picture));
        if let Some(depth) = &attachments[DEPTH] {
            match (depth.image.storage.layout == gl::DEPTH_STENCIL, self.has.v3() || crate::WEB) {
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
            let mut why = "the driver cannot draw to these together:".to_owned();
            for picture in attachments.iter().flatten() {
                let _ = write!(why, " {:?}", picture.image.storage.format);
            }
            return Err(BackendError::Unsupported(why + "; use other formats"));
        }
        self.framebuffers.known.insert(key, framebuffer);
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
        let mut gone = Vec::new();
        self.framebuffers.known.retain(|key, framebuffer| {
            let holds_it = key.iter().flatten().any(|attachment| attachment.0 == object);
            gone.extend(holds_it.then_some(*framebuffer));
            !holds_it
        });
        gone.into_iter().for_each(|framebuffer| self.delete_framebuffer(framebuffer));

        let Framebuffers { known, placeholders } = &mut self.framebuffers;
        let is_unused = |image: &Image| known.keys().all(|key| key[0].is_none_or(|color| color.0 != image.object));
        if !crate::WEB
            && let Some(position) = placeholders.iter().position(is_unused)
        {
            let placeholder = placeholders.swap_remove(position);
            // That comes back here for the next one.
            self.delete_image(placeholder);
        }
    }

    /// Whether a blit that mixes texels of this format would be too dark.
    pub fn must_draw_blits(&self, format: Format) -> bool {
        self.has.needs(Workaround::DrawSrgbBlits) && format.kind() == FormatKind::Srgb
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
        // Such a driver may still encode what it has not decoded.
        let is_raw = self.must_draw_blits(format);
        if is_raw {
            self.gl.disable(gl::FRAMEBUFFER_SRGB);
        }
        self.gl.blit_framebuffer(x0, y0, x1, y1, to_x0, to_y0, to_x1, to_y1, mask, filter);
        if is_raw {
            self.gl.enable(gl::FRAMEBUFFER_SRGB);
        }
        self.gl.bind_framebuffer(gl::READ_FRAMEBUFFER, Some(draw));
        Ok(())
    }
}
