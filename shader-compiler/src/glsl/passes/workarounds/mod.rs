//! Passes that replace valid GLSL which some driver gets wrong. Each header names the drivers and the fault.
//!
//! They apply whatever the driver, because a compiled material can meet any. `docs/glsl.md` lists them all, with those
//! that are only a choice of form elsewhere: in the table of dialects, in the printer, and in the helpers' texts.

pub(super) mod array_copies;
pub(super) mod bool_conversions;
pub(super) mod dead_loop_exits;
pub(super) mod integer_abs;
pub(super) mod leading_loop_exit;
pub(super) mod lent_matrices;
pub(super) mod long_if_chains;
pub(super) mod matrix_constructors;
pub(super) mod rolled_loops;
pub(super) mod self_assignments;
pub(super) mod struct_array_stores;
pub(super) mod tanh;
