//! An opaque surface under the sun, the sky and the weather.
//! @switch CUBEMAP Reflect a cube map instead of `env_color`.
//! @switch REDUCED Fit a board: harder shadows, and arithmetic that holds in 16 bits.

import super::super::frame::frame::{frame, to_target};
import super::super::mesh::vertex::{MeshInput, place, unit};
import super::super::shading::brdf::{angles_between, brdf, f0, ggx, schlick};
import super::super::shading::half::half_ggx;
import super::super::shading::wet::{rough_fresnel, weather_wetness, wet_shade};
import super::super::surroundings::surroundings::{ambient_light, environment};
@if(!REDUCED) import super::super::surroundings::surroundings::{seen_point, shadow_point, sunlight, toward_eye};
@if(REDUCED) import super::super::surroundings::reduced::{seen_point, shadow_point, sunlight, toward_eye};

/// How an opaque surface takes the light.
struct Surface {
    /// The albedo, or a metal's reflectance. It multiplies the vertex colour and the colour map.
    /// @default(0.8, 0.8, 0.8) @range(0, 1) @color @section(Basic)
    base_color: vec3f,
    /// 0 for a dielectric, 1 for a metal.
    /// @default(0) @range(0, 1) @section(Basic)
    metallic: f32,
    /// 0 for a mirror, 1 for chalk. It multiplies the colour map's alpha.
    /// @default(0.8) @range(0, 1) @section(Basic)
    roughness: f32,
    /// How far the normal map tilts the normal.
    /// @default(1) @range(0, 4) @section(Basic)
    bumpiness: f32,
    /// The index of refraction.
    /// @default(1.5) @range(1, 2.5) @section(Reflection)
    ior: f32,
    /// What it reflects when there is no environment map.
    /// @default(0.05, 0.06, 0.08) @range(0, 16) @color @section(Reflection)
    @if(!CUBEMAP) env_color: vec3f,
    /// How much of the environment it reflects.
    /// @default(1) @range(0, 1) @section(Reflection)
    env_reflectivity: f32,
    /// What the albedo is multiplied by when it is soaked.
    /// @default(0.5) @range(0, 1) @section(Wet ground)
    wet_darkening: f32,
    /// The most roughness that it keeps when it is soaked.
    /// @default(0.1) @range(0, 1) @section(Wet ground)
    wet_roughness: f32,
    /// How much water soaks in and darkens it.
    /// @default(1) @range(0, 1) @section(Wet ground)
    porosity: f32,
}

/// @material
@group(1) @binding(0) var<uniform> surface: Surface;
@group(1) @binding(1) var color_map: texture_2d<f32>;
@group(1) @binding(2) var normal_map: texture_2d<f32>;
@group(1) @binding(3) var map_sampler: sampler;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) seen: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec3f,
    @location(3) bitangent: vec3f,
    @location(4) uv: vec2f,
    @location(5) color: vec3f,
    @location(6) shadow: vec4f,
}

@vertex
fn vs_main(vertex: MeshInput) -> Varyings {
    let placed = place(vertex);
    let shadow = shadow_point(placed.position, placed.normal);
    let seen = seen_point(placed.position);
    return Varyings(placed.clip, seen, placed.normal, placed.tangent, placed.bitangent, vertex.uv, vertex.color, shadow);
}

@fragment
fn fs_main(in: Varyings) -> @location(0) vec4f {
    let texel = textureSample(color_map, map_sampler, in.uv);
    let bump = (textureSample(normal_map, map_sampler, in.uv).xy * 255.0 - 128.0) / 127.0 * surface.bumpiness;
    let mesh_normal = unit(in.normal);
    let normal = unit(mesh_normal + bump.x * in.tangent + bump.y * in.bitangent);
    let view = toward_eye(in.seen);

    let wet = weather_wetness(mesh_normal);
    let base = surface.base_color * in.color * texel.rgb * wet_shade(wet, surface.wet_darkening, surface.porosity);
    let dry_roughness = surface.roughness * texel.a;
    let roughness = mix(dry_roughness, min(dry_roughness, surface.wet_roughness), wet);

    let angles = angles_between(normal, view, frame.sun_direction);
    let straight_on = f0(surface.ior, 1.0);
    @if(!REDUCED) let lobe = ggx(angles, roughness);
    @if(REDUCED) let lobe = half_ggx(angles, normal, view, frame.sun_direction, roughness);
    let lobes = brdf(base, surface.metallic, angles, lobe, vec3f(schlick(straight_on, angles.v_h)));
    let direct = (lobes.diffuse + lobes.specular) * sunlight(in.shadow) * angles.n_l;
    let ambient = base * (1.0 - surface.metallic) * ambient_light(normal);

    @if(CUBEMAP) let mirrored = environment(reflect(-view, normal), roughness);
    @if(!CUBEMAP) let mirrored = surface.env_color;
    let fresnel = rough_fresnel(mix(vec3f(straight_on), base, surface.metallic), roughness, angles.n_v);
    return vec4f(to_target(direct + ambient + mirrored * fresnel * surface.env_reflectivity), 1.0);
}
