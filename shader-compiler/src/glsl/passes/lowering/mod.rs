//! Passes that replace what a dialect lacks, or defines differently from WGSL.
//!
//! Those named `es2_` emulate a whole family of operations. Those named `es3_` fill the gaps in a dialect's own.

pub(super) mod array_values;
pub(super) mod componentwise;
pub(super) mod constant_tables;
pub(super) mod continuing;
pub(super) mod deep_structs;
pub(super) mod es2_integers;
pub(super) mod es2_textures;
pub(super) mod es3_integers;
pub(super) mod es3_textures;
pub(super) mod flat_varyings;
pub(super) mod float_bits;
pub(super) mod floats;
pub(super) mod hoist_uniform_reads;
pub(super) mod indexing;
pub(crate) mod loop_limits;
pub(crate) mod loops;
pub(super) mod matrices;
pub(super) mod nested_arrays;
pub(crate) mod stage_io;
pub(super) mod switches;
pub(super) mod uniform_blocks;
pub(super) mod uniform_rows;
mod uniforms;
