//! Finds limits on the inputs under which the fast form's integers are small.

use super::flow::Flow;
use super::widths::{Node, Width, Widths};
use crate::glsl::analysis::{Dependencies, Operands};
use crate::glsl::tree::{Expr, Input, LARGEST_LIMIT, Limits, Program, TYPICAL_INPUT, narrow};
use rustc_hash::FxHashSet;
use std::ops::RangeInclusive;

/// Each input that is tried by itself costs two analyses. Any more share one limit.
const MOST_INPUTS_TRIED: usize = 16;

/// An expression's group and width, in an order that is the same under any limits.
type Choices = Vec<(usize, Width)>;

/// Adds the widest limits that make small all that typical inputs would.
pub(super) fn add(program: &mut Program) {
    let given = program.limits.clone();
    let (mut arithmetic, mut sources) = (FxHashSet::default(), Vec::new());
    let unlimited = analyse(program, &mut |widths, expr, node| {
        if widths.is_wide_for_arithmetic(node.group) {
            arithmetic.insert(widths.root(node.group));
            if expr.args.iter().all(|arg| !arg.ty.is_integer()) || expr.is_indexed_uniform() {
                sources.push((widths.root(node.group), expr.clone()));
            }
        }
    });
    let dependencies = Dependencies::of(program, Operands::OfSize);
    let inputs_of = |groups: &FxHashSet<usize>| {
        let mut inputs =
            dependencies.inputs(sources.iter().filter(|(of, _)| groups.contains(of)).map(|(_, expr)| expr));
        inputs.shift_remove(&Input::Varying);
        inputs.into_iter().collect::<Vec<_>>()
    };
    let mut choices_under = |fixed: &Limits, inputs: &[(Input, bool)], high: f64| {
        program.limits = fixed.clone();
        inputs.iter().for_each(|(input, divides)| narrow(&mut program.limits, input, range(high, *divides)));
        analyse(program, &mut |_, _, _| {})
    };

    // A group that is partly wide anyway would gain too little for a second program.
    let typical = choices_under(&given, &inputs_of(&arithmetic), TYPICAL_INPUT);
    let mut gains = arithmetic;
    for group in still_wide(&unlimited, &typical) {
        gains.remove(&group);
    }
    let mut holds = |fixed: &Limits, inputs: &[(Input, bool)], high: f64| {
        !still_wide(&unlimited, &choices_under(fixed, inputs, high)).any(|group| gains.contains(&group))
    };

    let (mut fixed, mut shared) = (given, inputs_of(&gains));
    for _ in 0..shared.len().min(MOST_INPUTS_TRIED) {
        let (input, divides) = shared.remove(0);
        if holds(&fixed, &shared, TYPICAL_INPUT) {
            continue;
        }
        let mut widest = fixed.clone();
        narrow(&mut widest, &input, range(LARGEST_LIMIT, false));
        if holds(&widest, &shared, TYPICAL_INPUT) {
            fixed = widest;
        } else {
            shared.push((input, divides));
        }
    }
    let mut high = TYPICAL_INPUT;
    for factor in [256.0, 16.0, 4.0, 2.0] {
        if !shared.is_empty() && high * factor <= LARGEST_LIMIT && holds(&fixed, &shared, high * factor) {
            high *= factor;
        }
    }
    shared.iter().for_each(|(input, divides)| narrow(&mut fixed, input, range(high, *divides)));
    program.limits = fixed;
}

/// A divisor may be as far below 1 as `high` is above a typical input.
fn range(high: f64, divides: bool) -> RangeInclusive<f64> {
    (if divides { TYPICAL_INPUT / high } else { -high })..=high
}

/// The groups of `before` of which some value is wide in `after`.
fn still_wide<'a>(before: &'a Choices, after: &'a Choices) -> impl Iterator<Item = usize> + 'a {
    before.iter().zip(after).filter(|(_, (_, width))| *width == Width::Wide).map(|(&(group, _), _)| group)
}

fn analyse(program: &mut Program, visit: &mut impl FnMut(&Widths, &Expr, &Node)) -> Choices {
    let (widths, statements) = Widths::of(program, Flow::of(program));
    let (mut statements, mut choices) = (statements.iter(), Choices::new());
    program.rewrite_stmts(&mut |cx, stmt| {
        for (expr, node) in stmt.exprs().zip(statements.next().into_iter().flatten()) {
            node.walk(expr, &mut |expr, node| {
                choices.push((widths.root(node.group), widths.width(node.group)));
                visit(&widths, expr, node);
            });
        }
        cx.emit(stmt);
    });
    choices
}
