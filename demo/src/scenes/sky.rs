//! Clouds over low hills, at any time of day.

use super::outdoors::{Day, Landscape, Outdoors};
use super::props::ramp;
use super::relief::{disc, ridges, swell};
use crate::Preset;
use anyhow::Result;
use tercet::glam::{Vec2, Vec3Swizzles, vec3};
use tercet::{Device, Format, TextureDesc};
use tercet_shaders::clouds::Clouds;
use tercet_shaders::culling::{Ambience, Geometry, Instance};
use tercet_shaders::sky::SkyDesc;
use tercet_shaders::{Camera, Targets};

const RADIUS: f32 = 16_000.0;

/// The hills stay below the clouds, which are drawn behind everything.
fn height(ground: Vec2) -> f32 {
    let distance = ground.length();
    ridges(ground / 2600.0, 20) * (120.0 + 480.0 * ramp(1500.0, 12_000.0, distance))
}

impl Outdoors {
    /// The `sky` scene.
    pub fn sky(device: &mut Device, targets: &Targets, sky: SkyDesc) -> Result<Self> {
        let mut hills = disc([400, 56], [250.0, RADIUS], height);
        for vertex in &mut hills.vertices {
            let ground = vertex.position.xz();
            let woods = swell(ground.x / 420.0, ground.y / 420.0, 1) + 8.0 * (1.0 - vertex.normal.y);
            vertex.color = vec3(0.06, 0.085, 0.025).lerp(vec3(0.014, 0.034, 0.016), ramp(-0.3, 0.2, woods));
        }
        let mut geometry = Geometry::new();
        geometry.add(&hills, &[Instance::IN_PLACE])?;
        let eye = vec3(0.0, 260.0, 0.0);
        let landscape = Landscape {
            geometry,
            albedo: device.create_texture_with(TextureDesc::new("white", Format::Rgba8Unorm, 1, 1), &[255; 4])?,
            shadow_size: 512,
            ambience: Ambience { shadow_radius: RADIUS, haze_height: 600.0, ..Ambience::default() },
            camera: Camera::new(eye, eye + vec3(0.0, 13.0, -40.0)).fov_y(52f32.to_radians()).clip(20.0, 2.0 * RADIUS),
            day: Day { sun_azimuth: 24.0, mist: 0.22, ..Day::default() },
            clouds: Clouds::default(),
            presets: vec![
                Preset::new("noon", &[("sun_elevation", &[60.0]), ("sun_azimuth", &[110.0])]),
                Preset::new("sunset", &[("sun_elevation", &[3.0])]),
                Preset::new("overcast", &[("coverage", &[0.9])]),
            ],
            culling: None,
        };
        Self::new(device, targets, landscape, sky)
    }
}
