//! A lit mesh that casts and takes shadows.

import package::mesh::{Vertex, light};

struct Views {
    to_clip: mat4x4f,
    to_sun_clip: mat4x4f,
}

struct Object {
    to_world: mat4x4f,
    color: vec4f,
}

var<immediate> object: Object;

@group(0) @binding(0) var<uniform> views: Views;
@group(1) @binding(0) var shadow_map: texture_depth_2d;
@group(1) @binding(1) var is_nearer: sampler_comparison;

struct Surface {
    @builtin(position) position: vec4f,
    @location(0) normal: vec3f,
    @location(1) in_map: vec3f,
}

@vertex
fn from_sun(vertex: Vertex) -> @builtin(position) vec4f {
    return views.to_sun_clip * object.to_world * vec4f(vertex.position, 1.0);
}

@vertex
fn from_eye(vertex: Vertex) -> Surface {
    let world = object.to_world * vec4f(vertex.position, 1.0);
    let normal = normalize((object.to_world * vec4f(vertex.normal, 0.0)).xyz);
    // Looked up a little above the surface, so that it does not shadow itself.
    let sun = (views.to_sun_clip * (world + vec4f(0.03 * normal, 0.0))).xyz;
    return Surface(views.to_clip * world, normal, vec3f(sun.xy * vec2f(0.5, -0.5) + 0.5, sun.z));
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4f {
    let sunlit = textureSampleCompare(shadow_map, is_nearer, surface.in_map.xy, surface.in_map.z);
    return vec4f(object.color.rgb * light(surface.normal, sunlit), 1.0);
}
