//! Coloured vertices in clip space.

struct Smooth {
    @builtin(position) position: vec4f,
    @location(0) color: vec4f,
}

struct Flat {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
}

@group(0) @binding(0) var palette: texture_2d<f32>;

/// The height of a pixel in clip space.
const ROW = 2.0 / 11.0;

@vertex
fn plain(@location(0) position: vec2f, @location(1) color: vec4f) -> Smooth {
    return Smooth(vec4f(position, 0.0, 1.0), color);
}

@vertex
fn plain_flat(@location(0) position: vec2f, @location(1) color: vec4f) -> Flat {
    return Flat(vec4f(position, 0.0, 1.0), color);
}

/// Each instance lies a row lower, and green and blue are the two indices.
@vertex
fn numbered(
    @location(0) position: vec2f,
    @location(1) color: vec4f,
    @builtin(vertex_index) vertex: u32,
    @builtin(instance_index) instance: u32,
) -> Smooth {
    let numbers = 10.0 * vec2f(f32(vertex), f32(instance)) / 255.0;
    return Smooth(vec4f(position.x, position.y - f32(instance) * ROW, 0.0, 1.0), vec4f(color.r, numbers, color.a));
}

@vertex
fn textured(@location(0) position: vec2f, @builtin(vertex_index) vertex: u32) -> Smooth {
    return Smooth(vec4f(position, 0.0, 1.0), textureLoad(palette, vec2u(vertex, 0u), 0));
}

@fragment
fn shade(in: Smooth) -> @location(0) vec4f {
    return in.color;
}

@fragment
fn shade_flat(in: Flat) -> @location(0) vec4f {
    return in.color;
}
