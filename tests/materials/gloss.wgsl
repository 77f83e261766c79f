//! Shows its parameters, a few in each pixel of a row.
//! @switch CUBEMAP Reads `env_lod` and not `env_gain`.

import package::shared::screen::{bytes, cover};

struct Gloss {
    /// @default(1, 2, 3) @color
    tint: vec3f,
    /// @default(4, 5)
    glow_point: vec2f,
    /// How shiny it is.
    /// @default(6) @range(0, 100) @section(Basic)
    gloss: f32,
    /// @default(7)
    @if(CUBEMAP) env_lod: f32,
    /// @default(8)
    @if(!CUBEMAP) env_gain: f32,
}

/// @material
@group(1) @binding(0) var<uniform> material: Gloss;

@fragment
fn show(@builtin(position) position: vec4f) -> @location(0) vec4f {
    @if(CUBEMAP) let environment = vec2f(material.env_lod, 0.0);
    @else let environment = vec2f(0.0, material.env_gain);
    if position.x < 1.0 {
        return bytes(vec4f(material.tint, material.gloss));
    }
    return bytes(vec4f(material.glow_point, environment));
}
