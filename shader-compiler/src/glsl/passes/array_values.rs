//! GLSL 100 cannot construct, assign or return an array, or a struct that holds one, so those go part by part.
//!
//! So they do in GLSL 300: Mali's drivers find no precision for an array type without a name after it, as in
//! `vec4[3](...)` or a function's result. GLSL 330 needs this only to clear, copy or lend an array. No dialect may use
//! `?:` on a struct or an array.
//!
//! A copy into an array, or into a matrix that is indexed at run time, goes from the last part to the first. Mesa 25 and
//! 26 mix up such values when they trade contents first to last, which is also how it carries out one assignment.

use crate::glsl::tree::{Count, Expr, Op, Program, Rewriter, Role, Stmt, Type, VarId, walk_exprs};
use rustc_hash::FxHashSet;

/// A longer array is copied or cleared by a loop.
const LONGEST_UNROLLED: u32 = 4;
/// The most parts in a zero that GLSL 330 writes out.
const LARGEST_WRITTEN_ZERO: u32 = 32;

pub(super) fn run(program: &mut Program) {
    let mut results = Vec::new();
    for index in 0..program.functions.len() {
        let moves = program.functions[index].result.as_ref().is_some_and(|ty| goes_by_parts(program, ty));
        let result =
            program.functions[index].result.take_if(|_| moves).map(|ty| program.add_variable("result", ty, Role::Out));
        program.functions[index].parameters.extend(result);
        results.push(result);
    }
    let mut indexed = FxHashSet::default();
    for function in &program.functions {
        walk_exprs(&function.body, &mut |expr| {
            if expr.op == Op::Index && expr.args[1].as_number().is_none() {
                indexed.extend(expr.root());
            }
        });
    }
    let lowering = Lowering { results, indexed };
    program.rewrite_stmts(&mut |cx, stmt| lowering.stmt(cx, stmt));
}

fn goes_by_parts(program: &Program, ty: &Type) -> bool {
    !program.is_desktop() && program.holds_array(ty)
}

fn parts(program: &Program, ty: &Type) -> u32 {
    match ty {
        Type::Array(element, length) => length * parts(program, element),
        _ => program.members(ty).iter().map(|member| parts(program, &member.ty)).sum::<u32>().max(1),
    }
}

/// Whether the value cannot be the right side of one assignment.
fn is_split(program: &Program, value: &Expr) -> bool {
    match value.op {
        Op::Select => matches!(value.ty, Type::Array(..) | Type::Struct(_)),
        Op::Zero if parts(program, &value.ty) > LARGEST_WRITTEN_ZERO => true,
        _ => goes_by_parts(program, &value.ty),
    }
}

fn has_elements(program: &Program, ty: &Type) -> bool {
    matches!(ty, Type::Array(..) | Type::Matrix { .. })
        || program.members(ty).iter().any(|member| has_elements(program, &member.ty))
}

/// Whether the value is, or is put together from, an array or matrix in a variable.
fn copies_elements(program: &Program, value: &Expr) -> bool {
    match (&value.op, &value.ty) {
        (Op::Construct, Type::Array(..) | Type::Struct(_)) => {
            value.args.iter().any(|part| copies_elements(program, part))
        }
        _ => value.root().is_some() && has_elements(program, &value.ty),
    }
}

/// Works out the indices once, because storing one part could change them. Those of GLSL 100 are loop counters by now.
fn settle_indices(cx: &mut Rewriter, access: &mut Expr) {
    if cx.is_es2() || !access.is_access() {
        return;
    }
    settle_indices(cx, &mut access.args[0]);
    if let Some(index) = access.args.get_mut(1).filter(|index| !index.args.is_empty()) {
        *index = cx.temporary("index", index.take());
    }
}

struct Lowering {
    /// By function: the parameter that has taken the place of its result.
    results: Vec<Option<VarId>>,
    /// The variables that have a run-time index somewhere.
    indexed: FxHashSet<VarId>,
}

impl Lowering {
    fn splits(&self, program: &Program, into: Option<VarId>, value: &Expr) -> bool {
        let stays_in_memory = |var: VarId| self.indexed.contains(&var) || program.holds_array(&program[var].ty);
        is_split(program, value) || copies_elements(program, value) && into.is_some_and(stays_in_memory)
    }

    fn stmt(&self, cx: &mut Rewriter, mut stmt: Stmt) {
        match stmt {
            Stmt::Declare { var, value: Some(value) } if self.splits(cx, Some(var), &value) => {
                cx.emit(Stmt::Declare { var, value: None });
                self.store(cx, cx.read(var), value);
            }
            Stmt::Assign { mut place, mut value } if self.splits(cx, place.root(), &value) => {
                self.operand(cx, &mut place);
                // The parts that are stored first must not show through in those that follow.
                let reads_place = |part: &Expr| part.as_var() == place.root() || matches!(part.op, Op::Call(_));
                if !value.is_access() && value.as_var().is_none() && value.contains(&reads_place) {
                    self.set_aside(cx, &mut value);
                }
                self.store(cx, place, value);
            }
            Stmt::Return(Some(value)) if let Some(result) = self.results[cx.function.0] => {
                self.store(cx, cx.read(result), value);
                cx.emit(Stmt::Return(None));
            }
            _ => {
                stmt.exprs_mut().for_each(|expr| self.operand(cx, expr));
                if let Stmt::Call { function, args, result } = &mut stmt
                    && let Some(parameter) = self.results[function.0]
                {
                    let ty = cx[parameter].ty.clone();
                    let var = result.take().unwrap_or_else(|| cx.add_variable("result", ty, Role::Temporary));
                    cx.emit(Stmt::Declare { var, value: None });
                    args.push(cx.read(var));
                }
                self.emit(cx, stmt);
            }
        }
    }

    /// Drivers fail to write an array back into a part of a variable, so a call is lent a whole one.
    fn emit(&self, cx: &mut Rewriter, mut stmt: Stmt) {
        let (places, mut lent) = (cx.places(&stmt), Vec::new());
        if let Stmt::Call { function, args, .. } = &mut stmt {
            for index in places {
                if args[index].is_access() && cx.holds_array(&args[index].ty) {
                    let whole = cx.unassigned("lent", args[index].ty.clone());
                    let part = std::mem::replace(&mut args[index], whole.clone());
                    if cx[cx.functions[function.0].parameters[index]].role != Role::Out {
                        self.store(cx, whole.clone(), part.clone());
                    }
                    lent.push((part, whole));
                }
            }
        }
        cx.emit(stmt);
        lent.into_iter().for_each(|(part, whole)| self.store(cx, part, whole));
    }

    /// Leaves no value that has to be split but variables and their parts.
    fn operand(&self, cx: &mut Rewriter, expr: &mut Expr) {
        if matches!(expr.op, Op::Construct | Op::Zero | Op::Call(_) | Op::Select) && is_split(cx, expr) {
            self.set_aside(cx, expr);
        } else {
            expr.args.iter_mut().for_each(|arg| self.operand(cx, arg));
        }
    }

    fn set_aside(&self, cx: &mut Rewriter, expr: &mut Expr) {
        let place = cx.unassigned("t", expr.ty.clone());
        self.store(cx, place.clone(), expr.take());
        *expr = place;
    }

    fn store(&self, cx: &mut Rewriter, mut place: Expr, mut value: Expr) {
        let split = self.splits(cx, place.root(), &value);
        if split {
            settle_indices(cx, &mut place);
            settle_indices(cx, &mut value);
        }
        let backwards = value.ty.elements().is_some() && value.contains(&|part| part.as_var().is_some());
        let in_order =
            move |count: usize| (0..count).map(move |index| if backwards { count - 1 - index } else { index });
        let part = |cx: &Rewriter, whole: &Expr, index: usize| match whole.ty {
            _ if whole.op == Op::Zero => Expr::zero(
                &whole.ty.elements().map_or_else(|| cx.members(&whole.ty)[index].ty.clone(), |found| found.0),
            ),
            Type::Struct(_) => cx.member(whole.clone(), index),
            _ => whole.clone().index(Expr::int(index as i32)),
        };
        if split && value.op == Op::Construct {
            for index in in_order(value.args.len()) {
                self.store(cx, part(cx, &place, index), value.args[index].take());
            }
            return;
        }
        value.args.iter_mut().for_each(|arg| self.operand(cx, arg));
        match (&value.op, value.ty.elements()) {
            _ if !split => cx.emit(Stmt::Assign { place, value }),
            (&Op::Call(function), _) => {
                value.args.push(place);
                self.emit(cx, Stmt::Call { function, args: value.args, result: None });
            }
            (Op::Select, _) => {
                let [test, if_true, if_false] = value.operands();
                let [then, otherwise] =
                    [if_true, if_false].map(|side| cx.nested(|cx| self.store(cx, place.clone(), side)));
                cx.emit(Stmt::If { test, then, otherwise });
            }
            (op, Some((element, length)))
                if length > LONGEST_UNROLLED || parts(cx, &value.ty) > LARGEST_WRITTEN_ZERO =>
            {
                let count = if backwards { Count::down_from(length - 1) } else { Count::up_to(length) };
                cx.repeat(count, |cx, index| {
                    let source =
                        if *op == Op::Zero { Expr::zero(&element) } else { value.clone().index(index.clone()) };
                    self.store(cx, place.index(index), source);
                })
            }
            (_, elements) => {
                for index in in_order(elements.map_or(cx.members(&value.ty).len(), |(_, length)| length as usize)) {
                    self.store(cx, part(cx, &place, index), part(cx, &value, index));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::{check, check_for};
    use tercet_shader_types::Target;

    #[test]
    fn an_array_is_returned_through_a_parameter() {
        check(
            run,
            "fn g(x: f32) -> array<f32, 2> { return array(x, 1.0); }
             fn f(x: f32) -> f32 { let a = g(x); return a[1]; }",
            "void g(float x, out float result[2]) { result[1] = 1.0; result[0] = x; return; }",
        );
    }

    #[test]
    fn a_value_that_reads_its_place_is_finished_first() {
        check(
            run,
            "fn f(x: f32) -> f32 { var a = array(x, 1.0); a = array(a[1], a[0]); return a[0]; }",
            "float t[2]; t[1] = a[0]; t[0] = a[1]; a[1] = t[1]; a[0] = t[0];",
        );
    }

    #[test]
    fn a_copy_runs_backwards_even_where_it_could_be_one_assignment() {
        check_for(
            Target::Glsl330,
            &[run],
            "fn f(x: f32) -> f32 { var a: array<f32, 9>; a[0] = x; var b = a; b[1] = x; return b[0]; }",
            "float b[9]; for (int k = 8; k >= 0 && true; k--) { b[k] = a[k]; }",
        );
    }

    #[test]
    fn a_large_array_is_cleared_by_a_loop() {
        check_for(
            Target::Glsl330,
            &[run],
            "fn f(x: f32) -> f32 { var a: array<f32, 99>; a[0] = x; return a[1]; }",
            "float a[99]; for (int k = 0; k < 99 && true; k++) { a[k] = 0.0; }",
        );
    }
}
