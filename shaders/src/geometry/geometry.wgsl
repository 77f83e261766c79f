//! Draws the shape of objects without shading them.

import super::super::frame::frame::frame;
import super::super::mesh::vertex::{MeshInput, place, placement, unit};
import super::super::shading::depth::pack_depth;

struct Shape {
    @builtin(position) position: vec4f,
    @location(0) normal_and_id: vec4f,
    /// Clip z and w. The built-in position is too coarse on ES 2.
    @location(1) depths: vec2f,
}

@vertex
fn vs_main(vertex: MeshInput) -> Shape {
    let placed = place(vertex);
    return Shape(placed.clip, vec4f(placed.normal, placement.id), placed.clip.zw);
}

@fragment
fn fs_depth(shape: Shape) -> @location(0) vec4f {
    return pack_depth(shape.depths.y / frame.far);
}

@fragment
fn fs_shadow(shape: Shape) -> @location(0) vec4f {
    return pack_depth(shape.depths.x);
}

@fragment
fn fs_normal(shape: Shape) -> @location(0) vec4f {
    // Level lies a little off the half between two codes, which GPUs round either way.
    return vec4f(unit(shape.normal_and_id.xyz) * 0.5 + 0.5005, shape.normal_and_id.w);
}
