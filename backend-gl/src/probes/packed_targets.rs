//! A driver may keep RGB565 and RGBA4444 with more bits. What is drawn there would then look finer than elsewhere.

use super::precision::read_drawn;
use crate::api::Storage;
use crate::transfer::{Transfer, clear};
use tercet_renderer_core::backend::BackendResult;

/// A half lies midway between two steps of either format's red, which are eight or more of 255 apart.
pub(super) fn rounds_to_its_bits(transfer: &mut Transfer, storage: Storage) -> BackendResult<bool> {
    let texel =
        read_drawn(transfer, storage, [1, 1], |transfer, to| clear::channels(transfer, to, [true; 4], [0.5; 4]))?;
    Ok(texel[0].abs_diff(128) > 2)
}
