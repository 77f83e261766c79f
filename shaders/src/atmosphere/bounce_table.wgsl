//! Builds the table of multiple scattering: the second order of light, summed as a geometric series.

import super::super::atmosphere::air::{
    PI, air, coefficients, distance_to_ground, distance_to_space, growing_step, height_along, horizon_mu
};
import super::super::atmosphere::bounces::{BOUNCE_GAIN, BOUNCE_SIZE, bounce_point};
import super::super::shading::fullscreen::vs_fullscreen;
import super::super::sky::sky::{observer, transmittance};

/// Rings of directions on each side of the horizon.
const RINGS = 8;
const HEADINGS = 3;
const STEPS = 16;

fn texel(at: vec2f) -> vec4f {
    let point = bounce_point(at / (BOUNCE_SIZE - 1.0));
    let height = point.x;
    let sun = vec2f(sqrt(max(1.0 - point.y * point.y, 0.0)), point.y);
    let horizon = horizon_mu(height);
    var second_order = vec3f();
    var transfer = vec3f();
    for (var ring = 0; ring < 2 * RINGS; ring++) {
        let down = ring >= RINGS;
        let band = growing_step(f32(select(ring, ring - RINGS, down)), f32(RINGS), select(1.0, -1.0, down) - horizon);
        let mu = horizon + band.x;
        let way = select(distance_to_space(height, mu), distance_to_ground(height, mu), down);
        var through = vec3f(0.5 * abs(band.y));
        for (var i = 0; i < STEPS; i++) {
            let span = growing_step(f32(i), f32(STEPS), way);
            let here = height_along(height, mu, span.x);
            let medium = coefficients(here);
            let kept = exp(-0.5 * medium.extinction * span.y);
            let scattered = through * kept * (medium.rayleigh + medium.mie) * span.y;
            through *= kept * kept;
            transfer += scattered;
            for (var heading = 0; heading < HEADINGS; heading++) {
                let toward = cos((f32(heading) + 0.5) * PI / f32(HEADINGS)) * sqrt(max(1.0 - mu * mu, 0.0));
                let rise = (air.ground_radius + height) * sun.y + span.x * dot(vec2f(toward, mu), sun);
                second_order += scattered * transmittance(here, rise / (air.ground_radius + here));
            }
        }
    }
    let bounces = second_order / (4.0 * PI * f32(HEADINGS) * max(1.0 - transfer, vec3f(0.01)));
    let root = sqrt(bounces * BOUNCE_GAIN);
    // A GPU need not round to the nearest code by itself.
    return vec4f(select(root, round(root * 255.0) / 255.0, observer.encoding > 0.0), 1.0);
}

@fragment
fn fs_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return texel(floor(pixel.xy));
}

@group(2) @binding(0) var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn cs_main(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < textureDimensions(output)) {
        textureStore(output, id.xy, texel(vec2f(id.xy)));
    }
}
