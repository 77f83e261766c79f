//! Draws occluders into level 0 of the pyramid. Depth is kept as its bits, which sort as it does, because every device
//! that has integer targets can draw to those and not all can draw to floats.

import super::super::culling::cluster::{ClusterInstance, ClusterVertex, world_position};

struct OccluderView {
    view_projection: mat4x4f,
}

@group(1) @binding(0) var<uniform> occluder_view: OccluderView;

@vertex
fn vs_main(vertex: ClusterVertex, instance: ClusterInstance) -> @builtin(position) vec4f {
    return occluder_view.view_projection * vec4f(world_position(vertex, instance), 1.0);
}

@fragment
fn fs_main(@builtin(position) position: vec4f) -> @location(0) u32 {
    return bitcast<u32>(max(position.z, 0.0));
}
