//! Respells valid WGSL that naga 31, here or inside wgpu, refuses or translates wrongly.
//!
//! Each file names the fault that it works around, and has a test `naga_still_...` that shows it. When that test fails
//! after an upgrade, delete the file and its line in the list of steps. Faults that no spelling avoids are repaired in
//! `spirv/`.

pub(super) mod aliases;
pub(super) mod endless_loops;
pub(super) mod interpolation;
pub(super) mod long_shifts;
pub(super) mod nested_vectors;
pub(super) mod partial_pointers;
pub(super) mod seeming_constants;
pub(super) mod shift_counts;
pub(super) mod statement_diagnostics;
pub(super) mod zero_values;
