//! Turns what a ray has met in the clouds into their colour.

import super::super::atmosphere::air::henyey_greenstein;
import super::super::clouds::slab::slab;
import super::super::sky::sky::{clear_sky, observer, sky_view_at, store_radiance};

const OPAQUE = 0.01;
const CLEAR = vec4f(0.0, 0.0, 0.0, 1.0);

/// Sums over a ray's steps, each weighted by the share of the ray that stops there.
struct Gathered {
    /// Sunlight that has come straight, and that has bounced many times.
    direct: vec3f,
    diffused: vec3f,
    altitude: f32,
    distance: f32,
    /// What is left of the ray.
    through: f32,
}

/// The share of sunlight that comes straight through an optical depth. Thin edges are darker.
fn direct_share(depth: f32) -> f32 {
    let beer = exp(-depth);
    return beer * (1.0 - slab.powder_strength * beer * beer);
}

/// Light that has bounced many times is this much weaker. It falls off far more slowly than by Beer's law.
fn diffusion_loss(depth: f32) -> f32 {
    return 1.0 + 0.4 * depth;
}

fn two_lobes(cosine: f32, focus: f32) -> f32 {
    let forward = henyey_greenstein(cosine, slab.g_forward * focus);
    return mix(forward, henyey_greenstein(cosine, slab.g_back * focus), slab.lobe_mix);
}

/// The clouds' light, and in `a` their transmittance.
fn cloud_texel(sum: Gathered, ray: vec3f) -> vec4f {
    if sum.through >= 1.0 {
        return CLEAR;
    }
    let stopped = 1.0 - sum.through;
    let cosine = dot(ray, observer.sun);
    let sunlight = sum.direct * two_lobes(cosine, 1.0) + sum.diffused * (2.0 * slab.diffusion * two_lobes(cosine, 0.5));
    // The zenith, and the sky 14 degrees up at a right angle to the sun.
    let skylight = 0.5 * slab.ambient * (sky_view_at(vec2f()) + sky_view_at(vec2f(0.707, 0.3)));
    let y = sum.altitude / stopped;
    let light = sunlight * (observer.illuminance / stopped) + skylight * (0.6 + 0.6 * y) + slab.ground_glow * (1.0 - y);

    // A ray that stopped early counts as opaque, or else the sun's disc would shine through any cloud.
    let opacity = select(stopped, 1.0, sum.through < OPAQUE);
    let mean_distance = sum.distance / stopped;
    let color = mix(clear_sky(ray), light, exp(-slab.haze * mean_distance));
    let cover = opacity * (1.0 - smoothstep(0.6, 1.0, mean_distance / slab.max_distance));
    return vec4f(store_radiance(color * cover), 1.0 - cover);
}
