//! Uniform blocks that other renderers have got wrong. The vertex stage is `quad`'s.

struct Inner {
    pair: vec2f,
    count: i32,
}

/// Nearly every member lies elsewhere in std140.
struct Awkward {
    three: vec3f,
    tail: f32,
    small: mat2x2f,
    @align(32) aligned: u32,
    @size(20) padded: f32,
    turn: mat3x3f,
    list: array<Inner, 2>,
}

@group(1) @binding(0) var<uniform> lone: f32;
@group(1) @binding(3) var<uniform> unused: vec4f;
@group(1) @binding(7) var<uniform> cancelled: vec4f;
@group(3) @binding(21) var<uniform> awkward: Awkward;

@fragment
fn single() -> @location(0) vec4f {
    return vec4f(lone);
}

@fragment
fn times_zero() -> @location(0) vec4f {
    return vec4f(lone) + cancelled * 0.0;
}

@fragment
fn both() -> @location(0) vec4f {
    return lone * cancelled;
}

@fragment
fn members(@builtin(position) position: vec4f) -> @location(0) vec4f {
    switch i32(position.x) {
        case 0: { return vec4f(awkward.three, awkward.tail); }
        case 1: { return vec4f(awkward.small[0], awkward.small[1]); }
        case 2: { return vec4f(f32(awkward.aligned) / 255.0, awkward.padded, awkward.turn[0].xz); }
        case 3: { return vec4f(awkward.turn[2], awkward.turn[1].y); }
        default: {
            let item = awkward.list[i32(position.x) - 4];
            return vec4f(item.pair, f32(-item.count) / 255.0, 1.0);
        }
    }
}
