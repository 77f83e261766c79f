//! The pool of oil from `tercet-shaders` on a tiled floor, with its parameters in the spare slots of `object`.

import package::object::object;
import tercet_shaders::frame::frame::frame;
import tercet_shaders::oil::puddle::{puddle_distance, soft_step};
import tercet_shaders::shading::{brdf::{WATER_F0, schlick}, film::two_beam_film, noise::value_noise};

struct Oil {
    /// How much of the floor shows through the rim.
    /// @default(0.6) @range(0, 1)
    floor_visibility: f32,
    /// What the pool reflects.
    /// @default(2, 2.4, 3.2) @range(0, 16) @color
    env_color: vec3f,
    /// How much of it.
    /// @default(0.4) @range(0, 1)
    env_reflectivity: f32,
}

/// @material(into = object)
@group(1) @binding(0) var<uniform> oil: Oil;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) world: vec3f,
    @location(1) uv: vec2f,
}

@vertex
fn vs_main(@location(0) uv: vec2f) -> Varyings {
    let world = object.model * vec4f(uv.x - 0.5, 0.0, uv.y - 0.5, 1.0);
    return Varyings(frame.view_projection * world, world.xyz, uv);
}

fn tiles(uv: vec2f) -> vec3f {
    let from_centre = abs(fract(uv * object.uv_scale) - 0.5);
    return vec3f(0.42, 0.36, 0.3) * (1.0 - 0.6 * smoothstep(0.4, 0.5, max(from_centre.x, from_centre.y)));
}

@fragment
fn fs_main(in: Varyings) -> @location(0) vec4f {
    let r = puddle_distance(in.uv, 0.32, 0.12);
    let ground = tiles(in.uv);
    let body = mix(object.base_color.rgb, ground, smoothstep(0.1, 0.95, r) * oil.floor_visibility);

    let cosine = normalize(frame.eye - in.world).y;
    let film = two_beam_film(cosine, 1.3, mix(100.0, 400.0, value_noise(4.0 * in.world.xz)));
    let reflection = oil.env_color * mix(vec3f(schlick(WATER_F0, cosine)), film, 0.3) * oil.env_reflectivity;
    return vec4f(mix(body + reflection, ground, soft_step(0.96, 0.04, r)), 1.0);
}
