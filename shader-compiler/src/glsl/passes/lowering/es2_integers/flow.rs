//! Finds a [`Fact`] for everything that stores a number, by going over the program until nothing changes.
//!
//! A *cell* is a variable, a function's result, or one member of all structs of a type. An array shares the cell of
//! its elements, and a pointer that of what it points to.

use super::fact::{Fact, LIMIT};
use crate::glsl::analysis::Range;
use crate::glsl::tree::{Binary, Count, Expr, FunctionId, Input, Op, Program, Role, Slot, Stmt, StructId, Type, VarId};
use disjoint::DisjointSet;
use tercet_shader_types::glsl::HiddenValue;

/// A cell that has grown in this many rounds is widened to the next threshold, so that the search ends.
const ROUNDS_BEFORE_WIDENING: u32 = 4;
/// They let a value that the author wraps or clamps keep a finite range.
const THRESHOLDS: [f64; 4] = [0.0, 256.0, 65536.0, LIMIT];
/// After this many rounds nothing is taken as known of a cell that outlives a round.
const MOST_ROUNDS: u32 = 100;

/// The backend refuses a draw that counts vertices or instances further.
const LAST_COUNTER: f64 = LIMIT - 1.0;
const TEXTURE_SIZES: Range = Range::new(1.0, 65536.0);

const ZERO: Fact = Fact::within(Range::new(0.0, 0.0));

pub(super) struct Flow {
    cells: Vec<Cell>,
    aliases: DisjointSet,
    first_result: usize,
    /// By struct.
    first_members: Vec<usize>,
    /// The loops around the current statement.
    loops: Vec<Count>,
    round: u32,
    changed: bool,
}

#[derive(Clone, Default)]
struct Cell {
    /// Whether another cell has been joined with it.
    is_shared: bool,
    /// For a plain local, how many loops are around its declaration.
    depth: Option<usize>,
    /// What the statements so far in this round have stored. Only later statements can see it.
    fresh: Option<Fact>,
    /// What is stored in loops and through calls, which earlier statements can see too.
    lasting: Widening,
    /// The most that statements like `x += step` can add in all.
    drift: Widening,
    /// The same, as summed so far in this round.
    drifting: Option<Fact>,
}

#[derive(Clone, Default)]
struct Widening {
    fact: Option<Fact>,
    rounds: u32,
    last_round: u32,
}

impl Widening {
    /// Tells whether that has changed anything.
    fn include(&mut self, fact: Fact, round: u32) -> bool {
        let old = self.fact;
        let mut new = old.map_or(fact, |old| old.union(fact));
        if old == Some(new) {
            return false;
        }
        if self.last_round != round {
            self.last_round = round;
            self.rounds += 1;
        }
        if let Some(old) = old
            && self.rounds > ROUNDS_BEFORE_WIDENING
        {
            new.proven = widen(old.proven, new.proven);
            new.partial_sums = widen(old.partial_sums, new.partial_sums);
        }
        self.fact = Some(new);
        true
    }
}

fn widen(old: Range, new: Range) -> Range {
    let stop = |old: f64, new: f64| {
        if new > old { THRESHOLDS.into_iter().find(|&stop| stop >= new).unwrap_or(f64::INFINITY) } else { new }
    };
    Range::new(-stop(-old.low, -new.low), stop(old.high, new.high))
}

impl Flow {
    pub fn of(program: &Program) -> Self {
        let mut flow = Self::with_aliases(program);
        for (index, variable) in program.variables.iter().enumerate() {
            if let Role::Input(io) = variable.role {
                let mut range = Range::of_input(&program.limits, program.input(VarId(index)), &variable.ty);
                if matches!(io.slot, Slot::VertexIndex | Slot::InstanceIndex) {
                    range.high = range.high.min(LAST_COUNTER);
                }
                let position = matches!(io.slot, Slot::Position { .. });
                let fact = Fact { position, ..Fact::within(range) }.normalized(&variable.ty);
                flow.store(flow.variable(VarId(index)), Some(fact));
            }
        }
        while flow.changed {
            flow.run_round(program);
        }
        flow
    }

    fn with_aliases(program: &Program) -> Self {
        let first_result = program.variables.len();
        let mut count = first_result + program.functions.len();
        let mut first_members = Vec::new();
        for definition in &program.structs {
            first_members.push(count);
            count += definition.members.len();
        }
        let (cells, aliases) = (vec![Cell::default(); count], DisjointSet::with_len(count));
        let mut flow = Self { cells, aliases, first_result, first_members, loops: Vec::new(), round: 0, changed: true };
        program.walk(&mut |stmt| {
            let Stmt::Call { function, args, result } = stmt else { return };
            for index in program.places(stmt) {
                let parameter = program.functions[function.0].parameters[index];
                if let Some(cell) = flow.place(&args[index]) {
                    flow.alias(cell, parameter.0);
                }
            }
            if let Some(var) = result {
                flow.alias(var.0, first_result + function.0);
            }
        });
        flow
    }

    fn alias(&mut self, a: usize, b: usize) {
        self.aliases.join(a, b);
        self.cells[a].is_shared = true;
        self.cells[b].is_shared = true;
    }

    fn run_round(&mut self, program: &Program) {
        self.round += 1;
        self.changed = false;
        for cell in &mut self.cells {
            cell.fresh = None;
            if self.round == MOST_ROUNDS && (cell.depth.is_none() || cell.lasting.fact.is_some()) {
                cell.lasting.fact = Some(Fact::ANYTHING);
            }
        }
        for (index, function) in program.functions.iter().enumerate().rev() {
            function.body.iter().for_each(|stmt| self.stmt(program, FunctionId(index), stmt));
        }
        for cell in &mut self.cells {
            if let Some(drift) = cell.drifting.take() {
                self.changed |= cell.drift.include(drift, self.round);
            }
        }
    }

    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    pub fn variable(&self, var: VarId) -> usize {
        self.aliases.root_of(var.0)
    }

    pub fn result(&self, function: FunctionId) -> usize {
        self.aliases.root_of(self.first_result + function.0)
    }

    pub fn member(&self, id: StructId, index: usize) -> usize {
        self.aliases.root_of(self.first_members[id.0] + index)
    }

    /// The cell that a place is part of.
    fn place(&self, place: &Expr) -> Option<usize> {
        if matches!(place.op, Op::Index | Op::Swizzle(_)) { self.place(&place.args[0]) } else { self.read_by(place) }
    }

    /// The cell whose whole contents the expression gives.
    pub fn read_by(&self, expr: &Expr) -> Option<usize> {
        match (&expr.op, expr.args.first().map(|base| &base.ty)) {
            (&Op::Var(var), _) => Some(self.variable(var)),
            (&Op::Call(function), _) => Some(self.result(function)),
            (&Op::Member(index), Some(&Type::Struct(id))) => Some(self.member(id, index)),
            _ => None,
        }
    }

    /// The cell that takes this operand of a call or of a struct's constructor.
    pub fn filled_by(&self, program: &Program, expr: &Expr, operand: usize) -> Option<usize> {
        match (&expr.op, &expr.ty) {
            (Op::Call(function), _) => Some(self.variable(program.functions[function.0].parameters[operand])),
            (Op::Construct, &Type::Struct(id)) => Some(self.member(id, operand)),
            _ => None,
        }
    }

    /// Nothing if the cell has not been stored to.
    pub fn contents(&self, cell: usize, ty: &Type) -> Option<Fact> {
        if matches!(ty.innermost(), Type::Struct(_)) {
            return Some(ZERO);
        }
        let Cell { fresh, lasting, drift, .. } = &self.cells[cell];
        let stored = fresh.iter().chain(&lasting.fact).copied().reduce(Fact::union)?;
        Some(drift.fact.map_or(stored, |drift| stored.combine(drift, |a, b| a + b)).normalized(ty))
    }

    /// Whether a store at this point runs at most once after each declaration of the cell.
    fn is_fresh(&self, cell: usize) -> bool {
        self.cells[cell].depth == Some(self.loops.len())
    }

    fn store(&mut self, cell: usize, fact: Option<Fact>) {
        let Some(fact) = fact else { return };
        let is_fresh = self.is_fresh(cell);
        let cell = &mut self.cells[cell];
        if is_fresh {
            cell.fresh = Some(cell.fresh.map_or(fact, |old| old.union(fact)));
        } else {
            self.changed |= cell.lasting.include(fact, self.round);
        }
    }

    fn stmt(&mut self, program: &Program, function: FunctionId, stmt: &Stmt) {
        if let Some(var) = stmt.declared()
            && !self.cells[var.0].is_shared
            && program[var].role != Role::Global
        {
            self.cells[var.0].depth = Some(self.loops.len());
        }
        match stmt {
            Stmt::Declare { var, value: Some(value) } => self.assign(program, self.variable(*var), value),
            Stmt::Return(Some(value)) => self.assign(program, self.result(function), value),
            Stmt::Assign { place, value } => {
                self.expr(program, place);
                let Some(cell) = self.place(place) else { return };
                match self.step(cell, value) {
                    Some((step, down)) => self.drift(program, cell, step, down),
                    None => self.assign(program, cell, value),
                }
            }
            Stmt::Call { function, args, .. } => {
                for (&parameter, arg) in program.functions[function.0].parameters.iter().zip(args) {
                    let fact = self.expr(program, arg).filter(|_| program[parameter].role == Role::Parameter);
                    self.store(self.variable(parameter), fact);
                }
            }
            Stmt::For { counter, count, .. } => {
                let (low, high) = count.limits(&program[*counter].ty);
                self.store(self.variable(*counter), Some(Fact::within(Range::new(low, high))));
                self.loops.push(*count);
            }
            _ => stmt.exprs().for_each(|expr| _ = self.expr(program, expr)),
        }
        stmt.blocks().flatten().for_each(|inner| self.stmt(program, function, inner));
        if matches!(stmt, Stmt::For { .. }) {
            self.loops.pop();
        }
    }

    fn assign(&mut self, program: &Program, cell: usize, value: &Expr) {
        let fact = self.expr(program, value);
        self.store(cell, fact);
    }

    /// For a `cell += step` or `cell -= step` that can run many times: the step, and whether it is subtracted.
    fn step<'e>(&self, cell: usize, value: &'e Expr) -> Option<(&'e Expr, bool)> {
        let is_cell = |expr: &Expr| expr.root().is_some() && self.place(expr) == Some(cell);
        match (&value.op, &value.args[..]) {
            _ if self.is_fresh(cell) => None,
            (&Op::Binary(op @ (Binary::Add | Binary::Subtract)), [left, step]) if is_cell(left) && !has_call(left) => {
                Some((step, op == Binary::Subtract))
            }
            _ => None,
        }
    }

    fn drift(&mut self, program: &Program, cell: usize, step: &Expr, down: bool) {
        let Some(step) = self.expr(program, step) else { return };
        let depth = self.cells[cell].depth;
        // There is no telling how often a function is called.
        let mut times = if depth.is_some() { 1.0 } else { f64::MAX.sqrt() };
        for count in &self.loops[depth.unwrap_or(0)..] {
            times *= ((count.end - count.start) / count.step).ceil() + 1.0;
        }
        let times = Fact::within(if down { Range::new(-times, 0.0) } else { Range::new(0.0, times) });
        let added = step.combine(times, |step, times| step * times);
        let sum = &mut self.cells[cell].drifting;
        *sum = Some(sum.map_or(added, |sum| sum.combine(added, |a, b| a + b)));
    }

    /// Nothing if it reads a cell that has not been stored to yet.
    fn expr(&mut self, program: &Program, expr: &Expr) -> Option<Fact> {
        let args: Vec<Option<Fact>> = expr.args.iter().map(|arg| self.expr(program, arg)).collect();
        for (operand, &fact) in args.iter().enumerate() {
            if let Some(cell) = self.filled_by(program, expr, operand) {
                self.store(cell, fact);
            }
        }
        if expr.op == Op::Zero {
            self.zero_members(program, &expr.ty);
        }
        match self.read_by(expr) {
            Some(cell) => self.contents(cell, &expr.ty),
            None => Some(computed(program, expr, &args.into_iter().collect::<Option<Vec<_>>>()?)),
        }
    }

    fn zero_members(&mut self, program: &Program, ty: &Type) {
        let &Type::Struct(id) = ty.innermost() else { return };
        for (index, member) in program.structs[id.0].members.iter().enumerate() {
            self.store(self.member(id, index), Some(ZERO));
            self.zero_members(program, &member.ty);
        }
    }
}

/// The fact of an expression that reads no cell.
pub(super) fn computed(program: &Program, expr: &Expr, args: &[Fact]) -> Fact {
    let is_size = |name: &str| {
        let mut hidden = program.interface.hidden.iter();
        hidden.any(|hidden| hidden.name == name && matches!(hidden.value, HiddenValue::TextureSize(_)))
    };
    match &expr.op {
        Op::Uniform(_) => {
            Fact::within(Range::of_input(&program.limits, Input::of_uniform(expr), &expr.ty)).normalized(&expr.ty)
        }
        Op::Symbol(name) if is_size(name) => Fact::within(TEXTURE_SIZES),
        Op::Named(name) if &**name == "tc_level_size" => Fact::within(TEXTURE_SIZES),
        _ => Fact::of_operation(expr, args),
    }
}

fn has_call(expr: &Expr) -> bool {
    expr.contains(&|part| matches!(part.op, Op::Call(_)))
}
