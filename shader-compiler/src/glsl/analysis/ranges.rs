//! The least and greatest value that an expression can have. It bounds loops, and saves guards that cannot fire.

use super::{Usage, written_by};
use crate::glsl::tree::{
    Binary, Expr, FunctionId, Input, Limits, Math, Op, Program, Role, Scalar, Stmt, TextureAction, Type, Unary, VarId,
    walk,
};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// Holds every number in a value, both ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub fn of_type(ty: &Type) -> Self {
        match ty.scalar() {
            Some(Scalar::Bool) => Self::new(0.0, 1.0),
            Some(Scalar::Int) => Self::new(i32::MIN.into(), i32::MAX.into()),
            Some(Scalar::Uint) => Self::new(0.0, u32::MAX.into()),
            Some(Scalar::Float) | None => Self::ANY,
        }
    }

    /// What `limits` allow of an input of type `ty`.
    pub fn of_input(limits: &Limits, input: Option<Input>, ty: &Type) -> Self {
        let all = Self::of_type(ty);
        let Some(limit) = input.and_then(|input| limits.get(&input)) else { return all };
        let (low, high) = (limit.start().max(all.low), limit.end().min(all.high));
        if ty.is_integer() { Self::new(low.ceil(), high.floor()) } else { Self::new(low, high) }
    }

    pub fn single(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn within(self, low: f64, high: f64) -> bool {
        self.low >= low && self.high <= high
    }

    /// A value that leaves its type may wrap around to anywhere in it.
    pub fn wrapped(self, ty: &Type) -> Self {
        let all = Self::of_type(ty);
        if self.within(all.low, all.high) { self } else { all }
    }

    pub fn negated(self) -> Self {
        Self::new(-self.high, -self.low)
    }

    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self::new(rising(self.low), rising(self.high))
    }

    /// For an operation that has its extremes where its operands have theirs.
    pub fn combine(self, other: Self, op: impl Fn(f64, f64) -> f64) -> Self {
        let corners = [self.low, self.high].map(|a| [op(a, other.low), op(a, other.high)]);
        let corners = corners.as_flattened().iter().copied();
        if corners.clone().any(f64::is_nan) {
            return Self::ANY;
        }
        Self::new(corners.clone().fold(f64::INFINITY, f64::min), corners.fold(f64::NEG_INFINITY, f64::max))
    }

    /// Given the range of each operand, and as if integers never wrapped around.
    pub fn of_operation(expr: &Expr, arg: &dyn Fn(usize) -> Range) -> Range {
        match expr.op {
            Op::Literal(_) => expr.as_number().map_or(Range::ANY, |value| Range::new(value, value)),
            Op::Zero => Range::new(0.0, 0.0),
            Op::Texture(ref op) => match op.action {
                TextureAction::Size | TextureAction::Layers => Range::new(1.0, 65536.0),
                TextureAction::Levels => Range::new(1.0, 17.0),
                TextureAction::Sample(_) | TextureAction::Load => Range::ANY,
            },
            Op::Construct => (0..expr.args.len()).map(arg).reduce(Range::union).unwrap_or(Range::ANY),
            Op::Member(_) | Op::Index | Op::Swizzle(_) => arg(0),
            Op::Select => arg(1).union(arg(2)),
            Op::Unary(Unary::Negate) => arg(0).negated(),
            Op::Convert => match expr.ty.scalar() {
                Some(Scalar::Float) => arg(0).map(|value| f64::from(value as f32)),
                Some(Scalar::Int | Scalar::Uint) if !expr.args[0].ty.is_integer() => {
                    let all = Range::of_type(&expr.ty);
                    arg(0).map(|value| value.trunc().clamp(all.low, (all.high as f32).next_down().into()))
                }
                Some(Scalar::Int | Scalar::Uint) => arg(0),
                Some(Scalar::Bool) | None => Range::ANY,
            },
            Op::Binary(op) if expr.ty.is_integer() => integer_operator(op, arg(0), arg(1)),
            Op::Binary(op) if expr.args.iter().all(|arg| arg.ty.scalar().is_some()) => {
                float_operator(op, arg(0), arg(1))
            }
            Op::Math(Math::Min) => arg(0).combine(arg(1), f64::min),
            Op::Math(Math::Max) => arg(0).combine(arg(1), f64::max),
            Op::Math(Math::Clamp) => arg(0).combine(arg(1), f64::max).combine(arg(2), f64::min),
            Op::Math(Math::Abs) => Range::new(0.0, arg(0).magnitude()),
            Op::Math(Math::Floor) => arg(0).map(f64::floor),
            Op::Math(Math::Ceil) => arg(0).map(f64::ceil),
            Op::Math(Math::Trunc) => arg(0).map(f64::trunc),
            Op::Math(Math::Round) => arg(0).map(f64::round_ties_even),
            Op::Math(Math::Saturate | Math::Fract | Math::Step | Math::SmoothStep) => Range::new(0.0, 1.0),
            Op::Math(Math::Sign) => Range::new(-1.0, 1.0),
            Op::Math(Math::Mix) if arg(2).within(0.0, 1.0) => outward(arg(0).union(arg(1))),
            Op::Math(Math::CountOneBits | Math::CountLeadingZeros | Math::CountTrailingZeros) => Range::new(0.0, 32.0),
            _ => Range::ANY,
        }
    }
}

#[derive(Default)]
pub(crate) struct Ranges {
    pub usage: Usage,
    known: FxHashMap<VarId, Range>,
    /// All that is ever put in a variable that changes.
    assigned: FxHashMap<VarId, Range>,
    results: FxHashMap<FunctionId, Range>,
    limits: Limits,
    /// The variables that hold inputs with limits.
    inputs: FxHashMap<VarId, Range>,
}

impl Ranges {
    pub fn of_program(program: &Program) -> Self {
        let mut ranges = Self::empty(program);
        for function in program.functions.iter().rev() {
            walk(&function.body, &mut |stmt| ranges.note(program, stmt));
        }
        ranges
    }

    /// To be filled by [`Self::note`], callers first.
    pub fn empty(program: &Program) -> Self {
        let limits = program.limits.clone();
        let limited =
            (0..program.variables.len()).map(VarId).filter(|&var| !limits.is_empty() && program.input(var).is_some());
        let inputs = limited.map(|var| (var, Range::of_input(&limits, program.input(var), &program[var].ty))).collect();
        Self { usage: Usage::of(program), limits, inputs, ..Self::default() }
    }

    /// Like [`Self::empty`], but knows what functions return and what variables are assigned, whatever the arguments.
    pub fn of_results(program: &Program) -> Self {
        let mut this = Self::empty(program);
        // Kept apart until the end, so that no range rests on only some of the stores.
        let (mut assigned, mut results) = (FxHashMap::default(), FxHashMap::default());
        // The globals are declared in `main`, which comes last.
        program.main().body.iter().for_each(|stmt| this.note_declaration(stmt));
        for (index, function) in program.functions.iter().enumerate() {
            walk(&function.body, &mut |stmt| {
                this.note_declaration(stmt);
                match stmt {
                    Stmt::Return(Some(value)) => include(&mut results, FunctionId(index), this.of(value)),
                    Stmt::Declare { value: None, .. } => {}
                    _ => this.note_stores(program, stmt, &mut assigned),
                }
            });
            this.results.extend(results.drain());
        }
        this.known.clear();
        Self { assigned, ..this }
    }

    fn note_stores(&self, program: &Program, stmt: &Stmt, assigned: &mut FxHashMap<VarId, Range>) {
        let declared = stmt.declared().filter(|&var| !self.usage.is_fixed(var));
        for var in written_by(program, stmt).chain(declared) {
            if matches!(program[var].role, Role::Local | Role::Temporary | Role::Global) {
                let range = match stmt {
                    Stmt::Declare { value: Some(value), .. } | Stmt::Assign { value, .. } => self.of(value),
                    _ => Range::ANY,
                };
                include(assigned, var, range);
            }
        }
    }

    fn note_declaration(&mut self, stmt: &Stmt) {
        if let Stmt::Declare { var, value: Some(ref value) } = *stmt
            && self.usage.is_fixed(var)
        {
            self.widen(var, self.of(value));
        }
    }

    /// Learns what one statement says of the variables that it declares and of the parameters that it fills.
    pub fn note(&mut self, program: &Program, stmt: &Stmt) {
        match *stmt {
            Stmt::Declare { var, value: Some(ref value) } if let Some(proven) = program.proven_indices.get(&var) => {
                let Range { low, high } = self.of(value);
                self.widen(var, Range::new(low.max(*proven.start()), high.min(*proven.end())));
            }
            Stmt::Declare { .. } => self.note_declaration(stmt),
            Stmt::For { counter, count, .. } => {
                let (low, high) = count.limits(&program[counter].ty);
                self.widen(counter, Range::new(low, high));
            }
            _ => {}
        }
        stmt.each_call(&mut |function, args| {
            for (&parameter, arg) in program.functions[function.0].parameters.iter().zip(args) {
                if program[parameter].role == Role::Parameter && self.usage.is_fixed(parameter) {
                    self.widen(parameter, self.of(arg));
                }
            }
        });
    }

    fn widen(&mut self, var: VarId, range: Range) {
        include(&mut self.known, var, range);
    }

    pub fn of(&self, expr: &Expr) -> Range {
        let range = match expr.op {
            Op::Var(var) => {
                let range = [&self.known, &self.assigned, &self.inputs].into_iter().find_map(|ranges| ranges.get(&var));
                range.copied().unwrap_or(Range::ANY)
            }
            Op::Uniform(_) if !self.limits.is_empty() => {
                Range::of_input(&self.limits, Input::of_uniform(expr), &expr.ty)
            }
            Op::Call(function) => self.results.get(&function).copied().unwrap_or(Range::ANY),
            _ => Range::of_operation(expr, &|index| self.of(&expr.args[index])),
        };
        range.wrapped(&expr.ty)
    }
}

fn include<K: Hash + Eq>(ranges: &mut FxHashMap<K, Range>, key: K, range: Range) {
    ranges.entry(key).and_modify(|known| *known = known.union(range)).or_insert(range);
}

fn integer_operator(op: Binary, left: Range, right: Range) -> Range {
    let shifts = right.within(0.0, 31.0);
    match op {
        Binary::Add => left.combine(right, |a, b| a + b),
        Binary::Subtract => left.combine(right, |a, b| a - b),
        Binary::Multiply => left.combine(right, |a, b| a * b),
        Binary::Divide if right.low > 0.0 => left.combine(right, |a, b| (a / b).trunc()),
        Binary::Modulo => {
            let most = (right.magnitude() - 1.0).max(0.0);
            Range::new(left.low.clamp(-most, 0.0), left.high.clamp(0.0, most))
        }
        Binary::And => {
            let masks = [left, right].into_iter().filter(|mask| mask.low >= 0.0);
            masks.map(|mask| mask.high).reduce(f64::min).map_or(Range::ANY, |high| Range::new(0.0, high))
        }
        Binary::InclusiveOr | Binary::ExclusiveOr if left.low >= 0.0 && right.low >= 0.0 => {
            Range::new(0.0, left.high + right.high)
        }
        Binary::ShiftLeft if shifts => left.combine(right, |a, b| a * b.exp2()),
        Binary::ShiftRight if shifts => left.combine(right, |a, b| (a / b.exp2()).floor()),
        _ => Range::ANY,
    }
}

fn float_operator(op: Binary, left: Range, right: Range) -> Range {
    let exact = match op {
        Binary::Add => left.combine(right, |a, b| a + b),
        Binary::Subtract => left.combine(right, |a, b| a - b),
        Binary::Multiply => left.combine(right, |a, b| a * b),
        Binary::Divide if right.low > 0.0 => return outward(left.combine(right, |a, b| a / b)),
        _ => return Range::ANY,
    };
    if exact == exact.map(|value| f64::from(value as f32)) { exact } else { outward(exact) }
}

/// Leaves room for a GPU's rounding.
fn outward(range: Range) -> Range {
    Range::new(range.low - range.low.abs() * 1e-5, range.high + range.high.abs() * 1e-5)
}
