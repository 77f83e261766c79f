//! A planet's air and its sun, after Hillaire (2020).
//!
//! [`Sky`](crate::sky::Sky) draws it. [`Air`]'s methods give the same light on the CPU, for the rest of a scene.

mod scattering;

use crate::wgsl::air::Medium;
use crate::{Light, parameters};
use scattering::Planet;
use std::f32::consts::{PI, TAU};
use tercet::glam::{Vec2, Vec3};

parameters! {
    /// What the air is made of, and the sun that shines through it. The default is Earth's. Lengths are in kilometres.
    pub struct Air {
        /// The sun's illuminance above the air.
        sun_illuminance: f32 = 10.0, range(0.0, 1000.0), section("Air");
        /// The angular radius of the sun's disc, in radians.
        sun_radius: f32 = 0.004675, range(0.0001, 0.2), section("Air");
        /// Scattering by molecules at the ground, per kilometre.
        rayleigh_scattering: Vec3 = Vec3::new(5.802e-3, 13.558e-3, 33.1e-3), range(0.0, 1.0), section("Air");
        /// The height over which molecules thin out by a factor of e.
        rayleigh_height: f32 = 8.0, range(0.1, 100.0), section("Air");
        /// Scattering by haze at the ground, per kilometre.
        mie_scattering: f32 = 3.996e-3, range(0.0, 1.0), section("Air");
        /// Absorption by haze at the ground, per kilometre.
        mie_absorption: f32 = 0.444e-3, range(0.0, 1.0), section("Air");
        /// The height over which haze thins out by a factor of e.
        mie_height: f32 = 1.2, range(0.1, 100.0), section("Air");
        /// How strongly haze scatters forwards.
        mie_anisotropy: f32 = 0.8, range(-0.99, 0.99), section("Air");
        /// Absorption by ozone at its peak, 25 km up, per kilometre.
        ozone_absorption: Vec3 = Vec3::new(0.650e-3, 1.881e-3, 0.085e-3), range(0.0, 1.0), section("Air");
        /// The strength of light that scatters more than once.
        multiple_scattering: f32 = 1.0, range(0.0, 4.0), section("Air");
        /// The planet's radius.
        ground_radius: f32 = 6360.0, range(100.0, 100_000.0), section("Air");
        /// The height at which the air ends.
        thickness: f32 = 100.0, range(20.0, 1000.0), section("Air");
        /// The colour of the planet below the horizon.
        ground_albedo: Vec3 = Vec3::splat(0.1), range(0.0, 1.0), color(), section("Air");
    }
}

/// Directions in each ring that [`Air::light`] and [`Air::horizon`] average, over half a turn from the sun.
const HEADINGS: u8 = 4;

impl Air {
    /// The unit vector towards a sun `elevation` degrees above level, and `azimuth` degrees from -Z towards +X.
    pub fn sun_direction(elevation: f32, azimuth: f32) -> Vec3 {
        let (elevation, azimuth) = (elevation.to_radians(), azimuth.to_radians());
        Vec3::new(azimuth.sin() * elevation.cos(), elevation.sin(), -azimuth.cos() * elevation.cos())
    }

    /// The share of light that comes through the air from `direction`, `height` metres up. The ground lets none through.
    pub fn transmittance(&self, direction: Vec3, height: f32) -> Vec3 {
        Planet(self).transmittance(self.kilometres_up(height), direction.normalize_or(Vec3::Y).y, 40)
    }

    /// The radiance of the clear sky towards `view`, `height` metres up, without the sun's disc.
    pub fn radiance(&self, view: Vec3, sun_direction: Vec3, height: f32) -> Vec3 {
        let view = view.normalize_or(Vec3::Y);
        let sun = sun_direction.normalize_or(Vec3::Y);
        Planet(self).radiance(self.kilometres_up(height), view, sun) * self.sun_illuminance
    }

    /// Sunlight and skylight `height` metres up, for [`Frame::light`](crate::Frame::light).
    pub fn light(&self, sun_direction: Vec3, height: f32) -> Light {
        let sun = sun_direction.normalize_or(Vec3::Y);
        // Each ring gives level ground a third of its light.
        let rings = [1.0, 3.0, 5.0].map(|sixths: f32| self.ring_radiance((sixths / 6.0).sqrt(), sun, height));
        Light::new(sun, self.transmittance(sun, height) * self.sun_illuminance, rings.iter().sum::<Vec3>() / 3.0)
    }

    /// The mean radiance of the sky just above the horizon, `height` metres up.
    pub fn horizon(&self, sun_direction: Vec3, height: f32) -> Vec3 {
        self.ring_radiance(0.02, sun_direction, height)
    }

    /// The mean radiance of the directions whose Y is `rise`.
    fn ring_radiance(&self, rise: f32, sun: Vec3, height: f32) -> Vec3 {
        let level = (1.0 - rise * rise).sqrt();
        let views = (0..HEADINGS).map(|index| {
            let heading = sun.z.atan2(sun.x) + (f32::from(index) + 0.5) * PI / f32::from(HEADINGS);
            Vec3::new(heading.cos() * level, rise, heading.sin() * level)
        });
        views.map(|view| self.radiance(view, sun, height)).sum::<Vec3>() / f32::from(HEADINGS)
    }

    /// A height in metres as the model takes it: in kilometres, and inside the air.
    pub(crate) fn kilometres_up(&self, height: f32) -> f32 {
        (height / 1000.0).min(self.thickness * 0.999).max(0.0)
    }

    /// The angle by which the horizon lies below level.
    pub(crate) fn horizon_dip(&self, height: f32) -> f32 {
        (Planet(self).horizon_distance_squared(self.kilometres_up(height)).sqrt() / self.ground_radius).atan()
    }

    /// The transmittance at a place in its table, from 0 to 1 each way.
    pub(crate) fn tabled_transmittance(&self, place: Vec2) -> Vec3 {
        let (height, mu) = Planet(self).transmittance_ray(place);
        Planet(self).transmittance(height, mu, 40)
    }

    /// Per metre.
    pub(crate) fn extinction(&self, height: f32) -> Vec3 {
        Planet(self).extinction(Planet(self).densities(self.kilometres_up(height))) / 1000.0
    }

    /// The disc keeps the colour that it had on the horizon while it sinks behind it.
    pub(crate) fn disc_radiance(&self, sun: Vec3, height: f32) -> Vec3 {
        let rise = sun.y.max(1e-5 - self.horizon_dip(height).sin());
        let solid_angle = 2.0 * TAU * (0.5 * self.sun_radius).sin().powi(2);
        Planet(self).transmittance(self.kilometres_up(height), rise, 40) * self.sun_illuminance / solid_angle
    }

    pub(crate) fn medium(&self) -> Medium {
        Medium {
            rayleigh_scattering: self.rayleigh_scattering,
            rayleigh_height: self.rayleigh_height,
            ozone_absorption: self.ozone_absorption,
            mie_height: self.mie_height,
            ground_albedo: self.ground_albedo,
            mie_anisotropy: self.mie_anisotropy,
            ground_radius: self.ground_radius,
            thickness: self.thickness,
            mie_scattering: self.mie_scattering,
            mie_extinction: self.mie_scattering + self.mie_absorption,
            multiple_scattering: self.multiple_scattering,
        }
    }
}
