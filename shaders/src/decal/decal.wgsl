//! A picture projected on to the ground: a stain, a scratch or paint.

import super::super::frame::frame::frame;
import super::super::mesh::vertex::{MeshInput, place, unit};
import super::super::shading::brdf::PI;
import super::super::shading::wet::{weather_wetness, wet_shade};
import super::super::surroundings::surroundings::{ambient_light, over_scene, shadow_point, sunlight};

/// How a decal covers the surfaces in its box.
struct DecalLook {
    /// Multiplies the picture's alpha.
    /// @default(1) @range(0, 1) @section(Decals)
    opacity: f32,
    /// The tilt from the decal's axis, in degrees, beyond which a face gets none of it. It fades over the last 15.
    /// @default(75) @range(15, 90) @section(Decals)
    max_angle: f32,
}

struct Projector {
    /// The unit vector back along the projection.
    /// @default(0, 0.8, 0.6)
    axis: vec3f,
}

/// @material
@group(1) @binding(0) var<uniform> decal: DecalLook;
@group(1) @binding(1) var picture: texture_2d<f32>;
@group(1) @binding(2) var picture_sampler: sampler;
@group(3) @binding(0) var<uniform> projector: Projector;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) normal: vec3f,
    @location(1) uv: vec2f,
    @location(2) shadow: vec4f,
}

@vertex
fn vs_main(vertex: MeshInput) -> Varyings {
    let placed = place(vertex);
    return Varyings(placed.clip, placed.normal, vertex.uv, shadow_point(placed.position, placed.normal));
}

@fragment
fn fs_main(in: Varyings) -> @location(0) vec4f {
    let texel = textureSample(picture, picture_sampler, in.uv);
    let normal = unit(in.normal);
    let limits = cos(radians(decal.max_angle - vec2f(0.0, 15.0)));
    let alpha = texel.a * decal.opacity * smoothstep(limits.x, limits.y, dot(normal, projector.axis));
    if alpha <= 0.0 {
        discard;
    }
    let light = sunlight(in.shadow) * saturate(dot(normal, frame.sun_direction)) / PI + ambient_light(normal);
    let albedo = texel.rgb * wet_shade(weather_wetness(normal), 0.5, 1.0);
    return over_scene(in.position, vec4f(albedo * light, 1.0) * alpha);
}
