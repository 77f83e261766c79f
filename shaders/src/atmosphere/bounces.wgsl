//! Light that the air has scattered more than once, as a source that shines equally in all directions.

import super::super::atmosphere::air::{air, table_uv};
import super::super::sky::sky::{table_sampler, transmittance};

@group(3) @binding(6) var bounce_table: texture_2d<f32>;

const BOUNCE_SIZE = vec2f(32.0, 32.0);
/// The table holds `sqrt(bounces * BOUNCE_GAIN)`, to fill the range of 8 bits.
const BOUNCE_GAIN = 8.0;

/// A fit to the table, for Earth's air.
fn analytic_bounces(height: f32, mu_sun: f32) -> vec3f {
    let daylight = smoothstep(-0.1, 0.12, mu_sun);
    return vec3f(0.0078, 0.015, 0.030) * sqrt(transmittance(height, max(mu_sun, 0.05))) * daylight;
}

fn tabled_bounces(height: f32, mu_sun: f32) -> vec3f {
    // Columns crowd towards sunset and rows towards the ground, where the light changes fastest.
    let place = vec2f(0.5 + 0.5 * sign(mu_sun) * sqrt(abs(mu_sun)), sqrt(height / air.thickness));
    let root = textureSampleLevel(bounce_table, table_sampler, table_uv(place, BOUNCE_SIZE), 0.0).rgb;
    return root * root / BOUNCE_GAIN;
}

/// The height and the sun's `mu` that a place in the table stands for.
fn bounce_point(place: vec2f) -> vec2f {
    let across = 2.0 * place.x - 1.0;
    return vec2f(place.y * place.y * air.thickness, across * abs(across));
}
