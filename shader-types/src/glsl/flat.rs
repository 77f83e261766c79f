//! What a GL backend needs to know of a vertex stage, for its flat varyings to arrive as WebGPU's do.

use serde::{Deserialize, Serialize};

/// GLSL 100: the varying that all flat ones are multiplied by. The statements of a vertex stage that mention it read
/// nothing else but those and `gl_Position`, and may be moved to the end of `main`.
pub const FLAT_SCALE: &str = "v_flat_scale";

/// GLSL 100: a macro that gives each number of a flat varying four components instead of two. Both stages must agree.
pub const FLAT_BYTES: &str = "TC_FLAT_BYTES";

/// An input of a vertex stage that some flat output may depend on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlatSource {
    /// The attribute's `@location`, or none for `vertex_index`.
    pub location: Option<u32>,
    /// The `@location`s of those outputs.
    pub varyings: Vec<u32>,
    /// Whether the position, or a varying that is not flat, may depend on it too.
    pub shared: bool,
}
