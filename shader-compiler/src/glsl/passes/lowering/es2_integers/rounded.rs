//! Operations on integers that are held as their nearest float.
//!
//! Rounding keeps the order of numbers, and changes no small one. So a mode, a count or an index that is only compared,
//! clamped or made a float costs one float, however large it is.

use super::fact::{Fact, LIMIT};
use super::value::{Form, Value, whole_part};
use super::widths::Width;
use crate::glsl::tree::{Expr, Math, Op, Rewriter, Scalar, Type, is_comparison};

/// Whether rounded operands give the operation's rounded result, and the exact one where that is small or no integer.
pub(super) fn is_safe(expr: &Expr, arg: &dyn Fn(usize) -> Fact) -> bool {
    // No other integer is rounded to such a one.
    let is_distinct = |index: usize| {
        let least = if expr.args[index].ty.scalar() == Some(Scalar::Uint) { 0.0 } else { 1.0 - LIMIT };
        arg(index).is_small() && arg(index).proven.within(least, LIMIT - 1.0)
    };
    match expr.op {
        Op::Literal(_) | Op::Construct | Op::Select | Op::Math(Math::Min | Math::Max | Math::Clamp | Math::Sign) => {
            true
        }
        Op::Convert | Op::Bitcast if expr.ty.is_integer() && expr.args[0].ty.is_integer() => arg(0).is_non_negative(),
        Op::Convert => true,
        Op::Binary(op) => is_comparison(op) && (is_distinct(0) || is_distinct(1)),
        _ => false,
    }
}

/// An operation that [`is_safe`], other than a change of an integer's sign. Its result has this `width`.
pub(super) fn lower(cx: &mut Rewriter, expr: &Expr, args: Vec<Value>, width: Width) -> Form {
    let form = if width == Width::Rounded { Form::Rounded } else { Form::Whole };
    if expr.op == Op::Convert && !expr.args[0].ty.is_integer() {
        return form(whole_part(cx, args[0].clone(), &expr.ty));
    }
    // A loop's limit is converted once, where its counter would be in each iteration.
    let fits_int = |value: &Value| {
        !value.is_wide() && value.fact.proven.high <= LIMIT && (!value.unsigned || value.fact.is_non_negative())
    };
    let is_counter = |value: &Value| matches!(value.form, Form::Plain(Expr { op: Op::Var(_), .. }));
    if matches!(expr.op, Op::Binary(_)) && args.iter().all(fits_int) && args.iter().any(is_counter) {
        let args = args.into_iter().map(|value| value.narrowed(cx).plain()).collect();
        return Form::Plain(Expr::new(expr.op.clone(), args, expr.ty.clone()));
    }
    let as_float =
        |(arg, value): (&Expr, Value)| if arg.ty.is_integer() { value.nearest_floats(cx) } else { value.plain() };
    let mut args: Vec<Expr> = expr.args.iter().zip(args).map(as_float).collect();
    let ty: Type = if expr.ty.is_integer() { expr.ty.with_scalar(Scalar::Float) } else { expr.ty.clone() };
    let result = match expr.op {
        Op::Convert if ty == args[0].ty => args.remove(0),
        Op::Math(Math::Clamp) => {
            let high = args.remove(2);
            Expr::math(Math::Min, vec![Expr::math(Math::Max, args), high])
        }
        _ => Expr::new(expr.op.clone(), args, ty),
    };
    if expr.ty.is_integer() { form(result) } else { Form::Plain(result) }
}
