//! Textures that a draw needs in another shape than their primary image, or with two sets of parameters at once.
//!
//! A shadow copy is made when a draw first needs it, and brought up to date before each that does.

use crate::objects::{Image, Shape, Texture};
use crate::transfer::copy::copy;
use crate::transfer::{Transfer, storage_for_copy};
use tercet_renderer_core as core;
use tercet_renderer_core::backend::{BackendError, BackendResult, Table};

pub(crate) struct ShadowCopy {
    pub image: Image,
    /// The texture's level that is the image's level 0.
    pub first_level: u32,
    /// The texture's version that it holds, or 0 for none.
    version: u64,
}

impl ShadowCopy {
    /// Copies the levels that are newer than it.
    fn fill(&self, transfer: &mut Transfer, texture: &Texture) -> BackendResult {
        for (level, layer) in self.image.shape.slices() {
            let source_level = self.first_level + level;
            if texture.level_versions[source_level as usize] <= self.version {
                continue;
            }
            let to = self.image.slice(level, layer);
            match &texture.cpu_copy {
                Some(levels) => {
                    let start = layer as usize * to.byte_size();
                    to.upload(transfer.gl, &levels[source_level as usize][start..start + to.byte_size()]);
                }
                None => copy(transfer, texture.primary.slice(source_level, layer), to)?,
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct ShadowCopies(Table<core::Texture, Vec<ShadowCopy>>);

impl ShadowCopies {
    pub fn of(&self, handle: core::Texture) -> &[ShadowCopy] {
        self.0.get(handle).map_or(&[], Vec::as_slice)
    }

    /// Makes an empty copy, and gives its index. Refreshing it will not be refused.
    pub fn add(
        &mut self,
        transfer: &mut Transfer,
        (handle, texture): (core::Texture, &Texture),
        first_level: u32,
        shape: Shape,
    ) -> BackendResult<usize> {
        // Blocks cannot be copied, only decoded by drawing, and only ES 2 has the shaders for each of its shapes.
        if transfer.gl.abilities.level_ranges() && texture.primary.storage.format.is_compressed() {
            let why = "GL cannot bind two ranges of one compressed texture's levels at once; bind the same range twice";
            return Err(BackendError::Unsupported(why.into()));
        }
        let image = Image::new(transfer.gl, storage_for_copy(&transfer.gl.formats, texture.primary.storage), shape)?;
        let copy = ShadowCopy { image, first_level, version: 0 };
        if texture.cpu_copy.is_none()
            && let Err(error) = copy.fill(&mut transfer.dry_run(), texture)
        {
            transfer.delete_image(copy.image);
            return Err(error);
        }
        if self.0.get(handle).is_none() {
            self.0.insert(handle, Vec::new());
        }
        self.0[handle].push(copy);
        Ok(self.0[handle].len() - 1)
    }

    /// Brings one copy up to date, which changes the bound framebuffer, program and much other state.
    pub fn refresh(
        &mut self,
        transfer: &mut Transfer,
        (handle, texture): (core::Texture, &Texture),
        index: usize,
    ) -> BackendResult {
        let copy = &mut self.0[handle][index];
        if copy.version != texture.version {
            copy.fill(transfer, texture)?;
            copy.version = texture.version;
        }
        Ok(())
    }

    /// Has each be filled again before it is next read.
    pub fn forget_contents(&mut self) {
        for copy in self.0.values_mut().flatten() {
            copy.version = 0;
        }
    }

    pub fn remove_texture(&mut self, transfer: &mut Transfer, handle: core::Texture) {
        for copy in self.0.remove(handle).unwrap_or_default() {
            transfer.delete_image(copy.image);
        }
    }
}
