//! A point from the largest `var<immediate>`, which both stages read.

struct Dot {
    position: vec2f,
    index: u32,
    first_colors: mat4x4f,
    last_colors: mat3x4f,
}

var<immediate> mark: Dot;
@group(3) @binding(0) var<uniform> tint: vec4f;

fn color() -> vec4f {
    if mark.index < 4 {
        return mark.first_colors[mark.index];
    }
    return mark.last_colors[mark.index - 4];
}

@vertex
fn point() -> @builtin(position) vec4f {
    return vec4f(mark.position, 0.0, 1.0);
}

@fragment
fn plain() -> @location(0) vec4f {
    return color();
}

@fragment
fn tinted() -> @location(0) vec4f {
    return color() * tint;
}
