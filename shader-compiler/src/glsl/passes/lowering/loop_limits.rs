//! Keeps the cap from cutting short a loop whose bound is a uniform or an attribute.
//!
//! Such a loop gets limits on its inputs, under which it has a true bound. The exact form's keep it within the cap, and
//! a draw beyond them is refused. The fast form's keep it within the array that it indexes. A loop that inputs may steer
//! in some other way gets the default cap, however low a one the user has set.

use super::loops::{self, Surveyed};
use crate::glsl::analysis::{Dependencies, Operands, loop_exit};
use crate::glsl::passes::lints::loop_cap;
use crate::glsl::tree::{
    DEFAULT_LOOP_CAP, Expr, Form, Input, LARGEST_LIMIT, Limits, Op, Program, Span, Stmt, TYPICAL_INPUT, narrow, walk,
    walk_exprs,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;

/// Each search goes over the whole program several times, so only this many are made, of at most this many inputs.
const MOST_SEARCHES: usize = 16;
const MOST_INPUTS: usize = 8;
const LOWEST: f64 = f32::MIN as f64;
const HIGHEST: f64 = f32::MAX as f64;

/// Loops are told apart by where they are written, so the copies of a function share theirs.
type LoopId = Option<std::ops::Range<usize>>;

/// What decides when a loop ends.
#[derive(Default)]
struct Exits {
    inputs: IndexSet<Input>,
    /// The length of the longest array that a variable of the tests indexes.
    array: Option<u32>,
}

/// The search for one range that some inputs share.
struct Search<'a> {
    program: &'a mut Program,
    inputs: &'a [Input],
    /// Each with the most iterations that it may make.
    loops: Vec<(LoopId, f64)>,
}

pub(crate) fn run(program: &mut Program) {
    if !program.contains_stmt(Stmt::is_loop) {
        return;
    }
    let open: Vec<Surveyed> = loops::survey(program).into_iter().filter(|it| it.iterations.is_none()).collect();
    if open.is_empty() {
        return;
    }
    let (sizes, all) = (Dependencies::of(program, Operands::OfSize), Dependencies::of(program, Operands::All));
    let exits = exits(program, &sizes);
    let exits_of = |span: Span| &exits[&span.to_range()];
    let guards = sizes.inputs(tests(program, can_skip_a_loop));
    let (cap, is_lowered) = (f64::from(program.loop_cap), program.loop_cap < DEFAULT_LOOP_CAP);
    let mut searches: IndexMap<Vec<Input>, Vec<(LoopId, f64)>> = IndexMap::new();
    for found in &open {
        let Exits { inputs, array } = exits_of(found.span);
        // A float that ends a loop with another way out, such as a ray's reach, may well be huge.
        let can_refuse = |input: &Input| {
            let is_count = found.has_one_way_out || is_lowered || input.is_integer_uniform();
            is_count && input.is_scalar() && !guards.contains_key(input)
        };
        let most = match program.form {
            _ if !(1..=MOST_INPUTS).contains(&inputs.len()) || inputs.contains(&Input::Varying) => continue,
            Form::Fast => array.map_or(TYPICAL_INPUT, f64::from).min(cap),
            Form::Exact if inputs.iter().all(can_refuse) => cap,
            Form::Exact => continue,
        };
        searches.entry(inputs.iter().cloned().collect()).or_default().push((found.span.to_range(), most));
    }
    let mut limits = Limits::new();
    for (inputs, loops) in searches.into_iter().take(MOST_SEARCHES) {
        if let Some(range) = (Search { program, inputs: &inputs, loops }).run() {
            inputs.iter().for_each(|input| narrow(&mut limits, input, range.clone()));
        }
    }
    program.limits = limits;

    let bounds = bounds(program);
    let mut is_any_open = false;
    for found in &open {
        let (array, bound) = (exits_of(found.span).array, bounds[&found.span.to_range()]);
        is_any_open |= bound.is_infinite();
        program.overhead += usize::from(array.is_some_and(|length| bound > length.into()));
        if bound.is_finite() && array.is_none() {
            loop_cap::warn(program, found.test);
        }
    }
    // An input can steer a loop only through some test.
    if is_any_open && !all.inputs(tests(program, |_| true)).is_empty() {
        program.loop_cap = program.loop_cap.max(DEFAULT_LOOP_CAP);
    }
}

impl Search<'_> {
    /// The widest range under which the loops keep to their iterations. Those that no range bounds are left out.
    fn run(mut self) -> Option<RangeInclusive<f64>> {
        let least = self.bounds(|_| -1.0..=1.0);
        self.loops.retain(|(id, most)| least[id] <= *most);
        let counted = self.loops.iter().map(|&(_, most)| most).reduce(f64::min)?;
        let is_symmetric = !self.holds(|_| LOWEST..=1.0);
        let range = |high: f64| if is_symmetric { -high } else { LOWEST }..=high;
        let (mut holds, mut fails) = (1.0, LARGEST_LIMIT + 1.0);
        while fails - holds > 1.0 {
            // Most loops count to their input, so that is tried first.
            let guess = [counted, counted + 1.0].into_iter().find(|&high| holds < high && high < fails);
            let high = guess.unwrap_or(holds.midpoint(fails).floor());
            *(if self.holds(|_| range(high)) { &mut holds } else { &mut fails }) = high;
        }
        if self.program.form == Form::Fast {
            return Some(range(holds));
        }

        // Beyond this range draws are refused, so each end must be where a loop really passes the cap.
        let bounds = self.bounds(|_| range(holds));
        let is_near_cap = self.loops.iter().any(|(id, most)| 2.0 * bounds[id] > *most);
        let low = if is_symmetric && self.passes_cap(-fails) { -holds } else { LOWEST };
        let high = if self.passes_cap(fails) { holds } else { HIGHEST };
        (is_near_cap && self.holds(|_| low..=high)).then_some(low..=high)
    }

    /// Whether this value makes a loop too long, in each input by itself and in all at once.
    fn passes_cap(&mut self, value: f64) -> bool {
        let alone =
            |this: &mut Self, which| !this.holds(|index| if index == which { value..=value } else { 1.0..=1.0 });
        !self.holds(|_| value..=value) && (0..self.inputs.len()).all(|which| alone(self, which))
    }

    fn holds(&mut self, range_of: impl Fn(usize) -> RangeInclusive<f64>) -> bool {
        let bounds = self.bounds(range_of);
        self.loops.iter().all(|(id, most)| bounds[id] <= *most)
    }

    /// Each loop's bound, given a range for each input by its index.
    fn bounds(&mut self, range_of: impl Fn(usize) -> RangeInclusive<f64>) -> FxHashMap<LoopId, f64> {
        self.program.limits = self.inputs.iter().cloned().zip((0..).map(range_of)).collect();
        bounds(self.program)
    }
}

/// Each loop's bound under the program's limits.
fn bounds(program: &Program) -> FxHashMap<LoopId, f64> {
    let mut bounds = FxHashMap::default();
    for found in loops::survey(program) {
        let bound: &mut f64 = bounds.entry(found.span.to_range()).or_default();
        *bound = bound.max(found.iterations.unwrap_or(f64::INFINITY));
    }
    bounds
}

/// The tests of all branches that are `wanted`.
fn tests(program: &Program, wanted: fn(&Stmt) -> bool) -> Vec<&Expr> {
    let mut tests = Vec::new();
    program.walk(&mut |stmt| tests.extend(stmt.exprs().filter(|_| matches!(stmt, Stmt::If { .. }) && wanted(stmt))));
    tests
}

/// Such a branch may be there to keep a loop from running to some value.
fn can_skip_a_loop(branch: &Stmt) -> bool {
    let mut can = false;
    for block in branch.blocks() {
        walk(block, &mut |stmt| {
            can |= stmt.is_loop() || matches!(stmt, Stmt::Return(_) | Stmt::Discard);
            stmt.each_call(&mut |_, _| can = true);
        });
    }
    can
}

fn exits(program: &Program, dependencies: &Dependencies) -> FxHashMap<LoopId, Exits> {
    let mut all = FxHashMap::<LoopId, Exits>::default();
    program.walk(&mut |stmt| {
        let Stmt::Loop { body, continuing, span } = stmt else { return };
        let tests: Vec<&Expr> = body.iter().chain(continuing).filter_map(loop_exit).map(|(test, _)| test).collect();
        let exits = all.entry(span.to_range()).or_default();
        // Only the first that has inputs: that is the loop's condition, where the others end it early.
        let mut inputs = tests.iter().map(|&test| dependencies.inputs([test]));
        exits.inputs.extend(inputs.find(|inputs| !inputs.is_empty()).unwrap_or_default().into_keys());
        exits.array = exits.array.max(longest_indexed(body, &tests));
    });
    all
}

fn longest_indexed(body: &[Stmt], tests: &[&Expr]) -> Option<u32> {
    let is_tested = |index: &Expr| {
        let index = if index.op == Op::Convert { &index.args[0] } else { index };
        index.as_var().is_some() && tests.iter().any(|test| test.contains(&|part| part == index))
    };
    let mut longest = None;
    walk_exprs(body, &mut |expr| {
        let length = match &expr.op {
            Op::Index if is_tested(&expr.args[1]) => expr.args[0].ty.elements().map(|(_, length)| length),
            Op::Uniform(read) => read
                .steps
                .iter()
                .zip(&expr.args)
                .filter(|(_, index)| is_tested(index))
                .map(|(step, _)| step.count)
                .max(),
            _ => None,
        };
        longest = longest.max(length);
    });
    longest
}

#[cfg(test)]
mod tests {
    use crate::glsl::Written;
    use crate::glsl::testing::written;
    use tercet_shader_types::Target;

    /// Tests have a cap of 1,000.
    fn es2(code: &str) -> Written {
        let source = format!(
            "struct U {{ n: i32, m: i32, far: f32, lights: array<vec4f, 6> }} @group(0) @binding(0) var<uniform> u: U;
             @fragment fn f(@builtin(position) p: vec4f) -> @location(0) f32 {{ var s = p.x; {code} return s; }}"
        );
        written(Target::Glsl100, &source).unwrap()
    }

    fn limits(stage: &Written) -> Vec<(f64, f64)> {
        stage
            .interface
            .limits
            .iter()
            .map(|limit| (limit.low.max(i32::MIN.into()), limit.high.min(i32::MAX.into())))
            .collect()
    }

    #[test]
    fn an_input_is_limited_to_what_the_cap_allows() {
        let least = f64::from(i32::MIN);
        for (code, range) in [
            ("for (var i = 0; i < u.n; i++)", (least, 1000.0)),
            ("for (var i = 0; i <= u.n; i += 2)", (least, 1999.0)),
            ("for (var i = u.n; i > 0; i--)", (least, 1000.0)),
            ("for (var i = u.n; i < 8; i++)", (-992.0, i32::MAX.into())),
            ("let r = u.n; for (var i = -r; i <= r; i++)", (least, 499.0)),
            ("for (var i = 0; f32(i) < u.far; i++)", (least, 1000.0)),
            (
                "for (var i = 0; i < u.n; i++) { if s > u.far { break; } for (var k = 0; k < 2; k++) { s += 1.0; } }",
                (least, 1000.0),
            ),
        ] {
            assert_eq!(limits(&es2(&format!("{code} {{ s = sin(s); }}"))), [range], "{code}");
        }
    }

    #[test]
    fn each_input_that_can_bound_a_loop_is_limited() {
        let stage = es2("for (var i = 0; i < max(u.n, u.m); i++) { s = sin(s); }");
        assert_eq!(limits(&stage), [(i32::MIN.into(), 1000.0); 2]);
    }

    #[test]
    fn a_loops_limit_does_not_make_the_exact_forms_arithmetic_small() {
        let stage = es2("for (var i = 0; i < u.n; i++) { s = sin(s); } s += f32(max(u.n, 0) % 2);");
        assert!(stage.source.contains("u_n_low"), "{}", stage.source);
    }

    #[test]
    fn the_fast_form_runs_to_the_length_of_the_array() {
        let exact = es2("for (var i = 0; i < u.n; i++) { s += u.lights[i].x; }");
        let fast = exact.fast.as_ref().unwrap();
        assert!(fast.source.contains("for (int i = 0; i < 6; i++)"), "{}", fast.source);
        assert_eq!((limits(fast)[0].1, limits(&exact)[0].1), (6.0, 1000.0));
        assert!(exact.warnings.is_empty());
    }

    #[test]
    fn a_low_cap_is_not_used_where_no_limit_can_guard_it() {
        for code in [
            "for (var i = u.m; i < u.n; i++) { s = sin(s); }",
            "for (var i = u.n * 64; i < (u.n + 1) * 64; i++) { s = sin(s); }",
            "for (var i = 0; i < u.n * u.m; i++) { s = sin(s); }",
            "if u.n != 0x7fffffff { for (var i = 0; i < u.n; i++) { s = sin(s); } }",
            "var k = 0; if u.n > 0 { k = 1; } while s < 9.0 { s = s * s + f32(k); }",
            "while s < u.far { s = s * s + 1.0; }",
            "var done = false; while !done { s += 1.0; if s > u.far { done = true; } }",
        ] {
            let stage = es2(code);
            assert!(stage.source.contains(" < 16000000;") && limits(&stage).is_empty(), "{}", stage.source);
        }
        assert!(es2("while s < 9.0 { s = s * s + 1.0; }").source.contains(" < 1000;"));
    }
}
