//! Which form of the materials a device gets.

use std::fmt;
use tercet::{Caps, Precision, Profile};

/// The fragment uniform rows that the full oil, water and clouds need. ES 2 guarantees 16.
const FULL_ROWS: u32 = 20;
/// The largest shadow map whose texels 16-bit floats tell apart.
const HALF_PRECISION_SHADOW_SIZE: u32 = 1024;
/// What 16-bit floats can lose of a depth, between drawing a shadow map and reading it.
const HALF_PRECISION_SHADOW_BIAS: f32 = 1.5e-3;

/// The form of the materials that every effect draws with. It follows from the device's capabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quality {
    /// Everything.
    Full,
    /// Short programs with no loops, which also hold in 16-bit floats. Shadows are harder, the air's tables come from
    /// the CPU, and clouds are blended from slices.
    Reduced,
}

impl Quality {
    /// [`Reduced`](Self::Reduced) on a [board](Caps::board), under a board's profile, with 16-bit floats, and with
    /// fewer than 20 fragment uniform rows.
    pub fn of(caps: &Caps) -> Self {
        if caps.board().is_some() || has_half_precision(caps) || has_few_rows(caps) {
            Self::Reduced
        } else {
            Self::Full
        }
    }
}

impl fmt::Display for Quality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Full => "full",
            Self::Reduced => "reduced",
        })
    }
}

/// The value of a material's `REDUCED` switch.
pub(crate) fn is_reduced(caps: &Caps) -> bool {
    Quality::of(caps) == Quality::Reduced
}

/// Whether even a reduced variant may have to go without one of its inputs.
pub(crate) fn has_few_rows(caps: &Caps) -> bool {
    caps.limits.shader.fragment_rows < FULL_ROWS
}

/// Whether the fragment stage has 16-bit floats, or is to be treated so.
pub(crate) fn has_half_precision(caps: &Caps) -> bool {
    caps.precision() == Precision::Approximate || caps.board() == Some(Profile::Mali400)
}

/// As many of the `wanted` texels along a shadow map's edge as the fragment stage can tell apart.
pub(crate) fn shadow_size(caps: &Caps, wanted: u32) -> u32 {
    if has_half_precision(caps) { wanted.min(HALF_PRECISION_SHADOW_SIZE) } else { wanted }
}

/// What to take from a surface's depth, from 0 to 1, so that rounding does not make it shadow itself.
pub(crate) fn shadow_bias(caps: &Caps) -> f32 {
    if has_half_precision(caps) { HALF_PRECISION_SHADOW_BIAS } else { 0.0 }
}
