//! Finds out how many iterations a loop can make, from an induction variable that moves towards an exit.

use super::{Range, Ranges, written_by};
use crate::glsl::tree::{Binary, Expr, Op, Program, Role, Scalar, Stmt, Type, Unary, VarId, continues, opposite, walk};
use rustc_hash::FxHashMap;

/// How far before a loop its variable's first value is looked for.
const STATEMENTS_SEARCHED: usize = 64;

/// What one variable says about a loop.
pub(crate) struct Bound {
    pub var: VarId,
    /// The most iterations that can begin. It may be infinite.
    pub iterations: f64,
    /// The index, among the statements before the loop, of the one that gives the variable its first value.
    pub start_at: usize,
    /// The first value, if it can be read again inside the loop, and the step, if it is constant.
    pub linear: Option<(Expr, f64)>,
    /// The constant that the variable runs to, and whether it is included, if the body opens by testing just that.
    pub end: Option<(f64, bool)>,
    /// The comparison, and the result that it has while the loop goes on.
    pub test: (Expr, bool),
}

pub(crate) struct LoopAnalysis<'a> {
    pub program: &'a Program,
    pub ranges: &'a Ranges,
    /// The values of variables that never change, where they are plain sums.
    pub sums: &'a FxHashMap<VarId, Expr>,
    pub before: &'a [Stmt],
    pub body: &'a [Stmt],
    pub continuing: &'a [Stmt],
}

/// How a local scalar starts, and its only change in an iteration: `var = var op amount`.
pub(crate) struct Recurrence<'a> {
    start_at: usize,
    pub start: &'a Expr,
    op: Binary,
    amount: Range,
}

impl Recurrence<'_> {
    /// What each iteration adds, if the change is a sum or a difference.
    pub fn added(&self) -> Option<Range> {
        match self.op {
            Binary::Add => Some(self.amount),
            Binary::Subtract => Some(self.amount.negated()),
            _ => None,
        }
    }
}

/// A condition for going on: `var op limit`.
struct Condition<'a> {
    var: VarId,
    op: Binary,
    limit: &'a Expr,
    /// Whether the variable is compared as another type.
    converted: bool,
    opens_body: bool,
    /// Its place among the statements of an iteration.
    index: usize,
}

impl LoopAnalysis<'_> {
    /// The tightest bound.
    pub fn bound(&self) -> Option<Bound> {
        let mut best: Option<Bound> = None;
        for (index, stmt) in self.every_iteration().enumerate() {
            let Some((test, goes_on_if)) = loop_exit(stmt) else { continue };
            let opens_body = index == 0 && self.body.first().is_some_and(|first| std::ptr::eq(first, stmt));
            for (comparison, holds) in conjuncts(test, goes_on_if) {
                for condition in conditions(comparison, holds, opens_body, index) {
                    let found = self.bound_by(&condition, (comparison.clone(), holds));
                    best = best.into_iter().chain(found).min_by(|a, b| a.iterations.total_cmp(&b.iterations));
                }
            }
        }
        best
    }

    /// The statements that no `continue` can skip.
    pub fn every_iteration(&self) -> impl Iterator<Item = &Stmt> {
        self.body.iter().take_while(|stmt| !continues(std::slice::from_ref(stmt))).chain(self.continuing)
    }

    fn walk(&self, visit: &mut impl FnMut(&Stmt)) {
        walk(self.body, visit);
        walk(self.continuing, visit);
    }

    fn writes(&self, block: &[Stmt], var: VarId) -> usize {
        let mut count = 0;
        walk(block, &mut |stmt| count += written_by(self.program, stmt).filter(|&written| written == var).count());
        count
    }

    fn start(&self, var: VarId) -> Option<(usize, &Expr)> {
        for (index, stmt) in self.before.iter().enumerate().rev().take(STATEMENTS_SEARCHED) {
            match stmt {
                Stmt::Declare { var: declared, value } if *declared == var => return Some((index, value.as_ref()?)),
                Stmt::Assign { place, value } if place.as_var() == Some(var) => return Some((index, value)),
                _ if self.writes(std::slice::from_ref(stmt), var) > 0 => return None,
                _ => {}
            }
        }
        None
    }

    /// A variable that the loop leaves alone has the value that it was last given, as after `n = min(n, 8)`.
    fn limit(&self, limit: &Expr) -> Range {
        if let Some(var) = limit.as_var()
            && self.program[var].role == Role::Local
            && !self.ranges.usage.is_fixed(var)
            && self.writes(self.body, var) + self.writes(self.continuing, var) == 0
            && let Some((_, last_value)) = self.start(var)
        {
            return self.ranges.of(last_value);
        }
        self.ranges.of(limit)
    }

    /// The variable's only change, as `var = var op amount`.
    fn step(&self, var: VarId) -> Option<(Binary, Range)> {
        let value = self.every_iteration().find_map(|stmt| match stmt {
            Stmt::Assign { place, value } if place.as_var() == Some(var) => Some(value),
            _ => None,
        })?;
        let (&Op::Binary(op), [left, right]) = (&value.op, &value.args[..]) else { return None };
        let amount = match (left.as_var() == Some(var), right.as_var() == Some(var)) {
            (true, _) => right,
            (_, true) if matches!(op, Binary::Add | Binary::Multiply) => left,
            _ => return None,
        };
        (self.writes(self.body, var) + self.writes(self.continuing, var) == 1).then(|| (op, self.ranges.of(amount)))
    }

    pub fn recurrence(&self, var: VarId) -> Option<Recurrence<'_>> {
        let variable = &self.program[var];
        if variable.ty.components() > 1 || !matches!(variable.role, Role::Local | Role::Temporary) {
            return None;
        }
        let ((start_at, start), (op, amount)) = (self.start(var)?, self.step(var)?);
        Some(Recurrence { start_at, start, op, amount })
    }

    fn bound_by(&self, condition: &Condition, test: (Expr, bool)) -> Option<Bound> {
        if self.ranges.usage.is_fixed(condition.var) {
            return None;
        }
        let recurrence @ Recurrence { start_at, start, op, amount } = self.recurrence(condition.var)?;
        let mut bound = Bound { var: condition.var, iterations: 0.0, start_at, linear: None, end: None, test };
        let Some(step) = recurrence.added() else {
            return Some(Bound { iterations: self.geometric_iterations(condition, start, op, amount)?, ..bound });
        };
        bound.iterations = self.linear_iterations(condition, start, step)?;
        let first = self.ranges.of(start).single().map(|only| Expr::number(only, &self.program[condition.var].ty));
        bound.linear = first.or_else(|| self.is_invariant(start).then(|| start.clone())).zip(step.single());
        if condition.opens_body {
            let inclusive = matches!(condition.op, Binary::LessEqual | Binary::GreaterEqual);
            let end =
                self.limit(condition.limit).single().filter(|_| !condition.converted && bound.iterations.is_finite());
            bound.end = end.map(|end| (end, inclusive));
        } else {
            // The iteration that leaves has begun by then.
            bound.iterations += 1.0;
        }
        Some(bound)
    }

    fn linear_iterations(&self, condition: &Condition, start: &Expr, step: Range) -> Option<f64> {
        let ty = &self.program[condition.var].ty;
        // A loop that counts down is mirrored into one that counts up.
        let down = step.high < 0.0;
        let mirror = |range: Range| if down { range.negated() } else { range };
        let mut first = mirror(self.ranges.of(start));
        let limit = mirror(self.limit(condition.limit));
        let step = mirror(step);
        let all = mirror(Range::of_type(ty));
        let first_tested = first.high + if self.is_stepped_before(condition) { step.high } else { 0.0 };
        if first_tested > all.high {
            // The first step may wrap around before any test.
            first.low = all.low - step.high;
        }
        let op = if down { flipped(condition.op) } else { condition.op };
        let cannot_step_over = || {
            let stands_still = limit.single().is_some() || self.is_invariant(condition.limit);
            ty.is_integer() && step.single() == Some(1.0) && first_tested <= limit.low && stands_still
        };
        let inclusive = match op {
            Binary::Less => false,
            Binary::LessEqual => true,
            Binary::NotEqual if cannot_step_over() => false,
            _ => return None,
        };
        let changes_sign = condition.converted
            && condition.limit.ty.is_integer()
            && (down || first.low < 0.0 || first.high > i32::MAX.into());
        if step.low <= 0.0 || changes_sign {
            return None;
        }
        let relative =
            self.distance(start, condition.limit).filter(|_| ty.is_integer() && !condition.converted).map(mirror);
        // An unsigned limit that is below the start may have wrapped around to far above it.
        let relative = relative.filter(|distance| distance.low >= 0.0 || *ty != Type::UINT);
        let distance = relative.map_or(f64::INFINITY, |distance| distance.high).min(limit.high - first.low);
        let steps = distance / step.low;
        let iterations = if inclusive { steps.floor() + 1.0 } else { steps.ceil() };
        let iterations = iterations.max(0.0);
        Some(if ty.is_integer() {
            let last_inside = if inclusive { limit.high } else { limit.high - 1.0 };
            let wraps = last_inside + step.high > all.high;
            if wraps && relative.is_none() { f64::INFINITY } else { iterations }
        } else if first.low.abs().max(limit.high.abs()) / step.low < 65536.0 {
            // Rounding takes less than 1/256 from each step.
            iterations + (iterations / 128.0).floor() + 1.0
        } else {
            f64::INFINITY
        })
    }

    fn is_stepped_before(&self, condition: &Condition) -> bool {
        self.every_iteration()
            .take(condition.index)
            .any(|stmt| written_by(self.program, stmt).any(|var| var == condition.var))
    }

    /// Whether one comparison is all that can end the loop.
    pub fn has_one_way_out(&self) -> bool {
        fn jumps(block: &[Stmt], is_inner: bool) -> usize {
            let count = |stmt: &Stmt| match stmt {
                Stmt::Break => usize::from(!is_inner),
                Stmt::Return(_) | Stmt::Discard => 1,
                _ => stmt.blocks().map(|inner| jumps(inner, is_inner || stmt.is_loop())).sum(),
            };
            block.iter().map(count).sum()
        }
        jumps(self.body, false) + jumps(self.continuing, false) == 1
            && self.every_iteration().filter_map(loop_exit).all(|(test, holds)| conjuncts(test, holds).len() == 1)
    }

    /// For an integer that is halved towards zero, or doubled towards a limit.
    fn geometric_iterations(&self, condition: &Condition, start: &Expr, op: Binary, amount: Range) -> Option<f64> {
        let (first, limit) = (self.ranges.of(start), self.limit(condition.limit));
        let factor = match op {
            Binary::ShiftLeft | Binary::ShiftRight if amount.within(1.0, 31.0) => {
                Range::new(amount.low.exp2(), amount.high.exp2())
            }
            Binary::Multiply | Binary::Divide if amount.low >= 2.0 => amount,
            _ => return None,
        };
        let grows = matches!(op, Binary::Multiply | Binary::ShiftLeft);
        let ends = match condition.op {
            Binary::Less | Binary::LessEqual => {
                // A power of two that wraps stays at zero, so this test ends the loop within 32 iterations or never.
                let doubles = factor.single().is_some_and(|factor| factor.log2().fract() == 0.0);
                let only_exit = doubles && limit.single().is_some() && self.has_one_way_out();
                let cannot_wrap = first.low >= 1.0 && limit.high * factor.high <= Range::of_type(&start.ty).high;
                grows && (only_exit || cannot_wrap)
            }
            Binary::Greater => !grows && limit.low >= 0.0,
            Binary::GreaterEqual => !grows && limit.low >= 1.0,
            _ => !grows && limit.single() == Some(0.0) && (first.low >= 0.0 || op == Binary::Divide),
        };
        (ends && start.ty.is_integer() && !condition.converted).then_some(33.0)
    }

    /// Whether the value is the same before the loop and all through it.
    fn is_invariant(&self, expr: &Expr) -> bool {
        let mut inside = Vec::new();
        self.walk(&mut |stmt| inside.extend(stmt.declared()));
        !expr.contains(&|part| match part.op {
            Op::Var(var) => {
                !self.ranges.usage.is_fixed(var) || inside.contains(&var) || self.program[var].role == Role::InOut
            }
            Op::Call(_) => true,
            _ => false,
        })
    }

    /// `limit - start`, when both are one value plus or minus something small, as in `x - 2` and `x + 2`, or opposites.
    fn distance(&self, start: &Expr, limit: &Expr) -> Option<Range> {
        if start.op == Op::Unary(Unary::Negate) && start.args[0] == *limit && self.is_invariant(limit) {
            // `i32::MIN` is its own negation, at a distance of 0, which this range includes.
            let reach = self.ranges.of(limit);
            return Some(Range::new(2.0 * reach.low.min(0.0), 2.0 * reach.high.max(0.0)));
        }
        let ((from, below), (to, above)) = (self.split(start), self.split(limit));
        (from == to && self.is_invariant(from)).then(|| above.combine(below, |a, b| a - b))
    }

    /// A sum as its first term and the range of its second.
    fn split<'e>(&'e self, expr: &'e Expr) -> (&'e Expr, Range) {
        let expr = expr.as_var().and_then(|var| self.sums.get(&var)).unwrap_or(expr);
        match (&expr.op, &expr.args[..]) {
            (Op::Binary(Binary::Add), [base, offset]) => (base, self.ranges.of(offset)),
            (Op::Binary(Binary::Subtract), [base, offset]) => (base, self.ranges.of(offset).negated()),
            _ => (expr, Range::new(0.0, 0.0)),
        }
    }
}

/// The test of an `if` that leaves the loop in one branch, and the result with which the loop goes on.
pub(crate) fn loop_exit(stmt: &Stmt) -> Option<(&Expr, bool)> {
    let Stmt::If { test, then, otherwise } = stmt else { return None };
    let leaves = |block: &[Stmt]| matches!(block.last(), Some(Stmt::Break | Stmt::Return(_)));
    (leaves(then) || leaves(otherwise)).then(|| (test, !leaves(then)))
}

/// Whether it is `if test { break; }` and no more.
pub(crate) fn is_plain_exit(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::If { then, otherwise, .. } if matches!((&then[..], &otherwise[..]), ([Stmt::Break], [])))
}

/// Conditions, each with its result, that all follow from `test` having the result `holds`.
pub(crate) fn conjuncts(test: &Expr, holds: bool) -> Vec<(&Expr, bool)> {
    match (&test.op, holds) {
        (Op::Unary(Unary::LogicalNot), _) => conjuncts(&test.args[0], !holds),
        (Op::Binary(Binary::LogicalAnd), true) | (Op::Binary(Binary::LogicalOr), false) => {
            test.args.iter().flat_map(|side| conjuncts(side, holds)).collect()
        }
        _ => vec![(test, holds)],
    }
}

/// The comparison as a condition on each side that is a variable.
fn conditions(comparison: &Expr, holds: bool, opens_body: bool, index: usize) -> Vec<Condition<'_>> {
    let (&Op::Binary(op), [left, right]) = (&comparison.op, &comparison.args[..]) else { return Vec::new() };
    let Some(failing) = opposite(op) else { return Vec::new() };
    let op = if holds { op } else { failing };
    if op == Binary::Equal {
        return Vec::new();
    }
    let condition = |(side, op, limit): (&Expr, _, _)| {
        let converted =
            side.op == Op::Convert && side.args[0].ty.is_integer() && side.ty.scalar() != Some(Scalar::Bool);
        let var = if converted { &side.args[0] } else { side }.as_var()?;
        Some(Condition { var, op, limit, converted, opens_body, index })
    };
    [(left, op, right), (right, flipped(op), left)].into_iter().filter_map(condition).collect()
}

fn flipped(op: Binary) -> Binary {
    match op {
        Binary::Less => Binary::Greater,
        Binary::LessEqual => Binary::GreaterEqual,
        Binary::Greater => Binary::Less,
        Binary::GreaterEqual => Binary::LessEqual,
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use crate::glsl::passes::lowering::loops;
    use crate::glsl::testing::lowered;
    use crate::glsl::tree::{Stmt, walk};
    use tercet_shader_types::Target;

    /// The iterations that the innermost loop may make, or `None` if it got the cap.
    fn iterations(code: &str) -> Option<f64> {
        let source = format!(
            "fn eight(n: i32) -> i32 {{ return min(n, 8); }}
             fn f(x: f32) -> f32 {{ let n = i32(x); var s = 0.0; {code} {{ s += x; }} return s; }}"
        );
        let (program, mut iterations) = (lowered(Target::Glsl100, &[loops::run], &source), 0.0);
        for function in &program.functions {
            walk(&function.body, &mut |stmt| {
                if let Stmt::For { count, .. } = stmt {
                    iterations = ((count.end - count.start) / count.step).ceil() + f64::from(u8::from(count.inclusive));
                }
            });
        }
        program.warnings.is_empty().then_some(iterations)
    }

    #[test]
    fn bounds_are_inferred() {
        for (code, most) in [
            ("for (var i = 0; i < n && i < 12; i++)", 12.0),
            ("for (var i = 0; i < (n & 7); i++)", 7.0),
            ("for (var i = 0; i < eight(n); i++)", 8.0),
            ("for (var i = 0; i != 5; i++)", 5.0),
            ("let r = min(n, 4); for (var i = -r; i <= r; i++)", 9.0),
            ("for (var i = n - 2; i <= n + 2; i++)", 5.0),
            ("for (var i = u32(n); i > 0u; i >>= 1u)", 33.0),
            ("for (var i = 0; i < i32(saturate(x) * 16.0); i++)", 16.0),
            ("var m = 4; if x > 0.0 { m = 32; } for (var i = 0; i < m; i++)", 32.0),
            ("var m = n; m = clamp(m, 1, 6); for (var i = 0; i < m; i++)", 6.0),
            ("for (var i = n; i < 8; i *= 2)", 33.0),
            ("var i = 0xffffffffu; loop { i++; if i >= 10u { break; } s += 1.0; }", 12.0),
        ] {
            assert_eq!(iterations(code), Some(most), "{code}");
        }
    }

    #[test]
    fn no_bound_is_made_up() {
        for code in [
            "for (var i = 0; i < n; i++)",
            "for (var i = n; i < 8; i++)",
            "for (var i = 0; i < 8; i += n)",
            "for (var i = 0; i != 5; i += 2)",
            "for (var i = 5u; i >= 0u; i--)",
            "for (var i = 0; i < 8 || x > s; i++)",
            "var m = 4; if x > 0.0 { m = n; } for (var i = 0; i < m; i++)",
            "for (var t = 1e9; t < 2e9; t += 1.0)",
            "for (var i = n; i < 8; i *= 2) { s += x; if s > 50.0 { break; } }",
            "var i = 0; loop { i++; if i == 0 { break; } s += 1.0; }",
            "let m = u32(n); for (var i = m + 1u; i < m - 1u; i++)",
            "for (var i = 0x80000000u; i32(i) < 3; i++)",
        ] {
            assert_eq!(iterations(code), None, "{code}");
        }
    }
}
