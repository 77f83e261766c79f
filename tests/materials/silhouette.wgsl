//! Reads a little of blocks that other materials fill, under names of its own.

import package::shared::{object::object, screen::{bytes, cover}};

struct Light {
    colour: vec3f,
    slot: i32,
}

struct Lights {
    ambient: vec4f,
    lights: array<Light, 2>,
}

struct Nudge {
    lift: vec2f,
}

@group(2) @binding(1) var<uniform> sun: Light;
@group(1) @binding(0) var<uniform> scene: Lights;
var<immediate> nudge: Nudge;

@fragment
fn tinted() -> @location(0) vec4f {
    return bytes(vec4f(object.tint.xy, object.depth, sun.colour.x));
}

@fragment
fn lit() -> @location(0) vec4f {
    return bytes(vec4f(scene.ambient.x, scene.lights[0].colour.x, scene.lights[1].colour.x, 0.0));
}

@fragment
fn nudged() -> @location(0) vec4f {
    return bytes(nudge.lift.xyxy);
}

@compute @workgroup_size(1)
fn idle() {
    _ = nudge.lift.x + sun.colour.x;
}
