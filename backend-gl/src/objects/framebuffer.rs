//! Framebuffers, one for each set of attachments in use.

use super::image::{Image, ImageName, Subimage};
use super::shape::Shape;
use crate::api::{Gl, Storage, created};
use rustc_hash::FxHashMap;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{MAX_COLOR_TARGETS, Workaround};

/// Something for each colour attachment, from the front, and at [`DEPTH`] for the depth.
pub(crate) type PerAttachment<T> = [Option<T>; MAX_COLOR_TARGETS + 1];
pub(crate) const DEPTH: usize = MAX_COLOR_TARGETS;

pub(crate) type Attachments<'a> = PerAttachment<Subimage<'a>>;
/// Each attachment's image, level and layer.
type Key = PerAttachment<(ImageName, u32, u32)>;

#[derive(Default)]
pub(crate) struct Framebuffers {
    known: FxHashMap<Key, glow::Framebuffer>,
    /// Those of `known` that hold each image. None is empty.
    holders: FxHashMap<ImageName, FxHashMap<Key, glow::Framebuffer>>,
    /// Colour targets that nobody reads, one of each size, for a driver that takes no depth alone.
    placeholders: Vec<Image>,
}

impl Framebuffers {
    /// The framebuffer with these attachments. Making a new one changes which is bound.
    pub fn get(&mut self, gl: &mut Gl, attachments: &Attachments) -> BackendResult<glow::Framebuffer> {
        let mut attachments = *attachments;
        if let [None, .., Some(depth)] = attachments
            && gl.abilities.needs(Workaround::ColorWithDepth)
        {
            let size = depth.image.level_extent(depth.level);
            let shape = Shape { samples: depth.image.shape.samples, ..Shape::plain_2d(size) };
            let placeholder = match self.placeholders.iter().position(|image| image.shape == shape) {
                Some(position) => &self.placeholders[position],
                None => self.placeholders.push_mut(Image::new(gl, Storage::rgba8(&gl.abilities), shape)?),
            };
            attachments[0] = Some(placeholder.whole());
        }
        let identify = |Subimage { image, level, layer, .. }| (image.name, level, layer);
        let key = attachments.map(|attachment| attachment.map(identify));
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        let framebuffer = create(gl, &attachments)?;
        self.known.insert(key, framebuffer);
        for &(image, ..) in key.iter().flatten() {
            self.holders.entry(image).or_default().insert(key, framebuffer);
        }
        Ok(framebuffer)
    }

    /// Deletes an image, the framebuffers that hold it, and the placeholders that only those held.
    pub fn delete_image(&mut self, gl: &mut Gl, image: Image) {
        for (key, framebuffer) in self.holders.remove(&image.name).unwrap_or_default() {
            self.known.remove(&key);
            gl.bindings.delete_framebuffer(framebuffer);
            for (other, ..) in key.iter().flatten() {
                if let Some(holders) = self.holders.get_mut(other) {
                    holders.remove(&key);
                    if holders.is_empty() {
                        self.holders.remove(other);
                    }
                }
            }
        }
        image.delete(gl);
        for placeholder in self.placeholders.extract_if(.., |placeholder| !self.holders.contains_key(&placeholder.name))
        {
            placeholder.delete(gl);
        }
    }
}

fn create(gl: &mut Gl, attachments: &Attachments) -> BackendResult<glow::Framebuffer> {
    let framebuffer = created(gl.calls.create_framebuffer())?;
    gl.bindings.bind_framebuffer(Some(framebuffer));
    let mut color_points = Vec::new();
    for (color, point) in attachments[..DEPTH].iter().flatten().zip(glow::COLOR_ATTACHMENT0..) {
        attach(gl, point, color);
        color_points.push(point);
    }
    if let Some(depth) = &attachments[DEPTH] {
        if depth.image.storage.pixel_format == glow::STENCIL_INDEX {
            attach(gl, glow::STENCIL_ATTACHMENT, depth);
        } else if depth.image.storage.pixel_format != glow::DEPTH_STENCIL {
            attach(gl, glow::DEPTH_ATTACHMENT, depth);
        } else if gl.abilities.depth_stencil_attachment() {
            attach(gl, glow::DEPTH_STENCIL_ATTACHMENT, depth);
        } else {
            attach(gl, glow::DEPTH_ATTACHMENT, depth);
            attach(gl, glow::STENCIL_ATTACHMENT, depth);
        }
    }
    if color_points.len() > 1 {
        gl.calls.draw_buffers(&color_points);
    } else if color_points.is_empty() && gl.abilities.read_buffer() {
        gl.calls.draw_buffers(&[glow::NONE]);
        gl.calls.read_buffer(glow::NONE);
    }

    if gl.calls.check_framebuffer_status(glow::FRAMEBUFFER) != glow::FRAMEBUFFER_COMPLETE {
        gl.bindings.delete_framebuffer(framebuffer);
        gl.errors.check()?;
        let formats: Vec<_> = attachments.iter().flatten().map(|it| format!("{:?}", it.format())).collect();
        let why = format!("the driver cannot draw to these together: {}; use other formats", formats.join(" "));
        return Err(BackendError::Unsupported(why));
    }
    Ok(framebuffer)
}

fn attach(gl: &mut Gl, point: u32, attachment: &Subimage) {
    attachment.expose_level(gl);
    let (calls, target, level) = (&gl.calls, glow::FRAMEBUFFER, attachment.level as i32);
    match attachment.image.name {
        ImageName::Renderbuffer(name) => calls.framebuffer_renderbuffer(target, point, glow::RENDERBUFFER, Some(name)),
        ImageName::Texture(name) if attachment.image.is_layered() => {
            calls.framebuffer_texture_layer(target, point, Some(name), level, attachment.layer as i32);
        }
        ImageName::Texture(name) => {
            calls.framebuffer_texture_2d(target, point, attachment.target_2d(), Some(name), level)
        }
    }
}
