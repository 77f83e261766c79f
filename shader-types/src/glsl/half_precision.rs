//! What becomes of a GLSL 100 fragment stage on a GPU that computes it with 16-bit floats.

use super::InputLimit;
use serde::{Deserialize, Serialize};

/// The largest 16-bit float.
pub const HALF_MAX: f32 = 65504.0;
/// The smallest positive one that such a GPU does not flush to zero: 2^-14.
pub const HALF_MIN: f32 = 1.0 / 16384.0;
/// Up to this edge, 16 bits hold the centre of each pixel or texel.
pub const HALF_EDGE: u32 = 1024;

/// The compiler's verdict on one form of a fragment stage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HalfPrecision {
    /// Why it cannot work. The text starts with the file and line.
    pub refusal: Option<String>,
    /// Its integers are exact only for inputs within these.
    pub limits: Vec<InputLimit>,
    /// Whether it tells one pixel from the next by its position, so that a target must be within [`HALF_EDGE`].
    pub counts_pixels: bool,
    /// Whether it computes integers from the size of a texture, so that each must be within [`HALF_EDGE`].
    pub counts_texels: bool,
    /// In the order of the text.
    pub coordinates: Vec<Coordinate>,
    /// The uniforms that those read, each as a type and a name: `vec4 fs_rows[2]`.
    pub uniforms: Vec<String>,
}

/// A texture coordinate that is affine in the varyings, so that the vertex stage can compute it, in 32 bits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coordinate {
    /// The bytes of the stage's text that `vec2` varyings can replace.
    pub start: u32,
    pub end: u32,
    /// Their values, from other varyings and from uniforms. There is one, or in a loop one for each iteration.
    pub values: Vec<String>,
    /// For each value but the last, the condition under which it is the coordinate: `i == 2`.
    pub conditions: Vec<String>,
}
