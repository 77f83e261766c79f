//! Draws clusters without shading: into the visibility buffer, or into the shadow map.

import super::super::culling::cluster::{ClusterInstance, ClusterVertex, world_position};
import super::super::culling::collapse::unless_rejected;
import super::super::culling::records::VERTEX_BITS;
import super::super::culling::scenery::{CUTOFF, albedo, albedo_sampler};
import super::super::shading::depth::pack_depth;

struct IdView {
    view_projection: mat4x4f,
}

@group(0) @binding(0) var<uniform> id_view: IdView;

struct Marked {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    /// No two triangles start at the same vertex, so the first vertex names the triangle. 0 is the background.
    @location(1) @interpolate(flat) id: u32,
}

struct Caster {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

fn project(vertex: ClusterVertex, instance: ClusterInstance) -> vec4f {
    return unless_rejected(id_view.view_projection * vec4f(world_position(vertex, instance), 1.0), instance);
}

fn cut_out(uv: vec2f) {
    if textureSample(albedo, albedo_sampler, uv).a < CUTOFF {
        discard;
    }
}

@vertex
fn vs_ids(vertex: ClusterVertex, instance: ClusterInstance) -> Marked {
    let id = ((u32(instance.tint.w) + 1) << VERTEX_BITS) | u32(vertex.position.w);
    return Marked(project(vertex, instance), vertex.uv, id);
}

@fragment
fn fs_ids(marked: Marked) -> @location(0) u32 {
    cut_out(marked.uv);
    return marked.id;
}

@vertex
fn vs_shadow(vertex: ClusterVertex, instance: ClusterInstance) -> Caster {
    return Caster(project(vertex, instance), vertex.uv);
}

@fragment
fn fs_shadow(caster: Caster) -> @location(0) vec4f {
    cut_out(caster.uv);
    return pack_depth(caster.clip.z);
}
