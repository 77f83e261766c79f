//! Builds each matrix from scalars. Android's drivers up to version 8, and Mali's, get one built from vectors wrong.

use crate::glsl::tree::{Expr, Op, Program, Rewriter, Type};

pub(crate) fn run(program: &mut Program) {
    let builds_matrix = |expr: &Expr| expr.op == Op::Construct && matches!(expr.ty, Type::Matrix { .. });
    program.replace_exprs(builds_matrix, |cx, mut expr| {
        expr.args = expr.args.into_iter().flat_map(|column| scalars(cx, column)).collect();
        expr
    });
}

fn scalars(cx: &mut Rewriter, value: Expr) -> Vec<Expr> {
    let components = value.ty.components();
    match (&value.op, value.args.len()) {
        _ if components == 1 => vec![value],
        (Op::Construct, 1) => {
            let [repeated] = value.operands();
            vec![cx.save(repeated); components.into()]
        }
        (Op::Construct, _) => value.args.into_iter().flat_map(|part| scalars(cx, part)).collect(),
        _ => {
            let vector = if value.is_trivial() { value } else { cx.temporary("column", value) };
            (0..components).map(|component| vector.clone().component(component)).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check;

    #[test]
    fn each_column_is_evaluated_once_and_spread() {
        check(
            run,
            "fn f(x: f32) -> f32 { let v = vec2(x, 2.0); return mat3x3(vec3(v, 1.0), vec3(x), sin(v.xyx))[1].y; }",
            "vec3 column = sin(v.xyx); return mat3(v.x, v.y, 1.0, x, x, x, column.x, column.y, column.z)[1].y;",
        );
    }
}
