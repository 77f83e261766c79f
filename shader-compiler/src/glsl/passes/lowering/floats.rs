//! Lowers the float operations that a dialect lacks, or defines differently from WGSL.

use crate::glsl::analysis::Ranges;
use crate::glsl::tree::{Binary, Expr, Math, Op, Program, Rewriter, Scalar, Type, Unary};
use tercet_shader_types::glsl::extension;

const LIBRARY: &str = include_str!("floats.glsl");

pub(crate) fn run(program: &mut Program) {
    let ranges = program.contains(has_bounds_to_check).then(|| Ranges::of_program(program));
    program.rewrite_exprs(&mut |cx, expr| match expr.op {
        Op::Binary(Binary::Modulo) if !expr.ty.is_integer() => {
            let args = expr.args.into_iter().map(|arg| arg.splat(expr.ty.components())).collect();
            helper(cx, "tc_remainder", args)
        }
        Op::Math(function) => math(cx, ranges.as_ref(), function, expr),
        Op::Derivative(_) if !cx.abilities().derivatives => {
            cx.require_extension(extension::DERIVATIVES);
            expr
        }
        _ => expr,
    });
}

/// GLSL leaves `smoothstep` and `clamp` undefined unless their bounds rise.
fn has_bounds_to_check(expr: &Expr) -> bool {
    match expr.op {
        Op::Math(Math::Clamp) if !expr.ty.is_integer() => {
            expr.args[1].as_number().zip(expr.args[2].as_number()).is_none_or(|(low, high)| low > high)
        }
        _ => expr.op == Op::Math(Math::SmoothStep),
    }
}

/// Calls a helper whose result has the type of its first argument.
fn helper(cx: &mut Rewriter, name: &str, args: Vec<Expr>) -> Expr {
    let ty = args[0].ty.clone();
    cx.call_generic(LIBRARY, name, args, ty)
}

fn trunc(cx: &mut Rewriter, x: Expr) -> Expr {
    if cx.abilities().extended_math { Expr::math(Math::Trunc, vec![x]) } else { helper(cx, "tc_trunc", vec![x]) }
}

fn math(cx: &mut Rewriter, ranges: Option<&Ranges>, function: Math, mut expr: Expr) -> Expr {
    let ty = expr.ty.clone();
    match function {
        Math::Saturate => expr.args.remove(0).clamp(0.0, 1.0),
        Math::Fma => {
            let [a, b, c] = expr.operands();
            a.binary(Binary::Multiply, b).binary(Binary::Add, c)
        }
        Math::SmoothStep
            if ranges.is_none_or(|ranges| ranges.of(&expr.args[0]).high >= ranges.of(&expr.args[1]).low) =>
        {
            helper(cx, "tc_smoothstep", expr.args)
        }
        Math::Clamp
            if has_bounds_to_check(&expr)
                && ranges.is_none_or(|ranges| ranges.of(&expr.args[1]).high > ranges.of(&expr.args[2]).low) =>
        {
            let [x, low, high] = expr.operands();
            Expr::math(Math::Min, vec![Expr::math(Math::Max, vec![x, low]), high])
        }
        Math::Modf => {
            let x = cx.save(expr.args.remove(0));
            let whole = trunc(cx, x.clone());
            let whole = cx.temporary("whole", whole);
            Expr::construct(ty, vec![x.binary(Binary::Subtract, whole.clone()), whole])
        }
        Math::Frexp => {
            let x = cx.save(expr.args.remove(0));
            let exponent = helper(cx, "tc_exponent", vec![x.clone()]);
            let exponent = cx.temporary("exponent", exponent);
            let fraction = helper(cx, "tc_ldexp", vec![x, exponent.clone().unary(Unary::Negate)]);
            Expr::construct(ty, vec![fraction, exponent.clamp(-256.0, 256.0).convert(Scalar::Int)])
        }
        Math::Ldexp => {
            let [x, exponent] = expr.operands();
            helper(cx, "tc_ldexp", vec![x, exponent.convert(Scalar::Float)])
        }
        Math::QuantizeToF16 => helper(cx, "tc_quantize_to_f16", expr.args),
        Math::Trunc => trunc(cx, expr.args.remove(0)),
        _ if cx.abilities().extended_math => expr,
        Math::Round => helper(cx, "tc_round", expr.args),
        Math::Sinh => helper(cx, "tc_sinh", expr.args),
        Math::Cosh => helper(cx, "tc_cosh", expr.args),
        Math::Tanh => helper(cx, "tc_tanh", expr.args),
        Math::Asinh => helper(cx, "tc_asinh", expr.args),
        Math::Acosh => helper(cx, "tc_acosh", expr.args),
        Math::Atanh => helper(cx, "tc_atanh", expr.args),
        Math::Determinant => {
            let size = expr.args[0].ty.elements().map_or(0, |(_, columns)| columns);
            cx.call_generic(LIBRARY, &format!("tc_determinant{size}"), expr.args, Type::FLOAT)
        }
        _ => expr,
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::{check, check_for};
    use tercet_shader_types::Target;

    #[test]
    fn a_remainder_takes_the_sign_of_its_left_side() {
        check(run, "fn f(x: f32) -> f32 { return x % 2.0; }", "return tc_remainder(x, 2.0);");
    }

    #[test]
    fn only_edges_that_may_fall_need_a_helper() {
        check(
            run,
            "fn f(x: f32) -> f32 { return smoothstep(0.0, 1.0, x) + smoothstep(1.0, 0.0, x); }",
            "return smoothstep(0.0, 1.0, x) + tc_smoothstep(1.0, 0.0, x);",
        );
    }

    #[test]
    fn only_bounds_that_may_fall_split_a_clamp() {
        check(
            run,
            "fn f(x: f32) -> f32 { return clamp(x, 0.0, 1.0) + clamp(0.5, x, 1.0); }",
            "return clamp(x, 0.0, 1.0) + min(max(0.5, x), 1.0);",
        );
    }

    #[test]
    fn halves_round_to_even() {
        check(run, "fn f(x: f32) -> f32 { return round(x); }", "return tc_round(x);");
        check_for(Target::Glsl300, &[run], "fn f(x: f32) -> f32 { return round(x); }", "return roundEven(x);");
    }
}
