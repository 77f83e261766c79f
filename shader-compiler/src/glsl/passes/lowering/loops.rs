//! Turns loops into `for` loops between constants, the only kind that WebGL 1 allows.
//!
//! The author's variable becomes the counter where it can, because only counters may index arrays there. Otherwise a
//! new counter runs to the loop's bound, or to the cap if there is none. A dialect with dynamic loops needs no new one.

use crate::glsl::analysis::{Bound, LoopAnalysis, Ranges, conjuncts, is_plain_exit, loop_exit, mentions};
use crate::glsl::passes::lints::loop_cap;
use crate::glsl::tree::{
    Binary, Block, Count, Expr, Form, Op, Program, Role, Scalar, Span, Stmt, Type, VarId, Variable, always_leaves,
    continues, merge_continuing, walk_mut,
};
use rustc_hash::FxHashMap;
use tercet_shader_types::glsl::SMALL_INTEGER_LIMIT;

const LARGEST_COUNTER: f64 = SMALL_INTEGER_LIMIT as f64;

pub(crate) fn run(program: &mut Program) {
    if program.contains_stmt(Stmt::is_loop) {
        convert_all(program);
    }
    // Its other arithmetic must be right in an engine that checks no limits.
    if program.form == Form::Exact {
        program.publish_limits();
    }
}

/// What the pass finds out about a loop.
pub(super) struct Surveyed {
    pub span: Span,
    /// That of its first test, or else its own.
    pub test: Span,
    /// None if it gets the cap.
    pub iterations: Option<f64>,
    pub has_one_way_out: bool,
}

/// Tells what the pass would make of each loop, in a dialect without dynamic loops.
pub(super) fn survey(program: &Program) -> Vec<Surveyed> {
    convert_all(&mut program.clone())
}

fn convert_all(program: &mut Program) -> Vec<Surveyed> {
    let ranges = Ranges::of_results(program);
    let mut loops = Loops { ranges, sums: FxHashMap::default(), surveyed: Vec::new(), program };
    // Callers first, so that a bound which is a parameter is known from the arguments.
    for index in (0..loops.program.functions.len()).rev() {
        let mut body = std::mem::take(&mut loops.program.functions[index].body);
        loops.block(&mut body);
        loops.program.functions[index].body = body;
    }
    loops.surveyed
}

struct Loops<'a> {
    program: &'a mut Program,
    ranges: Ranges,
    sums: FxHashMap<VarId, Expr>,
    surveyed: Vec<Surveyed>,
}

impl Loops<'_> {
    fn block(&mut self, block: &mut Block) {
        for stmt in std::mem::take(block) {
            let mut stmt = match stmt {
                Stmt::Loop { body, continuing, span } => self.convert(block, body, continuing, span),
                other => other,
            };
            self.ranges.note(self.program, &stmt);
            if let Stmt::Declare { var, value: Some(value) } = &stmt
                && matches!(value.op, Op::Binary(Binary::Add | Binary::Subtract))
                && value.ty.is_integer()
                && self.ranges.usage.is_fixed(*var)
            {
                self.sums.insert(*var, value.clone());
            }
            stmt.blocks_mut().for_each(|inner| self.block(inner));
            block.push(stmt);
        }
    }

    fn convert(&mut self, before: &mut Block, mut body: Block, mut continuing: Block, span: Span) -> Stmt {
        let (program, ranges, sums) = (&*self.program, &self.ranges, &self.sums);
        let analysis = LoopAnalysis { program, ranges, sums, before, body: &body, continuing: &continuing };
        let bound = analysis.bound();
        let dynamic_loops = program.abilities().dynamic_loops;
        let known = match &bound {
            _ if always_leaves(&body) && !continues(&body) => Some(1.0),
            Some(bound) if bound.iterations <= LARGEST_COUNTER => Some(bound.iterations),
            _ if dynamic_loops => return Stmt::Loop { body, continuing, span },
            _ => None,
        };
        let iterations = known.unwrap_or(program.loop_cap.into());
        let counted = bound.as_ref().and_then(|bound| own_count(&analysis, bound, iterations));
        let test = body.iter().chain(&continuing).find_map(loop_exit).map(|(test, _)| test.span);
        let test = test.filter(Span::is_defined).unwrap_or(span);
        self.surveyed.push(Surveyed { span, test, iterations: known, has_one_way_out: analysis.has_one_way_out() });
        if known.is_none() {
            loop_cap::warn(self.program, test);
        }

        if let (Some(bound), Some((count, exact))) = (&bound, counted) {
            before.remove(bound.start_at);
            self.ranges.usage.mark_fixed(bound.var);
            // The last statement is the step, which the head of the loop takes over.
            if continuing.pop().is_none() {
                body.pop();
            }
            if exact {
                remove_test(&mut body, &bound.test);
            }
            return Stmt::For { counter: bound.var, count, body: merge_continuing(self.program, body, continuing) };
        }
        if dynamic_loops {
            return Stmt::Loop { body, continuing, span };
        }
        let counter = self.fixed("iteration", Type::INT);
        if let Some(bound) = bound {
            self.follow_counter(&bound, counter, iterations, [&mut body, &mut continuing]);
        }
        let count = Count::up_to(iterations as u32);
        Stmt::For { counter, count, body: merge_continuing(self.program, body, continuing) }
    }

    fn fixed(&mut self, name: &str, ty: Type) -> VarId {
        let var = self.program.add_variable(name, ty, Role::Local);
        self.ranges.usage.mark_fixed(var);
        var
    }

    /// Works the author's variable out from the new counter, so that it can still index an array without a search.
    fn follow_counter(&mut self, bound: &Bound, counter: VarId, iterations: f64, [body, continuing]: [&mut Block; 2]) {
        let Variable { name, ty, .. } = self.program[bound.var].clone();
        let Some((first, step)) = &bound.linear else { return };
        if !ty.is_integer() || self.ranges.of(first).magnitude() + iterations * step.abs() > LARGEST_COUNTER {
            return;
        }
        let mut moved = self.program.read(counter).convert(ty.scalar().unwrap_or(Scalar::Int));
        if step.abs() != 1.0 {
            moved = moved.binary(Binary::Multiply, Expr::number(step.abs(), &ty));
        }
        let value = match (first.as_number(), *step > 0.0) {
            (Some(0.0), true) => moved,
            (_, up) => first.clone().binary(if up { Binary::Add } else { Binary::Subtract }, moved),
        };
        let mut current = self.fixed(&name, ty.clone());
        let opening = Stmt::Declare { var: current, value: Some(value) };
        for block in [&mut *body, continuing] {
            for mut stmt in std::mem::take(block) {
                let mut rename = move |part: &mut Expr| {
                    if part.op == Op::Var(bound.var) {
                        part.op = Op::Var(current);
                    }
                };
                match &mut stmt {
                    Stmt::Assign { place, value } if place.as_var() == Some(bound.var) => {
                        value.walk_mut(&mut rename);
                        current = self.fixed(&format!("next_{name}"), ty.clone());
                        let value = std::mem::replace(value, self.program.read(current));
                        block.push(Stmt::Declare { var: current, value: Some(value) });
                    }
                    other => walk_mut(std::slice::from_mut(other), &mut |stmt| stmt.walk_exprs_mut(&mut rename)),
                }
                block.push(stmt);
            }
        }
        body.insert(0, opening);
    }
}

/// The count of the author's variable if it can be the counter, and whether the count replaces the author's test.
fn own_count(analysis: &LoopAnalysis, bound: &Bound, iterations: f64) -> Option<(Count, bool)> {
    let LoopAnalysis { program, ranges, before, body, continuing, .. } = *analysis;
    let (first, step) = bound.linear.as_ref()?;
    let (start, step) = (ranges.of(first).single()?, *step);
    let last = continuing.last().or(body.last());
    let steps_last = matches!(last, Some(Stmt::Assign { place, .. }) if place.as_var() == Some(bound.var));
    let in_loop = mentions(body, bound.var) + mentions(continuing, bound.var);
    let is_used_outside = in_loop != ranges.usage.mentions[bound.var.0];
    if !steps_last || is_used_outside || !matches!(before[bound.start_at], Stmt::Declare { .. }) {
        return None;
    }
    let ty = &program[bound.var].ty;
    let end = bound.end.filter(|_| bound.iterations == iterations && is_plain_exit(&body[0]));
    let count = match end {
        Some((end, inclusive)) => Count { start, end, inclusive, step },
        None if ty.is_integer() => Count { start, end: start + iterations * step, inclusive: false, step },
        None => return None,
    };
    let least = if *ty == Type::UINT { 0.0 } else { -LARGEST_COUNTER };
    let beyond = if ty.is_integer() { start + iterations * step } else { count.end };
    let fits = [start, count.end, beyond].iter().all(|value| (least..=LARGEST_COUNTER).contains(value));
    (fits && iterations > 0.0 && step.abs() <= LARGEST_COUNTER).then_some((count, end.is_some()))
}

/// Takes a comparison that the head of the loop now makes out of the test that opens the body.
fn remove_test(body: &mut Block, (comparison, holds): &(Expr, bool)) {
    let Some((test, goes_on_if)) = loop_exit(&body[0]) else { return };
    let others = conjuncts(test, goes_on_if).into_iter().filter(|&other| other != (comparison, *holds));
    let leaves = others.map(|(other, holds)| if holds { other.clone().negated() } else { other.clone() });
    match leaves.reduce(|any, test| any.binary(Binary::LogicalOr, test)) {
        Some(test) => body[0] = Stmt::when(test, vec![Stmt::Break]),
        None => drop(body.remove(0)),
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::{check, check_for, lowered};
    use tercet_shader_types::Target;

    #[test]
    fn a_counted_loop_is_kept_as_written() {
        check(
            run,
            "fn f(x: f32) -> f32 { var s = 0.0; for (var i = 9; i >= 1; i -= 2) { s += f32(i); } return s; }",
            "for (int i = 9; i >= 1; i -= 2) { s += float(i); }",
        );
        check(
            run,
            "fn f(x: f32) -> f32 { var s = 0.0; for (var t = 0.0; t < 1.0; t += 0.25) { s += t; } return s; }",
            "for (float t = 0.0; t < 1.0; t += 0.25) { s += t; }",
        );
    }

    #[test]
    fn an_inferred_bound_keeps_the_real_test() {
        check(
            run,
            "fn f(x: f32) -> f32 { var s = 0.0; let n = min(i32(x), 8); for (var i = 0; i < n; i++) { s += x; } return s; }",
            "for (int i = 0; i < 8; i++) { if (i >= n) { break; }",
        );
    }

    #[test]
    fn a_variable_that_cannot_be_the_counter_follows_it() {
        check(
            run,
            "fn f(x: f32) -> f32 { var s = 0.0; var i = 4; while i > 0 { i--; s += f32(i); } return s; }",
            "for (int iteration = 0; iteration < 4; iteration++) { int i_2 = 4 - iteration;
             if (i_2 <= 0) { break; } int next_i = i_2 - 1;",
        );
    }

    #[test]
    fn later_dialects_keep_an_open_loop() {
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { var s = 0.0; for (var i = 0; i < i32(x); i++) { s += x; } return s; }",
            "for (int i = 0; i < int(x); i++) {",
        );
    }

    #[test]
    fn a_loop_without_a_bound_gets_the_cap_and_a_warning_at_its_test() {
        let source = "fn f(x: f32) -> f32 { var s = 0.0; while s < x { s = s * s + 1.0; } return s; }";
        check(run, source, "for (int iteration = 0; iteration < 1000; iteration++) {");
        let warnings = lowered(Target::Glsl100, &[run], source).warnings;
        assert_eq!(
            warnings.iter().map(|warning| (warning.code, &source[warning.span])).collect::<Vec<_>>(),
            [("loop-bound", "s < x")]
        );
    }
}
