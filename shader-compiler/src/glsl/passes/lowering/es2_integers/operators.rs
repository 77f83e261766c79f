//! Integer operations that work component-wise.
//!
//! Each has a general form, on the halves of one component. Most also have a cheaper one for small values.

use super::fact::{Fact, LIMIT, reads_unsigned};
use super::value::{Form, HALVES, LIBRARY, Value, call, constant_bits, gather, halves, saturated, scatter, whole_part};
use super::widths::Width;
use super::{builtins, rounded};
use crate::glsl::tree::{Binary, Expr, Math, Op, Rewriter, Scalar, Type, Unary, is_shift};

/// Up to here, adding a half to the dividend outweighs the error of a float division.
const SHORT_DIVIDEND: f64 = 1_048_576.0;

pub(super) fn lower(cx: &mut Rewriter, expr: &Expr, args: Vec<Value>, fact: Fact, width: Width) -> Form {
    let is_small = |(index, arg): (usize, &Value)| {
        if reads_unsigned(expr, index) { arg.is_plain_number() } else { !arg.is_wide() }
    };
    let from_integer = expr.args.first().is_some_and(|arg| arg.ty.is_integer());
    if matches!(expr.op, Op::Convert | Op::Bitcast) && from_integer && expr.ty.is_integer() {
        return args[0].form.clone();
    }
    if width == Width::Rounded || args.iter().any(Value::is_rounded) {
        return rounded::lower(cx, expr, args, width);
    }
    let wide = width == Width::Wide;
    if !wide && args.iter().enumerate().all(is_small) && has_small_way(expr, &args) {
        return small(cx, expr, args);
    }
    let orders = matches!(expr.op, Op::Binary(_) | Op::Math(Math::Min | Math::Max | Math::Clamp));
    if !wide && orders && rounded::is_safe(expr, &|index| args[index].fact) {
        return rounded::lower(cx, expr, args, width);
    }
    let count = usize::from(expr.ty.components());
    let components: Vec<Form> = if expr.op == Op::Construct {
        let repeats = args.len() == 1;
        let parts = args.into_iter().flat_map(|arg| if repeats { arg.spread(cx, count) } else { arg.components(cx) });
        parts.map(|component| component.form).collect()
    } else if expr.op == Op::Convert && expr.args[0].ty.scalar() == Some(Scalar::Float) {
        let whole = whole_part(cx, args[0].clone(), &expr.ty);
        scatter(cx, whole).into_iter().map(|whole| Form::Wide(call(cx, "tc_widen", vec![whole], HALVES))).collect()
    } else {
        let args: Vec<Vec<Value>> = args.into_iter().map(|arg| arg.spread(cx, count)).collect();
        let operands = |component: usize| args.iter().map(|arg| arg[component].clone()).collect();
        (0..count).map(|component| on_halves(cx, expr, operands(component))).collect()
    };
    let components = components.into_iter().map(|form| Value { form, fact, unsigned: false });
    if !expr.ty.is_integer() {
        Form::Plain(Expr::construct(expr.ty.clone(), components.map(Value::plain).collect()))
    } else if wide {
        let components = components.map(|component| component.wide(cx)).collect();
        Form::Wide(gather(cx, components))
    } else {
        let components = components.map(|component| component.narrowed(cx).whole()).collect();
        Form::Whole(Expr::construct(Type::vec(expr.ty.components()), components))
    }
}

fn has_small_way(expr: &Expr, args: &[Value]) -> bool {
    match expr.op {
        Op::Binary(Binary::ShiftRight) if args[0].fact.proven.within(-65536.0, 65535.0) => true,
        Op::Binary(Binary::ShiftLeft | Binary::ShiftRight) => args[1].fact.proven.within(0.0, 16.0),
        Op::Binary(Binary::And) => constant_mask(expr)
            .is_some_and(|mask| is_run_of_ones(mask) && (f64::from(mask) < LIMIT || mask.leading_ones() >= 16)),
        Op::Binary(Binary::InclusiveOr | Binary::ExclusiveOr) | Op::Bitcast => false,
        Op::Math(function) => matches!(function, Math::Abs | Math::Sign | Math::Min | Math::Max | Math::Clamp),
        _ => true,
    }
}

/// The bits of the right operand.
fn constant_mask(expr: &Expr) -> Option<u32> {
    expr.args[1].as_number().map(|mask| mask as i64 as u32)
}

fn small(cx: &mut Rewriter, expr: &Expr, mut args: Vec<Value>) -> Form {
    let ty = if expr.ty.is_integer() { expr.ty.with_scalar(Scalar::Int) } else { expr.ty.clone() };
    match expr.op {
        Op::Convert if ty.scalar() == Some(Scalar::Float) => Form::Plain(args.remove(0).whole()),
        Op::Convert if expr.args[0].ty.scalar() == Some(Scalar::Float) => {
            Form::Plain(saturated(args.remove(0), &expr.ty).convert(Scalar::Int))
        }
        Op::Binary(Binary::And) => Form::Whole(masked(args.remove(0).whole(), constant_mask(expr).unwrap_or_default())),
        Op::Unary(Unary::BitwiseNot) => Form::Plain(Expr::int(-1).binary(Binary::Subtract, args.remove(0).plain())),
        Op::Binary(op @ (Binary::Divide | Binary::Modulo)) => {
            Form::Whole(divide(cx, op, args.remove(0), args.remove(0), ty.components()))
        }
        Op::Binary(op @ (Binary::ShiftLeft | Binary::ShiftRight)) => {
            shift(cx, op, args.remove(0), short_count(args.remove(0)))
        }
        Op::Math(Math::Clamp) => {
            let [value, low, high] = [(); 3].map(|()| args.remove(0).whole());
            Form::Whole(Expr::math(Math::Min, vec![Expr::math(Math::Max, vec![value, low]), high]))
        }
        Op::Math(function) => Form::Whole(Expr::math(function, args.into_iter().map(Value::whole).collect())),
        _ => Form::Plain(Expr::new(expr.op.clone(), args.into_iter().map(Value::plain).collect(), ty)),
    }
}

pub(super) fn floor(value: Expr) -> Expr {
    Expr::math(Math::Floor, vec![value])
}

/// Wraps a difference that is never negative in `abs`. Otherwise a driver may regroup its terms with the sum around it,
/// where they can pass 24 bits and be rounded.
pub(super) fn sealed(difference: Expr) -> Expr {
    Expr::math(Math::Abs, vec![difference])
}

/// Exact when the divisor is a power of two.
pub(super) fn modulo(value: Expr, divisor: f32) -> Expr {
    let ty = value.ty.clone();
    sealed(Expr::named("mod", vec![value, Expr::float(divisor)], ty))
}

pub(super) fn generic(cx: &mut Rewriter, name: &str, args: Vec<Expr>) -> Expr {
    let ty = args[0].ty.clone();
    cx.call_generic(LIBRARY, name, args, ty)
}

/// GLSL's own `/` will not do: where an `int` is a float, it multiplies by a rounded reciprocal.
fn divide(cx: &mut Rewriter, op: Binary, a: Value, b: Value, components: u8) -> Expr {
    let non_negative = a.fact.is_non_negative() && b.fact.is_non_negative();
    let (dividend, divisor) = (a.fact.proven, b.fact.proven);
    let (mut a, mut b) = (a.whole().splat(components), b.whole().splat(components));
    if non_negative
        && let Some(power) = b.as_number()
        && (power as u32).is_power_of_two()
    {
        let power = power as f32;
        return if op == Binary::Divide { floor(a.binary(op, Expr::float(power))) } else { modulo(a, power) };
    }
    if divisor.low <= 0.0 && divisor.high >= 0.0 {
        b = generic(cx, "tc_nonzero", vec![b]);
    }
    if op == Binary::Modulo {
        (a, b) = (cx.save(a), cx.save(b));
    }
    let name = match non_negative {
        true if dividend.high <= SHORT_DIVIDEND => "tc_short_quotient",
        true => "tc_quotient",
        false => "tc_signed_quotient",
    };
    let quotient = generic(cx, name, vec![a.clone(), b.clone()]);
    if op == Binary::Divide {
        return quotient;
    }
    let size = sealed(a.clone().binary(Binary::Subtract, quotient.binary(Binary::Multiply, b)));
    if non_negative { size } else { Expr::math(Math::Sign, vec![a]).binary(Binary::Multiply, size) }
}

/// A shift's count, up to 16. A longer shift to the right leaves no more of a value that has 16 bits.
fn short_count(count: Value) -> Expr {
    let range = count.fact.proven;
    let count = count.whole();
    match count.as_number() {
        _ if range.within(0.0, 16.0) => count,
        Some(number) => Expr::float(number.rem_euclid(32.0).min(16.0) as f32),
        None => Expr::math(Math::Min, vec![modulo(count, 32.0), Expr::float(16.0)]),
    }
}

/// By at most 16 places.
fn shift(cx: &mut Rewriter, op: Binary, value: Value, count: Expr) -> Form {
    match (op, count.as_number()) {
        (Binary::ShiftLeft, Some(count)) => {
            Form::Plain(value.plain().binary(Binary::Multiply, Expr::int(1 << count as u32)))
        }
        (Binary::ShiftLeft, None) => {
            Form::Whole(value.whole().binary(Binary::Multiply, generic(cx, "tc_power", vec![count])))
        }
        (_, Some(count)) => Form::Whole(floor(value.whole().binary(Binary::Divide, Expr::float(count.exp2() as f32)))),
        (_, None) => {
            Form::Whole(floor(value.whole().binary(Binary::Multiply, generic(cx, "tc_inverse_power", vec![count]))))
        }
    }
}

/// One component of any operation but a constructor, or a conversion from floats.
fn on_halves(cx: &mut Rewriter, expr: &Expr, mut args: Vec<Value>) -> Form {
    let first = args.remove(0);
    match (&expr.op, expr.args[0].ty.scalar(), expr.ty.scalar()) {
        (Op::Convert, Some(Scalar::Bool), _) => Form::Whole(first.plain().convert(Scalar::Float)),
        (Op::Convert, _, Some(Scalar::Bool)) => {
            Form::Plain(Value { unsigned: true, ..first }.nearest_float(cx).binary(Binary::NotEqual, Expr::float(0.0)))
        }
        (Op::Convert, ..) => Form::Plain(first.nearest_float(cx)),
        (Op::Bitcast, Some(Scalar::Float), _) => Form::Wide(call(cx, "tc_float_bits", vec![first.plain()], HALVES)),
        (Op::Bitcast, ..) => {
            let bits = first.wide(cx);
            Form::Plain(call(cx, "tc_float_from_bits", vec![bits], Type::FLOAT))
        }
        (Op::Select, ..) => Form::Wide(Expr::select(first.plain(), args.remove(0).wide(cx), args.remove(0).wide(cx))),
        (Op::Unary(Unary::Negate), ..) => {
            let negated = first.wide(cx).unary(Unary::Negate);
            Form::Wide(carry(cx, negated))
        }
        (Op::Unary(_), ..) => Form::Wide(Expr::float(65535.0).binary(Binary::Subtract, first.wide(cx))),
        (&Op::Binary(op), ..) => binary(cx, op, first, args.remove(0)),
        (&Op::Math(function), ..) => builtins::on_halves(cx, function, first, args),
        (op, ..) => unreachable!("{op:?} only moves values, which `rewrite` lowers"),
    }
}

pub(super) fn carry(cx: &mut Rewriter, sums: Expr) -> Expr {
    call(cx, "tc_carry", vec![sums], HALVES)
}

fn binary(cx: &mut Rewriter, op: Binary, a: Value, b: Value) -> Form {
    let unsigned = a.unsigned;
    let by_kind = |for_unsigned, for_signed| if unsigned { for_unsigned } else { for_signed };
    if let (Binary::ShiftLeft, false, Some(count @ 0.0..32.0)) = (op, a.is_wide(), b.fact.proven.single()) {
        // A power of two changes only the exponent, so this product is exact.
        let product = a.whole().binary(Binary::Multiply, Expr::float(count.exp2() as f32));
        return Form::Wide(call(cx, "tc_widen", vec![product], HALVES));
    }
    let a = a.wide(cx);
    if let (Binary::ShiftRight, true, Some(count @ 16.0..32.0)) = (op, unsigned, b.fact.proven.single()) {
        let low = floor(a.component(1).binary(Binary::Divide, Expr::float((count - 16.0).exp2() as f32)));
        return Form::Wide(halves(low, Expr::float(0.0)));
    }
    if is_shift(op) {
        let name =
            if op == Binary::ShiftLeft { "tc_shift_left" } else { by_kind("tc_shift_right", "tc_signed_shift_right") };
        let count = match (b.is_wide(), b.fact.proven.within(0.0, 31.0)) {
            (false, true) => b.whole(),
            (false, false) => modulo(b.whole(), 32.0),
            (true, _) => modulo(b.wide(cx).component(0), 32.0),
        };
        return Form::Wide(call(cx, name, vec![a, count], HALVES));
    }
    let b = b.wide(cx);
    Form::Wide(match op {
        Binary::Add | Binary::Subtract => carry(cx, a.binary(op, b)),
        Binary::Multiply => call(cx, "tc_multiply", vec![a, b], HALVES),
        Binary::Divide | Binary::Modulo => {
            let (name, divisor) = match constant_bits(&b) {
                Some(power @ 1..=65536) if power.is_power_of_two() => {
                    (by_kind("tc_power_division", "tc_signed_power_division"), Expr::float(power as f32))
                }
                _ => (by_kind("tc_long_division", "tc_signed_long_division"), b),
            };
            let both = call(cx, name, vec![a, divisor], Type::vec(4));
            both.swizzle(if op == Binary::Divide { &[0, 1] } else { &[2, 3] })
        }
        Binary::And | Binary::InclusiveOr | Binary::ExclusiveOr => {
            let (a, b) = (scatter(cx, a), scatter(cx, b));
            let [low, high] = [0, 1].map(|half| bitwise(cx, op, a[half].clone(), b[half].clone()));
            halves(low, high)
        }
        _ => {
            let order = call(cx, by_kind("tc_compare", "tc_signed_compare"), vec![a, b], Type::FLOAT);
            return Form::Plain(order.binary(op, Expr::float(0.0)));
        }
    })
}

/// On 16 bits. A constant that is one run of ones, as most masks are, needs only a little arithmetic.
fn bitwise(cx: &mut Rewriter, op: Binary, a: Expr, b: Expr) -> Expr {
    let (value, other) = if a.as_number().is_some() { (b, a) } else { (a, b) };
    let name = match (op, other.as_number().map(|mask| mask as u32)) {
        (Binary::And, Some(0)) | (Binary::InclusiveOr, Some(0xffff)) => return other,
        (Binary::And, Some(0xffff)) | (_, Some(0)) => return value,
        (Binary::And, Some(mask)) if is_run_of_ones(mask) => return masked(value, mask),
        (Binary::And, _) => "tc_and",
        (Binary::InclusiveOr, _) => "tc_or",
        _ => "tc_xor",
    };
    call(cx, name, vec![value, other], Type::FLOAT)
}

pub(super) fn is_run_of_ones(mask: u32) -> bool {
    mask != 0 && ((mask >> mask.trailing_zeros()).wrapping_add(1)).is_power_of_two()
}

/// `value & mask`, for a mask that [`is_run_of_ones`]. Rounding down makes it right for negative values too.
pub(super) fn masked(value: Expr, mask: u32) -> Expr {
    let [unit, field] = [mask.trailing_zeros(), mask.count_ones()].map(|bits| (1u64 << bits) as f32);
    let units = if mask.leading_ones() > 0 {
        floor(value.binary(Binary::Divide, Expr::float(unit)))
    } else if mask & 1 == 1 {
        return modulo(value, field);
    } else {
        let fraction = Expr::math(Math::Fract, vec![value.binary(Binary::Divide, Expr::float(unit * field))]);
        if mask.is_power_of_two() {
            Expr::math(Math::Step, vec![Expr::number(0.5, &fraction.ty), fraction])
        } else {
            floor(fraction.binary(Binary::Multiply, Expr::float(field)))
        }
    };
    units.binary(Binary::Multiply, Expr::float(unit))
}
