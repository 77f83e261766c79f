//! What every material knows about the frame: the camera, the time, the light and the weather.

use crate::wgsl;
use tercet::glam::camera::rh::{proj::directx::perspective, view::look_at_mat4};
use tercet::glam::{Mat4, UVec2, Vec3, vec4};

/// A perspective camera with Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Where it stands.
    pub eye: Vec3,
    /// What it looks at.
    pub target: Vec3,
    /// The angle from the bottom of the picture to the top, in radians.
    pub fov_y: f32,
    /// The distance to the near plane.
    pub near: f32,
    /// The distance to the far plane.
    pub far: f32,
}

impl Camera {
    /// A camera that sees 45 degrees, from 0.1 to 100 metres.
    pub fn new(eye: Vec3, target: Vec3) -> Self {
        Self { eye, target, fov_y: 45f32.to_radians(), near: 0.1, far: 100.0 }
    }

    /// Sets the angle from the bottom of the picture to the top, in radians.
    #[must_use]
    pub fn fov_y(self, fov_y: f32) -> Self {
        Self { fov_y, ..self }
    }

    /// Sets the distances to the near and far planes.
    #[must_use]
    pub fn clip(self, near: f32, far: f32) -> Self {
        Self { near, far, ..self }
    }

    /// From the world to the camera's space. Looking straight up or down, -Z is at the top of the picture.
    pub fn view(&self) -> Mat4 {
        look_at_mat4(self.eye, self.target, up_for(self.target - self.eye))
    }

    /// From the camera's space to clip space, for a picture whose width over its height is `aspect`.
    pub fn projection(&self, aspect: f32) -> Mat4 {
        perspective(self.fov_y, aspect, self.near, self.far)
    }

    /// From the world to clip space.
    pub fn view_projection(&self, aspect: f32) -> Mat4 {
        self.projection(aspect) * self.view()
    }
}

pub(crate) fn up_for(forward: Vec3) -> Vec3 {
    if forward.normalize_or_zero().y.abs() > 0.999_999 { Vec3::NEG_Z } else { Vec3::Y }
}

/// The sun and the sky.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// The way towards the sun, of any length.
    pub sun_direction: Vec3,
    /// The illuminance on a surface that faces the sun. A white floor under `PI` has a radiance of 1.
    pub sun_color: Vec3,
    /// The mean radiance of the sky.
    pub ambient: Vec3,
}

impl Light {
    /// A sun of illuminance `sun_color` in `sun_direction`, under a sky of radiance `ambient`.
    pub fn new(sun_direction: Vec3, sun_color: Vec3, ambient: Vec3) -> Self {
        Self { sun_direction, sun_color, ambient }
    }
}

impl Default for Light {
    fn default() -> Self {
        Self::new(Vec3::new(-0.36, 0.8, 0.48), Vec3::new(3.0, 2.8, 2.5), Vec3::new(0.2, 0.25, 0.3))
    }
}

crate::parameters! {
    /// The weather, which the ground, oil, water and clouds all read.
    pub struct Weather {
        /// How wet everything that faces up is.
        wetness: f32 = 0.0, range(0.0, 1.0), section("Weather");
        /// How hard it rains. Rain stirs oil that has a `ripple_strength`.
        rain: f32 = 0.0, range(0.0, 1.0), section("Weather");
        /// How far pools have spread. At 0 there are none.
        puddle_growth: f32 = 1.0, range(0.0, 1.0), section("Weather");
        /// Metres per second.
        wind_speed: f32 = 5.0, range(0.0, 40.0), section("Weather");
        /// The way that the wind blows, in degrees from +X towards +Z.
        wind_direction: f32 = 0.0, range(-360.0, 360.0), section("Weather");
    }
}

/// Everything that is the same for all of a frame's draws.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// The point of view.
    pub camera: Camera,
    /// Seconds. The same time gives the same picture.
    pub time: f64,
    /// The sun and the sky.
    pub light: Light,
    /// The weather.
    pub weather: Weather,
    /// What colours are multiplied by before the tone curve.
    pub exposure: f32,
}

impl Frame {
    /// A dry day at time 0.
    pub fn new(camera: Camera) -> Self {
        Self { camera, time: 0.0, light: Light::default(), weather: Weather::default(), exposure: 1.0 }
    }

    pub(crate) fn uniforms(&self, size: [u32; 2], encoded: bool) -> wgsl::frame::Frame {
        let Self { camera, light, weather, .. } = self;
        let size = UVec2::from(size).as_vec2();
        let view_projection = camera.view_projection(size.x / size.y);
        wgsl::frame::Frame {
            view_projection,
            inverse_view_projection: view_projection.as_dmat4().inverse().as_mat4(),
            eye: camera.eye,
            time: self.time as f32,
            sun_direction: light.sun_direction.normalize_or(Vec3::Y),
            near: camera.near,
            sun_color: light.sun_color,
            far: camera.far,
            ambient: light.ambient,
            exposure: self.exposure,
            inv_resolution: size.recip(),
            wind_direction: weather.wind_direction.to_radians(),
            encoded,
            weather: vec4(weather.wetness, weather.rain, weather.puddle_growth, weather.wind_speed),
        }
    }
}
