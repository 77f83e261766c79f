//! The one per-object block of an engine whose layout is long settled.

struct Object {
    model: mat4x4f,
    base_color: vec4f,
    /// @spare
    is_terrain: u32,
    /// @spare
    is_skinned: u32,
    /// @spare
    bone_offset: i32,
    sort_key: f32,
    uv_scale: vec2f,
    /// @spare
    pad1: f32,
    /// @spare
    pad2: f32,
}

@group(2) @binding(0) var<uniform> object: Object;
