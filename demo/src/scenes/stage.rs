//! What the scenes of surfaces share: opaque objects under a sun that casts shadows.

use crate::Shot;
use anyhow::Result;
use tercet::glam::Vec3;
use tercet::{Device, Format};
use tercet_shaders::atmosphere::Air;
use tercet_shaders::composite::Composite;
use tercet_shaders::geometry::{GBuffer, Shadows};
use tercet_shaders::lit::{Lit, Maps, Object, Surface};
use tercet_shaders::mesh::Mesh;
use tercet_shaders::{EnvironmentMap, Frame, Light, Surroundings, Weather};

const SHADOW_SIZE: u32 = 2048;

tercet_shaders::parameters! {
    pub struct Daylight {
        /// Degrees above the horizon.
        sun_elevation: f32 = 30.0, range(0.0, 90.0), section("Light");
        /// Degrees from -Z towards +X.
        sun_azimuth: f32 = 0.0, range(-180.0, 180.0), section("Light");
        /// What colours are multiplied by before the tone curve.
        exposure: f32 = 1.0, range(0.001, 1000.0), section("Light");
    }
}

tercet_shaders::parameters! {
    /// What the liquids are given, so that their other variants can be seen.
    pub struct Inputs {
        /// Reflect the environment map, and not `env_color`.
        cubemap: bool = true, section("Reflection");
        /// Read the depth of the opaque scene. Without it, oil lies flat and water has `opacity` in place of a bed.
        depth: bool = true, section("Advanced");
    }
}

impl Daylight {
    pub fn sun_direction(&self) -> Vec3 {
        Air::sun_direction(self.sun_elevation, self.sun_azimuth)
    }
}

pub struct Stage {
    pub daylight: Daylight,
    pub weather: Weather,
    pub inputs: Inputs,
    pub environment: Option<EnvironmentMap>,
    pub objects: Vec<Object>,
    pub surroundings: Surroundings,
    pub lit: Lit,
    pub gbuffer: GBuffer,
    pub composite: Composite,
    shadows: Shadows,
    /// The centre and radius of the part that has shadows.
    shaded: (Vec3, f32),
    /// The sun that the shadows were drawn for.
    shadow_sun: Option<Vec3>,
}

impl Stage {
    pub fn new(device: &mut Device, daylight: Daylight, centre: Vec3, radius: f32) -> Result<Self> {
        let shadow_size = SHADOW_SIZE.min(device.caps().limits.texture_size);
        Ok(Self {
            daylight,
            weather: Weather::default(),
            inputs: Inputs::default(),
            environment: None,
            objects: Vec::new(),
            surroundings: Surroundings::new(),
            lit: Lit::new(device)?,
            gbuffer: GBuffer::new(),
            composite: Composite::new(device, Format::Rgba8Unorm)?,
            shadows: Shadows::new(device, shadow_size)?,
            shaded: (centre, radius),
            shadow_sun: None,
        })
    }

    /// Adds a mesh that lies in the world, with an id of its own.
    pub fn add(&mut self, device: &mut Device, mesh: &Mesh, surface: Surface, maps: Option<Maps>) -> Result<()> {
        let mut object = Object::new(mesh.upload(device, "scenery")?, surface).id(self.objects.len() as u32 + 1);
        object.maps = maps;
        self.objects.push(object);
        Ok(())
    }

    /// Draws the objects and captures their depth. Gives the frame, for what is drawn over them.
    pub fn draw(&mut self, device: &mut Device, shot: &Shot, sun_color: Vec3, ambient: Vec3) -> Result<Frame> {
        let sun = self.daylight.sun_direction();
        let mut frame = shot.frame();
        frame.light = Light::new(sun, sun_color, ambient);
        frame.weather = self.weather;
        frame.exposure = self.daylight.exposure;
        if self.shadow_sun != Some(sun) {
            let (centre, radius) = self.shaded;
            self.surroundings.shadows = Some(self.shadows.draw(device, sun, centre, radius, &self.objects)?);
            self.shadow_sun = Some(sun);
        }
        self.surroundings.environment = self.environment.filter(|_| self.inputs.cubemap);
        self.lit.draw(device, &frame, shot.targets, &self.surroundings, &self.objects)?;
        let depth = self.inputs.depth.then(|| self.gbuffer.depth(device, &frame, shot.targets, &self.objects));
        self.surroundings.depth = depth.transpose()?;
        Ok(frame)
    }
}
