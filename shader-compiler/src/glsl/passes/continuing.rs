//! Moves a loop's `continuing` block into its body, unless it fits in the head of a GLSL `for`.

use crate::glsl::tree::{Block, Count, Expr, Program, Role, Stmt, Type, always_leaves, walk, walk_exprs};
use rustc_hash::FxHashSet;

/// How many statements may be added by copying the block in front of each `continue`.
const MOST_COPIED: usize = 64;

pub(super) fn run(program: &mut Program) {
    if !program.contains_stmt(Stmt::is_loop) {
        return;
    }
    program.rewrite_stmts(&mut |cx, stmt| match stmt {
        Stmt::Loop { body, continuing, span } if !fits_in_head(&body, &continuing) => {
            let body = merge(cx, body, continuing);
            cx.emit(Stmt::Loop { body, continuing: Block::new(), span });
        }
        other => cx.emit(other),
    });
}

fn fits_in_head(body: &Block, continuing: &Block) -> bool {
    let declared: FxHashSet<_> = body.iter().filter_map(Stmt::declared).collect();
    let is_from_body = |expr: &Expr| expr.as_var().is_some_and(|var| declared.contains(&var));
    let fits =
        |stmt: &Stmt| matches!(stmt, Stmt::Assign { .. }) && !stmt.exprs().any(|expr| expr.contains(&is_from_body));
    continuing.len() <= 2 && continuing.iter().all(fits)
}

/// A body that does the work of both.
pub(super) fn merge(program: &mut Program, mut body: Block, mut continuing: Block) -> Block {
    let (mut size, mut has_loop, mut copies) = (0, false, 0);
    walk(&continuing, &mut |stmt| (size, has_loop) = (size + 1, has_loop || stmt.is_loop()));
    replace_jumps(&mut body, &mut |jump| {
        copies += usize::from(matches!(jump, Stmt::Continue));
        vec![jump]
    });
    if copies > 0 && (has_loop || size * copies > MOST_COPIED) {
        body = in_single_pass(program, body, &continuing);
    } else {
        replace_jumps(&mut body, &mut |jump| match jump {
            Stmt::Continue => continuing.iter().cloned().chain([jump]).collect(),
            _ => vec![jump],
        });
    }
    if !always_leaves(&body) {
        body.append(&mut continuing);
    }
    body
}

/// Wraps the body in a loop of one pass, which a `continue` leaves with `break`.
fn in_single_pass(program: &mut Program, body: Block, continuing: &Block) -> Block {
    let mut needed = FxHashSet::default();
    walk_exprs(continuing, &mut |expr| needed.extend(expr.as_var()));
    let leave = program.add_variable("leave", Type::BOOL, Role::Temporary);
    let mut outer = vec![Stmt::Declare { var: leave, value: Some(Expr::bool(false)) }];
    let mut inner = Block::new();
    for stmt in body {
        let Some(var) = stmt.declared().filter(|var| needed.contains(var) && !stmt.is_loop()) else {
            inner.push(stmt);
            continue;
        };
        outer.push(Stmt::Declare { var, value: None });
        let value = match stmt {
            Stmt::Call { function, args, .. } => {
                let result = program.add_variable("result", program[var].ty.clone(), Role::Temporary);
                inner.push(Stmt::Call { function, args, result: Some(result) });
                Some(program.read(result))
            }
            Stmt::Declare { value, .. } => value,
            _ => None,
        };
        inner.extend(value.map(|value| Stmt::Assign { place: program.read(var), value }));
    }
    replace_jumps(&mut inner, &mut |jump| match jump {
        Stmt::Break => vec![Stmt::Assign { place: program.read(leave), value: Expr::bool(true) }, jump],
        _ => vec![Stmt::Break],
    });
    let counter = program.add_variable("once", Type::INT, Role::Local);
    outer.push(Stmt::For { counter, count: Count::up_to(1), body: inner });
    outer.push(Stmt::when(program.read(leave), vec![Stmt::Break]));
    outer
}

/// Replaces each `break` and `continue` of the loop around the block.
pub(super) fn replace_jumps(block: &mut Block, replace: &mut impl FnMut(Stmt) -> Block) {
    for mut stmt in std::mem::take(block) {
        if matches!(stmt, Stmt::Break | Stmt::Continue) {
            block.append(&mut replace(stmt));
            continue;
        }
        if !stmt.is_loop() {
            stmt.blocks_mut().for_each(|inner| replace_jumps(inner, replace));
        }
        block.push(stmt);
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[test]
    fn the_block_is_copied_before_each_continue() {
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { var s = 0.0; loop { let old = s; if s < 2.0 { continue; } s += x; continuing { s += 1.0; break if old > 9.0; } } return s; }",
            "if (s < 2.0) { s += 1.0; if (old > 9.0) { break; } continue; }",
        );
    }

    #[test]
    fn a_block_with_a_loop_is_not_copied() {
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { var s = 0.0; loop { if s < 2.0 { continue; } s += x; continuing { while s < x { s += 1.0; } break if s > 9.0; } } return s; }",
            "for (int once = 0; once < 1; once++) { if (s < 2.0) { break; } s += x; }",
        );
    }
}
