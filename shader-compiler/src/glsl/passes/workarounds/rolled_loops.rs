//! Keeps Mesa from unrolling loops where that would make a stage too long for GPUs that hold 512 instructions.
//!
//! GLSL 100 has no way to ask for that. But Mesa unrolls no loop of over 32 iterations, so the loop is given more, which
//! do nothing. A stage that fits as it is, or would not fit anyway, is left alone.

use crate::glsl::analysis::{MOST_UNROLLED_ITERATIONS, Size, is_read};
use crate::glsl::tree::{Binary, Block, Count, Expr, Op, Program, Scalar, Stmt, VarId, replace_jumps, walk, walk_mut};
use rustc_hash::FxHashSet;
use tercet_shader_types::Stage;

/// A stage that is counted as this long may or may not fit in 512 instructions, since the count is rough.
const DOUBTFUL: std::ops::Range<f64> = 460.0..720.0;
/// A loop that saves less is not worth its idle iterations.
const LEAST_SAVING: f64 = 24.0;
/// Each costs one more count of the stage.
const MOST_LOOPS: usize = 8;
/// One of them is spare, for the rounding of a float counter.
const ITERATIONS: f64 = MOST_UNROLLED_ITERATIONS + 2.0;
/// Up to here even a 16-bit float holds every half.
const LARGEST_COUNTER: f64 = 1024.0;

pub(crate) fn run(program: &mut Program) {
    let (mut candidates, mut discards) = (FxHashSet::default(), false);
    let is_vertex = program.stage == Stage::Vertex;
    program.walk(&mut |stmt| {
        discards |= matches!(stmt, Stmt::Discard);
        if let Stmt::For { counter, count, ref body } = *stmt
            // vc4 has no loop that some vertices leave sooner than others.
            && !(is_vertex && has_jump(body))
            && count.iterations() <= MOST_UNROLLED_ITERATIONS
            && count.start.abs() + ITERATIONS * count.step.abs() < LARGEST_COUNTER
        {
            candidates.insert(counter);
        }
    });
    // lima crashes on a `discard` that a loop settles.
    let rolled = if candidates.is_empty() || discards { return } else { choose(program, &candidates) };
    if rolled.is_empty() {
        return;
    }
    // By function.
    let mut derives = Vec::new();
    program.edit_bodies(|program, _, body| {
        walk_mut(body, &mut |stmt| {
            if let Stmt::For { counter, count, body } = stmt
                && rolled.contains(counter)
            {
                // ANGLE on Direct3D takes no derivatives in a loop that has a jump.
                let may_break = program.stage == Stage::Vertex || !takes_derivatives(body, &derives) || breaks(body);
                lengthen(program.read(*counter), count, body, may_break);
            }
        });
        derives.push(takes_derivatives(body, &derives));
    });
}

/// The loops that save most, until the stage fits.
fn choose(program: &Program, candidates: &FxHashSet<VarId>) -> FxHashSet<VarId> {
    let mut rolled = FxHashSet::default();
    loop {
        let Size { instructions, unrolled } = Size::of(program, &rolled);
        let worthwhile = unrolled.into_iter().filter(|(var, saved)| candidates.contains(var) && *saved >= LEAST_SAVING);
        match worthwhile.max_by(|(_, a), (_, b)| a.total_cmp(b)) {
            Some((counter, _)) if instructions >= DOUBTFUL.start && rolled.len() < MOST_LOOPS => rolled.insert(counter),
            _ if instructions < DOUBTFUL.end => return rolled,
            _ => return FxHashSet::default(),
        };
    }
}

/// The body goes inside a branch, where Mesa cannot work out a count from the author's own exits either.
fn lengthen(counter: Expr, count: &mut Count, body: &mut Block, may_break: bool) {
    let (within, beyond) = match (count.step > 0.0, count.inclusive) {
        (true, true) => (Binary::LessEqual, Binary::Greater),
        (true, false) => (Binary::Less, Binary::Greater),
        (false, true) => (Binary::GreaterEqual, Binary::Less),
        (false, false) => (Binary::Greater, Binary::Less),
    };
    let is_wanted = counter.clone().binary(within, Expr::number(count.end, &counter.ty));
    let work = Stmt::when(is_wanted, std::mem::take(body));
    if may_break && counter.ty.is_integer() {
        // Mesa does not follow the counter through a conversion.
        let after_last = count.start + (count.iterations() - 0.5) * count.step;
        let is_done = counter.convert(Scalar::Float).binary(beyond, Expr::float(after_last as f32));
        body.push(Stmt::when(is_done, vec![Stmt::Break]));
    }
    body.push(work);
    *count = Count { end: count.start + ITERATIONS * count.step, inclusive: false, ..*count };
}

fn has_jump(body: &[Stmt]) -> bool {
    let mut found = false;
    walk(body, &mut |stmt| found |= matches!(stmt, Stmt::Break | Stmt::Continue | Stmt::Return(_)));
    found
}

fn breaks(body: &mut Block) -> bool {
    let mut found = false;
    replace_jumps(body, &mut |jump| {
        found |= matches!(jump, Stmt::Break);
        vec![jump]
    });
    found
}

fn takes_derivatives(block: &[Stmt], callees: &[bool]) -> bool {
    let is_derivative = |expr: &Expr| expr.takes_derivatives() || matches!(&expr.op, Op::Named(name) if is_read(name));
    let mut found = false;
    walk(block, &mut |stmt| {
        found |= stmt.exprs().any(|expr| expr.contains(&is_derivative));
        stmt.each_call(&mut |callee, _| found |= callees[callee.0]);
    });
    found
}

#[cfg(test)]
mod tests {
    use crate::glsl::testing::written;
    use tercet_shader_types::Target;

    /// `work` takes about 50 instructions.
    fn es2(code: &str) -> String {
        let source = format!(
            "@group(0) @binding(0) var picture: texture_2d<f32>; @group(0) @binding(1) var filtering: sampler;
             fn work(x: f32) -> f32 {{ var v = vec4(x); {} return v.x; }}
             fn f(x: f32) -> f32 {{ var s = x; {code} return s; }}",
            "v = sin(v.yzwx);".repeat(10)
        );
        written(Target::Glsl100, &source).unwrap().source.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_loop_that_would_not_fit_unrolled_is_given_idle_iterations() {
        for (head, expected) in [
            ("var i = 0; i < 12; i++", "i < 34; i++) { if (float(i) > 11.5) { break; } if (i < 12) { s = work(s); } }"),
            ("var i = 30; i >= 7; i -= 2", "i > -38; i -= 2) { if (float(i) < 7.0) { break; } if (i >= 7) {"),
            ("var t = 0.0; t <= 3.0; t += 0.25", "t < 8.5; t += 0.25) { if (t <= 3.0) {"),
        ] {
            let code = es2(&format!("for ({head}) {{ s = work(s); }}"));
            assert!(code.contains(expected), "{code}");
        }
    }

    #[test]
    fn only_the_loops_that_save_most_are_changed() {
        let code = es2("for (var i = 0; i < 5; i++) { for (var j = 0; j < 3; j++) { s = work(s); } }");
        assert!(code.contains("i < 34;") && code.contains("j < 3;"), "{code}");
    }

    #[test]
    fn a_loop_that_samples_gains_no_jump() {
        let code = es2("for (var i = 0; i < 12; i++) { s = work(textureSample(picture, filtering, vec2(s)).x); }");
        assert!(code.contains("i < 34; i++) { if (i < 12) {"), "{code}");
    }

    #[test]
    fn a_loop_that_another_gpu_could_not_keep_is_left_alone() {
        let work = "v = sin(v.yzwx);".repeat(10);
        let vertex = |exit: &str| {
            format!(
                "@vertex fn f(@location(0) p: vec4f) -> @builtin(position) vec4f {{
                     var v = p; for (var i = 0; i < 12; i++) {{ {exit} {work} }} return v; }}"
            )
        };
        let fragment = |first: i32, end: &str| {
            format!(
                "@fragment fn f(@location(0) p: vec4f) -> @location(0) vec4f {{
                     var v = p; for (var i = {first}; i < {first} + 12; i++) {{ {work} }} {end} return v; }}"
            )
        };
        let has = |source: String, head: &str| written(Target::Glsl100, &source).unwrap().source.contains(head);
        assert!(has(vertex(""), "i < 34;") && has(fragment(0, ""), "i < 34;"));
        assert!(has(vertex("if f32(i) >= p.w { break; }"), "i < 12; i++"));
        assert!(has(fragment(0, "if v.x > 0.5 { discard; }"), "i < 12; i++"));
        assert!(has(fragment(2030, ""), "i < 2042; i++"));
    }

    #[test]
    fn a_stage_that_fits_or_never_could_is_left_alone() {
        for (iterations, calls) in [(8, 0), (12, 20)] {
            let rest = "s = work(s);".repeat(calls);
            let code = es2(&format!("for (var i = 0; i < {iterations}; i++) {{ s = work(s); }} {rest}"));
            assert!(code.contains(&format!("i < {iterations}; i++) {{ s = work(s); }}")), "{code}");
        }
    }
}
