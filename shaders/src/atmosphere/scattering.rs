//! `air.wgsl` and the sky-view march on the CPU, so that a scene's light needs no read-back. Lengths are in kilometres.

use super::Air;
use std::f32::consts::PI;
use tercet::glam::{FloatExt, Vec2, Vec3};

const VIEW_STEPS: u16 = 20;
const SUN_STEPS: u16 = 12;

pub(super) struct Planet<'a>(pub &'a Air);

/// The middle and the length of each of `count` steps that grow away from the start of a ray.
fn growing_steps(count: u16, ray_length: f32) -> impl Iterator<Item = (f32, f32)> {
    let unit = ray_length / f32::from(count * count);
    (0..count).map(f32::from).map(move |index| ((index * (index + 1.0) + 0.5) * unit, (2.0 * index + 1.0) * unit))
}

impl Planet<'_> {
    /// Of molecules, haze and ozone, relative to their peaks.
    pub fn densities(&self, height: f32) -> [f32; 3] {
        let ozone = (1.0 - (height - 25.0).abs() / 15.0).max(0.0);
        [(-height / self.0.rayleigh_height).exp(), (-height / self.0.mie_height).exp(), ozone]
    }

    pub fn extinction(&self, [molecules, haze, ozone]: [f32; 3]) -> Vec3 {
        let air = self.0;
        air.rayleigh_scattering * molecules
            + (air.mie_scattering + air.mie_absorption) * haze
            + air.ozone_absorption * ozone
    }

    pub fn horizon_distance_squared(&self, height: f32) -> f32 {
        height * (2.0 * self.0.ground_radius + height)
    }

    /// How far a ray goes in the air, and whether the ground ends it.
    fn ray_length(&self, height: f32, mu: f32) -> (f32, bool) {
        let along = (self.0.ground_radius + height) * mu;
        let horizon = self.horizon_distance_squared(height);
        let clearance = along * along - horizon;
        if along < 0.0 && clearance >= 0.0 {
            (horizon / (clearance.sqrt() - along), true)
        } else {
            ((clearance + self.horizon_distance_squared(self.0.thickness)).max(0.0).sqrt() - along, false)
        }
    }

    fn height_along(&self, height: f32, mu: f32, travelled: f32) -> f32 {
        let radius = self.0.ground_radius;
        let gained = travelled * (travelled + 2.0 * (radius + height) * mu);
        let squared = (self.horizon_distance_squared(height) + gained).max(0.0);
        squared / ((squared + radius * radius).sqrt() + radius)
    }

    pub fn transmittance(&self, height: f32, mu: f32, steps: u16) -> Vec3 {
        let (distance, false) = self.ray_length(height, mu) else { return Vec3::ZERO };
        let mut sum = [0.0; 3];
        for (middle, length) in growing_steps(steps, distance) {
            let [molecules, haze, ozone] = self.densities(self.height_along(height, mu, middle));
            sum = [sum[0] + molecules * length, sum[1] + haze * length, sum[2] + ozone * length];
        }
        (-self.extinction(sum)).exp()
    }

    /// The height and the `mu` that a place in the transmittance table stands for, as in `transmittance_ray`.
    pub fn transmittance_ray(&self, place: Vec2) -> (f32, f32) {
        let radius = self.0.ground_radius;
        let top = self.horizon_distance_squared(self.0.thickness).sqrt();
        let horizon = place.y * top;
        let height = horizon * horizon / (horizon.hypot(radius) + radius);
        let way = (self.0.thickness - height).lerp(horizon + top, place.x).max(1e-4);
        let mu = ((top - horizon) * (top + horizon) - way * way) / (2.0 * (radius + height) * way);
        // The last column grazes the ground, which rounding must not put in its way.
        let grazing = 1e-5 - horizon / (radius + height);
        (height, if place.x == 0.0 { 1.0 } else { mu.clamp(grazing, 1.0) })
    }

    /// Direct sunlight, and the fit for light that has scattered more than once.
    fn sources(&self, height: f32, mu_sun: f32) -> (Vec3, Vec3) {
        let direct = self.transmittance(height, mu_sun, SUN_STEPS);
        let raised = if mu_sun < 0.05 { self.transmittance(height, 0.05, SUN_STEPS) } else { direct };
        let day = ((mu_sun + 0.1) / 0.22).clamp(0.0, 1.0);
        (direct, Vec3::new(0.0078, 0.015, 0.030) * raised.map(f32::sqrt) * (day * day * (3.0 - 2.0 * day)))
    }

    /// For a sun of illuminance 1.
    pub fn radiance(&self, height: f32, view: Vec3, sun: Vec3) -> Vec3 {
        let (air, cosine) = (self.0, view.dot(sun));
        let g = air.mie_anisotropy;
        let rayleigh_phase = 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
        let mie_phase =
            rayleigh_phase * 2.0 * (1.0 - g * g) / (2.0 + g * g) / (1.0 + g * g - 2.0 * g * cosine).powf(1.5);
        let mu_sun = |travelled: f32, here: f32| {
            ((air.ground_radius + height) * sun.y + travelled * cosine) / (air.ground_radius + here)
        };

        let (distance, grounded) = self.ray_length(height, view.y);
        let (mut radiance, mut transmittance) = (Vec3::ZERO, Vec3::ONE);
        for (middle, length) in growing_steps(VIEW_STEPS, distance) {
            let here = self.height_along(height, view.y, middle);
            let densities = self.densities(here);
            let rayleigh = air.rayleigh_scattering * densities[0];
            let mie = air.mie_scattering * densities[1];
            let (direct, bounced) = self.sources(here, mu_sun(middle, here));
            let source = direct * (rayleigh * rayleigh_phase + mie * mie_phase)
                + bounced * (rayleigh + mie) * air.multiple_scattering;
            let extinction = self.extinction(densities);
            let kept = (-extinction * length).exp();
            radiance += transmittance * source * (1.0 - kept) / extinction.max(Vec3::splat(1e-9));
            transmittance *= kept;
        }
        if grounded {
            let mu_sun = mu_sun(distance, 0.0);
            let (direct, bounced) = self.sources(0.0, mu_sun);
            radiance +=
                transmittance * air.ground_albedo * (direct * mu_sun.max(0.0) / PI + bounced * air.multiple_scattering);
        }
        radiance
    }
}
