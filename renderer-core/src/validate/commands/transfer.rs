//! Copies and the making of mip levels.

use super::Discards;
use crate::backend::Step;
use crate::error::Checked;
use crate::resources::Resources;
use crate::validate::desc::buffer;
use crate::validate::desc::texture::{is_whole_pictures, texel_box};
use crate::validate::{Checker, within};
use crate::{BufferRange, Caps, ErrorKind, Feature, Region, Texture};
use tercet_shader_types::Dimension;

pub(crate) fn copy_texture(
    from: Region,
    to: Region,
    resources: &Resources,
    caps: &Caps,
    discards: &mut Discards,
) -> Checked<Step> {
    let (source, target) = (&resources.textures.get(from.texture)?.desc, &resources.textures.get(to.texture)?.desc);
    let (check, format) = (Checker::new(&target.label, caps), target.format);
    if source.format != format {
        let problem =
            format!("it is {format:?}, so it cannot take a copy of `{}`, which is {:?}", source.label, source.format);
        return Err(ErrorKind::invalid(&target.label, problem));
    }
    let from = texel_box(from, source)?;
    check.require(to.size.is_none_or(|size| size == from.size), "a copy cannot change the size")?;
    let to = texel_box(to.size(from.size), target)?;
    let layers_apart = target.dimension != Dimension::D3 && from.origin[2].abs_diff(to.origin[2]) >= from.size[2];
    let apart = from.texture != to.texture || from.level != to.level || layers_apart;
    check.require(apart, "a copy within one texture must go to another level or layer")?;
    let is_whole = is_whole_pictures(&to, target);
    if format.has_depth() {
        check.require(is_whole && is_whole_pictures(&from, source), "depth is copied by whole pictures")?;
        check.feature(Feature::DepthCopies)?;
    }
    check.format(caps.format(format).copy, format, "copy")?;
    discards.read_box(&from, &source.label)?;
    if is_whole {
        discards.forget_box(&to);
    }
    Ok(Step::CopyTexture { from, to })
}

pub(crate) fn copy_buffer(from: BufferRange, to: BufferRange, resources: &Resources) -> Checked<Step> {
    let (source, target) = (&resources.buffers.get(from.buffer)?.desc, &resources.buffers.get(to.buffer)?.desc);
    let size = buffer::transfer_size(from, source)?;
    let room = buffer::transfer_size(to, target)?;
    within(&target.label, "the copy", to.offset + size, to.offset + room)?;
    if from.buffer == to.buffer {
        return Err(ErrorKind::invalid(&target.label, "a buffer cannot be copied to itself"));
    }
    Ok(Step::CopyBuffer { from: from.buffer, from_offset: from.offset, to: to.buffer, to_offset: to.offset, size })
}

/// `None` if there is nothing to do.
pub(crate) fn mipmaps(
    texture: Texture,
    resources: &Resources,
    caps: &Caps,
    discards: &mut Discards,
) -> Checked<Option<Step>> {
    let desc = &resources.textures.get(texture)?.desc;
    if desc.levels == 1 {
        return Ok(None);
    }
    let (check, can) = (Checker::new(&desc.label, caps), caps.format(desc.format));
    check.require(!desc.format.has_depth(), "depth cannot be filtered into levels; draw each level")?;
    check.format(can.filter, desc.format, "generate levels of")?;
    check.format(can.target, desc.format, "generate levels of")?;
    discards.read_levels(texture, 0..1, &desc.label)?;
    discards.forget_levels(texture, 1..desc.levels);
    Ok(Some(Step::GenerateMipmaps(texture)))
}
