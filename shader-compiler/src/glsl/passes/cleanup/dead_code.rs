//! Removes values that nothing reads and functions that nothing calls, so that they cost no uniform, unit or helper.

use crate::glsl::analysis::{Usage, called};
use crate::glsl::tree::{Block, Program, Role, Stmt, VarId, Variable};

pub(crate) fn run(program: &mut Program) {
    let mut sweeper = Sweeper { usage: Usage::of(program), variables: &program.variables };
    for function in &mut program.functions {
        sweeper.block(&mut function.body);
    }
    let mut cleared = false;
    for (index, is_called) in called(program).into_iter().enumerate() {
        let body = &mut program.functions[index].body;
        if !is_called && !body.is_empty() {
            body.clear();
            cleared = true;
        }
    }
    // Those functions may have been the last to mention a global.
    if cleared {
        let main = program.functions.len() - 1;
        let mut sweeper = Sweeper { usage: Usage::of(program), variables: &program.variables };
        sweeper.block(&mut program.functions[main].body);
    }
}

struct Sweeper<'a> {
    variables: &'a [Variable],
    usage: Usage,
}

impl Sweeper<'_> {
    /// Goes backwards, so that a whole chain of unused values goes at once.
    fn block(&mut self, block: &mut Block) {
        block.reverse();
        block.retain_mut(|stmt| {
            stmt.blocks_mut().for_each(|inner| self.block(inner));
            let used = self.is_used(stmt);
            if !used {
                stmt.exprs().for_each(|expr| expr.each_var(&mut |var| self.usage.mentions[var.0] -= 1));
            }
            used
        });
        block.reverse();
    }

    fn is_used(&mut self, stmt: &mut Stmt) -> bool {
        match stmt {
            Stmt::Declare { var, .. } => self.usage.mentions[var.0] > 0,
            Stmt::Assign { place, .. }
                if let Some(var) = place.root()
                    && self.is_only_assigned(var) =>
            {
                self.usage.stores[var.0] -= 1;
                false
            }
            Stmt::If { then, otherwise, .. } => !then.is_empty() || !otherwise.is_empty(),
            Stmt::Call { result, .. } => {
                *result = result.filter(|var| self.usage.mentions[var.0] > 0);
                true
            }
            _ => true,
        }
    }

    fn is_only_assigned(&self, var: VarId) -> bool {
        matches!(self.variables[var.0].role, Role::Local | Role::Temporary | Role::Global)
            && self.usage.mentions[var.0] == self.usage.stores[var.0]
    }
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::check;

    #[test]
    fn unread_values_go_with_the_functions_that_made_them() {
        check(
            |_| {},
            "const K = 2.5f; fn g(x: f32) -> f32 { return x * K; }
             fn f(x: f32) -> f32 { let a = g(x); var b = a; b = a * a; return x; }",
            "highp int; float f(float x) { return x; }",
        );
    }

    #[test]
    fn stores_through_a_pointer_stay() {
        check(
            |_| {},
            "fn g(p: ptr<function, f32>) { *p = 1.0; }
             fn f(x: f32) -> f32 { var y = x; g(&y); return y; }",
            "void g(inout float p) { p = 1.0; }",
        );
    }
}
