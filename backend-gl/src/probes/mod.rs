//! Finds out by drawing, as the device opens, what a driver's answers do not settle.

mod formats;
mod packed_targets;
mod precision;

use crate::api::context::Driver;
use crate::transfer::Transfer;
use tercet_renderer_core::backend::{BackendResult, Overrides};

/// Corrects the abilities and formats of `gl`, or refuses the GPU.
pub(crate) fn run(transfer: &mut Transfer, driver: &Driver, overrides: &Overrides) -> BackendResult {
    if !transfer.gl.abilities.exact_arithmetic() {
        precision::measure_arithmetic(transfer, &driver.renderer, overrides)?;
        precision::measure_frag_coord(transfer, overrides)?;
    }
    formats::try_all(transfer, overrides)
}
