//! Which variables and functions are used, and how often.

use crate::glsl::tree::{Op, Program, Stmt, VarId, walk, walk_exprs};

pub(crate) struct Usage {
    /// By variable: reads and writes, but not the declaration.
    pub mentions: Vec<u32>,
    written: Vec<bool>,
}

impl Usage {
    pub fn of(program: &Program) -> Self {
        let count = program.variables.len();
        let mut usage = Self { mentions: vec![0; count], written: vec![false; count] };
        for function in &program.functions {
            walk(&function.body, &mut |stmt| {
                written_by(program, stmt).for_each(|var| usage.written[var.0] = true);
            });
            walk_exprs(&function.body, &mut |expr| {
                expr.as_var().into_iter().for_each(|var| usage.mentions[var.0] += 1)
            });
        }
        usage
    }

    /// Whether the variable keeps the value that it was declared or called with.
    pub fn is_fixed(&self, var: VarId) -> bool {
        self.written.get(var.0) == Some(&false)
    }
}

/// The variables that the statement itself assigns or passes by pointer.
pub(crate) fn written_by<'a>(program: &Program, stmt: &'a Stmt) -> impl Iterator<Item = VarId> + use<'a> {
    program.places(stmt).into_iter().filter_map(|index| stmt.exprs().nth(index)?.root())
}

pub(crate) fn mentions(block: &[Stmt], var: VarId) -> u32 {
    let mut count = 0;
    walk_exprs(block, &mut |expr| count += u32::from(expr.as_var() == Some(var)));
    count
}

/// By function: whether `main` can reach it.
pub(crate) fn called(program: &Program) -> Vec<bool> {
    let last = program.functions.len() - 1;
    let mut called: Vec<bool> = (0..=last).map(|index| index == last).collect();
    for (index, function) in program.functions.iter().enumerate().rev() {
        if !called[index] {
            continue;
        }
        walk(&function.body, &mut |stmt| {
            if let Stmt::Call { function, .. } = stmt {
                called[function.0] = true;
            }
        });
        walk_exprs(&function.body, &mut |expr| {
            if let Op::Call(function) = expr.op {
                called[function.0] = true;
            }
        });
    }
    called
}
