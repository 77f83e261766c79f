//! Removes values that nothing reads and functions that nothing calls, so that they cost no uniform, unit or helper.

use crate::glsl::analysis::{Usage, called};
use crate::glsl::tree::{Block, Program, Stmt};

pub(super) fn run(program: &mut Program) {
    let mut mentions = Usage::of(program).mentions;
    for function in &mut program.functions {
        sweep(&mut function.body, &mut mentions);
    }
    let called = called(program);
    for (function, _) in program.functions.iter_mut().zip(called).filter(|(_, called)| !called) {
        function.body.clear();
    }
    // Those functions may have been the last to mention a global.
    let mut mentions = Usage::of(program).mentions;
    program.functions.last_mut().into_iter().for_each(|main| sweep(&mut main.body, &mut mentions));
}

/// Goes backwards, so that a whole chain of unused values goes at once.
fn sweep(block: &mut Block, mentions: &mut [u32]) {
    block.reverse();
    block.retain_mut(|stmt| {
        let mut blocks: Vec<&mut Block> = stmt.blocks_mut().collect();
        blocks.iter_mut().rev().for_each(|inner| sweep(inner, mentions));
        let used = match stmt {
            Stmt::Declare { var, .. } => mentions[var.0] > 0,
            Stmt::If { then, otherwise, .. } => !then.is_empty() || !otherwise.is_empty(),
            Stmt::Call { result, .. } => {
                *result = result.filter(|var| mentions[var.0] > 0);
                true
            }
            _ => true,
        };
        for expr in stmt.exprs().filter(|_| !used) {
            expr.walk(&mut |expr| expr.as_var().into_iter().for_each(|var| mentions[var.0] -= 1));
        }
        used
    });
    block.reverse();
}
