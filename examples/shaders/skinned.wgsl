//! A mesh whose vertices each follow four of 64 bones, in 100 of ES 2's 128 uniform rows.
//!
//! A matrix for each bone would take 192 rows at the least, and a quaternion with a translation 128. Here a bone is six
//! numbers: three of rotation and three of translation. It cannot scale.

import package::mesh::light;

struct Skeleton {
    to_clip: mat4x4f,
    /// Each bone's rotation, as its axis times the tangent of a quarter of its angle. Then its translation's x.
    rotations_and_x: array<vec4f, 64>,
    /// The y and z of two bones' translations.
    y_and_z: array<vec4f, 32>,
}

@group(0) @binding(0) var<uniform> skeleton: Skeleton;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
    @location(3) bones: vec4u,
    @location(4) weights: vec4f,
}

struct Surface {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

/// The three numbers are modified Rodrigues parameters, which give the quaternion back without a square root.
fn rotate(rotation: vec3f, vector: vec3f) -> vec3f {
    let scale = 2.0 / (1.0 + dot(rotation, rotation));
    let quaternion = vec4f(scale * rotation, scale - 1.0);
    return vector + 2.0 * cross(quaternion.xyz, cross(quaternion.xyz, vector) + quaternion.w * vector);
}

/// The vertex's position and normal, as one bone moves them.
fn follow(vertex: Vertex, index: u32) -> mat2x3f {
    // The bound keeps the index in one float on ES 2.
    let bone = min(index, 63u);
    let row = skeleton.rotations_and_x[bone];
    let pair = skeleton.y_and_z[bone / 2u];
    let translation = vec3f(row.w, select(pair.xy, pair.zw, bone % 2u == 1u));
    return mat2x3f(rotate(row.xyz, vertex.position) + translation, rotate(row.xyz, vertex.normal));
}

@vertex
fn bend(vertex: Vertex) -> Surface {
    let moved = follow(vertex, vertex.bones.x) * vertex.weights.x + follow(vertex, vertex.bones.y) * vertex.weights.y
        + follow(vertex, vertex.bones.z) * vertex.weights.z + follow(vertex, vertex.bones.w) * vertex.weights.w;
    return Surface(skeleton.to_clip * vec4f(moved[0], 1.0), vertex.color * light(normalize(moved[1]), 1.0));
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4f {
    return vec4f(surface.color, 1.0);
}
