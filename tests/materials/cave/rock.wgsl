//! Has the stem of `shore/rock.wgsl`.

struct Look {
    /// @default(1)
    damp: f32,
}

/// @material
@group(0) @binding(0) var<uniform> look: Look;

@fragment
fn in_cave() -> @location(0) vec4f {
    return vec4f(look.damp);
}
