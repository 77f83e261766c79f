//! Targets of one or two channels without `EXT_texture_rg`. They have four, of which the others must stay 0, 0 and 1.
//!
//! ES 2 has one write mask for all targets. It masks the channels that no target has, and the rest are repaired after the
//! pass. Until then only blending can see them.

use crate::api::{Formats, Packing};
use crate::objects::{Attachments, DEPTH};
use crate::transfer::{Transfer, clear};
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{BlendFactor, ColorTarget, Format};

const ALPHA: usize = 3;

fn is_added(format: Format) -> [bool; 4] {
    std::array::from_fn(|channel| channel as u32 >= format.channels())
}

/// The write mask for `target`, which is one of a pipeline's `targets`.
pub(crate) fn write_mask(formats: &Formats, target: &ColorTarget, targets: &[ColorTarget]) -> [bool; 4] {
    std::array::from_fn(|channel| target.write_mask[channel] && !is_added_to_all(formats, targets, channel))
}

fn is_widened(formats: &Formats, target: &ColorTarget) -> bool {
    formats.packing(target.format) == Packing::Widened
}

fn is_added_to_all(formats: &Formats, targets: &[ColorTarget], channel: usize) -> bool {
    targets.iter().all(|target| is_widened(formats, target) && is_added(target.format)[channel])
}

/// Refuses a blend that would read an added alpha which draws can overwrite.
pub(crate) fn check_blending(formats: &Formats, targets: &[ColorTarget]) -> BackendResult {
    use BlendFactor::{DstAlpha, OneMinusDstAlpha, SrcAlphaSaturated};
    let reads_alpha = |factor| matches!(factor, DstAlpha | OneMinusDstAlpha | SrcAlphaSaturated);
    let reads_added_alpha = |target: &ColorTarget| {
        let is_written = target.write_mask[..target.format.channels() as usize].contains(&true);
        let blend = target.blend.filter(|_| is_written && is_widened(formats, target));
        blend.is_some_and(|blend| reads_alpha(blend.color.src) || reads_alpha(blend.color.dst))
    };
    match targets.iter().position(reads_added_alpha) {
        Some(index) if !is_added_to_all(formats, targets, ALPHA) => Err(BackendError::Unsupported(format!(
            "target {index} has no alpha, and without `EXT_texture_rg` a blend cannot read that as 1 beside a target \
             that has one; draw to it in a pass of its own, or use `One` for `DstAlpha` and `Zero` for \
             `OneMinusDstAlpha` and `SrcAlphaSaturated`"
        ))),
        _ => Ok(()),
    }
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
