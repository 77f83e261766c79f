//! Statements, and ways to visit them.

use super::{Expr, FunctionId, Op, Span, Type, VarId};

pub(crate) type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub(crate) enum Stmt {
    /// Without a value, the variable is assigned before it is read.
    Declare {
        var: VarId,
        value: Option<Expr>,
    },
    /// A place is a variable under any number of `Member`, `Index` and `Swizzle`.
    Assign {
        place: Expr,
        value: Expr,
    },
    /// Declares `result`.
    Call {
        function: FunctionId,
        args: Vec<Expr>,
        result: Option<VarId>,
    },
    If {
        test: Expr,
        then: Block,
        otherwise: Block,
    },
    /// No case falls through. A `Break` inside leaves the switch.
    Switch {
        selector: Expr,
        cases: Vec<Case>,
        default: Block,
    },
    /// `continuing` runs after each iteration, sees the body's variables, and may end with a conditional `Break`.
    Loop {
        body: Block,
        continuing: Block,
        span: Span,
    },
    /// Declares `counter`, a scalar that nothing assigns.
    For {
        counter: VarId,
        count: Count,
        body: Block,
    },
    Break,
    Continue,
    Return(Option<Expr>),
    Discard,
}

#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub labels: Vec<Expr>,
    pub body: Block,
}

/// The constants of a `for` loop, printed in the counter's type. `step` is negative when it counts down.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Count {
    pub start: f64,
    pub end: f64,
    pub inclusive: bool,
    pub step: f64,
}

impl Count {
    pub fn up_to(end: u32) -> Self {
        Self { start: 0.0, end: end.into(), inclusive: false, step: 1.0 }
    }

    pub fn down_from(start: u32) -> Self {
        Self { start: start.into(), end: 0.0, inclusive: true, step: -1.0 }
    }

    /// A float counter that is rounded may take one more or fewer.
    pub fn iterations(self) -> f64 {
        let steps = (self.end - self.start) / self.step;
        if self.inclusive { steps.floor() + 1.0 } else { steps.ceil() }
    }

    /// The least and greatest value that a counter of this type has inside the body.
    pub fn limits(self, ty: &Type) -> (f64, f64) {
        let last = if self.inclusive || !ty.is_integer() { self.end } else { self.end - self.step.signum() };
        (self.start.min(last), self.start.max(last))
    }
}

/// Defines the iterators over a statement's parts, once for `&self` and once for `&mut self`.
macro_rules! parts {
    ($exprs:ident, $blocks:ident, $iter:ident, $($mutable:tt)?) => {
        /// The statement's own expressions, places included, without those of the blocks inside.
        pub fn $exprs(&$($mutable)? self) -> impl Iterator<Item = &$($mutable)? Expr> {
            let (first, second, rest) = match self {
                Self::Declare { value: Some(value), .. } | Self::Return(Some(value)) => (Some(value), None, None),
                Self::Assign { place, value } => (Some(place), Some(value), None),
                Self::If { test: value, .. } | Self::Switch { selector: value, .. } => (Some(value), None, None),
                Self::Call { args, .. } => (None, None, Some(args)),
                _ => (None, None, None),
            };
            first.into_iter().chain(second).chain(rest.into_iter().flatten())
        }

        /// The blocks directly inside the statement.
        pub fn $blocks(&$($mutable)? self) -> impl Iterator<Item = &$($mutable)? Block> {
            let (cases, first, second) = match self {
                Self::If { then, otherwise, .. } => (None, Some(then), Some(otherwise)),
                Self::Loop { body, continuing, .. } => (None, Some(body), Some(continuing)),
                Self::For { body, .. } => (None, Some(body), None),
                Self::Switch { cases, default, .. } => (Some(cases), Some(default), None),
                _ => (None, None, None),
            };
            let cases = cases.into_iter().flat_map(|cases| cases.$iter().map(|case| &$($mutable)? case.body));
            cases.chain(first).chain(second)
        }
    };
}

impl Stmt {
    parts!(exprs, blocks, iter,);
    parts!(exprs_mut, blocks_mut, iter_mut, mut);

    pub fn when(test: Expr, then: Block) -> Self {
        Self::If { test, then, otherwise: Block::new() }
    }

    /// The variable that the statement itself brings into being.
    pub fn declared(&self) -> Option<VarId> {
        match *self {
            Self::Declare { var, .. } | Self::For { counter: var, .. } => Some(var),
            Self::Call { result, .. } => result,
            _ => None,
        }
    }

    /// Visits the statement if it is a call, and each call in its own expressions.
    pub fn each_call(&self, visit: &mut impl FnMut(FunctionId, &[Expr])) {
        if let Self::Call { function, args, .. } = self {
            visit(*function, args);
        }
        for expr in self.exprs() {
            expr.walk(&mut |expr| {
                if let Op::Call(function) = expr.op {
                    visit(function, &expr.args);
                }
            });
        }
    }

    /// Visits the statement's own expressions, each after its operands.
    pub fn walk_exprs_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.exprs_mut().for_each(|expr| expr.walk_mut(visit));
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Self::Loop { .. } | Self::For { .. })
    }
}

/// Visits every statement, each before those inside it.
pub(crate) fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().for_each(|inner| walk(inner, visit));
    }
}

/// Visits every statement, each before those inside it.
pub(crate) fn walk_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks_mut().for_each(|inner| walk_mut(inner, visit));
    }
}

/// Visits every expression and operand, places included.
pub(crate) fn walk_exprs<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Expr)) {
    walk(block, &mut |stmt| stmt.exprs().for_each(|expr| expr.walk(visit)));
}
