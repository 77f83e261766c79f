//! WGSL's 32-bit integers on GLSL ES 100, whose `int` has no bit operators, does not wrap, and may really be a float.
//!
//! An integer is either *small*, and held in an `int` that stays within 2^24 of zero, or *wide*, and held as two floats
//! of 16 bits each. A small `u32` holds its bits as an `i32` would, so `0u - 1u` is -1.
//!
//! 1. [`flow`] works out a [`fact`] about every variable: the range that it is proven to keep, and the one that it is
//!    likely to keep when the inputs are modest.
//! 2. [`widths`] groups the values that are not proven small by what is computed from what. A group is wide if any
//!    member is likely to be large, or is taken apart into bits. Every other group is assumed small.
//! 3. [`rewrite`] writes each operation in the form that its operands and result call for.
//!
//! Afterwards no `Uint`, `Bitcast`, bit operator, shift, integer `%` or `Math` of integers is left, and `Convert` and
//! the integer operators mean what they do in GLSL. Inputs, outputs and uniform reads are floats. An index is an `Int`
//! that is not yet clamped.

mod as_floats;
mod builtins;
mod fact;
mod flow;
mod operators;
mod rewrite;
mod stage_io;
#[cfg(test)]
mod tests;
mod value;
mod widths;

pub(crate) use as_floats::as_floats;

use crate::glsl::tree::{Expr, Program, Type};

/// Stands for an integer that is put together from halves.
const FROM_HALVES: &str = "tc_from_halves";

pub(crate) fn run(program: &mut Program) {
    let flow = flow::Flow::of(program);
    let (widths, statements) = widths::Widths::of(program, flow);
    rewrite::run(program, &widths, statements);
}

/// The integers of type `ty` whose halves are the floats `low` and `high`, for passes that come before [`run`].
pub(super) fn from_halves(low: Expr, high: Expr, ty: Type) -> Expr {
    Expr::named(FROM_HALVES, vec![low, high], ty)
}
