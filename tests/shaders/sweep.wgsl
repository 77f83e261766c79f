//! Covers the target, and hands the fragment stage four numbers that change evenly over it.

struct Sweep {
    top_left: vec4f,
    across: vec4f,
    down: vec4f,
}

struct Swept {
    @builtin(position) position: vec4f,
    @location(0) at: vec4f,
}

@group(0) @binding(0) var<uniform> sweep: Sweep;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Swept {
    let part = 2.0 * vec2f(f32(index == 2u), f32(index == 1u));
    let position = vec4f(2.0 * part.x - 1.0, 1.0 - 2.0 * part.y, 0.0, 1.0);
    return Swept(position, sweep.top_left + part.x * sweep.across + part.y * sweep.down);
}
