//! Opens a loop with an exit that is never taken, where Mesa 22 would otherwise see only one further down.
//!
//! In such a loop its software driver goes on computing for pixels that have left, and they get those values.

use super::continuing::merge;
use super::loop_bounds::exit;
use crate::glsl::analysis::Variance;
use crate::glsl::tree::{Binary, Count, Expr, Op, Program, Role, Scalar, Stmt, Type, VarId, always_leaves};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn run(program: &mut Program) {
    if !program.contains_stmt(Stmt::is_loop) {
        return;
    }
    let mut varying = FxHashSet::default();
    if program.contains_stmt(|stmt| !late_tests(stmt).is_empty()) {
        let variance = Variance::of(program, |role| matches!(role, Role::Input(_)));
        varying.extend((0..program.variables.len()).map(VarId).filter(|&var| variance.varies(var)));
    }
    program.rewrite_stmts(&mut |cx, stmt| {
        let may_lose_first = may_lose_first_exit(&stmt, &varying);
        match stmt {
            Stmt::Loop { body, continuing, span } if may_lose_first || body.first().and_then(exit).is_none() => {
                // It counts until it wraps around. Given a limit that it can work out, Mesa 25 loses another exit.
                let var = cx.add_variable("pass", Type::UINT, Role::Local);
                let (pass, mut body) = (cx.read(var), merge(cx, body, continuing));
                body.insert(0, Stmt::when(pass.clone().binary(Binary::Equal, Expr::uint(0)), vec![Stmt::Break]));
                let step = Stmt::Assign { place: pass.clone(), value: pass.binary(Binary::Add, Expr::uint(1)) };
                cx.emit(Stmt::Declare { var, value: Some(Expr::uint(1)) });
                cx.emit(Stmt::Loop { body, continuing: vec![step], span });
            }
            Stmt::For { counter, count, mut body } if may_lose_first => {
                body.insert(0, Stmt::when(is_before_start(cx.read(counter), count), vec![Stmt::Break]));
                cx.emit(Stmt::For { counter, count, body });
            }
            other => cx.emit(other),
        }
    });
}

fn is_before_start(counter: Expr, count: Count) -> Expr {
    // Mesa knows that no `uint` is below zero.
    let counter = if counter.ty == Type::UINT { counter.convert(Scalar::Int) } else { counter };
    let start = Expr::number(count.start, &counter.ty);
    counter.binary(if count.step > 0.0 { Binary::Less } else { Binary::Greater }, start)
}

/// The tests that end a pass, or the loop, after some of its work.
fn late_tests(stmt: &Stmt) -> Vec<&Expr> {
    let is_no_work = |stmt: &&Stmt| match stmt {
        Stmt::If { then, otherwise, .. } => matches!((&then[..], &otherwise[..]), ([Stmt::Break], [])),
        _ => matches!(stmt, Stmt::Declare { .. }),
    };
    let mut tests = Vec::new();
    for late in stmt.blocks().filter(|_| stmt.is_loop()).flatten().skip_while(is_no_work) {
        walk_pass(late, &mut |inner| match inner {
            Stmt::If { test, .. } if inner.blocks().any(|branch| always_leaves(branch)) => tests.push(test),
            _ => {}
        });
    }
    tests
}

/// Visits a statement and those inside it, but no loop.
fn walk_pass<'a>(stmt: &'a Stmt, visit: &mut impl FnMut(&'a Stmt)) {
    if !stmt.is_loop() {
        visit(stmt);
        stmt.blocks().flatten().for_each(|inner| walk_pass(inner, visit));
    }
}

/// Whether a late test compares a count with a limit that differs between pixels. If that limit turns out to be a `min`
/// that ends the loop before its first exit would, Mesa drops the first.
fn may_lose_first_exit(stmt: &Stmt, varying: &FxHashSet<VarId>) -> bool {
    let mut tests = late_tests(stmt);
    if tests.is_empty() {
        return false;
    }
    let mut counts = Counts { varying, stepped: stmt.declared().into_iter().collect(), bases: FxHashMap::default() };
    for inner in stmt.blocks().flatten() {
        walk_pass(inner, &mut |inner| {
            counts.note(inner);
            // A test may be given a name first.
            if let Stmt::Declare { value: Some(value), .. } | Stmt::Assign { value, .. } = inner {
                tests.extend((value.ty == Type::BOOL).then_some(value));
            }
        });
    }
    tests.iter().any(|test| test.contains(&|part| counts.is_uneven_limit(part)))
}

/// The variables that take the same step on each pass of one loop.
struct Counts<'a> {
    varying: &'a FxHashSet<VarId>,
    stepped: FxHashSet<VarId>,
    /// The result of [`Self::base`] for what the loop declares.
    bases: FxHashMap<VarId, VarId>,
}

impl Counts<'_> {
    fn note(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Declare { var, value: Some(value) } => self.bases.extend(self.base(value).map(|base| (*var, base))),
            Stmt::Assign { place, value } => {
                self.stepped.extend(place.as_var().filter(|&var| self.base(value) == Some(var)));
            }
            _ => {}
        }
    }

    /// The variable that the value is an offset from, where the offset is the same for every pixel.
    fn base(&self, expr: &Expr) -> Option<VarId> {
        match (&expr.op, &expr.args[..]) {
            (Op::Var(var), _) => Some(*self.bases.get(var).unwrap_or(var)),
            (Op::Binary(Binary::Add), [offset, base]) if offset.is_constant() => self.base(base),
            (Op::Binary(Binary::Add | Binary::Subtract), [base, offset]) if !self.varies(offset) => self.base(base),
            _ => None,
        }
    }

    fn varies(&self, expr: &Expr) -> bool {
        expr.contains(&|part| match part.op {
            Op::Var(var) => self.varying.contains(&var),
            _ => matches!(part.op, Op::Call(_)),
        })
    }

    fn is_uneven_limit(&self, expr: &Expr) -> bool {
        let (Op::Binary(op), [left, right]) = (&expr.op, &expr.args[..]) else { return false };
        let is_count = |side| self.base(side).is_some_and(|var| self.stepped.contains(&var));
        op.is_comparison() && (is_count(left) && self.varies(right) || is_count(right) && self.varies(left))
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::passes::{continuing, loops};
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[track_caller]
    fn check(target: Target, code: &str, expected: &str) {
        let source = format!(
            "@group(0) @binding(0) var<uniform> steps: f32; fn f(x: f32) -> f32 {{ var s = x; {code} return s; }}"
        );
        check_for(target, &[loops::run, run, continuing::run], &source, expected);
    }

    #[test]
    fn a_loop_that_is_tested_at_its_end_is_counted() {
        check(
            Target::Glsl300,
            "loop { s *= 2.0; continuing { break if s > 9.0; } }",
            "for (uint pass = 1u; pass != 0u; pass++) { s *= 2.0; if (s > 9.0) { break; } }",
        );
    }

    #[test]
    fn a_late_limit_that_differs_between_pixels_gets_an_exit_before_it() {
        check(
            Target::Glsl100,
            "for (var t = 0.0; t < 9.0; t += 1.0) { s *= 2.0; if t + 1.0 > x { break; } }",
            "t += 1.0) { if (t < 0.0) { break; } s *= 2.0;",
        );
        check(
            Target::Glsl300,
            "for (var i = 9u; i > 0; i--) { s *= 2.0; let done = u32(x) > i; if done { break; } }",
            "i--) { if (int(i) > 9) { break; } s *= 2.0;",
        );
    }

    #[test]
    fn other_loops_stay_as_they_are() {
        for test in ["t > steps", "s > 100.0", "s > x"] {
            let code = format!("for (var t = 0.0; t < 9.0; t += 1.0) {{ s *= 2.0; if {test} {{ break; }} }}");
            check(Target::Glsl100, &code, "t += 1.0) { s *= 2.0;");
        }
        let early = "for (var t = 0.0; t < 9.0; t += 1.0) { if t > x { break; } s *= 2.0; }";
        check(Target::Glsl100, early, "t += 1.0) { if (t > x) { break; } s *= 2.0;");
    }
}
