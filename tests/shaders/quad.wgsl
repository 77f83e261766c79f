//! A rectangle of one colour, from six vertices that run counter-clockwise.

struct Quad {
    /// Left, top, right and bottom in clip space.
    edges: vec4f,
    color: vec4f,
    /// At the left and right edges.
    depth: vec2f,
}

@group(0) @binding(0) var<uniform> quad: Quad;

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let right = index == 2u || index == 3u || index == 5u;
    let bottom = index == 1u || index == 4u || index == 5u;
    let position = select(quad.edges.xy, quad.edges.zw, vec2(right, bottom));
    return vec4f(position, select(quad.depth.x, quad.depth.y, right), 1.0);
}

@fragment
fn fill() -> @location(0) vec4f {
    return quad.color;
}

@fragment
fn cut_out(@builtin(position) position: vec4f) {
    if position.x < 2.0 {
        discard;
    }
}

@fragment
fn fill_uint() -> @location(0) vec4u {
    return vec4u(quad.color);
}

@fragment
fn fill_sint() -> @location(0) vec4i {
    return vec4i(quad.color);
}

struct Three {
    @location(0) first: vec4f,
    @location(1) second: vec4f,
    @location(2) third: vec4f,
}

@fragment
fn fill_three() -> Three {
    return Three(quad.color, quad.color.yzwx, quad.color.zwxy);
}

struct WithDepth {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn fill_at_alpha() -> WithDepth {
    return WithDepth(quad.color, quad.color.a);
}

@fragment
fn place(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return vec4f(position.xy / 32.0, position.zw);
}

@fragment
fn facing(@builtin(front_facing) front: bool) -> @location(0) vec4f {
    return select(1.0 - quad.color, quad.color, front);
}

var<private> hidden: bool;

@fragment
fn slopes(@builtin(position) position: vec4f) -> @location(0) vec4f {
    // All pixels agree here, but browsers trust no private variable, and by default refuse what follows.
    hidden = quad.color.x < 0.0;
    if hidden {
        return vec4f();
    }
    let height = dot(position.xy, quad.color.xy);
    return vec4f(dpdx(height), dpdy(height), fwidth(height), 1.0);
}

/// 16-bit floats cannot tell these sums apart.
@fragment
fn fine(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return fract(quad.color + position.x / 32.0);
}
