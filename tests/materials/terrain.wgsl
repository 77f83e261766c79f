//! Reads a spare slot of the shared block under its own name.

import package::shared::{object::object, screen::{bytes, cover}};

@fragment
fn show() -> @location(0) vec4f {
    return bytes(vec4f(object.tint.xy, f32(object.is_terrain), f32(object.bone_offset)));
}
