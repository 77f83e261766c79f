//! Facts about a program that several passes need. Each is a snapshot, taken before the pass that uses it.

mod dependencies;
mod induction;
mod loop_bounds;
mod nesting;
mod ranges;
mod size;
mod usage;
mod variance;

pub(super) use dependencies::{Dependencies, Operands};
pub(super) use induction::InductionVariables;
pub(super) use loop_bounds::{Bound, LoopAnalysis, conjuncts, is_plain_exit, loop_exit};
pub(super) use nesting::{DEEPEST_STRUCT, StructDepths};
pub(super) use ranges::{Range, Ranges};
pub(super) use size::{MOST_UNROLLED_ITERATIONS, Size, is_read};
pub(super) use usage::{Usage, called, mentions, written_by};
pub(super) use variance::Variance;
