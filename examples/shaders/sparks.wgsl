//! Draws each particle as a short streak.

var<immediate> scale: vec2f;

struct Spark {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn streak(@builtin(vertex_index) end: u32, @location(0) position: vec2f, @location(1) velocity: vec2f) -> Spark {
    let color = mix(vec3f(0.02, 0.08, 0.3), vec3f(0.4, 0.12, 0.02), saturate(2.5 * length(velocity) - 0.6));
    return Spark(vec4f((position - 0.04 * f32(end) * velocity) * scale, 0.0, 1.0), color);
}

@fragment
fn glow(spark: Spark) -> @location(0) vec4f {
    return vec4f(spark.color, 0.0);
}
