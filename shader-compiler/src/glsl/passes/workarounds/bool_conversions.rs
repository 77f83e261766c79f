//! Spells out the conversions between numbers and booleans, which NVIDIA's driver gets wrong in both directions.

use crate::glsl::tree::{Binary, Expr, Op, Program};

/// The driver holds true as -1, and loses the negation of it on the way into `min`.
pub(crate) fn mask_integers(program: &mut Program) {
    let is_from_bool = |expr: &Expr| expr.op == Op::Convert && expr.ty.is_integer() && expr.args[0].ty.is_bool();
    program.replace_exprs(is_from_bool, |_, expr| {
        let one = Expr::number(1.0, &expr.ty.with_components(1));
        expr.binary(Binary::And, one)
    });
}

/// The driver gets `bool(floor(x))` and its like wrong.
pub(crate) fn compare_with_zero(program: &mut Program) {
    let is_to_bool = |expr: &Expr| expr.op == Op::Convert && expr.ty.is_bool();
    program.replace_exprs(is_to_bool, |_, expr| {
        let [number] = expr.operands();
        let zero = Expr::zero(&number.ty);
        number.binary(Binary::NotEqual, zero)
    });
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[test]
    fn neither_direction_is_left_to_the_driver() {
        check_for(
            Target::Glsl300,
            &[super::mask_integers, super::compare_with_zero],
            "fn f(x: f32) -> f32 { return f32(u32(bool(floor(x)))); }",
            "return float(uint(floor(x) != 0.0) & 1u);",
        );
    }
}
