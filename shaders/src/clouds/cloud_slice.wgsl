//! One level slice of the clouds. Blended from far to near, the slices sum what a march along each ray would gather.
//!
//! There is no loop. Every texture coordinate is a varying that is small near the camera, so 16 bits serve it.

import super::super::clouds::lighting::{diffusion_loss, direct_share};
import super::super::clouds::slab::{base, density, slab, taper, weather_angles, weather_threshold};

/// Each pixel samples the slice itself, and three points on the way to the sun.
struct Slice {
    /// From metres east and south of the camera, and 1, to clip space.
    to_clip: mat3x4f,
    /// Metres to each sample.
    distances: vec4f,
    /// Each sample's altitude, from 0 at the slab's bottom to 1 at its top.
    altitudes: vec4f,
    /// The optical depth towards the sun that each sample stands for, at full density.
    sun_depths: vec4f,
    /// The textures' channels hold the noise at four heights. These blend them for each sample.
    shape_weights: mat4x4f,
    detail_weights: mat2x4f,
    /// The x and z of the unit vector towards the sun.
    sunward: vec2f,
    /// The slice's height above the camera, in `RANGE`s of `max_distance`.
    rise: f32,
    /// The optical depth of a ray through it at full density, for each such unit between the camera and there.
    depth_per_unit: f32,
}

@group(0) @binding(0) var<uniform> slice: Slice;
@group(0) @binding(1) var slice_sampler: sampler;
@group(2) @binding(0) var shape_slice: texture_2d<f32>;
@group(3) @binding(0) var detail_slice: texture_2d<f32>;

/// `max_distance` in units whose squares fit 16 bits, near and far.
const RANGE: f32 = 64.0;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) shape_0: vec2f,
    @location(1) shape_1: vec2f,
    @location(2) shape_2: vec2f,
    @location(3) shape_3: vec2f,
    @location(4) detail_0: vec2f,
    @location(5) detail_1: vec2f,
    /// What each sample's altitude adds to the threshold.
    @location(6) narrowing: vec4f,
    /// The weather's angles, then the place around the camera in the units of `rise`.
    @location(7) ground: vec4f,
}

/// The same place of a tiling texture, within half a tile of 0.
fn near_zero(place: vec2f) -> vec2f {
    return fract(place + 0.5) - 0.5;
}

fn shape_place(ground: vec2f, sunward: f32) -> vec2f {
    return near_zero(slab.shape_origin.xz) + (ground + slice.sunward * sunward) * slab.shape_per_metre;
}

fn detail_place(ground: vec2f, sunward: f32) -> vec2f {
    return near_zero(slab.detail_origin.xz) + (ground + slice.sunward * sunward) * slab.detail_per_metre;
}

fn narrowing(y: f32) -> f32 {
    return taper(y) + base(y);
}

/// One triangle around the circle of `max_distance`.
@vertex
fn vs_main(@builtin(vertex_index) index: u32) -> Varyings {
    let corner = select(vec2f(select(-1.74, 1.74, index == 1u), -1.0), vec2f(0.0, 2.0), index == 2u);
    let ground = corner * slab.max_distance;
    let y = slice.altitudes;
    return Varyings(
        slice.to_clip * vec3f(ground, 1.0),
        shape_place(ground, slice.distances.x),
        shape_place(ground, slice.distances.y),
        shape_place(ground, slice.distances.z),
        shape_place(ground, slice.distances.w),
        detail_place(ground, slice.distances.x),
        detail_place(ground, slice.distances.y),
        vec4f(narrowing(y.x), narrowing(y.y), narrowing(y.z), narrowing(y.w)),
        vec4f(weather_angles(slab.shape_origin.xz + ground * slab.shape_per_metre), corner * RANGE),
    );
}

fn shape(place: vec2f, weights: vec4f) -> f32 {
    return dot(textureSampleLevel(shape_slice, slice_sampler, place, 0.0), weights);
}

fn detail(place: vec2f, weights: vec4f) -> f32 {
    return dot(textureSampleLevel(detail_slice, slice_sampler, place, 0.0), weights);
}

/// Direct and diffused sunlight and the altitude, premultiplied by the share of the ray that stops here.
@fragment
fn fs_main(in: Varyings) -> @location(0) vec4f {
    let noise = vec4f(
        shape(in.shape_0, slice.shape_weights[0]),
        shape(in.shape_1, slice.shape_weights[1]),
        shape(in.shape_2, slice.shape_weights[2]),
        shape(in.shape_3, slice.shape_weights[3]),
    );
    let inside = noise - in.narrowing - weather_threshold(in.ground.xy);
    let densities = vec4f(
        density(inside.x, detail(in.detail_0, slice.detail_weights[0])),
        density(inside.y, detail(in.detail_1, slice.detail_weights[1])),
        density(inside.z, 0.5),
        density(inside.w, 0.5),
    );
    let opacity = 1.0 - exp(-densities.x * slice.depth_per_unit * length(vec3f(in.ground.zw, slice.rise)));
    let depth = dot(densities, slice.sun_depths);
    return vec4f(direct_share(depth), 1.0 / diffusion_loss(depth), slice.altitudes.x, 1.0) * opacity;
}
