//! Keeps its parameters in the shared block's spare slots, where no three lanes lie together.
//! @switch FOAM Reads `foam` and not `ripples`.

import package::shared::{object::object, screen::{bytes, cover}};

struct Water {
    absorption: vec3f,
    visibility: f32,
    /// @toggle
    calm: u32,
    @if(FOAM) foam: i32,
    @else ripples: f32,
}

/// @material(into = object)
@group(1) @binding(0) var<uniform> water: Water;

@fragment
fn show(@builtin(position) position: vec4f) -> @location(0) vec4f {
    @if(FOAM) let surface = vec2f(f32(-water.foam), 0.0);
    @else let surface = vec2f(0.0, water.ripples);
    if position.x < 1.0 {
        return bytes(vec4f(water.absorption, water.visibility));
    } else if position.x < 2.0 {
        return bytes(vec4f(surface, f32(water.calm), object.height + object.depth));
    }
    return bytes(object.tint);
}
