//! Textures, their regions, and samplers.

use crate::backend::TexelBox;
use crate::error::Checked;
use crate::validate::{Checker, aligned, within};
use crate::{Caps, ErrorKind, Feature, Filter, Region, SamplerDesc, TextureDesc};
use tercet_shader_types::Dimension;

pub(crate) fn validate(desc: &TextureDesc, caps: &Caps) -> Checked {
    let check = Checker::new(&desc.label, caps);
    consistent(desc, check)?;
    shape_fits(desc, check)?;
    let (format, can) = (desc.format, caps.format(desc.format));
    for (needed, support, action) in [
        (desc.sampled, can.sample, "sample"),
        (desc.target, can.target, "draw to"),
        (desc.storage, can.storage, "store to"),
        (desc.samples > 1, can.multisample, "multisample"),
    ] {
        if needed {
            check.format(support, format, action)?;
        }
    }
    Ok(())
}

/// The rules that hold on every device.
fn consistent(desc: &TextureDesc, check: Checker<'_>) -> Checked {
    let [width, height, depth] = desc.size;
    let (format, dimension) = (desc.format, desc.dimension);
    check.require(!desc.size.contains(&0), "its size has a 0 in it")?;
    check.require(desc.sampled || desc.target || desc.storage, "it has no use")?;
    check.require(desc.levels > 0, "it needs at least one level")?;
    within(&desc.label, "the levels", desc.levels, desc.full_levels())?;
    let is_plain = !format.is_compressed() && !format.has_depth();
    match dimension {
        Dimension::D1 => {
            check.require(desc.size[1..] == [1, 1] && desc.levels == 1, "a 1D texture has one row and one level")?;
            check.require(is_plain && !desc.target, "a 1D texture cannot be drawn to, be compressed or hold depth")?;
        }
        Dimension::D2 => check.require(depth == 1, "a 2D texture has one layer; call `.layers(..)`")?,
        Dimension::D2Array => {}
        Dimension::D3 => check.require(is_plain, "a 3D texture cannot be compressed or hold depth")?,
        Dimension::Cube | Dimension::CubeArray => {
            let faces = depth == 6 || (dimension == Dimension::CubeArray && depth.is_multiple_of(6));
            check.require(width == height && faces, "a cube has six square faces")?;
        }
    }
    aligned(&desc.label, "the width", width, format.block_edge())?;
    aligned(&desc.label, "the height", height, format.block_edge())?;
    check.require(!(format.is_compressed() && desc.target), "a compressed texture cannot be drawn to")?;
    let simple_target = dimension == Dimension::D2 && desc.levels == 1 && desc.target && !desc.storage;
    check.require(desc.samples == 1 || simple_target, "a multisampled texture is a 2D target of one level")?;
    check.samples(desc.samples)
}

fn shape_fits(desc: &TextureDesc, check: Checker<'_>) -> Checked {
    let [width, height, depth] = desc.size;
    let limits = &check.caps.limits;
    let (feature, edge, layers) = match desc.dimension {
        Dimension::D1 | Dimension::D2 => (None, limits.texture_size, 1),
        Dimension::D2Array => (Some(Feature::ArrayTextures), limits.texture_size, limits.texture_layers),
        Dimension::D3 => (Some(Feature::VolumeTextures), limits.volume_size, limits.volume_size),
        Dimension::Cube => (None, limits.cube_size, 6),
        Dimension::CubeArray => (Some(Feature::CubeArrays), limits.cube_size, limits.texture_layers),
    };
    if let Some(feature) = feature {
        check.feature(feature)?;
    }
    check.feature_if(desc.storage, Feature::Storage)?;
    check.limit("a texture's edge", width.max(height), edge)?;
    check.limit("a texture's depth or layers", depth, layers)?;
    let is_power_of_two = width.is_power_of_two() && height.is_power_of_two();
    check.feature_if(desc.levels > 1 && !is_power_of_two, Feature::NpotMipmaps)
}

/// The texels of `region`, which must lie inside a texture of one sample.
pub(crate) fn texel_box(region: Region, desc: &TextureDesc) -> Checked<TexelBox> {
    let label = &desc.label;
    if desc.samples > 1 {
        return Err(ErrorKind::invalid(label, "it is multisampled; resolve it to another texture first"));
    }
    within(label, "the levels", u64::from(region.level) + 1, desc.levels)?;
    let level = desc.level_size(region.level);
    // At least 1, so that an origin outside the level is reported as that.
    let rest = [0, 1, 2].map(|axis| level[axis].saturating_sub(region.origin[axis]).max(1));
    let size = region.size.unwrap_or(rest);
    if size.contains(&0) {
        return Err(ErrorKind::invalid(label, "the region is empty"));
    }
    for (axis, what) in ["the columns", "the rows", "the layers"].into_iter().enumerate() {
        let end = u64::from(region.origin[axis]) + u64::from(size[axis]);
        within(label, what, end, level[axis])?;
        if axis < 2 {
            aligned(label, "a region's origin", region.origin[axis], desc.format.block_edge())?;
            if end != u64::from(level[axis]) {
                aligned(label, "a region's size", size[axis], desc.format.block_edge())?;
            }
        }
    }
    Ok(TexelBox { texture: region.texture, level: region.level, origin: region.origin, size })
}

/// Whether `texels` spans the width and height of its level.
pub(crate) fn is_whole_pictures(texels: &TexelBox, desc: &TextureDesc) -> bool {
    texels.size[..2] == desc.level_size(texels.level)[..2]
}

pub(crate) fn validate_sampler(desc: &SamplerDesc, caps: &Caps) -> Checked {
    let check = Checker::new(&desc.label, caps);
    check.require((1..=16).contains(&desc.anisotropy), "anisotropy runs from 1 to 16")?;
    let all_linear = [desc.mag_filter, desc.min_filter, desc.mip_filter] == [Filter::Linear; 3];
    check.require(desc.anisotropy == 1 || all_linear, "anisotropy needs every filter to be linear")?;
    check.feature_if(desc.anisotropy > 1, Feature::Anisotropy)?;
    check.feature_if(desc.compare.is_some(), Feature::ComparisonSamplers)
}
