//! Generates the clouds' two tileable volumes: Perlin-Worley noise for their shape, and Worley noise to erode it.
//!
//! The hash is a polynomial of whole numbers that floats hold exactly, so every GPU makes the same noise.

import super::super::clouds::atlas::atlas_voxel;
import super::super::shading::fullscreen::vs_fullscreen;

struct Bake {
    /// Voxels along each edge.
    size: f32,
    /// 1 for the shape and 0 for the detail.
    shape: f32,
    /// The slice that a fragment pass draws.
    slice: f32,
    /// Tiles in a row of an atlas.
    columns: f32,
}

@group(1) @binding(0) var<uniform> bake: Bake;

/// The values that are stretched to fill 0 to 1. They leave out a few voxels in a hundred.
const SHAPE_SPAN = vec2f(0.54, 0.92);
const DETAIL_SPAN = vec2f(0.2, 0.78);

fn wrap(whole: vec3f, period: f32) -> vec3f {
    return whole - period * floor((whole + 0.5) / period);
}

fn shuffle(whole: vec3f) -> vec3f {
    let x = wrap(whole, 289.0);
    return wrap((34.0 * x + 10.0) * x, 289.0);
}

/// Three numbers from 0 to 1 for a cell of a lattice that repeats after `period` cells.
fn random(cell: vec3f, period: f32) -> vec3f {
    let at = wrap(cell, period);
    return (shuffle(shuffle(shuffle(vec3f(7.0, 101.0, 211.0) + period + at) + at.yzx) + at.zxy) + 0.5) / 289.0;
}

fn worley(point: vec3f, cells: f32) -> f32 {
    let cell = floor(point * cells);
    let inside = point * cells - cell;
    var nearest = 1.0;
    for (var z = -1; z <= 1; z++) {
        for (var y = -1; y <= 1; y++) {
            for (var x = -1; x <= 1; x++) {
                let beside = vec3f(f32(x), f32(y), f32(z));
                let away = beside + random(cell + beside, cells) - inside;
                nearest = min(nearest, dot(away, away));
            }
        }
    }
    return 1.0 - sqrt(nearest);
}

fn perlin(point: vec3f, cells: f32) -> f32 {
    let cell = floor(point * cells);
    let inside = point * cells - cell;
    let eased = inside * inside * inside * (inside * (inside * 6.0 - 15.0) + 10.0);
    var sum = 0.0;
    for (var z = 0; z <= 1; z++) {
        for (var y = 0; y <= 1; y++) {
            for (var x = 0; x <= 1; x++) {
                let corner = vec3f(f32(x), f32(y), f32(z));
                let weights = mix(1.0 - eased, eased, corner);
                sum += dot(2.0 * random(cell + corner, cells) - 1.0, inside - corner) * weights.x * weights.y * weights.z;
            }
        }
    }
    return sum;
}

fn stretch(value: f32, span: vec2f) -> f32 {
    return saturate((value - span.x) / (span.y - span.x));
}

fn voxel(at: vec3f) -> f32 {
    let point = (wrap(at, bake.size) + 0.5) / bake.size;
    let cells = 2.0 + 2.0 * bake.shape;
    var billows = 0.0;
    for (var octave = 0; octave < 3; octave++) {
        let weight = select(0.5 * exp2(-f32(octave)), 0.625, octave == 0);
        billows += weight * worley(point, cells * round(exp2(f32(octave))));
    }
    if bake.shape == 0.0 {
        return stretch(billows, DETAIL_SPAN);
    }
    var swirls = 0.5;
    for (var octave = 0; octave < 4; octave++) {
        let scale = round(exp2(f32(octave)));
        swirls += 0.5 * perlin(point, cells * scale) / scale;
    }
    return stretch(mix(billows, 1.0, swirls), SHAPE_SPAN);
}

@fragment
fn fs_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(voxel(vec3f(floor(pixel.xy), bake.slice)));
}

@fragment
fn fs_atlas(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let at = atlas_voxel(floor(pixel.xy), bake.size, bake.columns);
    return vec4f(voxel(at), voxel(at + vec3f(0.0, 0.0, 1.0)), 0.0, 1.0);
}
