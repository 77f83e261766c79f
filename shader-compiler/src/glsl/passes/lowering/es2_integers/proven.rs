//! Lends the ranges that [`flow`](super::flow) proves to those who change no code.

use super::fact::Fact;
use super::flow::{Flow, computed};
use crate::glsl::tree::{Expr, Program};

/// Visits each expression after its operands, with the largest size that it and each of them can have, partial sums
/// included. The program's loops must be counted ones.
pub(crate) fn walk_magnitudes<'a>(program: &'a Program, visit: &mut impl FnMut(&'a Expr, f64, &[f64])) {
    let flow = Flow::of(program);
    program.walk(&mut |stmt| stmt.exprs().for_each(|expr| _ = fact(program, &flow, expr, visit)));
}

fn fact<'a>(program: &Program, flow: &Flow, expr: &'a Expr, visit: &mut impl FnMut(&'a Expr, f64, &[f64])) -> Fact {
    let args: Vec<Fact> = expr.args.iter().map(|arg| fact(program, flow, arg, visit)).collect();
    let fact = match flow.read_by(expr) {
        Some(cell) => flow.contents(cell, &expr.ty).unwrap_or(Fact::ANYTHING.normalized(&expr.ty)),
        None => computed(program, expr, &args),
    };
    let operands: Vec<f64> = args.iter().map(|arg| arg.partial_sums.magnitude()).collect();
    visit(expr, fact.partial_sums.magnitude(), &operands);
    fact
}
