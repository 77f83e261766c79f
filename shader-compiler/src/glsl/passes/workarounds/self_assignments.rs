//! Drops each `x = x`. After one, NVIDIA's driver can lose a store into a column of a matrix in an array.

use crate::glsl::tree::{Program, Stmt};

pub(crate) fn run(program: &mut Program) {
    let changes_nothing = |stmt: &Stmt| matches!(stmt, Stmt::Assign { place, value } if place == value);
    if program.contains_stmt(changes_nothing) {
        program.rewrite_stmts(&mut |cx, stmt| {
            if !changes_nothing(&stmt) {
                cx.emit(stmt);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check;

    #[test]
    fn only_a_copy_to_the_same_place_goes() {
        check(
            run,
            "fn f(x: f32) -> f32 { var v = vec2(x); v.x = 1.0; v = v; v.y = v.y; v.x = v.y; v = v.yx; return v.x; }",
            "v.x = 1.0; v.x = v.y; v = v.yx; return v.x;",
        );
    }
}
