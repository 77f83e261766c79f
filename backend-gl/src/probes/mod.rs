//! Finds out by drawing, as the device opens, what a driver's answers do not settle.

mod control;
mod formats;
mod packed_targets;
mod precision;

pub(crate) use control::answer_without_gpu;

use crate::transfer::Transfer;
use tercet_renderer_core::Adapter;
use tercet_renderer_core::backend::{BackendResult, OpenOptions};

/// Corrects the abilities and formats of `gl`, or refuses the GPU.
pub(crate) fn run(transfer: &mut Transfer, adapter: &Adapter, options: &OpenOptions) -> BackendResult {
    let overrides = &options.overrides;
    if !transfer.gl.abilities.exact_arithmetic() {
        precision::measure_arithmetic(transfer, adapter, options)?;
        precision::measure_frag_coord(transfer, overrides)?;
    }
    formats::try_all(transfer, overrides)
}
