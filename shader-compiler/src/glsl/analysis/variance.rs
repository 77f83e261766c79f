//! Which values can differ between the vertices of a triangle.

use crate::glsl::tree::{Expr, FunctionId, Op, Program, Role, Stmt, Type, VarId};
use rustc_hash::FxHashSet;

/// One bit for each member of a struct, with the last bit shared by those beyond it; all bits for other values.
type Mask = u64;
const ALL: Mask = Mask::MAX;

/// Each round follows a value back around one more loop. The limit keeps the time linear.
const MOST_ROUNDS: usize = 16;

fn bit(member: usize) -> Mask {
    1 << member.min(63)
}

fn all_if(varies: bool) -> Mask {
    if varies { ALL } else { 0 }
}

pub(crate) struct Variance<'a> {
    program: &'a Program,
    variables: Vec<Mask>,
    results: Vec<Mask>,
    /// By function: whether some call of it is made by only some invocations.
    divergent_calls: Vec<bool>,
    /// Loops that some invocations leave before others.
    divergent_loops: FxHashSet<*const Stmt>,
    any_global_varies: bool,
    changed: bool,
}

/// One bit for each way in which only some invocations have left the code so far.
type Exits = u8;
const RETURNED: Exits = 1;
const BROKE: Exits = 2;
const CONTINUED: Exits = 4;

impl<'a> Variance<'a> {
    /// `differs` tells which inputs vary.
    pub fn of(program: &'a Program, differs: impl Fn(Role) -> bool) -> Self {
        let functions = program.functions.len();
        let mut this = Self {
            program,
            variables: program.variables.iter().map(|variable| all_if(differs(variable.role))).collect(),
            results: vec![0; functions],
            divergent_calls: vec![false; functions],
            divergent_loops: FxHashSet::default(),
            any_global_varies: false,
            changed: true,
        };
        for _ in 0..MOST_ROUNDS {
            if !std::mem::take(&mut this.changed) {
                break;
            }
            // Arguments flow down the call graph and results flow up.
            for index in (0..functions).rev().chain(0..functions) {
                this.block(FunctionId(index), &program.functions[index].body, false);
            }
        }
        this
    }

    /// Whether every value was followed to its end. If not, more may vary than was found.
    pub fn is_complete(&self) -> bool {
        !self.changed
    }

    pub fn varies(&self, var: VarId) -> bool {
        self.variables[var.0] != 0
    }

    /// Whether any variable or result that the value reads varies.
    pub fn may_vary(&self, expr: &Expr) -> bool {
        expr.contains(&|part| match part.op {
            Op::Var(var) => self.varies(var),
            Op::Call(function) => self.results[function.0] != 0,
            _ => false,
        })
    }

    fn raise(&mut self, var: VarId, mask: Mask) {
        self.changed |= mask & !self.variables[var.0] != 0;
        self.variables[var.0] |= mask;
        self.any_global_varies |= mask != 0 && self.program[var].role == Role::Global;
    }

    fn block(&mut self, function: FunctionId, block: &[Stmt], divergent: bool) -> Exits {
        let mut exits = 0;
        for stmt in block {
            exits |= self.stmt(function, stmt, divergent || exits != 0);
        }
        exits
    }

    fn blocks(&mut self, function: FunctionId, stmt: &Stmt, divergent: bool) -> Exits {
        stmt.blocks().fold(0, |exits, block| exits | self.block(function, block, divergent))
    }

    fn stmt(&mut self, function: FunctionId, stmt: &Stmt, divergent: bool) -> Exits {
        let partial = divergent || self.divergent_calls[function.0];
        let masks: Vec<Mask> = stmt.exprs().map(|expr| self.expr(expr, partial)).collect();
        let program = self.program;
        // A global outlives the call, so it also matters which invocations made that.
        let only_some_write = |place: &Expr| {
            let is_global = place.root().is_some_and(|var| program[var].role == Role::Global);
            all_if(if is_global { partial } else { divergent })
        };
        match *stmt {
            Stmt::Declare { var, .. } => self.raise(var, masks.first().copied().unwrap_or(0)),
            Stmt::Assign { ref place, .. } => self.assign(place, masks[1] | only_some_write(place)),
            Stmt::Call { function: callee, ref args, result } => {
                self.call(callee, &masks, partial);
                if let Some(var) = result {
                    self.raise(var, self.results[callee.0]);
                }
                for index in self.program.places(stmt) {
                    let parameter = self.program.functions[callee.0].parameters[index];
                    self.assign(&args[index], self.variables[parameter.0] | only_some_write(&args[index]));
                }
            }
            Stmt::If { .. } | Stmt::Switch { .. } => {
                let exits = self.blocks(function, stmt, divergent || masks[0] != 0);
                return if matches!(stmt, Stmt::If { .. }) { exits } else { exits & !BROKE };
            }
            Stmt::Loop { .. } | Stmt::For { .. } => {
                let inside = divergent || self.divergent_loops.contains(&std::ptr::from_ref(stmt));
                let exits = self.blocks(function, stmt, inside);
                if exits & (RETURNED | BROKE) != 0 {
                    self.changed |= self.divergent_loops.insert(stmt);
                }
                return exits & RETURNED;
            }
            Stmt::Return(_) => {
                let mask = masks.first().copied().unwrap_or(0) | all_if(divergent);
                self.changed |= mask & !self.results[function.0] != 0;
                self.results[function.0] |= mask;
                return if divergent { RETURNED } else { 0 };
            }
            Stmt::Break if divergent => return BROKE,
            Stmt::Continue if divergent => return CONTINUED,
            Stmt::Break | Stmt::Continue | Stmt::Discard => {}
        }
        0
    }

    fn assign(&mut self, place: &Expr, mask: Mask) {
        match place.op {
            Op::Var(var) => self.raise(var, mask),
            Op::Member(member) => self.assign(&place.args[0], all_if(mask != 0) & bit(member)),
            _ => {
                let index_varies = place.args.get(1).is_some_and(|index| self.expr(index, false) != 0);
                self.assign(&place.args[0], all_if(mask != 0 || index_varies));
            }
        }
    }

    fn call(&mut self, callee: FunctionId, args: &[Mask], partial: bool) {
        self.changed |= partial && !self.divergent_calls[callee.0];
        self.divergent_calls[callee.0] |= partial;
        let program = self.program;
        program.functions[callee.0].parameters.iter().zip(args).for_each(|(&var, &mask)| self.raise(var, mask));
    }

    fn expr(&mut self, expr: &Expr, mut partial: bool) -> Mask {
        // `operands` has a bit for each one that varies. Only a call needs their whole masks, which `passed` holds.
        let (mut operands, mut last, mut passed) = (0, 0, Vec::new());
        for (index, arg) in expr.args.iter().enumerate() {
            last = self.expr(arg, partial);
            partial |= last != 0 && expr.short_circuits();
            operands |= all_if(last != 0) & bit(index);
            if matches!(expr.op, Op::Call(_)) {
                passed.push(last);
            }
        }
        match expr.op {
            Op::Var(var) => self.variables[var.0],
            Op::Member(member) => all_if(last & bit(member) != 0),
            Op::Construct if matches!(expr.ty, Type::Struct(_)) => operands,
            Op::Call(callee) => {
                self.call(callee, &passed, partial);
                self.results[callee.0] & all_if(operands != 0 || self.any_global_varies)
            }
            _ => all_if(operands != 0),
        }
    }
}
