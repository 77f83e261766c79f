//! GLSL 100 has only square matrices, and no `transpose`.
//!
//! A matrix of another shape is kept in the smallest square that holds it. The padding is zero in every value, so
//! sums and products need no special care.

use crate::glsl::tree::{Binary, Expr, Math, Op, Program, Rewriter, Type};

pub(crate) fn run(program: &mut Program) {
    if program.contains(|expr| expr.op == Op::Math(Math::Transpose) || padded(&expr.ty) != expr.ty) {
        // Operands keep their old types until their user has been rewritten, which needs to know their true shapes.
        program.rewrite_exprs(&mut lower);
        program.rewrite_exprs(&mut |_, expr| Expr { ty: padded(&expr.ty), ..expr });
    }
    program.retype_declarations(&mut |_, ty| padded(ty));
}

fn padded(ty: &Type) -> Type {
    match *ty {
        Type::Matrix { columns, rows } => square(columns.max(rows)),
        Type::Array(ref element, length) => Type::array(padded(element), length),
        _ => ty.clone(),
    }
}

fn square(size: u8) -> Type {
    Type::Matrix { columns: size, rows: size }
}

/// The size of the square that holds a matrix, or of a vector.
fn size(ty: &Type) -> u8 {
    if let Type::Matrix { columns, rows } = *ty { columns.max(rows) } else { ty.components() }
}

fn is_oblong(ty: &Type) -> bool {
    matches!(ty, Type::Matrix { columns, rows } if columns != rows)
}

fn lower(cx: &mut Rewriter, mut expr: Expr) -> Expr {
    let (ty, has_oblong) = (expr.ty.clone(), expr.args.iter().any(|arg| is_oblong(&arg.ty)));
    match expr.op {
        Op::Construct if is_oblong(&ty) => {
            let size = size(&ty);
            expr.args = expr.args.into_iter().map(|column| resize(cx, column, size)).collect();
            expr.args.resize(size.into(), Expr::zero(&Type::vec(size)));
            expr
        }
        Op::Index if has_oblong => {
            let Type::Matrix { columns, .. } = expr.args[0].ty else { return expr };
            let size = size(&expr.args[0].ty);
            if columns < size {
                // Out of range has to mean the last real column.
                expr.args[1] = last_if_beyond(cx, expr.args[1].take(), columns);
            }
            resize(cx, Expr { ty: Type::vec(size), ..expr }, ty.components())
        }
        Op::Binary(Binary::Multiply) if has_oblong && expr.args.iter().all(|arg| size(&arg.ty) > 1) => {
            let common = expr.args.iter().map(|arg| size(&arg.ty)).max().unwrap_or_default();
            let args = expr.args.into_iter().map(|arg| resize(cx, arg, common)).collect();
            let product =
                Expr::new(expr.op, args, if ty.components() > 1 { Type::vec(common) } else { square(common) });
            Expr { ty: ty.clone(), ..resize(cx, product, size(&ty)) }
        }
        Op::Math(Math::Transpose) => {
            let (size, name) = (usize::from(size(&ty)), padded(&ty).glsl());
            let rows = "xyzw"[..size].chars().flat_map(|row| (0..size).map(move |column| format!("m[{column}].{row}")));
            let rows = rows.collect::<Vec<_>>().join(", ");
            let text = format!("{name} tc_transpose({name} m) {{\n    return {name}({rows});\n}}");
            cx.call_helper("tc_transpose", text, expr.args, ty)
        }
        _ => expr,
    }
}

fn last_if_beyond(cx: &mut Rewriter, index: Expr, count: u8) -> Expr {
    let last = f64::from(count - 1);
    if let Some(constant) = index.as_number() {
        return Expr::int(if constant < 0.0 { last } else { constant.min(last) } as i32);
    }
    let index = cx.save(index);
    let (zero, last) = (Expr::zero(&index.ty), Expr::number(last, &index.ty));
    let below = index.clone().binary(Binary::Less, zero);
    let above = index.clone().binary(Binary::Greater, last.clone());
    Expr::select(below.binary(Binary::LogicalOr, above), last, index)
}

/// Pads a vector or a square with zeros, or cuts it.
fn resize(cx: &mut Rewriter, value: Expr, to: u8) -> Expr {
    let from = size(&value.ty);
    if from == to {
        value
    } else if value.ty.components() == 1 {
        let matrix = cx.save(Expr { ty: square(from), ..value });
        let column = |cx: &mut Rewriter, index: u8| resize(cx, matrix.clone().index(Expr::int(index.into())), to);
        let columns = (0..to).map(|index| if index < from { column(cx, index) } else { Expr::zero(&Type::vec(to)) });
        Expr::construct(square(to), columns.collect())
    } else if from > to {
        value.swizzle(&[0, 1, 2][..to.into()])
    } else {
        Expr::construct(Type::vec(to), std::iter::once(value).chain((from..to).map(|_| Expr::float(0.0))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check;

    #[test]
    fn an_oblong_matrix_is_padded_with_zeros() {
        check(
            run,
            "fn f(x: f32) -> f32 { let m = mat2x3(vec3(x), vec3(2.0)); return (m * vec2(x)).z; }",
            "mat3 m = mat3(vec3(x), vec3(2.0), vec3(0.0)); return (m * vec3(vec2(x), 0.0)).z;",
        );
    }

    #[test]
    fn transposing_calls_a_helper() {
        check(
            run,
            "fn f(x: f32) -> f32 { return transpose(mat2x2(x, 1.0, 2.0, 3.0))[0].y; }",
            "return mat2(m[0].x, m[1].x, m[0].y, m[1].y);",
        );
    }
}
