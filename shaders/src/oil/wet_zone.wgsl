//! A decal that darkens and polishes the ground around a pool.
//! @switch CUBEMAP Reflect a cube map instead of the pool's `env_color`.
//! @switch REDUCED Fit a board: harder shadows, noise from a texture, and arithmetic that holds in 16 bits.

import super::super::frame::frame::frame;
import super::super::mesh::vertex::{MeshInput, place, unit};
import super::super::shading::brdf::{WATER_F0, angles_between, ggx, schlick};
import super::super::shading::half::half_ggx;
import super::super::shading::wet::{rough_fresnel, weather_wetness, wet_shade};
import super::super::surroundings::surroundings::{environment, over_scene};
@if(!REDUCED) import super::super::surroundings::surroundings::{seen_point, shadow_point, sunlight, toward_eye};
@if(REDUCED) import super::super::surroundings::reduced::{seen_point, shadow_point, sunlight, toward_eye};
import super::puddle::soft_step;
@if(!REDUCED) import super::puddle::puddle_distance;
@if(REDUCED) import super::noise_map::puddle_distance;

/// The wet ground around a pool. Give the ground's `Surface` the same darkening, roughness and porosity.
struct WetZone {
    /// How far the ground is wet beyond the pool's edge, as a part of the pool's radius.
    /// @default(0.25) @range(0, 1) @section(Wet ground)
    wet_width: f32,
    /// What the albedo is multiplied by when it is soaked.
    /// @default(0.5) @range(0, 1) @section(Wet ground)
    wet_darkening: f32,
    /// The roughness of soaked ground.
    /// @default(0.1) @range(0, 1) @section(Wet ground)
    wet_roughness: f32,
    /// How much water soaks in and darkens the ground.
    /// @default(1) @range(0, 1) @section(Wet ground)
    porosity: f32,
}

/// What the zone takes from its pool.
struct Source {
    /// @default(0.05, 0.06, 0.08)
    env_color: vec3f,
    /// @default(0.4)
    env_reflectivity: f32,
    /// @default(0.32)
    radius: f32,
    /// @default(0.12)
    edge_noise: f32,
}

/// @material
@group(1) @binding(0) var<uniform> zone: WetZone;
@group(3) @binding(0) var<uniform> pool: Source;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) seen: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) shadow: vec4f,
}

@vertex
fn vs_main(vertex: MeshInput) -> Varyings {
    let placed = place(vertex);
    let shadow = shadow_point(placed.position, placed.normal);
    return Varyings(placed.clip, seen_point(placed.position), placed.normal, vertex.uv, shadow);
}

@fragment
fn fs_main(in: Varyings) -> @location(0) vec4f {
    let normal = unit(in.normal);
    let wet = 1.0 - soft_step(1.0, zone.wet_width, puddle_distance(in.uv, pool.radius, pool.edge_noise));
    // The ground has applied the weather itself, so only the rest is left to do.
    let already = weather_wetness(normal);
    if wet <= already {
        discard;
    }
    let shade = wet_shade(wet, zone.wet_darkening, zone.porosity)
        / max(wet_shade(already, zone.wet_darkening, zone.porosity), 1e-6);

    let view = toward_eye(in.seen);
    let angles = angles_between(normal, view, frame.sun_direction);
    @if(!REDUCED) let lobe = ggx(angles, zone.wet_roughness);
    @if(REDUCED) let lobe = half_ggx(angles, normal, view, frame.sun_direction, zone.wet_roughness);
    let highlight = sunlight(in.shadow) * angles.n_l * lobe * schlick(WATER_F0, angles.v_h);
    @if(CUBEMAP) let mirrored = environment(reflect(-view, normal), zone.wet_roughness);
    @if(!CUBEMAP) let mirrored = pool.env_color;
    let reflection = mirrored * rough_fresnel(vec3f(WATER_F0), zone.wet_roughness, angles.n_v) * pool.env_reflectivity;
    return over_scene(in.position, vec4f((highlight + reflection) * (wet - already), 1.0 - shade));
}
