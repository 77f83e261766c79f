//! Textures that a draw needs in another shape than their primary image, or with two sets of parameters at once.
//!
//! A shadow copy is made when a draw that needs it is first prepared, and brought up to date before each such draw.

use crate::api::ES2;
use crate::objects::{Image, ShadowCopy, Shape, Texture};
use crate::transfer::{Transfer, borders, copy};
use tercet_renderer_core::backend::{BackendError, BackendResult};

/// Gives the texture an empty copy. Refreshing it will not be refused.
pub(crate) fn add(transfer: &mut Transfer, texture: &mut Texture, first_level: u32, shape: Shape) -> BackendResult {
    // Blocks cannot be copied, only decoded by drawing, and only ES 2 has the shaders for each of its shapes.
    if transfer.gl.abilities.level_ranges() && texture.primary.storage.format.is_compressed() {
        let why = "GL cannot bind two ranges of one compressed texture's levels at once; bind the same range twice";
        return Err(BackendError::Unsupported(why.into()));
    }
    let image = Image::new(transfer.gl, transfer.gl.formats.for_copy(texture.primary.storage), shape)?;
    let shadow = ShadowCopy { image, first_level, version: 0.into() };
    if texture.cpu_copy.is_none()
        && let Err(error) = refresh(&mut transfer.dry_run(), texture, &shadow)
    {
        transfer.delete_image(shadow.image);
        return Err(error);
    }
    // The dry run has copied nothing.
    shadow.version.set(0);
    texture.shadow_copies.push(shadow);
    Ok(())
}

/// Copies the levels that are newer than `shadow`, which changes the bound framebuffer, program and much other state.
pub(crate) fn refresh(transfer: &mut Transfer, texture: &Texture, shadow: &ShadowCopy) -> BackendResult {
    if shadow.version.get() == texture.version {
        return Ok(());
    }
    for level in 0..shadow.image.shape.levels {
        let source_level = shadow.first_level + level;
        if texture.level_versions[source_level as usize] > shadow.version.get() {
            copy_level(transfer, texture, source_level, &shadow.image, level)?;
        }
    }
    shadow.version.set(texture.version);
    Ok(())
}

fn copy_level(
    transfer: &mut Transfer,
    texture: &Texture,
    source_level: u32,
    image: &Image,
    level: u32,
) -> BackendResult {
    if ES2 && image.shape.border {
        return borders::fill(transfer, &texture.primary, source_level, image, level);
    }
    for layer in 0..image.shape.level_size(level)[2] {
        let to = image.slice(level, layer);
        match &texture.cpu_copy {
            Some(levels) => {
                let start = layer as usize * to.byte_size();
                to.upload(transfer.gl, &levels[source_level as usize][start..start + to.byte_size()])?;
            }
            None => copy::copy(transfer, texture.primary.slice(source_level, layer), to)?,
        }
    }
    Ok(())
}
