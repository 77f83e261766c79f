//! Which variables and functions are used, and how often.

use crate::glsl::tree::{Program, Stmt, VarId, walk, walk_exprs};

#[derive(Default)]
pub(crate) struct Usage {
    /// By variable: reads and writes, but not the declaration.
    pub mentions: Vec<u32>,
    /// By variable: how many of its mentions are as the place of an assignment.
    pub stores: Vec<u32>,
    written: Vec<bool>,
}

impl Usage {
    pub fn of(program: &Program) -> Self {
        let count = program.variables.len();
        let mut usage = Self { mentions: vec![0; count], stores: vec![0; count], written: vec![false; count] };
        program.walk(&mut |stmt| {
            for var in written_by(program, stmt) {
                usage.written[var.0] = true;
                usage.stores[var.0] += u32::from(matches!(stmt, Stmt::Assign { .. }));
            }
            for expr in stmt.exprs() {
                expr.each_var(&mut |var| usage.mentions[var.0] += 1);
            }
        });
        usage
    }

    /// For a variable that a pass has added, or whose assignments it has taken away.
    pub fn mark_fixed(&mut self, var: VarId) {
        self.written.resize(self.written.len().max(var.0 + 1), true);
        self.written[var.0] = false;
    }

    /// Whether the variable keeps the value that it was declared or called with.
    pub fn is_fixed(&self, var: VarId) -> bool {
        self.written.get(var.0) == Some(&false)
    }
}

/// The variables that the statement itself assigns or passes by pointer.
pub(crate) fn written_by(program: &Program, stmt: &Stmt) -> impl Iterator<Item = VarId> {
    let places = program.places(stmt);
    stmt.exprs().enumerate().filter(move |(index, _)| places.contains(index)).filter_map(|(_, place)| place.root())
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
        if called[index] {
            walk(&function.body, &mut |stmt| stmt.each_call(&mut |callee, _| called[callee.0] = true));
        }
    }
    called
}
