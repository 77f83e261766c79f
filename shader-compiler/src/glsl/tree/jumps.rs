//! Finds and rewrites `break` and `continue`, for the passes that reshape loops.

use super::{Block, Count, Expr, Program, Role, Stmt, Type, walk, walk_exprs};
use rustc_hash::FxHashSet;

/// How many statements may be added by copying a `continuing` block in front of each `continue`.
const MOST_COPIED: usize = 64;

/// Whether the end of the block is never reached.
pub(crate) fn always_leaves(block: &[Stmt]) -> bool {
    match block.last() {
        Some(Stmt::Break | Stmt::Continue | Stmt::Return(_)) => true,
        Some(Stmt::If { then, otherwise, .. }) => always_leaves(then) && always_leaves(otherwise),
        _ => false,
    }
}

/// Whether the block holds a `Continue` of the loop around it.
pub(crate) fn continues(block: &[Stmt]) -> bool {
    let inside = |stmt: &Stmt| !stmt.is_loop() && stmt.blocks().any(|inner| continues(inner));
    block.iter().any(|stmt| matches!(stmt, Stmt::Continue) || inside(stmt))
}

/// A loop's body that also does the work of its `continuing` block.
pub(crate) fn merge_continuing(program: &mut Program, mut body: Block, mut continuing: Block) -> Block {
    let (mut size, mut has_loop, mut copies) = (0, false, 0);
    walk(&continuing, &mut |stmt| {
        size += 1;
        has_loop |= stmt.is_loop();
    });
    replace_jumps(&mut body, &mut |jump| {
        copies += usize::from(matches!(jump, Stmt::Continue));
        vec![jump]
    });
    if copies > 0 && (has_loop || size * copies > MOST_COPIED) {
        body = in_single_iteration(program, body, &continuing);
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

/// Wraps the body in a loop of one iteration, which a `continue` leaves with `break`.
fn in_single_iteration(program: &mut Program, body: Block, continuing: &Block) -> Block {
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
        // `continuing` reads it, so it is declared outside the wrapper and only assigned inside.
        outer.push(Stmt::Declare { var, value: None });
        let place = program.read(var);
        if let Stmt::Call { function, args, .. } = stmt {
            let result = program.add_variable("result", place.ty.clone(), Role::Temporary);
            inner.push(Stmt::Call { function, args, result: Some(result) });
            inner.push(Stmt::Assign { place, value: program.read(result) });
        } else if let Stmt::Declare { value: Some(value), .. } = stmt {
            inner.push(Stmt::Assign { place, value });
        }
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

/// Replaces each `break` and `continue` of the loop around the block, and drops the statements that follow one.
pub(crate) fn replace_jumps(block: &mut Block, replace: &mut impl FnMut(Stmt) -> Block) {
    for mut stmt in std::mem::take(block) {
        if matches!(stmt, Stmt::Break | Stmt::Continue) {
            return block.append(&mut replace(stmt));
        }
        if !stmt.is_loop() {
            stmt.blocks_mut().for_each(|inner| replace_jumps(inner, replace));
        }
        block.push(stmt);
    }
}
