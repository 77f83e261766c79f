//! Columns that rise and fall in a wave.

import package::mesh::{Vertex, light};

struct Frame {
    to_clip: mat4x4f,
    seconds: f32,
}

@group(0) @binding(0) var<uniform> frame: Frame;

struct Column {
    @location(3) place: vec2f,
    @location(4) color: vec3f,
}

struct Surface {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn raise(vertex: Vertex, column: Column) -> Surface {
    let height = 0.6 * sin(length(column.place) - 2.0 * frame.seconds);
    let position = vertex.position * vec3f(0.2, 0.6, 0.2) + vec3f(column.place.x, height, column.place.y);
    return Surface(frame.to_clip * vec4f(position, 1.0), column.color * light(vertex.normal, 1.0));
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4f {
    return vec4f(surface.color, 1.0);
}
