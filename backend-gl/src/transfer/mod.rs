//! Moves texels without a pipeline: clears, copies, resolves, mipmaps and read-backs.
//!
//! Each picks a route from what the context can do. All that write a texture on the GPU can be tried in a
//! [dry run](Transfer::dry_run), so that a submission is refused before any of it runs.

pub(crate) mod blit;
pub(crate) mod borders;
pub(crate) mod clear;
pub(crate) mod copy;
pub(crate) mod mipmaps;
mod primitives;
pub(crate) mod readback;
mod scratch;

pub(crate) use primitives::{Transfer, TransferCache};
