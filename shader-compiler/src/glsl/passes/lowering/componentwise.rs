//! WGSL's comparisons, `select` and boolean operators work component-wise; GLSL's operators take only scalars.

use crate::glsl::tree::{Binary, Expr, Op, Program, Rewriter, Scalar, Type, Unary, is_comparison};

pub(crate) fn run(program: &mut Program) {
    program.rewrite_exprs(&mut |cx, expr| {
        let (is_vector, is_bool) = (expr.ty.components() > 1, expr.ty.is_bool());
        match expr.op {
            Op::Binary(op @ (Binary::And | Binary::InclusiveOr)) if is_bool => {
                let op = if op == Binary::And { Binary::LogicalAnd } else { Binary::LogicalOr };
                if !is_vector {
                    return Expr { op: Op::Binary(op), ..expr };
                }
                let ty = expr.ty.clone();
                let [a, b] = expr.operands().map(|side| cx.save(side));
                let parts =
                    (0..ty.components()).map(|index| a.clone().component(index).binary(op, b.clone().component(index)));
                Expr::construct(ty, parts.collect())
            }
            Op::Binary(op) if is_vector && is_comparison(op) => {
                let args = expr.args.into_iter().map(|side| side.splat(expr.ty.components())).collect();
                Expr::named(comparison(op), args, expr.ty)
            }
            Op::Unary(Unary::LogicalNot) if is_vector => Expr::named("not", expr.args, expr.ty),
            Op::Select if expr.args[0].ty.components() > 1 => select(cx, expr),
            _ => expr,
        }
    });
}

fn comparison(op: Binary) -> &'static str {
    match op {
        Binary::Less => "lessThan",
        Binary::LessEqual => "lessThanEqual",
        Binary::Greater => "greaterThan",
        Binary::GreaterEqual => "greaterThanEqual",
        Binary::Equal => "equal",
        _ => "notEqual",
    }
}

/// Not by arithmetic, which would round and would let a NaN through from the side not taken.
fn select(cx: &mut Rewriter, mut expr: Expr) -> Expr {
    expr.args.reverse();
    if cx.abilities().boolean_mix && expr.ty.scalar() == Some(Scalar::Float) {
        return Expr::named("mix", expr.args, expr.ty);
    }
    let (ty, mask) = (expr.ty.glsl(), Type::Vector(Scalar::Bool, expr.ty.components()).glsl());
    let components: Vec<String> =
        "xyzw"[..expr.ty.components().into()].chars().map(|x| format!("pick.{x} ? b.{x} : a.{x}")).collect();
    let name = format!("tc_select_{ty}");
    let text = format!("{ty} {name}({ty} a, {ty} b, {mask} pick) {{\n    return {ty}({});\n}}", components.join(", "));
    cx.call_helper(&name, text, expr.args, expr.ty)
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::{check, check_for};
    use tercet_shader_types::Target;

    #[test]
    fn vectors_are_compared_and_selected_by_component() {
        check(
            run,
            "fn f(x: f32) -> f32 { let v = vec2(x); return select(v, -v, v < v.yx).x; }",
            "tc_select_vec2(v, -v, lessThan(v, v.yx)).x",
        );
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { let v = vec2(x); return select(v, -v, !(v == v.yx)).x; }",
            "mix(v, -v, not(equal(v, v.yx))).x",
        );
    }
}
