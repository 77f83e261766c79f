//! Keeps the cap from cutting short a loop whose bound is a uniform or an attribute.
//!
//! Such a loop gets a limit on that input, under which it has a true bound. The exact form's limit keeps it within the
//! cap, and a draw beyond that is refused. The fast form's keeps it within the array that it indexes.
//! Where no limit can be found, the loop gets the default cap, however low a one the user has set.

use super::loops::{self, Surveyed};
use crate::glsl::analysis::Dependencies;
use crate::glsl::passes::lints::loop_cap;
use crate::glsl::tree::{
    DEFAULT_LOOP_CAP, Expr, Form, Input, LARGEST_LIMIT, Op, Program, Span, Stmt, TYPICAL_INPUT, walk, walk_exprs,
};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

/// Loops are told apart by where they are written, so the copies of a function share theirs.
type LoopId = Option<std::ops::Range<usize>>;

/// What decides when a loop ends.
#[derive(Default)]
struct Exits {
    inputs: Vec<Input>,
    /// The length of the longest array that a variable of the tests indexes.
    array: Option<u32>,
}

/// The search for one input's limit.
struct Search {
    /// Each with the most iterations that it may make.
    loops: Vec<(LoopId, f64)>,
    /// Whether large negative values lengthen a loop too.
    is_symmetric: bool,
    /// The highest limit that is known to do, and the lowest that is known not to.
    holds: f64,
    fails: f64,
}

pub(crate) fn run(program: &mut Program) {
    if !program.contains_stmt(Stmt::is_loop) {
        return;
    }
    let open: Vec<Surveyed> = loops::survey(program).into_iter().filter(|it| it.iterations.is_none()).collect();
    if open.is_empty() {
        return;
    }
    let exits = exits(program);
    let exits_of = |span: Span| &exits[&span.to_range()];
    let (cap, is_lowered) = (f64::from(program.loop_cap), program.loop_cap < DEFAULT_LOOP_CAP);
    let mut searches: IndexMap<Input, Search> = IndexMap::new();
    for found in &open {
        let Exits { inputs, array } = exits_of(found.span);
        let [input] = &inputs[..] else { continue };
        let most = match program.form {
            _ if *input == Input::Varying => continue,
            Form::Fast => array.map_or(TYPICAL_INPUT, f64::from).min(cap),
            // With another way out, a huge bound may only stand for "no limit".
            Form::Exact if input.is_scalar() && (found.has_one_way_out || is_lowered) => cap,
            Form::Exact => continue,
        };
        let new = || Search { loops: Vec::new(), is_symmetric: true, holds: 1.0, fails: LARGEST_LIMIT + 1.0 };
        searches.entry(input.clone()).or_insert_with(new).loops.push((found.span.to_range(), most));
    }
    let bounds = find_limits(program, &mut searches);

    let mut needs_default_cap = false;
    for found in &open {
        let (Exits { inputs, array }, bound) = (exits_of(found.span), bounds[&found.span.to_range()]);
        needs_default_cap |= bound.is_infinite() && !inputs.is_empty();
        program.overhead += usize::from(array.is_some_and(|length| bound > length.into()));
        if bound.is_finite() && array.is_none() {
            loop_cap::warn(program, found.test);
        }
    }
    if needs_default_cap {
        program.loop_cap = program.loop_cap.max(DEFAULT_LOOP_CAP);
    }
}

/// Gives the program the highest limits under which the loops keep to their iterations, and returns every loop's bound.
fn find_limits(program: &mut Program, searches: &mut IndexMap<Input, Search>) -> FxHashMap<LoopId, f64> {
    let keeps_to = |bounds: &FxHashMap<LoopId, f64>, (id, most): &(LoopId, f64)| bounds[id] <= *most;
    let symmetric = try_limits(program, searches, |search| search.holds);
    for search in searches.values_mut() {
        search.loops.retain(|it| keeps_to(&symmetric, it));
        search.is_symmetric = false;
    }
    searches.retain(|_, search| !search.loops.is_empty());
    let one_sided = try_limits(program, searches, |search| search.holds);
    for search in searches.values_mut() {
        search.is_symmetric = !search.loops.iter().all(|it| keeps_to(&one_sided, it));
    }
    // Each input has loops of its own, so all are bisected at once.
    while searches.values().any(|search| search.fails - search.holds > 1.0) {
        let bounds = try_limits(program, searches, Search::next);
        for search in searches.values_mut() {
            let tried = search.next();
            let holds = search.loops.iter().all(|it| keeps_to(&bounds, it));
            *(if holds { &mut search.holds } else { &mut search.fails }) = tried;
        }
    }
    if program.form == Form::Exact {
        // A limit far below the cap shows only that the analysis gave up, and would refuse draws that are fine.
        let bounds = try_limits(program, searches, |search| search.holds);
        searches.retain(|_, search| search.loops.iter().any(|(id, most)| 2.0 * bounds[id] > *most));
    }
    try_limits(program, searches, |search| search.holds)
}

impl Search {
    /// The limit to try. Most loops count to their input, so that comes first.
    fn next(&self) -> f64 {
        let counted = self.loops.iter().map(|&(_, most)| most).fold(f64::INFINITY, f64::min);
        let is_untried = |limit: &f64| self.holds < *limit && *limit < self.fails;
        [counted, counted + 1.0].into_iter().find(is_untried).unwrap_or(self.holds.midpoint(self.fails).floor())
    }
}

/// Sets the limits that `high` chooses, and gives each loop's bound under them.
fn try_limits(
    program: &mut Program,
    searches: &IndexMap<Input, Search>,
    high: fn(&Search) -> f64,
) -> FxHashMap<LoopId, f64> {
    let range = |search: &Search| if search.is_symmetric { -high(search) } else { f32::MIN.into() }..=high(search);
    program.limits = searches.iter().map(|(input, search)| (input.clone(), range(search))).collect();
    let mut bounds = FxHashMap::default();
    for found in loops::survey(program) {
        let bound: &mut f64 = bounds.entry(found.span.to_range()).or_default();
        *bound = bound.max(found.iterations.unwrap_or(f64::INFINITY));
    }
    bounds
}

fn exits(program: &Program) -> FxHashMap<LoopId, Exits> {
    let (dependencies, mut all) = (Dependencies::of(program), FxHashMap::<LoopId, Exits>::default());
    program.walk(&mut |stmt| {
        let Stmt::Loop { body, continuing, span } = stmt else { return };
        let mut tests = Vec::new();
        add_exit_tests(body, &mut tests);
        add_exit_tests(continuing, &mut tests);
        let exits = all.entry(span.to_range()).or_default();
        let new: Vec<_> =
            dependencies.inputs(tests.iter().copied()).into_keys().filter(|it| !exits.inputs.contains(it)).collect();
        exits.inputs.extend(new);
        exits.array = exits.array.max(longest_indexed(body, &tests));
    });
    all
}

/// Adds the test of each branch that holds a way out, of this loop or of one inside it.
fn add_exit_tests<'p>(block: &'p [Stmt], tests: &mut Vec<&'p Expr>) {
    for stmt in block {
        let mut leaves = false;
        walk(std::slice::from_ref(stmt), &mut |inner| {
            let is_own_break = matches!(inner, Stmt::Break) && !stmt.is_loop();
            leaves |= is_own_break || matches!(inner, Stmt::Return(_) | Stmt::Discard);
        });
        if leaves {
            tests.extend(stmt.exprs().filter(|_| matches!(stmt, Stmt::If { .. })));
            stmt.blocks().for_each(|inner| add_exit_tests(inner, tests));
        }
    }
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
        stage.interface.limits.iter().map(|limit| (limit.low.max(f64::from(i32::MIN)), limit.high)).collect()
    }

    #[test]
    fn an_input_is_limited_to_what_the_cap_allows() {
        let least = f64::from(i32::MIN);
        for (code, range) in [
            ("for (var i = 0; i < u.n; i++)", (least, 1000.0)),
            ("for (var i = 0; i <= u.n; i += 2)", (least, 1999.0)),
            ("for (var i = u.n; i > 0; i--)", (least, 1000.0)),
            ("for (var i = u.n; i < 8; i++)", (-992.0, 992.0)),
            ("let r = u.n; for (var i = -r; i <= r; i++)", (least, 499.0)),
            ("for (var i = 0; f32(i) < u.far; i++)", (least, 1000.0)),
        ] {
            assert_eq!(limits(&es2(&format!("{code} {{ s = sin(s); }}"))), [range], "{code}");
        }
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
            "while s < u.far { s = s * s + 1.0; }",
            "var done = false; while !done { s += 1.0; if s > u.far { done = true; } }",
        ] {
            let stage = es2(code);
            assert!(stage.source.contains(" < 16000000;") && limits(&stage).is_empty(), "{}", stage.source);
        }
        assert!(es2("while s < 9.0 { s = s * s + 1.0; }").source.contains(" < 1000;"));
    }
}
