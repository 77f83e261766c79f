//! Drops a loop's exit that tests a count for a value which it never has, as in `i += 1; if i == 0 { break; }`.
//!
//! Mesa 22 tries such a test on the count from before its step, and may then end the loop in its first iteration.

use crate::glsl::analysis::{Bound, LoopAnalysis, Range, Ranges, conjuncts, loop_exit};
use crate::glsl::tree::{Binary, Block, Expr, Op, Program, Stmt, VarId, is_comparison};
use rustc_hash::FxHashMap;

pub(crate) fn run(program: &mut Program) {
    if !program.contains_stmt(has_later_exit) {
        return;
    }
    let ranges = Ranges::of_program(program);
    program.rewrite_stmts(&mut |cx, mut stmt| {
        if has_later_exit(&stmt)
            && let Stmt::Loop { body, continuing, .. } = &mut stmt
        {
            let (sums, before) = (&FxHashMap::default(), cx.emitted());
            let analysis = LoopAnalysis { program: cx, ranges: &ranges, sums, before, body, continuing };
            let mut results = dead_exits(&analysis).into_iter();
            for block in [body, continuing] {
                *block = block.drain(..).flat_map(|inner| what_runs(inner, results.next().flatten())).collect();
            }
        }
        cx.emit(stmt);
    });
}

fn has_later_exit(stmt: &Stmt) -> bool {
    stmt.is_loop() && stmt.blocks().flatten().enumerate().any(|(index, inner)| later_exit(index, inner).is_some())
}

/// An exit that is not the loop's first statement. That one also sees the count that ends the loop, so it is not dead.
fn later_exit(index: usize, stmt: &Stmt) -> Option<(&Expr, bool)> {
    loop_exit(stmt).filter(|_| index > 0)
}

fn what_runs(stmt: Stmt, sure_result: Option<bool>) -> Block {
    match (stmt, sure_result) {
        (Stmt::If { then, .. }, Some(true)) => then,
        (Stmt::If { otherwise, .. }, Some(false)) => otherwise,
        (other, _) => vec![other],
    }
}

/// For each statement of an iteration that is a dead exit, the result that its test always has.
fn dead_exits(analysis: &LoopAnalysis) -> Vec<Option<bool>> {
    // Other bounds count on values that do not wrap around.
    let is_exact = |bound: &Bound| bound.linear.as_ref().is_some_and(|(first, _)| first.as_number().is_some());
    let iterations = analysis.bound().filter(is_exact).map_or(f64::INFINITY, |bound| bound.iterations);
    let assigned = analysis.every_iteration().filter_map(|stmt| match stmt {
        Stmt::Assign { place, .. } => place.as_var(),
        _ => None,
    });
    let counts = assigned.filter_map(|var| Some((var, reach(analysis, var, iterations)?))).collect();
    let mut iteration = Iteration { ranges: analysis.ranges, counts };
    let statements = analysis.body.iter().chain(analysis.continuing).enumerate();
    statements.map(|(index, stmt)| iteration.note(index, stmt)).collect()
}

/// The values that a count has in the iterations that get past the first exit.
fn reach(analysis: &LoopAnalysis, var: VarId, iterations: f64) -> Option<Range> {
    let (recurrence, ty) = (analysis.recurrence(var)?, &analysis.program[var].ty);
    let (first, step) = (analysis.ranges.of(recurrence.start).single()?, recurrence.added()?.single()?);
    // A float's steps round, so only their direction is sure.
    let last = first + step * if ty.is_integer() { iterations - 1.0 } else { f64::INFINITY };
    let (reach, all) = (Range::new(first.min(last), first.max(last)), Range::of_type(ty));
    (step != 0.0 && reach.within(all.low, all.high)).then_some(reach)
}

/// The counts, and what is worked out from them, at one point of an iteration.
struct Iteration<'a> {
    ranges: &'a Ranges,
    counts: FxHashMap<VarId, Range>,
}

impl Iteration<'_> {
    fn note(&mut self, index: usize, stmt: &Stmt) -> Option<bool> {
        match stmt {
            Stmt::Declare { var, value: Some(value) } if self.ranges.usage.is_fixed(*var) && self.counts_in(value) => {
                self.counts.insert(*var, self.range(value));
            }
            Stmt::Assign { place, value } => {
                let count = place.as_var().filter(|var| self.counts.contains_key(var))?;
                self.counts.insert(count, self.range(value));
            }
            _ => {}
        }
        let (test, goes_on_if) = later_exit(index, stmt).filter(|(test, _)| self.counts_in(test))?;
        let is_sure = |(part, holds)| self.result(part) == Some(holds);
        conjuncts(test, goes_on_if).into_iter().all(is_sure).then_some(goes_on_if)
    }

    fn counts_in(&self, expr: &Expr) -> bool {
        expr.contains(&|part| part.as_var().is_some_and(|var| self.counts.contains_key(&var)))
    }

    fn range(&self, expr: &Expr) -> Range {
        let range = match expr.op {
            Op::Var(var) if self.counts.contains_key(&var) => self.counts[&var],
            Op::Binary(Binary::Add | Binary::Subtract) => Range::of_operation(expr, &|at| self.range(&expr.args[at])),
            _ => self.ranges.of(expr),
        };
        range.wrapped(&expr.ty)
    }

    /// What a comparison gives, if that is always the same.
    fn result(&self, test: &Expr) -> Option<bool> {
        let (op, left, right) = match (&test.op, &test.args[..]) {
            (&Op::Binary(op), [left, right]) if is_comparison(op) => (op, self.range(left), self.range(right)),
            (Op::Convert, [number]) => (Binary::NotEqual, self.range(number), Range::new(0.0, 0.0)),
            _ => return None,
        };
        let less = |a: Range, b: Range| {
            let (always, never) = (a.high < b.low, a.low >= b.high);
            (always || never).then_some(always)
        };
        let apart = (left.high < right.low || right.high < left.low).then_some(true);
        match op {
            Binary::Less => less(left, right),
            Binary::Greater => less(right, left),
            Binary::GreaterEqual => less(left, right).map(|holds| !holds),
            Binary::LessEqual => less(right, left).map(|holds| !holds),
            Binary::NotEqual => apart,
            _ => apart.map(|holds| !holds),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::print;
    use crate::glsl::testing::lowered;
    use tercet_shader_types::Target;

    fn keeps_exit(start: &str, head: &str, rest: &str) -> bool {
        let source =
            format!("fn f(x: f32) -> f32 {{ var j = 0; var i = {start}; while {head} {{ {rest} }} return f32(i); }}");
        print::run(&lowered(Target::Glsl300, &[run], &source)).contains("return 7.0")
    }

    #[test]
    fn an_exit_behind_the_count_is_dropped() {
        for (start, head, rest) in [
            ("0", "i < 3", "i++; if !bool(i) { return 7; }"),
            ("0", "i < 3", "let next = i + 1; if next == 0 { return 7; } i++;"),
            ("3u", "i > 0", "i--; if i != 3 { } else { return 7; }"),
            ("0.0", "i < x", "i += 1; if i <= 0 { return 7; }"),
        ] {
            assert!(!keeps_exit(start, head, rest), "{rest}");
        }
    }

    #[test]
    fn an_exit_that_can_be_taken_stays() {
        for (start, head, rest) in [
            ("0", "i < 3", "if i == 0 { return 7; } i++;"),
            ("0", "i < 3", "if i == 2 { return 7; } i++;"),
            ("0", "i < 3", "i++; if i == 3 { return 7; }"),
            ("0", "i < 3", "i++; if i == 0 || x > 1 { return 7; }"),
            ("0", "i < 3", "i++; if i + 2147483647 < 0 { return 7; }"),
            ("0", "i < 3", "i++; if x > 1 { i--; } if i == 0 { return 7; }"),
            ("0", "x > 1", "i += 1073741824; if i == 0 { return 7; }"),
            ("0", "j < 8", "j *= 2; i++; if i == 50 { return 7; }"),
            ("i32(x)", "i < 3", "i++; if i == 0 { return 7; }"),
            ("16777216.0", "i < x", "i += 1; if i == 16777216 { return 7; }"),
        ] {
            assert!(keeps_exit(start, head, rest), "{start} {rest}");
        }
    }
}
