//! Clamps the argument of `tanh`, because several drivers divide two infinities for a large one.

use crate::glsl::tree::{Expr, Math, Op, Program};

/// From here on, the result rounds to 1.
const LARGEST_ARGUMENT: f32 = 15.0;

pub(crate) fn run(program: &mut Program) {
    let is_tanh = |expr: &Expr| expr.op == Op::Math(Math::Tanh);
    program.replace_exprs(is_tanh, |_, expr| {
        let [x] = expr.operands();
        Expr::math(Math::Tanh, vec![x.clamp(-LARGEST_ARGUMENT, LARGEST_ARGUMENT)])
    });
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[test]
    fn the_argument_is_clamped() {
        let source = "fn f(x: f32) -> f32 { return tanh(x); }";
        check_for(Target::Glsl300, &[super::run], source, "return tanh(clamp(x, -15.0, 15.0));");
    }
}
