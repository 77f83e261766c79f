//! The two noise volumes, as 3D textures or as atlases of slices.

use crate::Tier;
use crate::kernel::Kernel;
use crate::wgsl::cloud_noise::{self, Bake};
use tercet::glam::Vec4;
use tercet::{Device, Error, Feature, Format, Support, Texture};

const DETAIL_EDGE: u32 = 32;

pub(super) struct Volume {
    pub texture: Texture,
    /// What `sample_atlas` needs to know, if it is an atlas.
    pub atlas_shape: Vec4,
}

pub(super) struct Noise {
    pub shape: Volume,
    pub detail: Volume,
    pub is_atlas: bool,
    pub shape_edge: u32,
}

/// The tiles in a row of an atlas, and its size in texels.
fn atlas_layout(edge: u32) -> (u32, [u32; 2]) {
    let columns = (edge - 1).isqrt() + 1;
    (columns, [columns, edge.div_ceil(columns)].map(|tiles| tiles * (edge + 2)))
}

impl Noise {
    /// The shape has `wanted_edge` voxels along an edge, halved until it fits the device.
    pub fn generate(device: &mut Device, tier: Tier, wanted_edge: u32) -> Result<Self, Error> {
        let caps = device.caps();
        // Emulated 3D textures filter in the shader, with eight fetches where an atlas needs one.
        let is_atlas =
            [Feature::VolumeTextures, Feature::DrawToLayer].iter().any(|&it| caps.feature(it) != Support::Native);
        let fits = |edge| match is_atlas {
            true => atlas_layout(edge).1[0] <= caps.limits.texture_size,
            false => edge <= caps.limits.volume_size,
        };
        let mut shape_edge = wanted_edge;
        while shape_edge > DETAIL_EDGE && !fits(shape_edge) {
            shape_edge /= 2;
        }

        let (label, shader) = ("cloud noise", cloud_noise::shader());
        let kernel = if is_atlas {
            Kernel::fragment(device, label, shader, cloud_noise::entry::FS_ATLAS, Format::Rgba8Unorm)?
        } else if tier == Tier::Fragment && caps.format(Format::R8Unorm).target == Support::Native {
            Kernel::new(device, label, shader, tier, Format::R8Unorm)?
        } else {
            Kernel::new(device, label, shader, tier, Format::Rgba8Unorm)?
        };
        let mut bake = |label: &'static str, edge: u32, shape: f32| {
            let (columns, atlas_size) = atlas_layout(edge);
            let mut desc = match is_atlas {
                true => kernel.texture_desc(atlas_size),
                false => kernel.texture_desc([edge, edge]).volume(edge),
            };
            desc.label = label.into();
            let texture = device.create_texture(desc)?;
            let output = kernel.output(device, texture, 0)?;
            let (size, columns, mut work) = (edge as f32, columns as f32, Vec::new());
            kernel.run(device, &output, &mut work, |pass, slice| {
                pass.set_uniforms(&Bake { size, shape, slice: slice as f32, columns });
            })?;
            device.submit(work)?;
            let [across, down] = atlas_size.map(|texels| 1.0 / texels as f32);
            let atlas_shape = Vec4::new(size, columns, across, down);
            Ok::<_, Error>(Volume { texture: output.into_texture(device)?, atlas_shape })
        };
        let (shape, detail) = (bake("cloud shape", shape_edge, 1.0)?, bake("cloud detail", DETAIL_EDGE, 0.0)?);
        kernel.destroy(device)?;
        Ok(Self { shape, detail, is_atlas, shape_edge })
    }
}

#[cfg(test)]
mod tests {
    use super::atlas_layout;

    #[test]
    fn atlases_are_nearly_square() {
        assert_eq!(atlas_layout(128), (12, [1560, 1430]));
        assert_eq!(atlas_layout(64), (8, [528, 528]));
        assert_eq!(atlas_layout(32), (6, [204, 204]));
    }
}
