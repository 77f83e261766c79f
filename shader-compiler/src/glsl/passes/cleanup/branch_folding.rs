//! Folds constant conditions, as in `FOG & visible`, and drops branches that cannot run, so that they cost no uniform.

use super::dead_code;
use crate::glsl::analysis::Usage;
use crate::glsl::tree::{Binary, Expr, Literal, Op, Program, Stmt, Unary, walk_mut};
use rustc_hash::FxHashMap;

pub(crate) fn run(program: &mut Program) {
    if !program.contains(|expr| truth(expr).is_some()) {
        return;
    }
    let (usage, mut known) = (Usage::of(program), FxHashMap::default());
    for function in &mut program.functions {
        walk_mut(&mut function.body, &mut |stmt| {
            stmt.walk_exprs_mut(&mut |expr| match expr.as_var().and_then(|var| known.get(&var)) {
                Some(&value) => *expr = Expr::bool(value),
                None => simplify(expr),
            });
            if let Stmt::Declare { var, value: Some(value) } = stmt
                && let Some(value) = truth(value)
                && usage.is_fixed(*var)
            {
                known.insert(*var, value);
            }
        });
    }
    program.rewrite_stmts(&mut |cx, stmt| match stmt {
        Stmt::If { test, then, otherwise } if let Some(value) = truth(&test) => {
            let taken = if value { then } else { otherwise };
            taken.into_iter().for_each(|stmt| cx.emit(stmt));
        }
        other => cx.emit(other),
    });
    dead_code::run(program);
}

fn truth(expr: &Expr) -> Option<bool> {
    if let Op::Literal(Literal::Bool(value)) = expr.op { Some(value) } else { None }
}

fn simplify(expr: &mut Expr) {
    let constant = |side: usize| Some((side, truth(expr.args.get(side)?)?));
    let Some((side, value)) = constant(0).or(constant(1)) else { return };
    *expr = match expr.op {
        Op::Unary(Unary::LogicalNot) => Expr::bool(!value),
        Op::Select if side == 0 => expr.args[if value { 1 } else { 2 }].take(),
        Op::Binary(Binary::And | Binary::LogicalAnd) => expr.args[if value { 1 - side } else { side }].take(),
        Op::Binary(Binary::InclusiveOr | Binary::LogicalOr) => expr.args[if value { side } else { 1 - side }].take(),
        _ => return,
    };
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::check;

    #[test]
    fn a_branch_that_cannot_run_is_dropped() {
        check(
            |_| {},
            "const ON = true; fn f(x: f32) -> f32 { let fog = !ON & (x > 1.0); if fog { return 0.0; } return f32(ON & (x > 2.0)); }",
            "float f(float x) { return float(x > 2.0); }",
        );
    }
}
