//! A depth-only pass from the sun, then a comparison sampler: `cargo run --example shadow_map`.

use anyhow::Result;
use clap::Parser;
use tercet::glam::camera::rh::{proj::directx, view};
use tercet::glam::{Mat4, Quat, Vec3, vec3, vec4};
use tercet::{
    Compare, Cull, Device, Filter, Group, Pass, PassDesc, Pipeline, PipelineDesc, SamplerDesc, Texture, TextureDesc,
};
use tercet_examples::cube::Cube;
use tercet_examples::wgsl::shadowed::{self, Object, Views, entry};
use tercet_examples::{COLOR, DEPTH, Example, Options, camera, show};

/// As in `mesh.wgsl`.
const TO_SUN: Vec3 = vec3(0.48, 0.8, 0.36);

pub struct ShadowMap {
    cube: Cube,
    map: Texture,
    shadows: Group,
    cast: Pipeline,
    shade: Pipeline,
}

impl ShadowMap {
    pub fn new(device: &mut Device) -> Result<Self> {
        let map = device.create_texture(TextureDesc::new("shadow map", DEPTH, 1024, 1024).target())?;
        let is_nearer =
            device.create_sampler(SamplerDesc::new("shadow", Filter::Linear).compare(Compare::LessEqual))?;
        let desc = PipelineDesc::new(shadowed::shader()).depth(DEPTH).cull(Cull::Back);
        Ok(Self {
            cube: Cube::new(device)?,
            shadows: device.create_group(shadowed::Group1 { shadow_map: map.into(), is_nearer }.desc())?,
            cast: device.create_pipeline(desc.clone().vertex(entry::FROM_SUN).without_fragment())?,
            shade: device.create_pipeline(desc.vertex(entry::FROM_EYE).target(COLOR))?,
            map,
        })
    }

    fn draw_objects(&self, pass: &mut Pass, seconds: f32) {
        let tumble = Quat::from_rotation_y(0.5 * seconds) * Quat::from_rotation_x(0.7 * seconds);
        let objects = [
            (vec3(4.0, 0.1, 4.0), Quat::IDENTITY, vec3(0.0, -1.1, 0.0), vec4(0.7, 0.7, 0.65, 1.0)),
            (vec3(0.4, 1.0, 0.4), Quat::IDENTITY, vec3(-1.5, 0.0, 1.0), vec4(0.1, 0.4, 0.7, 1.0)),
            (Vec3::splat(0.7), tumble, vec3(1.0, 0.8, 0.5), vec4(0.9, 0.25, 0.1, 1.0)),
        ];
        for (scale, turn, place, color) in objects {
            pass.set_uniforms(&Object { to_world: Mat4::from_scale_rotation_translation(scale, turn, place), color });
            self.cube.draw(pass, 1);
        }
    }
}

impl Example for ShadowMap {
    fn draw(&mut self, device: &mut Device, screen: PassDesc, seconds: f32) -> Result<()> {
        let (mut from_sun, mut from_eye) =
            (device.pass(PassDesc::new("shadows").depth(self.map))?, device.pass(screen)?);
        let views = Views {
            to_clip: camera(vec3(-3.0, 5.0, 8.0), from_eye.size()),
            to_sun_clip: directx::orthographic(-6.0, 6.0, -6.0, 6.0, 1.0, 20.0)
                * view::look_at_mat4(10.0 * TO_SUN, Vec3::ZERO, Vec3::Y),
        };

        from_sun.set_pipeline(self.cast);
        from_sun.set_uniforms(&views);
        self.draw_objects(&mut from_sun, seconds);

        from_eye.set_pipeline(self.shade);
        from_eye.set_uniforms(&views);
        from_eye.set_group(shadowed::Group1::INDEX, self.shadows);
        self.draw_objects(&mut from_eye, seconds);

        Ok(device.submit([from_sun, from_eye])?)
    }
}

fn main() -> Result<()> {
    show("Shadow map", Options::parse(), ShadowMap::new)
}
