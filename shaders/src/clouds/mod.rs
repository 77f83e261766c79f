//! Volumetric clouds in a level slab, which [`Sky`](crate::sky::Sky) draws.

mod layer;
mod noise;
mod slices;
mod voxels;

pub(crate) use layer::{CloudLayer, LayerDesc};
pub(crate) use slices::CloudSlices;

use crate::atmosphere::Air;
use crate::wgsl::cloud_march::{WEATHER_SWING, WEATHER_TILES};
use crate::wgsl::slab::Slab;
use crate::{Frame, parameters};
use std::f32::consts::PI;
use tercet::glam::{DVec3, Vec3};

/// The voxels along an edge of the detail noise.
const DETAIL_EDGE: u32 = 32;

parameters! {
    /// The clouds' shape and lighting. Lengths are in metres. They drift with the frame's wind.
    pub struct Clouds {
        /// From a clear sky to a covered one. The first clouds appear near 0.2, and 0.5 covers about half.
        coverage: f32 = 0.5, range(0.0, 1.0), section("Basic");
        /// How deeply the detail eats into the shapes.
        erosion: f32 = 0.3, range(0.0, 1.0), section("Clouds");
        /// Extinction inside a cloud, per metre.
        extinction: f32 = 0.04, range(0.0, 0.2), section("Clouds");
        /// The least density anywhere in the slab, for an overcast sky.
        veil: f32 = 0.0, range(0.0, 1.0), section("Clouds");
        /// The height of the clouds' bases.
        bottom: f32 = 800.0, range(1.0, 15_000.0), section("Clouds");
        /// The height that they reach at most.
        top: f32 = 4000.0, range(2.0, 20_000.0), section("Clouds");
        /// The length after which the shape noise repeats.
        base_scale: f32 = 8000.0, range(100.0, 100_000.0), section("Clouds");
        /// The length after which the detail noise repeats.
        detail_scale: f32 = 450.0, range(10.0, 10_000.0), section("Clouds");
        /// The anisotropy of the lobe that makes silver linings.
        g_forward: f32 = 0.8, range(0.0, 0.95), section("Cloud light");
        /// The anisotropy of the lobe that faces back to the sun.
        g_back: f32 = -0.3, range(-0.95, 0.0), section("Cloud light");
        /// The share of the second lobe.
        lobe_mix: f32 = 0.3, range(0.0, 1.0), section("Cloud light");
        /// How much darker thin, sunlit edges are.
        powder_strength: f32 = 0.5, range(0.0, 1.0), section("Cloud light");
        /// The strength of sunlight that scatters many times inside a cloud.
        diffusion: f32 = 1.0, range(0.0, 4.0), section("Cloud light");
        /// The strength of light from the sky and the ground.
        ambient: f32 = 1.0, range(0.0, 4.0), section("Cloud light");
        /// How fast clouds fade into the air with distance.
        haze: f32 = 1.0, range(0.0, 10.0), section("Cloud light");
        /// The distance at which they have faded out.
        max_distance: f32 = 40_000.0, range(1000.0, 200_000.0), section("Cloud quality");
        /// The size of their picture against the target's.
        resolution_scale: f32 = 0.5, range(0.25, 1.0), section("Cloud quality");
        /// Steps along each ray. On a board, the number of slices.
        view_steps: u32 = 64, range(16.0, 128.0), section("Cloud quality");
        /// Steps towards the sun from each step inside a cloud. A board always takes four.
        light_steps: u32 = 6, range(2.0, 8.0), section("Cloud quality");
        /// Whether neighbouring rays step out of phase, which hides the steps. On a board they never do.
        jitter: bool = true, section("Cloud quality");
    }
}

fn picture_size(clouds: &Clouds, target: [u32; 2]) -> [u32; 2] {
    target.map(|pixels| (pixels as f32 * clouds.resolution_scale).ceil() as u32)
}

/// All of a `Slab` but the sizes of textures.
pub(crate) fn slab(clouds: &Clouds, frame: &Frame, air: &Air) -> Slab {
    let eye = frame.camera.eye;
    let (sine, cosine) = f64::from(frame.weather.wind_direction).to_radians().sin_cos();
    let drift = DVec3::new(cosine, 0.0, sine) * f64::from(frame.weather.wind_speed) * frame.time;
    // Wrapping in 64 bits keeps the noise sharp however long the wind has blown.
    let tiles = |position: DVec3, scale: f32, period: f32| {
        (position / f64::from(scale)).rem_euclid(DVec3::splat(period.into())).as_vec3()
    };
    let sun = frame.light.sun_direction.normalize_or(Vec3::Y);
    let sunlit_ground = air.ground_albedo * air.transmittance(sun, 0.0) * air.sun_illuminance * sun.y.max(0.0) / PI;
    Slab {
        shape_origin: tiles(eye.as_dvec3() - drift, clouds.base_scale, WEATHER_TILES),
        shape_per_metre: clouds.base_scale.recip(),
        // The detail lags behind the shapes, so that clouds change as they move.
        detail_origin: tiles(eye.as_dvec3() - 0.5 * drift, clouds.detail_scale, 1.0),
        detail_per_metre: clouds.detail_scale.recip(),
        haze: air.extinction(0.5 * (eye.y + 0.5 * (clouds.bottom + clouds.top))) * clouds.haze,
        ambient: clouds.ambient,
        // Much of the ground below a cloud is in shadow.
        ground_glow: sunlit_ground * 0.3 * clouds.ambient,
        diffusion: clouds.diffusion,
        eye_height: eye.y,
        bottom: clouds.bottom,
        thickness: clouds.top - clouds.bottom,
        max_distance: clouds.max_distance,
        threshold: (1.0 + WEATHER_SWING) * (1.0 - clouds.coverage).powf(0.8),
        erosion: 0.5 * clouds.erosion,
        extinction: clouds.extinction,
        veil: clouds.veil,
        g_forward: clouds.g_forward,
        g_back: clouds.g_back,
        lobe_mix: clouds.lobe_mix,
        powder_strength: clouds.powder_strength,
        jitter: clouds.jitter.into(),
        view_steps: clouds.view_steps as f32,
        light_steps: clouds.light_steps as f32,
        ..Slab::default()
    }
}
