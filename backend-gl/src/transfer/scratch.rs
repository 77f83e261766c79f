//! Plain 2D textures for what GL cannot reach directly, kept for a while since the next frame will want the same.

use crate::api::Gl;
use crate::objects::{Framebuffers, Image, Shape, Subimage};
use tercet_renderer_core::backend::BackendResult;

/// How many submissions a scratch texture outlives its last use by.
const KEPT_SUBMISSIONS: u64 = 16;

#[derive(Default)]
pub(crate) struct ScratchPool {
    /// Each with the submission that last used it.
    idle: Vec<(Image, u64)>,
    submission: u64,
}

impl ScratchPool {
    /// A texture that can hold a copy of `like`.
    pub fn borrow(&mut self, gl: &mut Gl, like: &Subimage) -> BackendResult<Image> {
        let storage = gl.formats.for_copy(like.image.storage);
        let shape = Shape::plain_2d(like.size());
        match self.idle.iter().position(|(image, _)| image.storage.format == storage.format && image.shape == shape) {
            Some(position) => Ok(self.idle.swap_remove(position).0),
            None => Image::new(gl, storage, shape),
        }
    }

    pub fn give_back(&mut self, images: impl IntoIterator<Item = Image>) {
        self.idle.extend(images.into_iter().map(|image| (image, self.submission)));
    }

    /// Deletes those that have been idle for long.
    pub fn end_submission(&mut self, gl: &mut Gl, framebuffers: &mut Framebuffers) {
        for (image, _) in self.idle.extract_if(.., |(_, used)| *used + KEPT_SUBMISSIONS < self.submission) {
            framebuffers.delete_image(gl, image);
        }
        self.submission += 1;
    }
}
