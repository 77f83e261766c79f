//! A quick count of the instructions that a GLSL 100 stage takes on a GPU with vectors of four, such as GC2000.
//!
//! It follows Mesa, which inlines every call and unrolls short loops. It is right to about a quarter.

use crate::glsl::tree::{Binary, Count, Expr, Math, Op, Program, Stmt, Type, VarId, walk_exprs};
use rustc_hash::FxHashSet;

/// Mesa unrolls a loop of up to this many iterations.
pub(crate) const MOST_UNROLLED_ITERATIONS: f64 = 32.0;
/// Nor may it then be longer than about this, unless its counter indexes a variable.
const MOST_UNROLLED_INSTRUCTIONS: f64 = 900.0;
/// The rest of an unrolled iteration is constant, or the same in each.
const LEFT_AFTER_FOLDING: f64 = 0.8;
/// The counter, the test and the jumps of a loop.
const LOOP: f64 = 6.0;
const EMULATED_READ: f64 = 30.0;

#[derive(Default)]
pub(crate) struct Size {
    pub instructions: f64,
    /// The counter of each loop that is unrolled, with how many instructions that adds to one copy of it.
    pub unrolled: Vec<(VarId, f64)>,
}

/// Of a block, an expression or a function.
#[derive(Clone, Copy, Default)]
struct Cost {
    instructions: f64,
    /// Mesa unrolls no loop that has another left inside it.
    has_loop: bool,
    /// The ways out of the loop around it. Mesa unrolls no loop that has more than one besides its count.
    exits: u32,
}

impl Size {
    /// The loops whose counters are in `rolled` count as not unrolled.
    pub fn of(program: &Program, rolled: &FxHashSet<VarId>) -> Self {
        let mut counter = Counter { program, rolled, functions: Vec::new(), unrolled: Vec::new() };
        for function in &program.functions {
            let mut cost = Cost::default();
            counter.block(&function.body, &mut cost);
            counter.functions.push(cost);
        }
        let instructions = counter.functions.last().map_or(0.0, |main| main.instructions);
        Self { instructions, unrolled: counter.unrolled }
    }
}

struct Counter<'a> {
    program: &'a Program,
    rolled: &'a FxHashSet<VarId>,
    functions: Vec<Cost>,
    unrolled: Vec<(VarId, f64)>,
}

impl Counter<'_> {
    fn block(&mut self, block: &[Stmt], cost: &mut Cost) {
        for stmt in block {
            stmt.each_call(&mut |callee, _| {
                cost.instructions += self.functions[callee.0].instructions;
                cost.has_loop |= self.functions[callee.0].has_loop;
            });
            stmt.exprs().for_each(|expr| expr.walk(&mut |part| cost.instructions += operation(self.program, part)));
            match stmt {
                Stmt::For { counter, count, body } => self.counted_loop(*counter, *count, body, cost),
                Stmt::If { then, otherwise, .. } => {
                    cost.instructions += 1.0;
                    self.block(then, cost);
                    self.block(otherwise, cost);
                }
                Stmt::Break => cost.exits += 1,
                _ => {}
            }
        }
    }

    fn counted_loop(&mut self, counter: VarId, count: Count, body: &[Stmt], cost: &mut Cost) {
        let mut once = Cost::default();
        self.block(body, &mut once);
        let (iterations, searches) = (count.iterations(), searches(counter, body));
        let unrolled = once.instructions * (iterations * LEFT_AFTER_FOLDING).max(1.0);
        let rolled = once.instructions + searches + LOOP;
        let is_short =
            iterations <= MOST_UNROLLED_ITERATIONS && (searches > 0.0 || unrolled <= MOST_UNROLLED_INSTRUCTIONS);
        if is_short && !once.has_loop && once.exits <= 1 && !self.rolled.contains(&counter) {
            cost.instructions += unrolled;
            self.unrolled.push((counter, unrolled - rolled));
        } else {
            cost.instructions += rolled;
            cost.has_loop = true;
        }
    }
}

/// What it takes to index variables with a counter that is not unrolled: a comparison and a move for each element.
fn searches(counter: VarId, body: &[Stmt]) -> f64 {
    let mut instructions = 0.0;
    walk_exprs(body, &mut |expr| {
        if expr.op == Op::Index
            && expr.root().is_some()
            && expr.args[1].contains(&|part| part.as_var() == Some(counter))
            && let Some((_, length)) = expr.args[0].ty.elements()
        {
            instructions += 2.0 * f64::from(length);
        }
    });
    instructions
}

/// Without its operands, and without the function that it calls.
fn operation(program: &Program, expr: &Expr) -> f64 {
    // These GPUs divide, and take roots and the like, one component at a time.
    let components = f64::from(expr.ty.components());
    let columns = |operand: &Expr| if let Type::Matrix { columns, .. } = operand.ty { columns.into() } else { 1.0 };
    match &expr.op {
        Op::Named(name) => helper(program, name),
        Op::Construct if matches!(expr.ty, Type::Vector(..)) && expr.args.len() > 1 && !expr.is_constant() => 1.0,
        Op::Convert if expr.ty.is_integer() => 3.0,
        Op::Binary(Binary::Divide) if !expr.args[1].is_constant() => 1.0 + f64::from(expr.args[1].ty.components()),
        // Many a product joins the sum after it.
        Op::Binary(Binary::Multiply) if expr.args.iter().all(|arg| arg.ty.scalar().is_some()) => 0.6,
        Op::Binary(_) => columns(&expr.args[0]) * columns(&expr.args[1]),
        Op::Math(Math::Abs) => 0.0,
        Op::Math(Math::Pow | Math::Tan) => 3.0 * components,
        Op::Math(Math::Sin | Math::Cos | Math::Exp | Math::Exp2 | Math::Log | Math::Log2 | Math::Sqrt) => {
            1.0 + components
        }
        Op::Math(Math::Asin | Math::Acos | Math::Atan | Math::Atan2) => 20.0,
        Op::Math(Math::SmoothStep | Math::Reflect | Math::Refract) => 5.0,
        Op::Math(Math::Normalize | Math::Distance) => 3.0,
        Op::Math(Math::Mix | Math::Length | Math::Cross) => 2.0,
        Op::Math(_) | Op::Select | Op::Derivative(_) | Op::All | Op::Any => 1.0,
        _ => 0.0,
    }
}

fn helper(program: &Program, name: &str) -> f64 {
    match program.helpers.body(name) {
        // The text of a read holds every way to do it, of which one is compiled.
        Some(body) if is_read(name) => {
            if body.contains("texture2D(") || body.contains("textureCube(") {
                1.0
            } else {
                EMULATED_READ
            }
        }
        Some(body) => {
            let operators = body.matches(['+', '-', '*', '/', '?', '(']).count() as f64;
            let words = body.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let callees = words.filter(|word| word.starts_with("tc_") && *word != name);
            0.7 * operators + callees.map(|callee| helper(program, callee)).sum::<f64>()
        }
        None => 2.0,
    }
}

/// Whether the helper of this name reads a texture.
pub(crate) fn is_read(name: &str) -> bool {
    name.starts_with("tc_read")
}
