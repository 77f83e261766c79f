//! Gives integers WGSL's meaning in GLSL 300 and 330, which leave the edge cases undefined and lack most bit functions.
//!
//! A guard is left out where the operands' ranges show that it cannot matter.

use crate::glsl::analysis::{Range, Ranges};
use crate::glsl::tree::{Binary, Expr, Math, Op, Program, Rewriter, Scalar};

const LIBRARY: &str = include_str!("es3_integers.glsl");

pub(crate) fn run(program: &mut Program) {
    let takes_integer = |expr: &Expr| matches!(expr.op, Op::Math(_)) && expr.args[0].ty.is_integer();
    let computes_integer = |expr: &Expr| expr.ty.is_integer() && !expr.args.is_empty();
    if !program.contains(|expr| computes_integer(expr) || takes_integer(expr)) {
        return;
    }
    let ranges = Ranges::of_program(program);
    program.rewrite_exprs(&mut |cx, expr| {
        let from = expr.args.first().and_then(|arg| arg.ty.scalar());
        match expr.op {
            Op::Binary(op @ (Binary::Divide | Binary::Modulo)) if expr.ty.is_integer() => divide(cx, &ranges, op, expr),
            Op::Binary(op @ (Binary::ShiftLeft | Binary::ShiftRight))
                if !ranges.of(&expr.args[1]).within(0.0, 31.0) =>
            {
                let [value, count] = expr.operands();
                value.binary(op, count.binary(Binary::And, Expr::uint(31)))
            }
            Op::Convert if from == Some(Scalar::Float) && expr.ty.is_integer() => saturate(&ranges, expr),
            Op::Math(function) => math(cx, &ranges, function, expr),
            _ => expr,
        }
    });
}

fn divide(cx: &mut Rewriter, ranges: &Ranges, op: Binary, expr: Expr) -> Expr {
    let (ty, left, right) = (expr.ty.clone(), ranges.of(&expr.args[0]), ranges.of(&expr.args[1]));
    // GLSL leaves open a divisor of zero, the overflow that one of -1 can give, and `%` of any negative operand.
    let is_defined = match op {
        Binary::Divide => right.low > 0.0 || right.high < -1.0,
        _ => right.low > 0.0 && left.low >= 0.0,
    };
    if is_defined {
        return expr;
    }
    let [a, b] = expr.operands();
    if ty.scalar() == Some(Scalar::Uint) {
        return a.binary(op, Expr::math(Math::Max, vec![b, Expr::uint(1)]));
    }
    let name = if op == Binary::Divide { "tc_divide" } else { "tc_modulo" };
    cx.call_generic(LIBRARY, name, vec![a.splat(ty.components()), b.splat(ty.components())], ty)
}

/// A float beyond an integer type converts to the nearest value that both types have.
fn saturate(ranges: &Ranges, mut expr: Expr) -> Expr {
    let all = Range::of_type(&expr.ty);
    let (low, high) = (all.low as f32, (all.high as f32).next_down());
    if !ranges.of(&expr.args[0]).within(low.into(), high.into()) {
        expr.args[0] = expr.args[0].take().clamp(low, high);
    }
    expr
}

fn math(cx: &mut Rewriter, ranges: &Ranges, function: Math, mut expr: Expr) -> Expr {
    let ty = expr.ty.clone();
    let signed = ty.scalar() == Some(Scalar::Int);
    let name = match function {
        Math::Abs if ty.scalar() == Some(Scalar::Uint) => return expr.args.remove(0),
        Math::Clamp if ty.is_integer() && ranges.of(&expr.args[1]).high > ranges.of(&expr.args[2]).low => {
            let [value, low, high] = expr.operands();
            return Expr::math(Math::Min, vec![Expr::math(Math::Max, vec![value, low]), high]);
        }
        Math::Dot if ty.is_integer() => {
            let [a, b] = expr.operands();
            let products = cx.temporary("products", a.binary(Binary::Multiply, b));
            let rest = (1..products.ty.components()).map(|component| products.clone().component(component));
            return rest.fold(products.clone().component(0), |sum, product| sum.binary(Binary::Add, product));
        }
        Math::FirstLeadingBit if signed => {
            // For a negative number it is the first zero that counts.
            let value = cx.save(expr.args.remove(0));
            expr.args.push(value.clone().binary(Binary::ExclusiveOr, value.binary(Binary::ShiftRight, Expr::uint(31))));
            return on_bits(cx, "tc_first_leading_bit", expr);
        }
        Math::ExtractBits if signed => "tc_extract_signed_bits",
        Math::ExtractBits => "tc_extract_bits",
        Math::InsertBits => return on_bits(cx, "tc_insert_bits", expr),
        Math::CountOneBits => return on_bits(cx, "tc_count_ones", expr),
        Math::CountLeadingZeros => return on_bits(cx, "tc_leading_zeros", expr),
        Math::CountTrailingZeros => return on_bits(cx, "tc_trailing_zeros", expr),
        Math::FirstLeadingBit => return on_bits(cx, "tc_first_leading_bit", expr),
        Math::FirstTrailingBit => return on_bits(cx, "tc_first_trailing_bit", expr),
        Math::ReverseBits => return on_bits(cx, "tc_reverse_bits", expr),
        Math::Pack4xI8 | Math::Pack4xU8 => return on_bits(cx, "tc_pack_bytes", expr),
        Math::Pack4xI8Clamp => "tc_pack4xi8_clamp",
        Math::Pack4xU8Clamp => "tc_pack4xu8_clamp",
        Math::Pack4x8unorm => "tc_pack4x8unorm",
        Math::Pack4x8snorm => "tc_pack4x8snorm",
        Math::Pack2x16unorm => "tc_pack2x16unorm",
        Math::Pack2x16snorm => "tc_pack2x16snorm",
        Math::Pack2x16float => "tc_pack2x16float",
        Math::Unpack4xI8 => "tc_unpack4xi8",
        Math::Unpack4xU8 => "tc_unpack4xu8",
        Math::Unpack4x8unorm => "tc_unpack4x8unorm",
        Math::Unpack4x8snorm => "tc_unpack4x8snorm",
        Math::Unpack2x16unorm => "tc_unpack2x16unorm",
        Math::Unpack2x16snorm => "tc_unpack2x16snorm",
        Math::Unpack2x16float => "tc_unpack2x16float",
        Math::Dot4I8Packed => "tc_dot4_signed",
        Math::Dot4U8Packed => "tc_dot4_unsigned",
        _ => return expr,
    };
    cx.call_generic(LIBRARY, name, expr.args, ty)
}

/// Calls a helper that is written for unsigned numbers. Conversions between the two kinds keep the bits.
fn on_bits(cx: &mut Rewriter, name: &str, expr: Expr) -> Expr {
    let args = expr.args.into_iter().map(|arg| arg.convert(Scalar::Uint)).collect();
    let result = cx.call_generic(LIBRARY, name, args, expr.ty.with_scalar(Scalar::Uint));
    result.convert(expr.ty.scalar().unwrap_or(Scalar::Uint))
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[test]
    fn only_a_divisor_that_may_be_zero_is_guarded() {
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { let n = bitcast<i32>(x); return f32(n / 3 + 3 / n); }",
            "n / 3 + tc_divide(3, n)",
        );
    }

    #[test]
    fn a_conversion_saturates() {
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { return f32(u32(x)); }",
            "uint(clamp(x, 0.0, 4294967000.0))",
        );
    }

    #[test]
    fn a_shift_count_wraps() {
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { let n = bitcast<u32>(x); return f32(n << n); }",
            "n << (n & 31u)",
        );
    }
}
