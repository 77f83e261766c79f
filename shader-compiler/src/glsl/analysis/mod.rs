//! Facts about a program that several passes need. Each is a snapshot, taken before the pass that uses it.

mod counts;
mod ranges;
mod usage;
mod variance;

pub(super) use counts::Counts;
pub(super) use ranges::{Range, Ranges};
pub(super) use usage::{Usage, called, mentions, written_by};
pub(super) use variance::Variance;
