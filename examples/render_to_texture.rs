//! A triangle drawn to a texture, and the texture on a cube: `cargo run --example render_to_texture`.

use anyhow::Result;
use clap::Parser;
use tercet::glam::{Mat3, Vec3, Vec4, vec2, vec3};
use tercet::{
    Buffer, Color, Device, Filter, Group, PassDesc, Pipeline, PipelineDesc, SamplerDesc, Texture, TextureDesc,
};
use tercet_examples::cube::Cube;
use tercet_examples::wgsl::{flat, textured};
use tercet_examples::{COLOR, DEPTH, Example, Options, camera, show};

pub struct RenderToTexture {
    canvas: Texture,
    corners: Buffer,
    paint: Pipeline,
    cube: Cube,
    material: Group,
    shade: Pipeline,
}

impl RenderToTexture {
    pub fn new(device: &mut Device) -> Result<Self> {
        let canvas = device.create_texture(TextureDesc::new("canvas", COLOR, 256, 256).target())?;
        let albedo_sampler = device.create_sampler(SamplerDesc::new("smooth", Filter::Linear))?;
        let corners = [(vec2(0.0, 0.9), Vec3::X), (vec2(-0.8, -0.45), Vec3::Y), (vec2(0.8, -0.45), Vec3::Z)];
        let corners = corners.map(|(position, color)| flat::Vertex { position, color });
        Ok(Self {
            corners: device.create_vertices("corners", &corners)?,
            paint: device.create_pipeline(PipelineDesc::new(flat::shader()).target(COLOR))?,
            cube: Cube::new(device)?,
            material: device.create_group(textured::Group0 { albedo: canvas.into(), albedo_sampler }.desc())?,
            shade: device.create_pipeline(PipelineDesc::new(textured::shader()).target(COLOR).depth(DEPTH))?,
            canvas,
        })
    }
}

impl Example for RenderToTexture {
    fn draw(&mut self, device: &mut Device, screen: PassDesc, seconds: f32) -> Result<()> {
        let mut offscreen = device.pass(PassDesc::new("canvas").color(self.canvas).clear(Color::WHITE))?;
        offscreen.set_pipeline(self.paint);
        offscreen.set_vertices(0, self.corners);
        offscreen.set_uniforms(&flat::Draw { angle: seconds });
        offscreen.draw(0..3);

        let mut onscreen = device.pass(screen)?;
        let to_clip = camera(vec3(2.8, 2.4, 3.8), onscreen.size());
        onscreen.set_pipeline(self.shade);
        onscreen.set_group(textured::Group0::INDEX, self.material);
        onscreen.set_uniforms(&textured::Object { to_clip, normal_to_world: Mat3::IDENTITY, tint: Vec4::ONE });
        self.cube.draw(&mut onscreen, 1);

        // Each pass sees what the ones before it drew; there are no barriers to write.
        Ok(device.submit([offscreen, onscreen])?)
    }
}

fn main() -> Result<()> {
    show("Render to texture", Options::parse(), RenderToTexture::new)
}
