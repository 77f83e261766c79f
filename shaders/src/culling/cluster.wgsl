//! What a vertex stage needs to draw a `Culler`'s clusters.

struct ClusterVertex {
    /// In `w`, the vertex's number in its cluster.
    @location(0) position: vec4f,
    /// The square root of the colour.
    @location(1) color: vec4f,
    /// From 0 to 1. In `w`, 1 for foliage.
    @location(2) normal: vec4f,
    @location(3) uv: vec2f,
}

struct ClusterInstance {
    /// The rows of the transform to the world.
    @location(4) x: vec4f,
    @location(5) y: vec4f,
    @location(6) z: vec4f,
    /// In `w`, the cluster's number.
    @location(7) tint: vec4f,
}

fn world_position(vertex: ClusterVertex, instance: ClusterInstance) -> vec3f {
    let local = vec4f(vertex.position.xyz, 1.0);
    return vec3f(dot(instance.x, local), dot(instance.y, local), dot(instance.z, local));
}

/// Right under any scale or mirroring.
fn world_normal(vertex: ClusterVertex, instance: ClusterInstance) -> vec3f {
    let cofactors = mat3x3f(
        cross(instance.y.xyz, instance.z.xyz),
        cross(instance.z.xyz, instance.x.xyz),
        cross(instance.x.xyz, instance.y.xyz),
    );
    return normalize((2.0 * vertex.normal.xyz - 1.0) * cofactors) * sign(dot(instance.x.xyz, cofactors[0]));
}

fn tinted_color(vertex: ClusterVertex, instance: ClusterInstance) -> vec3f {
    return vertex.color.rgb * vertex.color.rgb * instance.tint.rgb;
}
