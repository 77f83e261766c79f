//! What the lit examples share.

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
}

const TO_SUN = vec3f(0.48, 0.8, 0.36);

/// `sunlit` is 0 in shadow and 1 outside it.
fn light(normal: vec3f, sunlit: f32) -> vec3f {
    let sky = vec3f(0.16, 0.2, 0.28) * (1.0 + 0.5 * normal.y);
    return sky + vec3f(0.85, 0.78, 0.66) * sunlit * max(dot(normal, TO_SUN), 0.0);
}
