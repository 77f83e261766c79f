//! Cuts a long `else if` chain into short ones that follow each other: WebGL counts each link as a level of nesting.
//!
//! A run of `if`s that each leave is such a chain too. Mesa nests it, and llvmpipe ignores tests past the 80th level.

use crate::glsl::analysis::{Usage, mentions};
use crate::glsl::tree::{Block, Expr, Program, Role, Stmt, Type, VarId, always_leaves};

const LONGEST_CHAIN: usize = 24;

pub(crate) fn run(program: &mut Program) {
    program.functions.iter_mut().for_each(|function| link_guards(&mut function.body));
    let is_link =
        |stmt: &Stmt| matches!(stmt, Stmt::If { otherwise, .. } if matches!(otherwise.last(), Some(Stmt::If { .. })));
    if !program.contains_stmt(is_link) {
        return;
    }
    let usage = &Usage::of(program);
    program.edit_bodies(|program, _, body| cut(program, usage, body));
}

/// Turns a long run of `if`s that each leave into one `else if` chain, for [`cut`] to work on.
fn link_guards(block: &mut Block) {
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(link_guards);
    if block.len() <= LONGEST_CHAIN {
        return;
    }
    let is_guard =
        |stmt: &Stmt| matches!(stmt, Stmt::If { then, otherwise, .. } if otherwise.is_empty() && always_leaves(then));
    let mut stmts = std::mem::take(block).into_iter().peekable();
    while stmts.peek().is_some() {
        let mut guards: Block = std::iter::from_fn(|| stmts.next_if(is_guard)).collect();
        if guards.len() > LONGEST_CHAIN {
            while guards.len() > 1
                && let Some(next) = guards.pop()
                && let Some(Stmt::If { otherwise, .. }) = guards.last_mut()
            {
                otherwise.push(next);
            }
        }
        block.extend(guards.into_iter().chain(stmts.next()));
    }
}

/// One test of a chain, with the statements that lead up to it.
struct Link {
    before: Block,
    test: Expr,
    then: Block,
}

fn cut(program: &mut Program, usage: &Usage, block: &mut Block) {
    for mut stmt in std::mem::take(block) {
        if !matches!(stmt, Stmt::If { .. }) {
            stmt.blocks_mut().for_each(|inner| cut(program, usage, inner));
            block.push(stmt);
            continue;
        }
        let (mut links, mut last) = (Vec::new(), vec![stmt]);
        while serves_only_last_test(&last, usage)
            && let Some(Stmt::If { test, mut then, otherwise }) = last.pop_if(|stmt| matches!(stmt, Stmt::If { .. }))
        {
            let mut before = std::mem::replace(&mut last, otherwise);
            cut(program, usage, &mut before);
            cut(program, usage, &mut then);
            links.push(Link { before, test, then });
        }
        cut(program, usage, &mut last);
        if links.len() <= LONGEST_CHAIN {
            block.append(&mut chain(links, last));
            continue;
        }
        let searching = program.add_variable("searching", Type::BOOL, Role::Temporary);
        let set = |value| Stmt::Assign { place: program.read(searching), value: Expr::bool(value) };
        block.push(Stmt::Declare { var: searching, value: Some(Expr::bool(true)) });
        let mut links = links.into_iter().peekable();
        while links.peek().is_some() {
            let group: Vec<Link> = links.by_ref().take(LONGEST_CHAIN).collect();
            let otherwise = if links.peek().is_some() { vec![set(true)] } else { std::mem::take(&mut last) };
            let then = std::iter::once(set(false)).chain(chain(group, otherwise)).collect();
            block.push(Stmt::when(program.read(searching), then));
        }
    }
}

/// Whether what the block declares is used up by the test that ends it, and so is not needed further down the chain.
fn serves_only_last_test(block: &Block, usage: &Usage) -> bool {
    let [before @ .., Stmt::If { test, .. }] = &block[..] else { return false };
    let used_up = |var: VarId| {
        let mut count = mentions(before, var);
        test.walk(&mut |expr| count += u32::from(expr.as_var() == Some(var)));
        count == usage.mentions[var.0]
    };
    before.len() <= LONGEST_CHAIN && before.iter().filter_map(Stmt::declared).all(used_up)
}

fn chain(links: Vec<Link>, last: Block) -> Block {
    links.into_iter().rfold(last, |otherwise, Link { mut before, test, then }| {
        before.push(Stmt::If { test, then, otherwise });
        before
    })
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check;

    #[test]
    fn a_long_chain_is_cut() {
        let links: Vec<_> = (0..30).map(|n| format!("if x == {n}.0 {{ y = {n}.5; }}")).collect();
        let source = format!("fn f(x: f32) -> f32 {{ var y = x; {} return y; }}", links.join(" else "));
        check(
            run,
            &source,
            "y = 23.5; } else { searching = true; } } if (searching) { searching = false; if (x == 24.0)",
        );
    }

    #[test]
    fn a_long_run_of_returns_is_cut() {
        let guards: String = (0..30).map(|n| format!("if x == {n}.0 {{ return {n}.5; }}")).collect();
        check(
            run,
            &format!("fn f(x: f32) -> f32 {{ {guards} return x; }}"),
            "return 23.5; } else { searching = true; } } if (searching) { searching = false; if (x == 24.0)",
        );
    }
}
