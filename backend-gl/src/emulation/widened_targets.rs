//! Targets of one or two channels without `EXT_texture_rg`. They have four, of which the others must stay 0, 0 and 1.
//!
//! A single target has those masked. ES 2 has one mask for all targets, so several are repaired after the pass.

use crate::api::{Formats, Packing};
use crate::objects::{Attachments, DEPTH};
use crate::transfer::{Transfer, clear};
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{ColorTarget, Format};

fn is_added(format: Format) -> [bool; 4] {
    std::array::from_fn(|channel| channel as u32 >= format.channels())
}

/// The write mask for one of a pipeline's `count` targets.
pub(crate) fn write_mask(formats: &Formats, target: &ColorTarget, count: usize) -> [bool; 4] {
    if count > 1 || formats.packing(target.format) != Packing::Widened {
        return target.write_mask;
    }
    std::array::from_fn(|channel| target.write_mask[channel] && !is_added(target.format)[channel])
}

pub(crate) fn repair(transfer: &mut Transfer, attachments: &Attachments) -> BackendResult {
    if attachments[1].is_none() {
        return Ok(());
    }
    for &target in attachments[..DEPTH].iter().flatten() {
        if target.image.storage.packing() == Packing::Widened {
            clear::channels(transfer, target, is_added(target.format()), [0.0; 4])?;
        }
    }
    Ok(())
}
