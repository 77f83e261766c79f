//! Follows a store at a run-time index, into an array of structs or in a struct, with a loop that does nothing.
//!
//! NVIDIA's driver reads an element at a fixed index only once in a stretch of code without branches, though such a
//! store may change it in between. The loop ends the stretch, and compilers drop it. Arrays of arrays hold structs.

use crate::glsl::tree::{Expr, Op, Program, Stmt, Type, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

/// How early a driver knows an index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Known {
    Always,
    /// It is a counter, so it is known if the loop is unrolled.
    IfUnrolled,
    AtRunTime,
}

pub(crate) fn run(program: &mut Program) {
    if !program.contains(picks_element) {
        return;
    }
    let counters = counters(program);
    let known = |index: &Expr| match index {
        _ if index.is_constant() => Known::Always,
        _ if index.is_constant_given(&|var| counters.contains(&var)) => Known::IfUnrolled,
        _ => Known::AtRunTime,
    };
    // By the array's type, since a pointer gives one array two names.
    let mut earliest_reads = FxHashMap::<Type, Known>::default();
    program.walk(&mut |stmt| {
        for value in stmt.exprs().skip(matches!(stmt, Stmt::Assign { .. }).into()) {
            value.walk(&mut |expr| {
                if picks_element(expr) {
                    let earliest = earliest_reads.entry(expr.args[0].ty.clone()).or_insert(Known::AtRunTime);
                    *earliest = known(&expr.args[1]).min(*earliest);
                }
            });
        }
    });
    let may_be_missed = |store: &Expr| {
        picks_element(store) && earliest_reads.get(&store.args[0].ty).is_some_and(|&read| read < known(&store.args[1]))
    };
    program.rewrite_stmts(&mut |cx, stmt| {
        let places = cx.places(&stmt);
        let is_at_risk =
            stmt.exprs().enumerate().any(|(at, expr)| places.contains(&at) && expr.contains(&may_be_missed));
        cx.emit(stmt);
        if is_at_risk {
            cx.emit(Stmt::Loop { body: vec![Stmt::Break], continuing: Vec::new(), span: Default::default() });
        }
    });
}

/// Whether it indexes an array of structs, or an array in a struct.
fn picks_element(expr: &Expr) -> bool {
    expr.op == Op::Index
        && matches!(expr.args[0].ty, Type::Array(..))
        && (matches!(expr.ty, Type::Struct(_)) || matches!(expr.args[0].op, Op::Member(_)))
}

fn counters(program: &Program) -> FxHashSet<VarId> {
    let mut counters = FxHashSet::default();
    program.walk(&mut |stmt| {
        if let Stmt::For { counter, .. } = stmt {
            counters.insert(*counter);
        }
    });
    counters
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[track_caller]
    fn check_body(body: &str, expected: &str) {
        let source =
            format!("struct S {{ m: f32 }} fn f(x: f32) -> f32 {{ let i = i32(x); var a: array<S, 3>; {body} }}");
        check_for(Target::Glsl300, &[run], &source, expected);
    }

    #[test]
    fn a_store_that_a_fixed_read_could_miss_is_followed_by_a_loop() {
        check_body("a[i].m = x; return a[0].m;", "a[i].m = x; while (true) { break; } return a[0].m;");
    }

    #[test]
    fn other_stores_are_left() {
        check_body("a[0].m = x; a[i].m = x; return a[i].m;", "a[0].m = x; a[i].m = x; return a[i].m;");
        check_body("a[1].m = x; return a[0].m;", "a[1].m = x; return a[0].m;");
    }
}
