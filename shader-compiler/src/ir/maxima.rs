//! The largest value that each integer of a function can have, where that is plain to see.
//!
//! An integer counts as its bits do in a `u32`, so one that may be negative has no useful maximum.

use super::counters::{Counter, loaded_local};
use super::walk;
use naga::valid::FunctionInfo;
use naga::{BinaryOperator, Expression, Function, Handle, Literal, LocalVariable, MathFunction, Module};
use naga::{Scalar, Statement, TypeInner};
use rustc_hash::FxHashMap;

const UNKNOWN: u32 = u32::MAX;
/// A counter that steps by more might wrap round from below a limit that is small enough for an index.
const LARGEST_STEP: f64 = 65_536.0;
const LARGEST_LIMIT: u32 = 1 << 30;

/// By expression.
pub(crate) struct Maxima(Vec<u32>);

impl Maxima {
    pub fn new(module: &Module, function: &Function, info: &FunctionInfo) -> Self {
        let counters = counter_loads(function);
        let mut maxima = Self(Vec::with_capacity(function.expressions.len()));
        for (handle, expression) in function.expressions.iter() {
            let maximum = match (info[handle].ty.inner_with(&module.types), counters.get(&handle)) {
                (TypeInner::Scalar(Scalar::BOOL), _) => 1,
                (TypeInner::Scalar(Scalar::I32 | Scalar::U32), Some(&(comparison, limit))) => {
                    maxima.below(comparison, limit)
                }
                (TypeInner::Scalar(Scalar::I32), None) => maxima.compute(module, expression, true),
                (TypeInner::Scalar(Scalar::U32), None) => maxima.compute(module, expression, false),
                _ => UNKNOWN,
            };
            maxima.0.push(maximum);
        }
        maxima
    }

    pub fn of(&self, value: Handle<Expression>) -> u32 {
        self.0[value.index()]
    }

    fn below(&self, comparison: BinaryOperator, limit: Handle<Expression>) -> u32 {
        match self.0.get(limit.index()) {
            Some(&limit @ ..LARGEST_LIMIT) => limit.saturating_sub(u32::from(comparison == BinaryOperator::Less)),
            _ => UNKNOWN,
        }
    }

    fn compute(&self, module: &Module, expression: &Expression, is_signed: bool) -> u32 {
        let may_be_negative = |value| is_signed && self.of(value) > i32::MAX as u32;
        match *expression {
            Expression::Constant(constant) => literal(&module.global_expressions[module.constants[constant].init]),
            Expression::As { expr, .. } => self.of(expr),
            Expression::Select { accept, reject, .. } => self.of(accept).max(self.of(reject)),
            Expression::Binary { op, left, right } => match op {
                BinaryOperator::And => self.of(left).min(self.of(right)),
                BinaryOperator::Add => self.of(left).saturating_add(self.of(right)),
                BinaryOperator::Multiply => self.of(left).saturating_mul(self.of(right)),
                _ if may_be_negative(left) || may_be_negative(right) => UNKNOWN,
                // The remainder of a division by zero is zero.
                BinaryOperator::Modulo => self.of(right).saturating_sub(1),
                BinaryOperator::Divide | BinaryOperator::ShiftRight => self.of(left),
                _ => UNKNOWN,
            },
            Expression::Math { fun: MathFunction::Min, arg, arg1: Some(other), .. }
                if !may_be_negative(arg) && !may_be_negative(other) =>
            {
                self.of(arg).min(self.of(other))
            }
            Expression::Math { fun: MathFunction::Clamp, arg1: Some(low), arg2: Some(high), .. }
                if !may_be_negative(low) =>
            {
                self.of(high)
            }
            _ => literal(expression),
        }
    }
}

fn literal(expression: &Expression) -> u32 {
    match *expression {
        Expression::Literal(Literal::I32(value)) => value as u32,
        Expression::Literal(Literal::U32(value)) => value,
        Expression::ZeroValue(_) => 0,
        _ => UNKNOWN,
    }
}

/// For each load of a rising counter that has passed its loop's test: the comparison and the limit.
fn counter_loads(function: &Function) -> FxHashMap<Handle<Expression>, (BinaryOperator, Handle<Expression>)> {
    let (starts, mut loads) = (other_stores(function), FxHashMap::default());
    walk(&function.body, &mut |statement, _| {
        let Statement::Loop { body, continuing, .. } = statement else { return };
        let Some(Counter { local, comparison, limit, step }) = Counter::of(function, body, continuing) else { return };
        // The loop's own step is the one store that is not of a small literal.
        let initial = function.local_variables[local].init.map_or(0, |init| literal(&function.expressions[init]));
        if !(0.0..=LARGEST_STEP).contains(&step) || initial >= LARGEST_LIMIT || starts.get(&local) != Some(&1) {
            return;
        }
        let mut has_passed = false;
        walk(body, &mut |statement, _| match statement {
            Statement::Emit(range) if has_passed => {
                let of_counter = range.clone().filter(|&value| loaded_local(function, value) == Some(local));
                loads.extend(of_counter.map(|load| (load, (comparison, limit))));
            }
            Statement::If { .. } => has_passed = true,
            _ => {}
        });
    });
    loads
}

/// For each variable, how many statements may give it another value than a small literal that is not negative.
fn other_stores(function: &Function) -> FxHashMap<Handle<LocalVariable>, usize> {
    let mut counts = FxHashMap::default();
    let mut count = |pointer| {
        if let Expression::LocalVariable(local) = function.expressions[pointer] {
            *counts.entry(local).or_default() += 1;
        }
    };
    walk(&function.body, &mut |statement, _| match statement {
        Statement::Store { pointer, value } if literal(&function.expressions[*value]) >= LARGEST_LIMIT => {
            count(*pointer)
        }
        Statement::Call { arguments, .. } => arguments.iter().copied().for_each(&mut count),
        _ => {}
    });
    counts
}
