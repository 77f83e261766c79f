//! The vertices of a `GpuMesh`, and where a draw puts them.

import super::super::frame::frame::frame;

struct MeshInput {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec3f,
    /// The way that u grows. The way that v grows is `cross(normal, tangent.xyz) * tangent.w`.
    @location(4) tangent: vec4f,
}

struct Placement {
    model: mat4x4f,
    /// The object's id, over 255.
    /// @default(0.2)
    id: f32,
}

var<immediate> placement: Placement;

/// A vertex in the world.
struct Placed {
    clip: vec4f,
    position: vec3f,
    normal: vec3f,
    tangent: vec3f,
    bitangent: vec3f,
}

fn place(vertex: MeshInput) -> Placed {
    let axes = mat3x3f(placement.model[0].xyz, placement.model[1].xyz, placement.model[2].xyz);
    // The cofactors keep normals upright under any scale.
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let position = axes * vertex.position + placement.model[3].xyz;
    return Placed(
        frame.view_projection * vec4f(position, 1.0),
        position,
        unit(cofactors * vertex.normal),
        unit(axes * vertex.tangent.xyz),
        unit(axes * cross(vertex.normal, vertex.tangent.xyz) * vertex.tangent.w),
    );
}

/// `normalize`, but zero stays zero.
fn unit(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-18));
}
