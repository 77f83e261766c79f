//! Which values a driver may take for a loop's induction variable, once it has inlined the calls and split the structs.

use super::Variance;
use crate::glsl::tree::{Binary, Expr, FunctionId, Op, Program, Role, Stmt, Type, Unary, VarId, walk};
use rustc_hash::{FxHashMap, FxHashSet};

/// It finds too many rather than too few: a whole variable counts if any part of it is stepped, in any loop.
pub(crate) struct InductionVariables<'a> {
    program: &'a Program,
    variance: &'a Variance<'a>,
    variables: FxHashSet<VarId>,
    results: FxHashSet<FunctionId>,
    /// For `let next = i + 1`, the `i` of `next`.
    origins: FxHashMap<VarId, VarId>,
}

impl<'a> InductionVariables<'a> {
    pub fn of(program: &'a Program, variance: &'a Variance<'a>) -> Self {
        let (variables, results, origins) = Default::default();
        let mut this = Self { program, variance, variables, results, origins };
        // Twice, since a variable may be read before its step.
        for _ in 0..2 {
            for (index, function) in program.functions.iter().enumerate() {
                walk(&function.body, &mut |stmt| this.note(FunctionId(index), stmt));
            }
        }
        this
    }

    /// Whether the value is an induction variable, one with an offset, or the result of comparing one.
    pub fn is_in(&self, expr: &Expr) -> bool {
        match expr.op {
            Op::Var(var) => self.variables.contains(&var),
            Op::Call(function) => self.is_in_result(function, &expr.args),
            Op::Binary(Binary::Add | Binary::Subtract) => self.without_offset(expr).is_some_and(|of| self.is_in(of)),
            Op::Member(_) | Op::Index | Op::Swizzle(_) => self.is_in(&expr.args[0]),
            Op::Binary(_) | Op::Unary(Unary::LogicalNot) | Op::Select if expr.ty == Type::BOOL => {
                expr.args.iter().any(|arg| self.is_in(arg))
            }
            _ => false,
        }
    }

    fn is_in_result(&self, function: FunctionId, args: &[Expr]) -> bool {
        let is_test = self.program.functions[function.0].result == Some(Type::BOOL);
        self.results.contains(&function) || is_test && args.iter().any(|arg| self.is_in(arg))
    }

    fn note(&mut self, function: FunctionId, stmt: &Stmt) {
        match *stmt {
            Stmt::For { counter, .. } => self.variables.extend([counter]),
            Stmt::Declare { var, value: Some(ref value) } => {
                if let Some(origin) = self.origin(value) {
                    self.origins.insert(var, origin);
                }
                if self.is_in(value) {
                    self.variables.insert(var);
                }
            }
            Stmt::Assign { ref place, ref value } => {
                let steps = self.origin(value).is_some_and(|origin| self.origin(place) == Some(origin));
                if steps || self.is_in(value) {
                    self.variables.extend(place.root());
                }
            }
            Stmt::Call { function: callee, ref args, result } => {
                if self.is_in_result(callee, args) {
                    self.variables.extend(result);
                }
                for (parameter, arg) in self.program.functions[callee.0].parameters.iter().zip(args) {
                    if self.program[*parameter].role != Role::Parameter && self.variables.contains(parameter) {
                        self.variables.extend(arg.root());
                    }
                }
            }
            Stmt::Return(Some(ref value)) if self.is_in(value) => self.results.extend([function]),
            // A flag that the branch sets is as good as its test.
            Stmt::If { ref test, .. } if self.is_in(test) => {
                self.variables.extend(stmt.blocks().flatten().filter_map(|inner| match inner {
                    Stmt::Assign { place, .. } if place.ty == Type::BOOL => place.root(),
                    _ => None,
                }));
            }
            _ => {}
        }
    }

    /// The variable that the value is read from, with or without an offset.
    fn origin(&self, expr: &Expr) -> Option<VarId> {
        match self.without_offset(expr) {
            Some(rest) => self.origin(rest),
            None => expr.root().map(|var| *self.origins.get(&var).unwrap_or(&var)),
        }
    }

    /// The other operand of a sum, if one is the same for every pixel and so may turn out to be constant.
    fn without_offset<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        match (&expr.op, &expr.args[..]) {
            (Op::Binary(Binary::Add), [offset, rest]) if offset.is_constant() => Some(rest),
            (Op::Binary(Binary::Add | Binary::Subtract), [rest, offset]) if !self.variance.may_vary(offset) => {
                Some(rest)
            }
            _ => None,
        }
    }
}
