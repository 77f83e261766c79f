//! Shades each pixel of the visibility buffer once, from the triangle that its id names.

import super::super::culling::cluster::{ClusterInstance, ClusterVertex};
import super::super::culling::records::{VERTEX_BITS, record_texel};
import super::super::culling::scenery::{Surface, albedo, albedo_sampler, shade, surface_of};
import super::super::frame::frame::{frame, screen_uv};
import super::super::shading::fullscreen::vs_fullscreen;

@group(2) @binding(0) var ids: texture_2d<u32>;
/// As in the instance stream, but with the cluster's first vertex in place of its number.
@group(2) @binding(1) var instances: texture_2d<f32>;
/// As in the vertex stream, but with the rest of the triangle that starts at a vertex in place of its number.
@group(2) @binding(2) var vertices: texture_2d<u32>;

fn instance_row(cluster: i32, row: i32) -> vec4f {
    return textureLoad(instances, record_texel(4 * cluster + row), 0);
}

fn vertex_half(vertex: i32, half: i32) -> vec4u {
    return textureLoad(vertices, record_texel(2 * vertex + half), 0);
}

fn corner(vertex: i32, instance: ClusterInstance) -> Surface {
    let position = vec4f(bitcast<vec3f>(vertex_half(vertex, 0).xyz), 0.0);
    let rest = vertex_half(vertex, 1);
    return surface_of(ClusterVertex(position, unpack4x8unorm(rest.x), unpack4x8unorm(rest.y), bitcast<vec2f>(rest.zw)), instance);
}

/// The weights of three corners at a point of the screen. They hold in perspective, and for corners behind the eye.
fn weights(a: vec4f, b: vec4f, c: vec4f, point: vec2f) -> vec3f {
    let w = vec3f(a.w, b.w, c.w);
    let areas = cross(vec3f(a.x, b.x, c.x) - point.x * w, vec3f(a.y, b.y, c.y) - point.y * w);
    let total = areas.x + areas.y + areas.z;
    return select(areas / total, vec3f(1.0 / 3.0), total == 0.0);
}

@fragment
fn fs_main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let id = textureLoad(ids, vec2i(pixel.xy), 0).r;
    if id == 0 {
        return vec4f();
    }
    let cluster = i32(id >> VERTEX_BITS) - 1;
    let instance = ClusterInstance(
        instance_row(cluster, 0),
        instance_row(cluster, 1),
        instance_row(cluster, 2),
        instance_row(cluster, 3),
    );
    let base = i32(instance.tint.w);
    let first = base + i32(id & ((1u << VERTEX_BITS) - 1));
    let others = vertex_half(first, 0).w;
    let a = corner(first, instance);
    let b = corner(base + i32(others & 0xffff), instance);
    let c = corner(base + i32(others >> 16), instance);

    let point = (2.0 * screen_uv(pixel) - 1.0) * vec2f(1.0, -1.0);
    // Slopes are taken towards the other pixels of the 2 x 2 block, as a rasteriser takes them.
    let toward = (1.0 - 4.0 * fract(0.5 * floor(pixel.xy))) * frame.inv_resolution * vec2f(2.0, -2.0);
    let uvs = mat3x2f(a.uv, b.uv, c.uv);
    let exact = weights(a.clip, b.clip, c.clip, point);
    let across = uvs * (weights(a.clip, b.clip, c.clip, point + vec2f(toward.x, 0.0)) - exact);
    let down = uvs * (weights(a.clip, b.clip, c.clip, point + vec2f(0.0, toward.y)) - exact);

    // The rasteriser rounds corners, so a pixel can lie just outside its triangle.
    let inside = max(exact, vec3f());
    let share = inside / (inside.x + inside.y + inside.z);
    let surface = Surface(
        pixel,
        mat3x3f(a.position, b.position, c.position) * share,
        mat3x4f(a.normal, b.normal, c.normal) * share,
        mat3x3f(a.color, b.color, c.color) * share,
        uvs * share,
    );
    return shade(surface, textureSampleGrad(albedo, albedo_sampler, surface.uv, across, down).rgb);
}
