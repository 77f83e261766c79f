//! Opens a loop with an exit that is never taken, where Mesa 22 would otherwise see none before the loop's work.
//!
//! In such a loop its software driver goes on computing for pixels that have left, and they get those values.

use crate::glsl::analysis::{InductionVariables, Variance, is_plain_exit, loop_exit};
use crate::glsl::tree::{Binary, Count, Expr, Program, Role, Scalar, Stmt, Type, always_leaves, merge_continuing};

pub(crate) fn run(program: &mut Program) {
    if !program.contains_stmt(Stmt::is_loop) {
        return;
    }
    let mut at_risk = at_risk(program).into_iter();
    program.rewrite_stmts(&mut |cx, stmt| {
        let may_lose_first = stmt.is_loop() && at_risk.next() == Some(true);
        match stmt {
            Stmt::Loop { body, continuing, span } if may_lose_first || body.first().and_then(loop_exit).is_none() => {
                // The new counter runs until it wraps around. Given a known limit, Mesa 25 loses another exit.
                let var = cx.add_variable("iteration", Type::UINT, Role::Local);
                let (iteration, mut body) = (cx.read(var), merge_continuing(cx, body, continuing));
                body.insert(0, Stmt::when(iteration.clone().binary(Binary::Equal, Expr::uint(0)), vec![Stmt::Break]));
                let step =
                    Stmt::Assign { place: iteration.clone(), value: iteration.binary(Binary::Add, Expr::uint(1)) };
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

/// For each loop, innermost first: whether it may lose its first exit while pixels leave it at different times.
///
/// Mesa drops that exit when a later one tests a count against a constant, or a `min` with one, and is reached sooner.
fn at_risk(program: &Program) -> Vec<bool> {
    let mut loops = Vec::new();
    program.functions.iter().for_each(|function| collect_late_tests(&function.body, &mut loops));
    if loops.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    let variance = Variance::of(program, |role| matches!(role, Role::Input(_)));
    let induction = InductionVariables::of(program, &variance);
    let is_at_risk = |tests: &Vec<&Expr>| {
        tests.iter().any(|test| induction.is_in(test)) && tests.iter().any(|test| variance.may_vary(test))
    };
    loops.iter().map(is_at_risk).collect()
}

fn collect_late_tests<'a>(block: &'a [Stmt], loops: &mut Vec<Vec<&'a Expr>>) {
    for stmt in block {
        stmt.blocks().for_each(|inner| collect_late_tests(inner, loops));
        if stmt.is_loop() {
            loops.push(if carries_nothing(stmt) { Vec::new() } else { late_tests(stmt) });
        }
    }
}

/// Whether no value goes from one iteration to the next: the loop only searches for an index, or runs once.
fn carries_nothing(stmt: &Stmt) -> bool {
    let Stmt::For { count, body, .. } = stmt else { return false };
    let searches =
        matches!(&body[..], [only @ Stmt::If { otherwise, .. }] if otherwise.is_empty() && loop_exit(only).is_some());
    let runs_once = !count.inclusive && count.start + count.step == count.end;
    searches || runs_once
}

/// The tests of the exits that come after some of a loop's work, or do some themselves.
fn late_tests(of: &Stmt) -> Vec<&Expr> {
    let is_no_work = |stmt: &&Stmt| matches!(stmt, Stmt::Declare { .. }) || is_plain_exit(stmt);
    // In `if more { continue; } break;` the test is an exit's too.
    let ends_otherwise = of.blocks().any(|block| matches!(block.last(), Some(Stmt::Break | Stmt::Return(_))));
    let mut waiting: Vec<&Stmt> = of.blocks().flatten().skip_while(is_no_work).collect();
    let mut tests = Vec::new();
    while let Some(stmt) = waiting.pop() {
        if let Stmt::If { test, then, otherwise } = stmt {
            let continues = ends_otherwise && (always_leaves(then) || always_leaves(otherwise));
            if continues || loop_exit(stmt).is_some() {
                tests.push(test);
            }
            waiting.extend(then.iter().chain(otherwise));
        }
    }
    tests
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::passes::lowering::{continuing, loops};
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[track_caller]
    fn check(target: Target, code: &str, expected: &str) {
        let source = format!(
            "@group(0) @binding(0) var<uniform> steps: f32;
            fn half() -> f32 {{ return 0.5; }}
            fn is_past(t: f32, end: f32) -> bool {{ return t > end; }}
            fn advance(p: ptr<function, vec2f>) {{ (*p).x += 1.0; }}
            fn f(x: f32) -> f32 {{ var s = x; {code} return s; }}"
        );
        check_for(target, &[loops::run, run, continuing::run], &source, expected);
    }

    #[test]
    fn a_loop_that_is_tested_at_its_end_is_counted() {
        check(
            Target::Glsl300,
            "loop { s *= 2.0; continuing { break if s > 9.0; } }",
            "for (uint iteration = 1u; iteration != 0u; iteration++) { s *= 2.0; if (s > 9.0) { break; } }",
        );
    }

    #[test]
    fn a_count_that_is_tested_late_gets_an_exit_before_it() {
        for rest in [
            "if t + 1.0 > x { break; }",
            "if s > 9.0 { break; } if t > steps { break; }",
            "if t < x { continue; } break;",
            "var done = false; if t > x { done = true; } if done { break; }",
            "p += vec2(1.0, 2.0); if p.x > x { break; }",
            "let next = p.y + half(); p.y = next; if next > x { return s; }",
            "if is_past(t, x) { break; }",
            "advance(&p); if p.x > x { break; }",
        ] {
            let code = format!("var p = vec2f(); for (var t = 0.0; t < 9.0; t += 1.0) {{ s *= 2.0; {rest} }}");
            check(Target::Glsl100, &code, "t += 1.0) { if (t < 0.0) { break; } s *= 2.0;");
        }
        check(
            Target::Glsl300,
            "for (var i = 9u; i > 0; i--) { s *= 2.0; let done = u32(x) > i; if done { break; } }",
            "i--) { if (int(i) > 9) { break; } s *= 2.0;",
        );
    }

    #[test]
    fn other_loops_stay_as_they_are() {
        for rest in [
            "if t > steps + half() { break; }",
            "if s > x { break; }",
            "s += x; if s > 100.0 { break; }",
            "if t == x { continue; } s += 1.0;",
            "let mine = t == x; s = select(s, x, mine); if s > x { break; }",
        ] {
            let code = format!("for (var t = 0.0; t < 9.0; t += 1.0) {{ s *= 2.0; {rest} }}");
            check(Target::Glsl100, &code, "t += 1.0) { s *= 2.0;");
        }
        let search = "for (var t = 0.0; t < 9.0; t += 1.0) { if t > x { s = t; break; } }";
        check(Target::Glsl100, search, "t += 1.0) { if (t > x) { s = t; break; } }");
        let once = "for (var i = 0; i < 1; i++) { s *= 2.0; if i > i32(x) { break; } s += 1.0; }";
        check(Target::Glsl100, once, "i++) { s *= 2.0;");
    }
}
