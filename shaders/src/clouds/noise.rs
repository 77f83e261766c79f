//! The two noise volumes, as 3D textures or as atlases of slices.

use super::DETAIL_EDGE;
use crate::kernel::Kernel;
use crate::wgsl::cloud_noise::{self, Bake};
use tercet::glam::Vec4;
use tercet::{Device, Error, Feature, Filter, Format, GroupDesc, Sampler, SamplerDesc, Shader, Support, Texture, Wrap};

pub(crate) struct Volume {
    pub texture: Texture,
    /// What `sample_atlas` needs to know, if it is an atlas.
    pub atlas_shape: Vec4,
}

pub(crate) struct Noise {
    pub shape: Volume,
    pub detail: Volume,
    pub is_atlas: bool,
    pub shape_edge: u32,
    sampler: Sampler,
}

/// The tiles in a row of an atlas, and its size in texels.
fn atlas_layout(edge: u32) -> (u32, [u32; 2]) {
    let columns = (edge - 1).isqrt() + 1;
    (columns, [columns, edge.div_ceil(columns)].map(|tiles| tiles * (edge + 2)))
}

impl Noise {
    /// The shape has `wanted_edge` voxels along an edge, halved until it fits the device.
    pub fn generate(device: &mut Device, wanted_edge: u32) -> Result<Self, Error> {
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

        // One channel makes the march faster. Not every device can store to `R8Unorm`, so a fragment pass bakes it.
        let has_red = caps.format(Format::R8Unorm).target == Support::Native;
        let format = if has_red && !is_atlas { Format::R8Unorm } else { Format::Rgba8Unorm };
        let entry_point = if is_atlas { cloud_noise::entry::FS_ATLAS } else { cloud_noise::entry::FS_MAIN };
        let kernel = Kernel::fragment(device, "cloud noise", cloud_noise::shader(), entry_point, format)?;
        let mut bake = |label: &'static str, edge: u32, shape: f32| {
            let (columns, atlas_size) = atlas_layout(edge);
            let mut desc = match is_atlas {
                true => kernel.texture_desc(atlas_size),
                false => kernel.texture_desc([edge, edge]).volume(edge),
            };
            desc.label = label.into();
            let texture = device.create_texture(desc)?;
            let output = kernel.output(device, texture, 0)?;
            let (size, columns) = (edge as f32, columns as f32);
            let mut work = Vec::new();
            kernel.run(device, &output, &mut work, |pass, slice| {
                pass.set_uniforms(&Bake { size, shape, slice: slice as f32, columns });
            })?;
            device.submit(work)?;
            let [across, down] = atlas_size.map(|texels| 1.0 / texels as f32);
            let atlas_shape = Vec4::new(size, columns, across, down);
            Ok::<_, Error>(Volume { texture: output.into_texture(device)?, atlas_shape })
        };
        let shape = bake("cloud shape", shape_edge, 1.0)?;
        let detail = bake("cloud detail", DETAIL_EDGE, 0.0)?;
        kernel.destroy(device)?;
        let wrap = if is_atlas { Wrap::Clamp } else { Wrap::Repeat };
        let sampler = device.create_sampler(SamplerDesc::new("cloud noise", Filter::Linear).wrap(wrap))?;
        Ok(Self { shape, detail, is_atlas, shape_edge, sampler })
    }

    /// Group 1 of `slab.wgsl`, for a material that reads only the shape.
    pub fn shape_inputs(&self, shader: &Shader) -> GroupDesc {
        GroupDesc::new(shader, 1)
            .sampler(1, self.sampler)
            .texture(if self.is_atlas { 4 } else { 2 }, self.shape.texture)
    }

    /// The same with the detail.
    pub fn inputs(&self, shader: &Shader) -> GroupDesc {
        self.shape_inputs(shader).texture(if self.is_atlas { 5 } else { 3 }, self.detail.texture)
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.sampler)?;
        device.destroy(self.shape.texture)?;
        device.destroy(self.detail.texture)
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
