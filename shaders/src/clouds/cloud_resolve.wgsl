//! Colours what the slices of the clouds have summed. Here the slab's lengths are in units of `max_distance`.

import super::super::clouds::lighting::{Gathered, cloud_texel};
import super::super::clouds::slab::slab;
import super::super::shading::fullscreen::{Fullscreen, vs_fullscreen};
import super::super::sky::sky::{table_sampler, view_ray};

/// The share of sunlight that reaches the slab's bottom and its top.
struct Sunlight {
    bottom: vec3f,
    top: vec3f,
}

@group(0) @binding(0) var<uniform> sunlight: Sunlight;
@group(1) @binding(7) var sums: texture_2d<f32>;

@fragment
fn fs_main(pixel: Fullscreen) -> @location(0) vec4f {
    let sum = textureSampleLevel(sums, table_sampler, pixel.uv, 0.0);
    let ray = view_ray(pixel.uv);
    let sun = mix(sunlight.bottom, sunlight.top, sum.b / max(sum.a, 1e-3));
    // Along a ray the distance is linear in the altitude, and so are their means.
    let rise = (slab.bottom - slab.eye_height) * sum.a + slab.thickness * sum.b;
    let distance = abs(rise) / max(abs(ray.y), 1e-3);
    return cloud_texel(Gathered(sun * sum.r, sun * sum.g, sum.b, distance, 1.0 - sum.a), ray);
}
