//! A block whose layout every material shares, with slots to lend.

struct Object {
    tint: vec4f,
    /// @spare
    is_terrain: u32,
    height: f32,
    /// @spare
    bone_offset: i32,
    /// @spare
    pad1: f32,
    depth: f32,
    /// @spare
    pad2: f32,
    /// @spare
    pad3: f32,
    /// @spare
    pad4: f32,
}

@group(2) @binding(0) var<uniform> object: Object;
