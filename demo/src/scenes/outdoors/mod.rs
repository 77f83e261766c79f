//! What the `sky` and `forest` scenes share: a landscape under air and clouds, lit by that same sky.

#[cfg(test)]
mod tests;

use crate::scene::quality_counter;
use crate::{Preset, Scene, Shot};
use anyhow::Result;
use tercet::glam::{Vec3, vec3};
use tercet::{Device, Feature, Format, Parameters, Texture};
use tercet_shaders::atmosphere::Air;
use tercet_shaders::clouds::Clouds;
use tercet_shaders::composite::Composite;
use tercet_shaders::culling::{Ambience, Counters, CullMode, Culler, Geometry, Scenery};
use tercet_shaders::sky::{Sky, SkyDesc};
use tercet_shaders::{Camera, Frame, Targets, Weather};

tercet_shaders::parameters! {
    /// The time of day, and how the camera sees it.
    pub struct Day {
        /// Degrees above the horizon.
        sun_elevation: f32 = 55.0, range(-10.0, 90.0), section("Basic");
        /// Degrees from -Z towards +X.
        sun_azimuth: f32 = 0.0, range(-180.0, 180.0), section("Light");
        /// What colours are multiplied by before the tone curve. It rises by itself as the light fails.
        exposure: f32 = 1.0, range(0.001, 1000.0), section("Light");
        /// Extinction by the mist over the land, per kilometre.
        mist: f32 = 0.1, range(0.0, 20.0), section("Light");
    }
}

tercet_shaders::parameters! {
    /// How the landscape is culled.
    pub struct Culling {
        /// 0 draws everything, 1 culls clusters on the CPU, 2 on the GPU, and 3 adds Hi-Z and the visibility buffer.
        culling: u32 = 3, range(0.0, 3.0), section("Basic");
        /// Whether a box in each tree's crown hides what is behind it. That rejects more, and can change the picture.
        tree_proxies: bool = false, section("Basic");
    }
}

tercet_shaders::parameters! {
    /// The part of the weather that land and clouds read.
    struct OutdoorWeather {
        /// How wet everything that faces up is.
        wetness: f32 = 0.0, range(0.0, 1.0), section("Weather");
        /// Metres per second.
        wind_speed: f32 = 20.0, range(0.0, 40.0), section("Weather");
        /// The way that the wind blows, in degrees from +X towards +Z.
        wind_direction: f32 = 0.0, range(-360.0, 360.0), section("Weather");
    }
}

/// What sets one outdoor scene apart from another.
pub(super) struct Landscape {
    pub geometry: Geometry,
    pub albedo: Texture,
    pub shadow_size: u32,
    pub ambience: Ambience,
    pub camera: Camera,
    pub day: Day,
    pub clouds: Clouds,
    pub presets: Vec<Preset>,
    /// `None` if the landscape is too simple for its culling to be worth a look.
    pub culling: Option<Culling>,
}

/// The `sky` or the `forest` scene.
pub struct Outdoors {
    pub day: Day,
    pub clouds: Clouds,
    pub culling: Option<Culling>,
    pub sky: Sky,
    pub culler: Culler,
    air: Air,
    weather: OutdoorWeather,
    ambience: Ambience,
    camera: Camera,
    presets: Vec<Preset>,
    scenery: Scenery,
    composite: Composite,
    counters: Option<Counters>,
}

impl Outdoors {
    pub(super) fn new(device: &mut Device, targets: &Targets, landscape: Landscape, sky: SkyDesc) -> Result<Self> {
        let Landscape { geometry, albedo, shadow_size, ambience, camera, day, clouds, presets, culling } = landscape;
        let timed = device.caps().has(Feature::Timers);
        let mut culler = Culler::new(device, geometry)?;
        culler.set_timed(timed);
        Ok(Self {
            sky: Sky::new(device, if timed { sky.timed() } else { sky })?,
            scenery: Scenery::new(device, targets, &culler, albedo, shadow_size)?,
            composite: Composite::new(device, Format::Rgba8Unorm)?,
            air: Air::default(),
            weather: OutdoorWeather::default(),
            counters: None,
            day,
            clouds,
            culling,
            culler,
            ambience,
            camera,
            presets,
        })
    }

    /// The frame in the light of this sky.
    pub fn frame(&self, shot: &Shot) -> Frame {
        let mut frame = shot.frame();
        let OutdoorWeather { wetness, wind_speed, wind_direction } = self.weather;
        frame.weather = Weather { wetness, wind_speed, wind_direction, ..Weather::default() };
        frame.light =
            self.air.light(Air::sun_direction(self.day.sun_elevation, self.day.sun_azimuth), shot.camera.eye.y);
        // As an eye does, it makes up for only part of the loss, so that dusk still looks like dusk.
        let brightness = frame.light.ambient.dot(vec3(0.2126, 0.7152, 0.0722)).max(1e-3);
        frame.exposure = self.day.exposure * (0.15 / brightness).powf(0.7);
        frame
    }

    /// Culls and draws the landscape.
    pub fn draw_land(&mut self, device: &mut Device, frame: &Frame, targets: &Targets) -> Result<()> {
        let Culling { culling, tree_proxies } = self.culling.unwrap_or(Culling { culling: 1, tree_proxies: false });
        let size @ [width, height] = targets.size();
        let view_projection = frame.camera.view_projection(width as f32 / height as f32);
        self.culler.set_approximate(tree_proxies);
        self.culler.cull(device, view_projection, size, CullMode::ALL[culling as usize])?;

        let sun = frame.light.sun_direction;
        let sunward = sun.with_y(0.0).normalize_or(Vec3::X);
        let low_sky = |level: Vec3| self.air.radiance(level.with_y(0.07), sun, frame.camera.eye.y);
        let ambience = Ambience {
            // Mist lies partly in shadow and scatters blue most, so it is darker and bluer than the horizon.
            haze_color: 0.3 * low_sky(sunward.cross(Vec3::Y)) + 0.7 * frame.light.ambient,
            haze_sun_color: 0.6 * low_sky(sunward),
            haze_density: self.day.mist / 1000.0,
            ..self.ambience
        };
        Ok(self.scenery.draw(device, frame, targets, &self.culler, &ambience)?)
    }

    fn poll_counters(&mut self, device: &mut Device) -> Result<(), tercet::Error> {
        self.counters = self.culler.poll_counters(device)?.or(self.counters.take());
        Ok(())
    }
}

impl Scene for Outdoors {
    fn camera(&self) -> Camera {
        self.camera
    }

    fn parameters(&mut self) -> Vec<(&'static str, &mut dyn Parameters)> {
        let culling = self.culling.as_mut().map(|culling| ("culler", culling as &mut dyn Parameters));
        let sky: [(_, &mut dyn Parameters); 4] = [
            ("day", &mut self.day),
            ("clouds", &mut self.clouds),
            ("air", &mut self.air),
            ("weather", &mut self.weather),
        ];
        culling.into_iter().chain(sky).collect()
    }

    fn presets(&self) -> Vec<Preset> {
        self.presets.clone()
    }

    fn counters(&mut self, device: &mut Device) -> Vec<(&'static str, String)> {
        let mut lines = vec![quality_counter(device), ("sky by", self.sky.tier().to_string())];
        lines.push(("cloud noise", self.sky.noise_edge().map_or("no clouds".into(), |edge| format!("{edge} cubed"))));
        if self.culling.is_none() {
            return lines;
        }
        if let Err(error) = self.poll_counters(device) {
            lines.push(("counters", error.to_string()));
        }
        if let Some(Counters { method, verdicts, outside_frustum, occluded, drawn, triangles, .. }) = &self.counters {
            let share = 100.0 * *occluded as f32 / (occluded + drawn).max(1) as f32;
            lines.extend([
                ("culling", method.to_string()),
                ("clusters", verdicts.len().to_string()),
                ("outside the frustum", outside_frustum.to_string()),
                ("rejected by Hi-Z", format!("{occluded} ({share:.1}% of the rest)")),
                ("drawn", drawn.to_string()),
                ("triangles", triangles.to_string()),
            ]);
        }
        lines
    }

    fn draw(&mut self, device: &mut Device, shot: &Shot) -> Result<()> {
        let frame = self.frame(shot);
        self.draw_land(device, &frame, shot.targets)?;
        if self.culling.is_some() {
            self.poll_counters(device)?;
        }
        // The two sliders can pass each other.
        let clouds = Clouds { top: self.clouds.top.max(self.clouds.bottom + 1.0), ..self.clouds };
        self.sky.draw(device, &frame, shot.targets, &self.air, Some(&clouds))?;
        Ok(self.composite.draw(device, &frame, shot.targets, Some(&mut self.sky), shot.output)?)
    }
}
