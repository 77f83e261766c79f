//! GLSL ES 100 makes integers of floats. The compiler's helpers for that rest on functions that a GPU may compute too
//! coarsely, which `probes::precision` finds out.

use crate::api::Coarse;
use tercet_renderer_core::backend::{BackendError, BackendResult};

/// Refuses a shader whose integers would come out wrong.
pub(crate) fn check(coarse: Coarse, source: &str) -> BackendResult {
    let calls = |helpers: &[&str]| helpers.iter().any(|helper| source.contains(helper));
    if coarse.exp2 && calls(&["tc_flat_power("]) {
        let why =
            "this GPU's `exp2` is too coarse for ES 2 to pass a flat `f32` exactly; pass an integer, or interpolate";
        return Err(BackendError::Unsupported(why.to_owned()));
    }
    let (operation, wgsl) = if coarse.exp2 && calls(&["tc_power("]) {
        ("`exp2`", "shifts by a variable count, bit fields, or bit casts and packing of floats")
    } else if coarse.log2 && calls(&["tc_first_leading_bit("]) {
        ("`log2`", "`firstLeadingBit`, `firstTrailingBit` or the counting of zeros")
    } else if coarse.division && calls(&["tc_short_quotient(", "tc_quotient(", "tc_long_division("]) {
        ("division", "integer division or `%`")
    } else {
        return Ok(());
    };
    Err(BackendError::Unsupported(format!(
        "this GPU's {operation} is too coarse for ES 2 to give exact results of {wgsl}; use floats there"
    )))
}
