//! Moves each `var` from the top of its function, where naga keeps it, to where it is first needed.

use crate::glsl::analysis::{Usage, mentions};
use crate::glsl::tree::{Block, Expr, Program, Role, Stmt, VarId};
use rustc_hash::FxHashMap;

pub(crate) fn run(program: &mut Program) {
    let usage = Usage::of(program);
    program.edit_bodies(|program, _, body| {
        let is_global = |var: VarId| program[var].role == Role::Global;
        let is_constant = |var| is_global(var) && usage.is_fixed(var);
        let is_hoisted = |stmt: &&Stmt| match stmt {
            Stmt::Declare { var, value: Some(value) } => !is_global(*var) && value.is_constant_given(&is_constant),
            _ => false,
        };
        let count = body.iter().take_while(is_hoisted).count();
        let hoisted: Block = body.drain(..count).collect();
        let mut finder = Finder::default();
        finder.block(body, false);
        let mut moves = Moves::default();
        for declaration in hoisted {
            let Stmt::Declare { var, value } = declaration else { continue };
            let Some(Uses { path, overwrites }) = finder.uses.remove(&var) else { continue };
            // A value that lives from one iteration to the next stays outside the loop.
            let outside = path.iter().take_while(|level| overwrites || !level.repeats).last();
            let destination = outside.map_or(0, |level| level.statement);
            let value = if overwrites { None } else { value };
            moves.entry(destination).or_default().push((var, value));
        }
        place(body, &mut moves, &mut 0);
    });
}

/// The variables to declare before each statement. Without a value, that statement becomes the declaration.
type Moves = FxHashMap<usize, Vec<(VarId, Option<Expr>)>>;

/// One step of the way from the function's body to a statement. Blocks and statements are numbered as they are met.
#[derive(Clone, Copy)]
struct Level {
    block: usize,
    statement: usize,
    repeats: bool,
}

struct Uses {
    /// The way to the first mention, cut at the innermost block that holds all of them.
    path: Vec<Level>,
    /// Whether the path ends at a statement that gives the variable a whole new value.
    overwrites: bool,
}

#[derive(Default)]
struct Finder {
    uses: FxHashMap<VarId, Uses>,
    path: Vec<Level>,
    blocks: usize,
    statements: usize,
}

impl Finder {
    fn block(&mut self, block: &Block, repeats: bool) {
        self.blocks += 1;
        let id = self.blocks;
        for stmt in block {
            self.path.push(Level { block: id, statement: self.statements, repeats });
            self.statements += 1;
            for expr in stmt.exprs() {
                expr.each_var(&mut |var| self.mention(var, stmt));
            }
            stmt.blocks().for_each(|inner| self.block(inner, stmt.is_loop()));
            self.path.pop();
        }
    }

    fn mention(&mut self, var: VarId, stmt: &Stmt) {
        let uses = self.uses.entry(var).or_insert_with(|| {
            let assigns = matches!(stmt, Stmt::Assign { place, .. } if place.as_var() == Some(var));
            Uses { path: self.path.clone(), overwrites: assigns && mentions(std::slice::from_ref(stmt), var) == 1 }
        });
        let shared = uses.path.iter().zip(&self.path).take_while(|(a, b)| a.block == b.block).count();
        uses.overwrites &= shared == uses.path.len();
        uses.path.truncate(shared);
    }
}

/// Inserts each declaration before the statement with its number. `statements` counts them as [`Finder`] does.
fn place(block: &mut Block, moves: &mut Moves, statements: &mut usize) {
    for mut stmt in std::mem::take(block) {
        for (var, value) in moves.remove(statements).unwrap_or_default() {
            match (value, &mut stmt) {
                (None, Stmt::Assign { value, .. }) => stmt = Stmt::Declare { var, value: Some(value.take()) },
                (value, _) => block.push(Stmt::Declare { var, value }),
            }
        }
        *statements += 1;
        stmt.blocks_mut().for_each(|inner| place(inner, moves, statements));
        block.push(stmt);
    }
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::check;

    #[test]
    fn a_variable_moves_into_the_only_branch_that_uses_it() {
        check(
            |_| {},
            "fn f(x: f32) -> f32 { if x > 0.0 { var y = x; y *= y; return y; } return 0.0; }",
            "if (x > 0.0) { float y = x; y *= y;",
        );
    }

    #[test]
    fn a_variable_that_outlives_an_iteration_stays_outside_the_loop() {
        check(
            |_| {},
            "fn f(x: f32) -> f32 { var sum = 0.0; loop { sum += x; if sum > 9.0 { return sum; } } return x; }",
            "float sum = 0.0; while (true) {",
        );
    }

    #[test]
    fn a_variable_in_a_loop_is_zeroed_on_each_iteration() {
        check(
            |_| {},
            "fn f(x: f32) -> f32 { loop { var y: f32; y += x; if y > 9.0 { return y; } } return x; }",
            "while (true) { float y = 0.0;",
        );
    }
}
