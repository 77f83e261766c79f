//! Turns `switch` into a chain of `if`. GLSL 100 has no `switch`, and drivers make the same code of both.

use crate::glsl::tree::{
    Binary, Block, Count, Expr, Program, Rewriter, Role, Stmt, Type, always_leaves, continues, replace_jumps,
};

pub(crate) fn run(program: &mut Program) {
    if !program.contains_stmt(|stmt| matches!(stmt, Stmt::Switch { .. })) {
        return;
    }
    program.rewrite_stmts(&mut |cx, stmt| {
        let Stmt::Switch { selector, mut cases, mut default } = stmt else { return cx.emit(stmt) };
        let selector = if selector.is_trivial() { selector } else { cx.temporary("selector", selector) };
        for body in cases.iter_mut().map(|case| &mut case.body).chain([&mut default]) {
            remove_breaks(cx, body);
        }
        let chain = cases.into_iter().rfold(default, |otherwise, case| {
            let tests = case.labels.into_iter().map(|label| selector.clone().binary(Binary::Equal, label));
            vec![Stmt::If { test: any(tests.collect()), then: case.body, otherwise }]
        });
        chain.into_iter().for_each(|stmt| cx.emit(stmt));
    });
}

/// Long lists are split in halves, to keep the expression shallow.
fn any(mut tests: Vec<Expr>) -> Expr {
    if tests.len() > 16 {
        let rest = tests.split_off(tests.len() / 2);
        return any(tests).binary(Binary::LogicalOr, any(rest));
    }
    tests.into_iter().reduce(|all, test| all.binary(Binary::LogicalOr, test)).unwrap_or(Expr::bool(false))
}

fn breaks(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Break) || !stmt.is_loop() && stmt.blocks().flatten().any(breaks)
}

/// A case that still breaks early becomes a loop of one iteration, from which a `continue` has to be passed on.
fn remove_breaks(cx: &mut Rewriter, body: &mut Block) {
    drop_final_breaks(body);
    if !body.iter().any(breaks) {
        return;
    }
    let mut inner = std::mem::take(body);
    *body = cx.nested(|cx| {
        let skip = continues(&inner).then(|| cx.temporary("skip", Expr::bool(false)));
        replace_jumps(&mut inner, &mut |jump| match (jump, skip.clone()) {
            (Stmt::Continue, Some(place)) => vec![Stmt::Assign { place, value: Expr::bool(true) }, Stmt::Break],
            _ => vec![Stmt::Break],
        });
        let counter = cx.add_variable("once", Type::INT, Role::Local);
        cx.emit(Stmt::For { counter, count: Count::up_to(1), body: inner });
        if let Some(skip) = skip {
            cx.emit(Stmt::when(skip, vec![Stmt::Continue]));
        }
    });
}

/// Removes each `break` that ends the case, after turning `if c { break; } rest` into `if c { break; } else { rest }`.
fn drop_final_breaks(block: &mut Block) {
    let Some(first) = block.iter().position(breaks) else { return };
    let mut rest = block.split_off(first + 1);
    let rest_never_breaks_early = !rest.iter().any(|stmt| !matches!(stmt, Stmt::Break) && breaks(stmt));
    match block.last_mut() {
        Some(Stmt::If { then, otherwise, .. })
            if rest.is_empty() || rest_never_breaks_early && (always_leaves(then) || always_leaves(otherwise)) =>
        {
            let goes_on = if always_leaves(then) { &mut *otherwise } else { &mut *then };
            goes_on.append(&mut rest);
            drop_final_breaks(then);
            drop_final_breaks(otherwise);
        }
        Some(Stmt::Break) => drop(block.pop()),
        _ => block.append(&mut rest),
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check;

    #[test]
    fn labels_of_one_case_share_a_branch_and_default_comes_last() {
        check(
            run,
            "fn f(x: f32) -> f32 { switch i32(x) { default: { return 0.0; } case 1, 2: { return 1.0; } } }",
            "int selector = int(x); if (selector == 1 || selector == 2) { return 1.0; } else { return 0.0; }",
        );
    }

    #[test]
    fn what_follows_a_break_moves_to_the_other_branch() {
        check(
            run,
            "fn f(x: f32) -> f32 { var y = x; switch i32(x) { case 1: { if y > 1.5 { break; } y = 0.0; } default: {} } return y; }",
            "if (y > 1.5) { } else { y = 0.0; }",
        );
    }

    #[test]
    fn a_deeper_break_leaves_a_loop_of_one_iteration() {
        check(
            run,
            "fn f(x: f32) -> f32 { var y = x; switch 1 { default: { if y > 1.0 { if y > 2.0 { break; } y = 3.0; } y += 1.0; } } return y; }",
            "for (int once = 0; once < 1; once++) { if (y > 1.0) { if (y > 2.0) { break; } y = 3.0; } y += 1.0; }",
        );
    }
}
