//! What a device counts and measures.

use crate::Label;
use std::time::Duration;

/// What the device did between two calls of [`Device::take_stats`](crate::Device::take_stats).
///
/// State that was already set, or that no draw uses, does not count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Render and compute passes.
    pub passes: u64,
    /// Draws, direct and indirect.
    pub draws: u64,
    /// Vertices or indices of direct draws, times their instances.
    pub vertices: u64,
    /// Compute dispatches.
    pub dispatches: u64,
    /// Pipelines bound.
    pub pipeline_changes: u64,
    /// Groups bound, a new offset of a recorded uniform included.
    pub group_changes: u64,
    /// Bytes of recorded uniforms and immediates, with their padding.
    pub uniform_bytes: u64,
    /// Bytes written to buffers and textures.
    pub uploaded_bytes: u64,
    /// Pictures that were drawn to a texture and then copied to their window, instead of straight into it.
    pub window_copies: u64,
}

/// How long a timed pass took on the GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The pass's label.
    pub label: Label,
    /// From its start to its end.
    pub duration: Duration,
}
