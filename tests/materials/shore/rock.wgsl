//! Has the stem of `cave/rock.wgsl`.

struct Look {
    /// @default(2)
    salt: f32,
}

/// @material
@group(0) @binding(0) var<uniform> look: Look;

@fragment
fn on_shore() -> @location(0) vec4f {
    return vec4f(look.salt);
}
