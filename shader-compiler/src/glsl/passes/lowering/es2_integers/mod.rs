//! WGSL's 32-bit integers on GLSL ES 100, whose `int` has no bit operators, does not wrap, and may really be a float.
//!
//! An integer has one of three [widths](widths::Width): an `int` that is proven to stay within 2^24 of zero, the nearest
//! float where that cannot change a result, or two floats of 16 bits each. A small `u32` holds its bits as an `i32`
//! would, so `0u - 1u` is -1.
//!
//! 1. For the fast form, [`limits`] bounds the inputs that would otherwise make arithmetic wide.
//! 2. [`flow`] works out a [`fact`] about every variable: the range that it is proven to keep.
//! 3. [`widths`] groups the values that are not small by what is computed from what, and gives each group a width.
//! 4. [`rewrite`] writes each operation in the form that its operands and result call for. Under a mask, [`low_bits`]
//!    leaves out the bits that do not count.
//!
//! Afterwards no `Uint`, `Bitcast`, bit operator, shift, integer `%` or `Math` of integers is left, and `Convert` and
//! the integer operators mean what they do in GLSL. Inputs, outputs and uniform reads are floats. An index is an `Int`
//! that may yet need clamping.

mod as_floats;
mod builtins;
mod fact;
mod flow;
mod limits;
mod low_bits;
mod operators;
mod proven;
mod rewrite;
mod rounded;
mod stage_io;
#[cfg(test)]
mod tests;
mod value;
mod widths;

pub(crate) use as_floats::as_floats;
pub(crate) use proven::walk_magnitudes;

use crate::glsl::tree::{Expr, Form, Program, Type};

/// Stands for an integer that is put together from halves.
const FROM_HALVES: &str = "tc_from_halves";

pub(crate) fn run(program: &mut Program) {
    if program.form == Form::Fast {
        limits::add(program);
    }
    let flow = flow::Flow::of(program);
    let (widths, statements) = widths::Widths::of(program, flow);
    program.overhead += widths.wide_arithmetic;
    rewrite::run(program, &widths, statements);
}

/// The integers of type `ty` whose halves are the floats `low` and `high`, for passes that come before [`run`].
pub(super) fn from_halves(low: Expr, high: Expr, ty: Type) -> Expr {
    Expr::named(FROM_HALVES, vec![low, high], ty)
}
