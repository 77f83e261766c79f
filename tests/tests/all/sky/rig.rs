//! A small sky, and ways to read it back.

use anyhow::{Result, ensure};
use std::path::Path;
use std::sync::Arc;
use tercet::glam::{Vec3, vec3};
use tercet::{
    Device, Format, Material, Parameters, Pass, PassDesc, Pipeline, PipelineDesc, Shader, Texture, TextureDesc,
};
use tercet_parity::{Difference, Picture, Tolerance};
use tercet_shader_compiler::Compiler;
use tercet_shaders::atmosphere::Air;
use tercet_shaders::clouds::Clouds;
use tercet_shaders::composite::Composite;
use tercet_shaders::sky::{Sky, SkyDesc};
use tercet_shaders::{Camera, Frame, Targets};
use tercet_tests::Setup;

/// What a [`Probe`] can return lies between 0 and this.
const RANGE: f32 = 16.0;

/// A material that imports from `tercet_shaders`, as a user's does.
pub fn material(source: &str) -> Arc<Material> {
    let folder = ["shaders/src", "../shaders/src"].into_iter().find(|folder| Path::new(folder).is_dir());
    let compiler = Compiler::new().dependency("tercet_shaders", folder.expect("run from the repository"));
    compiler.compile_str("probe", source).into_result().unwrap_or_else(|error| panic!("{error}"))
}

pub fn target(device: &mut Device, format: Format, [width, height]: [u32; 2]) -> Result<Texture> {
    Ok(device.create_texture(TextureDesc::new("picture", format, width, height).target())?)
}

/// Works `vec3f` expressions out on the GPU, and reads them back to 24 bits.
pub struct Probe {
    pub shader: Shader,
    rows: u32,
}

impl Probe {
    pub fn new(declarations: &str, expressions: impl IntoIterator<Item = String>) -> Self {
        let cases: Vec<_> =
            (0..).zip(expressions).map(|(row, text)| format!("if row == {row} {{ v = {text}; }}")).collect();
        let source = format!(
            "import tercet_shaders::shading::{{depth::pack_depth, fullscreen::vs_fullscreen}};
            {declarations}
            @fragment fn fs_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {{
                let row = i32(pixel.y);
                var v: vec3f;
                {}
                return pack_depth(v[i32(pixel.x)] / {RANGE:?});
            }}",
            cases.join("\n")
        );
        Self { shader: material(&source).shaders().next().unwrap(), rows: cases.len() as u32 }
    }

    pub fn pipeline(&self, device: &mut Device) -> Result<Pipeline> {
        Ok(device.create_pipeline(PipelineDesc::new(self.shader.clone()).target(Format::Rgba8Unorm))?)
    }

    pub fn run(
        &self,
        device: &mut Device,
        pipeline: Pipeline,
        bind: impl FnOnce(&mut Device, &mut Pass) -> Result<()>,
    ) -> Result<Vec<Vec3>> {
        let texture = target(device, Format::Rgba8Unorm, [3, self.rows])?;
        let mut pass = device.pass(PassDesc::new("probe").color(texture))?;
        pass.set_pipeline(pipeline);
        bind(device, &mut pass)?;
        pass.draw(0..3);
        device.submit([pass])?;
        let unpack = |texel: &[u8]| u32::from_be_bytes([0, texel[0], texel[1], texel[2]]) as f32 / 16_777_215.0 * RANGE;
        let values: Vec<_> = device.read_texture(texture)?.chunks(4).map(unpack).collect();
        Ok(values.chunks(3).map(Vec3::from_slice).collect())
    }
}

pub struct Rig<'a> {
    pub device: &'a mut Device,
    pub targets: Targets,
    pub frame: Frame,
    pub air: Air,
    pub clouds: Option<Clouds>,
    pub sky: Sky,
    pub composite: Composite,
    pub output: Texture,
}

impl<'a> Rig<'a> {
    /// From 200 metres up, with the horizon and the sun in view.
    pub fn new(device: &'a mut Device, size: [u32; 2], desc: SkyDesc) -> Result<Self> {
        let eye = Vec3::Y * 200.0;
        let mut frame = Frame::new(Camera::new(eye, eye + vec3(0.0, 0.4, -1.0)).fov_y(1.1));
        frame.light.sun_direction = Air::sun_direction(30.0, 15.0);
        Ok(Self {
            targets: Targets::new(device, size)?,
            frame,
            air: Air::default(),
            clouds: None,
            sky: Sky::new(device, desc)?,
            composite: Composite::new(device, Format::Rgba8Unorm)?,
            output: target(device, Format::Rgba8Unorm, size)?,
            device,
        })
    }

    pub fn draw_sky(&mut self) -> Result<(), tercet::Error> {
        self.sky.draw(self.device, &self.frame, &self.targets, &self.air, self.clouds.as_ref())
    }

    /// The sky behind whatever the targets hold.
    pub fn picture(&mut self) -> Result<Picture> {
        self.draw_sky()?;
        self.composite.draw(self.device, &self.frame, &self.targets, Some(&mut self.sky), self.output)?;
        Ok(Picture::read(self.device, self.output)?)
    }

    pub fn probe(&mut self, probe: &Probe, pipeline: Pipeline) -> Result<Vec<Vec3>> {
        self.draw_sky()?;
        probe.run(self.device, pipeline, |device, pass| Ok(self.sky.bind(device, pass, &probe.shader)?))
    }

    /// The sky's texture of this label.
    pub fn texture(&self, label: &str) -> Texture {
        let has_label = |texture: &Texture| self.device.texture_desc(*texture).unwrap().label == label;
        self.sky.textures().into_iter().find(has_label).expect("the sky has such a texture")
    }

    /// Changes each parameter of one set in turn, and fails if the picture stays as it was.
    pub fn expect_every_parameter_to_act<P: Parameters + Copy>(&mut self, set: fn(&mut Self) -> &mut P) -> Result<()> {
        let (usual, before) = (*set(self), self.picture()?);
        ensure!(self.picture()? == before, "two pictures of one moment differ");
        for field in usual.fields() {
            let (low, high) = field.range.unwrap_or((0.0, 1.0));
            let moved = |value: f64| match value {
                _ if field.toggle => 1.0 - value,
                0.0 => 0.5 * high,
                _ => (0.5 * value).max(low),
            };
            let values: Vec<_> = usual.get(&field.name)?.into_iter().map(moved).collect();
            set(self).set(&field.name, &values)?;
            ensure!(self.picture()? != before, "`{}` = {values:?} changes nothing", field.name);
            *set(self) = usual;
        }
        Ok(())
    }

    pub fn destroy(self) -> Result<()> {
        self.composite.destroy(self.device)?;
        Ok(self.sky.destroy(self.device)?)
    }
}

/// Each setup's pictures must match those of the last.
#[track_caller]
pub fn assert_alike<const COUNT: usize>(pictures: &[(Setup, [Picture; COUNT])]) {
    let (_, expected) = pictures.last().unwrap();
    for (setup, found) in pictures {
        let tolerance = match *setup == Setup::bare(tercet::BackendKind::Gles2) {
            true => Tolerance::new(2.0, 100.0, "its tables and targets have 8 bits"),
            false => Tolerance::default(),
        };
        for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
            let difference = Difference::between(found, expected);
            assert!(!found.is_flat() && tolerance.allows(&difference), "{setup}, picture {index}: {difference}");
        }
    }
}
