//! Plain 2D textures for what GL cannot reach directly, kept for a while since the next frame will want the same.

use crate::api::{Formats, Gl, Storage};
use crate::objects::{Framebuffers, Image, Shape, Subimage};
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{Format, FormatKind};

/// How many submissions a scratch texture outlives its last use by.
const KEPT_SUBMISSIONS: u64 = 16;

#[derive(Default)]
pub(crate) struct ScratchPool {
    /// Each with the submission that last used it.
    idle: Vec<(Image, u64)>,
    submission: u64,
}

/// How a copy of such texels is kept. Blocks cannot be drawn to, so their copies are decoded.
pub(crate) fn storage_for_copy(formats: &Formats, storage: Storage) -> Storage {
    if !storage.format.is_compressed() {
        return storage;
    }
    let decoded = if storage.format.kind() == FormatKind::Srgb { Format::Rgba8Srgb } else { Format::Rgba8Unorm };
    formats.get(decoded).unwrap_or(storage)
}

impl ScratchPool {
    /// A texture that can hold a copy of `like`.
    pub fn borrow(&mut self, gl: &mut Gl, like: &Subimage) -> BackendResult<Image> {
        let storage = storage_for_copy(&gl.formats, like.image.storage);
        let shape = Shape::plain_2d(like.size());
        match self.idle.iter().position(|(image, _)| image.storage.format == storage.format && image.shape == shape) {
            Some(position) => Ok(self.idle.swap_remove(position).0),
            None => Image::new(gl, storage, shape),
        }
    }

    pub fn give_back(&mut self, image: Image) {
        self.idle.push((image, self.submission));
    }

    /// Deletes those that have been idle for long.
    pub fn end_submission(&mut self, gl: &mut Gl, framebuffers: &mut Framebuffers) {
        for (image, _) in self.idle.extract_if(.., |(_, used)| *used + KEPT_SUBMISSIONS < self.submission) {
            framebuffers.delete_image(gl, image);
        }
        self.submission += 1;
    }
}
