//! A rectangle in perspective, from a strip of four vertices.

struct Wall {
    /// Left, top, right and bottom, after the division by w.
    edges: vec4f,
    color: vec4f,
    /// Clip z and w at the left edge, then at the right.
    depth: vec4f,
}

var<immediate> wall: Wall;

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @invariant @builtin(position) vec4f {
    let right = index >= 2u;
    let position = select(wall.edges.xy, wall.edges.zw, vec2(right, index == 1u || index == 3u));
    let depth = select(wall.depth.xy, wall.depth.zw, right);
    return vec4f(position * depth.y, depth);
}

@fragment
fn fill() -> @location(0) vec4f {
    return wall.color;
}

/// How far the depth is from the colour's red, in units of its green.
@fragment
fn measure(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return vec4f((position.z - wall.color.x) / wall.color.y);
}

@fragment
fn red_as_depth() -> @builtin(frag_depth) f32 {
    return wall.color.x;
}

struct WithDepth {
    @builtin(frag_depth) depth: f32,
    @location(0) color: vec4f,
}

/// Its green chooses the `return`.
@fragment
fn red_as_depth_by_any_return() -> WithDepth {
    let result = WithDepth(wall.color.x, vec4f());
    if wall.color.y < 1.0 {
        return result;
    }
    for (var turn = 0; turn < 2; turn++) {
        switch i32(wall.color.y) + turn {
            case 2: {
                return result;
            }
            default: {}
        }
    }
    return result;
}
