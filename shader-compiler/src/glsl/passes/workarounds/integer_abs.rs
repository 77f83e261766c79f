//! Writes `abs` of an `int` as `max(i, -i)`.
//!
//! Intel's drivers for macOS get every such `abs` wrong. NVIDIA's drops that of a square, which can wrap to below zero.

use crate::glsl::tree::{Expr, Math, Op, Program, Unary};

pub(crate) fn run(program: &mut Program) {
    let is_integer_abs = |expr: &Expr| expr.op == Op::Math(Math::Abs) && expr.ty.is_integer();
    program.replace_exprs(is_integer_abs, |cx, expr| {
        let [value] = expr.operands().map(|value| cx.save(value));
        Expr::math(Math::Max, vec![value.clone(), value.unary(Unary::Negate)])
    });
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[test]
    fn only_an_integer_loses_its_abs_and_is_evaluated_once() {
        let source = "fn f(x: f32) -> f32 { return f32(abs(i32(abs(x)))); }";
        check_for(Target::Glsl300, &[super::run], source, "int t = int(abs(x)); return float(max(t, -t));");
    }
}
