//! Lends a copy of a matrix to a function that has a loop. Its columns go there and back one by one.
//!
//! NVIDIA's driver can lose a store into a column of an `inout` matrix, made in such a loop or before the call.

use crate::glsl::tree::{Count, Expr, Function, Program, Rewriter, Role, Stmt, Type, walk};

pub(crate) fn run(program: &mut Program) {
    let at_risk: Vec<_> = program.functions.iter().map(|function| parameters_at_risk(program, function)).collect();
    if at_risk.iter().all(Vec::is_empty) {
        return;
    }
    program.rewrite_stmts(&mut |cx, mut stmt| {
        let mut copies = Vec::new();
        if let Stmt::Call { function, args, .. } = &mut stmt {
            for &index in &at_risk[function.0] {
                let copy = cx.unassigned("lent", args[index].ty.clone());
                let place = std::mem::replace(&mut args[index], copy.clone());
                store_by_columns(cx, copy.clone(), place.clone());
                copies.push((place, copy));
            }
        }
        cx.emit(stmt);
        for (place, copy) in copies {
            store_by_columns(cx, place, copy);
        }
    });
}

fn parameters_at_risk(program: &Program, function: &Function) -> Vec<usize> {
    let parameters = function.parameters.iter().map(|&parameter| &program[parameter]).enumerate();
    let lent =
        parameters.filter(|(_, parameter)| parameter.role == Role::InOut && holds_matrix(program, &parameter.ty));
    lent.map(|(index, _)| index).filter(|_| has_loop(function)).collect()
}

fn has_loop(function: &Function) -> bool {
    let mut found = false;
    walk(&function.body, &mut |stmt| found |= stmt.is_loop());
    found
}

fn holds_matrix(program: &Program, ty: &Type) -> bool {
    let ty = ty.innermost();
    matches!(ty, Type::Matrix { .. }) || program.members(ty).iter().any(|member| holds_matrix(program, &member.ty))
}

/// Goes from the last part to the first, as [`array_copies`](super::array_copies) asks.
fn store_by_columns(cx: &mut Rewriter, place: Expr, value: Expr) {
    match value.ty {
        Type::Matrix { columns, .. } => {
            for column in (0..columns.into()).rev().map(Expr::int) {
                cx.emit(Stmt::Assign {
                    place: place.clone().index(column.clone()),
                    value: value.clone().index(column),
                });
            }
        }
        Type::Array(_, length) if holds_matrix(cx, &value.ty) => {
            cx.repeat(Count::down_from(length - 1), |cx, index| {
                store_by_columns(cx, place.index(index.clone()), value.index(index));
            })
        }
        Type::Struct(_) if holds_matrix(cx, &value.ty) => {
            for member in (0..cx.members(&value.ty).len()).rev() {
                let [place, value] = [&place, &value].map(|whole| cx.member(whole.clone(), member));
                store_by_columns(cx, place, value);
            }
        }
        _ => cx.emit(Stmt::Assign { place, value }),
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check;

    #[test]
    fn a_matrix_goes_to_a_loop_and_back_by_columns() {
        check(
            run,
            "struct S { m: mat2x2f, n: f32 }
             fn g(s: ptr<function, S>) { while (*s).m[1].x < 9.0 { (*s).m[1] += vec2(1.0); } }
             fn f(x: f32) -> f32 { var s: S; g(&s); return s.m[1].y; }",
            "S lent; lent.n = s.n; lent.m[1] = s.m[1]; lent.m[0] = s.m[0];
             g(lent); s.n = lent.n; s.m[1] = lent.m[1]; s.m[0] = lent.m[0];",
        );
    }

    #[test]
    fn without_a_loop_it_is_lent_as_it_is() {
        check(
            run,
            "fn g(m: ptr<function, mat2x2f>) { (*m)[1] = vec2(1.0); }
             fn f(x: f32) -> f32 { var m: mat2x2f; g(&m); return m[1].y; }",
            "g(m);",
        );
    }
}
