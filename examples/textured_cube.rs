//! A cube with a mipmapped texture: `cargo run --example textured_cube`.

use anyhow::Result;
use clap::Parser;
use tercet::glam::{Mat3, Mat4, Vec4, vec3};
use tercet::{Cull, Device, Filter, Format, Group, PassDesc, Pipeline, PipelineDesc, SamplerDesc, TextureDesc};
use tercet_examples::cube::Cube;
use tercet_examples::wgsl::textured;
use tercet_examples::{COLOR, DEPTH, Example, Options, camera, show};

pub struct TexturedCube {
    cube: Cube,
    pipeline: Pipeline,
    material: Group,
}

impl TexturedCube {
    pub fn new(device: &mut Device) -> Result<Self> {
        let texels = image::RgbaImage::from_fn(128, 128, |x, y| match (x / 16 + y / 16) % 2 {
            0 => image::Rgba([240, 232, 215, 255]),
            _ => image::Rgba([220, 60 + y as u8, 40 + x as u8, 255]),
        });
        // The smaller levels are generated from the first.
        let desc = TextureDesc::new("checks", Format::Rgba8Srgb, 128, 128).mipmaps();
        let albedo = device.create_texture_with(desc, &texels)?.into();
        let albedo_sampler = device.create_sampler(SamplerDesc::new("smooth", Filter::Linear))?;

        let desc = PipelineDesc::new(textured::shader()).target(COLOR).depth(DEPTH).cull(Cull::Back);
        Ok(Self {
            cube: Cube::new(device)?,
            pipeline: device.create_pipeline(desc)?,
            material: device.create_group(textured::Group0 { albedo, albedo_sampler }.desc())?,
        })
    }
}

impl Example for TexturedCube {
    fn draw(&mut self, device: &mut Device, screen: PassDesc, seconds: f32) -> Result<()> {
        let mut pass = device.pass(screen)?;
        let turn = Mat3::from_rotation_y(0.6 * seconds);
        let to_clip = camera(vec3(0.0, 2.5, 4.5), pass.size()) * Mat4::from_mat3(turn);
        pass.set_pipeline(self.pipeline);
        pass.set_group(textured::Group0::INDEX, self.material);
        pass.set_uniforms(&textured::Object { to_clip, normal_to_world: turn, tint: Vec4::ONE });
        self.cube.draw(&mut pass, 1);
        Ok(device.submit([pass])?)
    }
}

fn main() -> Result<()> {
    show("Textured cube", Options::parse(), TexturedCube::new)
}
