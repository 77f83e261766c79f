//! Warnings of valid WGSL that can draw a different picture, or none, on a GL backend. They change no code.

pub(super) mod half_precision;
pub(super) mod loop_cap;
pub(super) mod webgl_limits;
