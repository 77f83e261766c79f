//! A lagoon in the late afternoon, with a jetty and rocks, under the atmosphere's own sky.

use super::props::{self, TEXELS, at, between, block, ramp};
use super::stage::{Daylight, Stage};
use crate::{Preset, Scene, Shot};
use anyhow::Result;
use fastrand::Rng;
use std::f32::consts::{PI, TAU};
use tercet::glam::{FloatExt, Mat4, Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use tercet::{Device, Parameters};
use tercet_shaders::atmosphere::Air;
use tercet_shaders::lit::Surface;
use tercet_shaders::mesh::{Mesh, MeshVertex};
use tercet_shaders::noise::{fractal, normal_map};
use tercet_shaders::sky::{Sky, SkyDesc};
use tercet_shaders::water::{Sea, SeaPreset, Water};
use tercet_shaders::{Camera, Environment, Light, Targets};

/// The height at which the sky's light is worked out.
const EYE_HEIGHT: f32 = 3.0;

struct Lagoon {
    stage: Stage,
    air: Air,
    sky: Sky,
    water: Water,
    sea: Sea,
    /// The light that the environment was made for.
    light: Option<Light>,
}

pub fn create(device: &mut Device, _: &Targets) -> Result<Box<dyn Scene>> {
    let daylight = Daylight { sun_elevation: 24.0, sun_azimuth: 24.0, exposure: 0.6 };
    let mut stage = Stage::new(device, daylight, vec3(-2.0, 0.0, -6.0), 20.0)?;
    stage.weather.wind_direction = 115.0;
    let dull = Surface { base_color: Vec3::ONE, roughness: 0.95, env_reflectivity: 0.3, ..Surface::default() };

    let (bends, specks) = (fractal(TEXELS, 4, 2, 5), fractal(TEXELS, 32, 3, 6));
    let ridge = |index: usize| (TAU * (8.0 * (index / TEXELS) as f32 / TEXELS as f32 + 2.0 * bends[index])).sin();
    let ridges: Vec<f32> = (0..TEXELS * TEXELS).map(|index| ridge(index) + specks[index]).collect();
    let normals = props::texture(device, &normal_map(&ridges, 0.7))?;
    let sand = stage.lit.maps(device, None, Some(normals))?;
    stage.add(device, &seabed(), dull, Some(sand))?;
    let grain = Some(props::grain(device, &mut stage.lit)?);
    stage.add(device, &rocks(), Surface { roughness: 0.8, bumpiness: 1.5, ..dull }, grain)?;
    stage.add(device, &jetty(), Surface { bumpiness: 0.4, ..dull }, grain)?;

    let sea = Sea {
        size: 2000.0,
        wave_height: 0.6,
        water_color: vec3(0.0, 0.075, 0.16),
        absorption: vec3(0.45, 0.085, 0.075),
        fog_density: 0.001,
        foam_color: Vec3::splat(1.6),
        foam_distance: 0.5,
        foam_breakup: 0.8,
        normal_strength: 0.4,
        ripple_tiling: vec2(0.13, 0.45),
        glint_strength: 1.0,
        glint_power: 256.0,
        horizon_start: 0.1,
        ..Sea::default()
    };
    let sky = Sky::new(device, SkyDesc::new().without_clouds().without_ground())?;
    Ok(Box::new(Lagoon { stage, air: Air::default(), sky, water: Water::new(device)?, sea, light: None }))
}

impl Scene for Lagoon {
    fn camera(&self) -> Camera {
        Camera::new(vec3(2.0, 3.4, 9.0), vec3(0.0, 0.3, -4.0)).fov_y(48f32.to_radians()).clip(0.3, 1500.0)
    }

    fn parameters(&mut self) -> Vec<(&'static str, &mut dyn Parameters)> {
        let Stage { inputs, weather, daylight, .. } = &mut self.stage;
        vec![("sea", &mut self.sea), ("inputs", inputs), ("weather", weather), ("light", daylight)]
    }

    fn presets(&self) -> Vec<Preset> {
        let preset = |sea: &SeaPreset| {
            let [big, small, caustics] =
                [sea.big_wave_height, sea.small_wave_height, sea.caustic_intensity].map(f64::from);
            let settings =
                [("big_wave_height", &[big][..]), ("small_wave_height", &[small]), ("caustic_intensity", &[caustics])];
            Preset::new(sea.name, &settings)
        };
        SeaPreset::ALL.iter().map(preset).collect()
    }

    fn draw(&mut self, device: &mut Device, shot: &Shot) -> Result<()> {
        let sun = self.stage.daylight.sun_direction();
        let light = match self.light {
            Some(light) if light.sun_direction.abs_diff_eq(sun, 1e-6) => light,
            _ => {
                let environment = sky_environment(&self.air, sun).upload(device)?;
                if let Some(old) = self.stage.environment.replace(environment) {
                    old.destroy(device)?;
                }
                *self.light.insert(self.air.light(sun, EYE_HEIGHT))
            }
        };
        let frame = self.stage.draw(device, shot, light.sun_color, light.ambient)?;
        // The horizon is brighter towards the sun, so the water fades into the part that is in view.
        let ahead = (shot.camera.target - shot.camera.eye).with_y(0.0).normalize_or(Vec3::X).with_y(0.01);
        let horizon = self.air.radiance(ahead.normalize(), sun, EYE_HEIGHT);
        // Foam and fog give no light of their own, so they dim towards dusk.
        let daylight = (light.ambient + light.sun_color * sun.y / PI).min(Vec3::ONE);
        let sea =
            Sea { foam_color: self.sea.foam_color * daylight, fog_color: self.sea.fog_color * daylight, ..self.sea };
        self.water.draw(device, &frame, shot.targets, &self.stage.surroundings, &sea, Some(horizon))?;
        self.sky.draw(device, &frame, shot.targets, &self.air, None)?;
        Ok(self.stage.composite.draw(device, &frame, shot.targets, Some(&mut self.sky), shot.output)?)
    }
}

/// The sky is smooth, and the same on both sides of the sun, so a small table stands in for it.
fn sky_environment(air: &Air, sun: Vec3) -> Environment {
    const STEPS: usize = 20;
    let sunward = sun.xz().normalize_or(Vec2::X);
    let radiance = |index: usize| {
        let around = (index % STEPS) as f32 / (STEPS - 1) as f32;
        let up = (index / STEPS) as f32 / (STEPS - 1) as f32;
        let height = (up * up).max(0.005);
        let level = sunward.rotate(Vec2::from_angle(PI * around * around)) * (1.0 - height * height).sqrt();
        air.radiance(vec3(level.x, height, level.y), sun, EYE_HEIGHT)
    };
    let table: Vec<Vec3> = (0..STEPS * STEPS).map(radiance).collect();
    Environment::new(|way| {
        let around = way.xz().normalize_or(sunward).dot(sunward).clamp(-1.0, 1.0).acos() / PI;
        let place = vec2(around.sqrt(), way.y.abs().sqrt()) * (STEPS as f32 - 1.001);
        let corner = place.y as usize * STEPS + place.x as usize;
        let row = |first: usize| table[first].lerp(table[first + 1], place.x.fract());
        row(corner).lerp(row(corner + STEPS), place.y.fract())
    })
}

/// The height of the sand: a beach on the left, shelving into deep water.
fn sand_height(ground: Vec2) -> f32 {
    let shore = (ground - vec2(-17.0, 1.0)) * vec2(1.0, 0.72);
    let offshore = shore.length() - 11.0 + 0.9 * (0.33 * ground.y + 1.0).sin();
    let bars = 0.14 * (0.55 * ground.x + 1.4 * (0.3 * ground.y).sin()).sin() * ramp(0.0, 6.0, offshore);
    0.9 * ramp(1.5, -9.0, offshore) - 1.7 * ramp(-4.0, 12.0, offshore) + 0.2 + bars - 30.0 * ramp(9.0, 75.0, offshore)
}

fn seabed() -> Mesh {
    let sheet = Mesh::sheet(96, 96, |uv| {
        let ground = (2.0 * uv - 1.0).map(|x| 22.0 * x + 110.0 * x.powi(5)) + vec2(-4.0, -2.0);
        let height = sand_height(ground);
        let color = vec3(0.50, 0.43, 0.29).lerp(vec3(0.72, 0.60, 0.41), ramp(0.15, 0.5, height));
        MeshVertex { color, ..MeshVertex::new(vec3(ground.x, height, ground.y), Vec3::Y, ground * 0.3) }
    });
    sheet.smoothed()
}

fn rocks() -> Mesh {
    let mut rng = Rng::with_seed(12);
    let templates = [(); 4].map(|()| props::rock(&mut rng));
    let mut all = Mesh::default();
    let clusters =
        [(-10.5, -13.0, 2.6, 7), (-6.0, -17.0, 1.7, 4), (6.2, -3.5, 1.15, 5), (-5.4, 1.0, 0.6, 5), (3.4, 2.2, 0.45, 4)];
    for (x, z, largest, count) in clusters {
        for index in 0..count {
            let size = if index == 0 { largest } else { largest * between(&mut rng, 0.3, 0.7) };
            let ground = vec2(x, z) + Vec2::from_angle(TAU * rng.f32()) * largest * 1.2 * (index as f32).min(1.0);
            let place = at(ground.x, sand_height(ground) + 0.55 * size, ground.y)
                * Mat4::from_rotation_y(TAU * rng.f32())
                * Mat4::from_scale(vec3(1.3, 1.35, 1.1) * size);
            let mut rock = templates[rng.u8(..4) as usize].clone().transformed(place);
            for vertex in &mut rock.vertices {
                let weed = ramp(0.45, 0.1, vertex.position.y);
                vertex.color = vec3(0.5, 0.42, 0.35).lerp(vec3(0.15, 0.15, 0.09), weed);
                vertex.uv *= vec2(2.0, 1.0) * size.ceil();
            }
            all.append(&rock);
        }
    }
    all
}

fn jetty() -> Mesh {
    const DECK: f32 = 0.95;
    let mut rng = Rng::with_seed(2);
    let mut wood = Mesh::default();
    let mut add = |mesh: Mesh, shade: f32| wood.append(&mesh.painted(vec3(0.52, 0.34, 0.2) * shade));
    for plank in 0..48 {
        let (x, ends) = (plank as f32 * 0.25, 0.85.lerp(0.92, rng.f32()));
        add(block([x, DECK, -ends], [x + 0.225, DECK + 0.05, ends]), between(&mut rng, 0.7, 1.25));
    }
    for z in [-0.72, 0.72] {
        add(block([0.0, DECK - 0.18, z - 0.05], [12.0, DECK, z + 0.05]), 0.6);
        for pile in 0..6 {
            let height = 4.0 + DECK + between(&mut rng, 0.35, 0.55);
            add(props::post(0.1, height, 12).transformed(at(0.3 + 2.3 * pile as f32, -4.0, z * 1.2)), 0.65);
        }
    }
    wood.transformed(at(-10.0, 0.0, -1.0) * Mat4::from_rotation_y(0.42))
}
