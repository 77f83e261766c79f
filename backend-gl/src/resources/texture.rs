//! Creates textures, in the shape that the context can read, and zeroed.

use crate::emulation::mip_atlas;
use crate::objects::{Image, Texture};
use crate::transfer::{Transfer, clear};
use tercet_renderer_core::TextureDesc;
use tercet_renderer_core::backend::BackendResult;

pub(crate) fn create(transfer: &mut Transfer, desc: &TextureDesc) -> BackendResult<Texture> {
    let storage = transfer.gl.formats.get(desc.format).expect("the core has checked the format against `Caps`");
    let shape = mip_atlas::primary_shape(&transfer.gl.abilities, &storage, desc)?;
    let primary = Image::new(transfer.gl, storage, shape)?;
    primary.set_label(transfer.gl, &desc.label);
    let zeroed = clear::zero(transfer, &primary, desc.target);
    if let Err(error) = zeroed.and(transfer.gl.errors.check_unless_web()) {
        transfer.delete_image(primary);
        return Err(error);
    }
    Ok(Texture::new(primary))
}
