//! One of everything that generated Rust has a form for.
//! @switch SKINNED Adds a vertex attribute, and moves a uniform's members.
//! @switch TEXTURED Samples a texture.
//! @exclude(SKINNED && TEXTURED)
//!
//! ```
//! This is not a doctest.
//! ```

import package::shared::screen::bytes;

/// Scales what is shown.
override GAIN: f32 = 1.0;
const LAMPS: u32 = 2;

struct Lamp {
    /// @default(9)
    colour: vec3f,
    /// @default(-1) @range(-5, 5)
    slot: i32,
}

struct Knobs {
    /// @default(1, 2, 3, 4)
    shear: mat2x2f,
    basis: mat3x3f,
    wide: mat3x2f,
    tall: mat2x3f,
    lamps: array<Lamp, LAMPS>,
    /// @default(1, 2, 3, 4, 5, 6)
    points: array<vec3f, 2>,
    /// @pin(0, w)
    box: u32,
    /// @toggle @default(true)
    isLit: u32,
}

/// @material
@group(1) @binding(3) var<uniform> knobs: Knobs;

struct Pose {
    @if(SKINNED) bones: vec4f,
    @align(32) lean: f32,
}

@group(2) @binding(0) var<uniform> pose: Pose;
@group(2) @binding(1) var<uniform> key: Lamp;
@group(2) @binding(2) var<uniform> fill: Lamp;
@group(2) @binding(3) var<uniform> level: f32;

struct Draw {
    shift: vec2f,
}

var<immediate> draw: Draw;

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var nearest: sampler;

struct Corner {
    @location(1) position: vec2f,
    @if(SKINNED) @location(2) weight: f32,
}

struct Instance {
    @location(3) offset: vec2f,
    @location(0) shade: f32,
}

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) shade: f32,
}

@vertex
fn place(corner: Corner, instance: Instance) -> Varyings {
    var shade = instance.shade;
    @if(SKINNED) shade += corner.weight * pose.bones.y;
    return Varyings(vec4f(corner.position + instance.offset + draw.shift, 0.0, 1.0), shade);
}

@fragment
fn show(in: Varyings) -> @location(0) vec4f {
    var texel = 0.0;
    @if(TEXTURED) texel = textureSample(picture, nearest, vec2f(0.5)).g * 255.0;
    let pixels = array(
        vec4f(knobs.shear[1].x, knobs.basis[2].y, knobs.wide[2].x, knobs.tall[1].z),
        vec4f(knobs.lamps[1].colour.z, f32(-knobs.lamps[0].slot), knobs.points[1].y, f32(knobs.box + knobs.isLit)),
        vec4f(pose.lean, key.colour.x, fill.colour.y, level),
        vec4f(in.shade, texel, GAIN, 0.0),
    );
    return bytes(pixels[i32(in.position.x)]);
}

struct Particle {
    velocity: vec3f,
    age: atomic<u32>,
}

struct Swarm {
    count: u32,
    particles: array<Particle>,
}

@group(3) @binding(0) var<storage, read_write> swarm: Swarm;

@compute @workgroup_size(1)
fn age() {
    atomicAdd(&swarm.particles[swarm.count].age, 1u);
}
