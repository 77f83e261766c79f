//! Builds the sky-view table: the air's radiance in every direction from the camera.
//! @switch TABLED Read multiple scattering from its table, and not from the fit.

import super::super::atmosphere::air::{
    PI, air, coefficients, cornette_shanks, distance_to_ground, distance_to_space, growing_step, height_along,
    rayleigh_phase
};
import super::super::atmosphere::bounces::{analytic_bounces, tabled_bounces};
import super::super::shading::fullscreen::vs_fullscreen;
import super::super::sky::sky::{SKY_VIEW_SIZE, observer, sky_view_ray, store_radiance, transmittance};

const STEPS = 32;

@if(TABLED)
fn bounces(height: f32, mu_sun: f32) -> vec3f {
    return tabled_bounces(height, mu_sun);
}

@if(!TABLED)
fn bounces(height: f32, mu_sun: f32) -> vec3f {
    return analytic_bounces(height, mu_sun);
}

fn texel(at: vec2f) -> vec4f {
    let place = at / (SKY_VIEW_SIZE - 1.0);
    let ray = sky_view_ray(place);
    let down = place.y > 0.5;
    let way = select(distance_to_space(observer.height, ray.y), distance_to_ground(observer.height, ray.y), down);
    let cosine = dot(ray, observer.sun);
    let phases = vec2f(rayleigh_phase(cosine), cornette_shanks(cosine, air.mie_anisotropy));
    let rise = (air.ground_radius + observer.height) * observer.sun.y;

    var radiance = vec3f();
    var through = vec3f(1.0);
    for (var i = 0; i < STEPS; i++) {
        let span = growing_step(f32(i), f32(STEPS), way);
        let height = height_along(observer.height, ray.y, span.x);
        let mu_sun = (rise + span.x * cosine) / (air.ground_radius + height);
        let medium = coefficients(height);
        let direct = transmittance(height, mu_sun) * (medium.rayleigh * phases.x + medium.mie * phases.y);
        let source = direct + air.multiple_scattering * bounces(height, mu_sun) * (medium.rayleigh + medium.mie);
        let kept = exp(-medium.extinction * span.y);
        radiance += through * source * (1.0 - kept) / max(medium.extinction, vec3f(1e-9));
        through *= kept;
    }
    if down {
        let mu_sun = (rise + way * cosine) / air.ground_radius;
        let sunlight = transmittance(0.0, mu_sun) * max(mu_sun, 0.0) / PI;
        radiance += through * air.ground_albedo * (sunlight + air.multiple_scattering * bounces(0.0, mu_sun));
    }
    return vec4f(store_radiance(radiance * observer.illuminance), 1.0);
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
