//! A lit mesh with a texture.

import package::mesh::{Vertex, light};

struct Object {
    to_clip: mat4x4f,
    normal_to_world: mat3x3f,
    tint: vec4f,
}

var<immediate> object: Object;

@group(0) @binding(0) var albedo: texture_2d<f32>;
@group(0) @binding(1) var albedo_sampler: sampler;

struct Surface {
    @builtin(position) position: vec4f,
    @location(0) normal: vec3f,
    @location(1) uv: vec2f,
}

@vertex
fn project(vertex: Vertex) -> Surface {
    return Surface(object.to_clip * vec4f(vertex.position, 1.0), object.normal_to_world * vertex.normal, vertex.uv);
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4f {
    let color = object.tint * textureSample(albedo, albedo_sampler, surface.uv);
    return vec4f(color.rgb * light(normalize(surface.normal), 1.0), 1.0);
}
