//! Fine normal detail on a level liquid.

import super::super::frame::frame::{frame, wind_heading};

@group(1) @binding(1) var ripple_normals: texture_2d<f32>;
@group(1) @binding(2) var tiling_sampler: sampler;

/// The wind speed, in metres per second, at which layers move at their stated speed.
const USUAL_WIND: f32 = 5.0;

fn ripple_layer(uv: vec2f) -> vec3f {
    // Code 128 is level.
    return (textureSample(ripple_normals, tiling_sampler, uv).xzy * 255.0 - 128.0) / 127.0;
}

/// The texture coordinates of two layers that the wind moves. `tiling` and `speed` hold a number for each.
fn ripple_places(ground: vec2f, tiling: vec2f, speed: vec2f, time: f32) -> vec4f {
    let blown = wind_heading() * (time * frame.weather.w / USUAL_WIND);
    return vec4f(ground * tiling.x + fract(blown * speed.x), ground * tiling.y + fract(blown * speed.y));
}

fn ripples_at(places: vec4f) -> vec3f {
    return normalize(ripple_layer(places.xy) + 0.5 * ripple_layer(places.zw));
}

/// Both layers at a point of the ground.
fn ripple_normal(ground: vec2f, tiling: vec2f, speed: vec2f, time: f32) -> vec3f {
    return ripples_at(ripple_places(ground, tiling, speed, time));
}

/// At a `strength` of 0 this is `normal` itself. Above it the waves' own tilt is eased, or the two would make moire.
fn add_ripples(normal: vec3f, ripples: vec3f, strength: f32) -> vec3f {
    let eased = mix(1.0, 0.7, saturate(strength / 0.05));
    let tilt = eased * normal.xz + strength * ripples.xz;
    return normalize(vec3f(tilt.x, normal.y, tilt.y));
}
