//! Stores an array, or a struct that holds one, part by part, and returns it through a parameter.
//!
//! A dialect with array values needs this only to clear a large array, for the copies that drivers get wrong, and for
//! `?:`, which no dialect may use on a struct or an array.

use crate::glsl::passes::workarounds::array_copies::{BackwardCopies, needs_whole_variable};
use crate::glsl::tree::{Count, Expr, Op, Program, Rewriter, Role, Stmt, Type, VarId};

/// A longer array is copied or cleared by a loop.
const LONGEST_UNROLLED: u32 = 4;
/// The most parts in a zero that is written as one constructor.
const LARGEST_WRITTEN_ZERO: u32 = 32;

pub(crate) fn run(program: &mut Program) {
    let results = (0..program.functions.len()).map(|index| result_to_parameter(program, index)).collect();
    let lowering = Lowering { results, backward_copies: BackwardCopies::of(program) };
    program.rewrite_stmts(&mut |cx, stmt| lowering.stmt(cx, stmt));
}

fn result_to_parameter(program: &mut Program, function: usize) -> Option<VarId> {
    let ty = program.functions[function].result.clone().filter(|ty| goes_by_parts(program, ty))?;
    let parameter = program.add_variable("result", ty, Role::Out);
    program.functions[function].result = None;
    program.functions[function].parameters.push(parameter);
    Some(parameter)
}

fn goes_by_parts(program: &Program, ty: &Type) -> bool {
    !program.abilities().array_values && program.holds_array(ty)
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

/// An element, a column or a member of a value or a place.
fn part(program: &Program, whole: &Expr, index: usize) -> Expr {
    let part = match whole.ty {
        Type::Struct(_) => program.member(whole.clone(), index),
        _ => whole.clone().index(Expr::int(index as i32)),
    };
    if whole.op == Op::Zero { Expr::zero(&part.ty) } else { part }
}

/// Works out the indices once, because storing one part could change them. Without dynamic indexing they are made of
/// loop counters, which no store changes.
fn save_indices(cx: &mut Rewriter, access: &mut Expr) {
    if !cx.abilities().dynamic_indexing || !access.is_access() {
        return;
    }
    save_indices(cx, &mut access.args[0]);
    if let Some(index) = access.args.get_mut(1).filter(|index| !index.args.is_empty()) {
        *index = cx.temporary("index", index.take());
    }
}

struct Lowering {
    /// By function: the parameter that has taken the place of its result.
    results: Vec<Option<VarId>>,
    backward_copies: BackwardCopies,
}

impl Lowering {
    fn splits(&self, program: &Program, into: Option<VarId>, value: &Expr) -> bool {
        is_split(program, value) || into.is_some_and(|var| self.backward_copies.must_split(program, var, value))
    }

    fn stmt(&self, cx: &mut Rewriter, mut stmt: Stmt) {
        match stmt {
            Stmt::Declare { var, value: Some(value) } if self.splits(cx, Some(var), &value) => {
                cx.emit(Stmt::Declare { var, value: None });
                self.store(cx, cx.read(var), value);
            }
            Stmt::Assign { mut place, mut value } if self.splits(cx, place.root(), &value) => {
                self.operand(cx, &mut place);
                // In `a = array(a[1], a[0])`, storing one part would change what the next one reads.
                let reads_place = |part: &Expr| part.as_var() == place.root() || matches!(part.op, Op::Call(_));
                if !value.is_access() && value.as_var().is_none() && value.contains(&reads_place) {
                    self.spill(cx, &mut value);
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

    /// Emits a statement. An argument that needs a whole variable is copied into one, and back after the call.
    fn emit(&self, cx: &mut Rewriter, mut stmt: Stmt) {
        let (places, mut by_reference) = (cx.places(&stmt), Vec::new());
        if let Stmt::Call { function, args, .. } = &mut stmt {
            for index in places {
                if needs_whole_variable(cx, &args[index]) {
                    let whole = cx.unassigned("lent", args[index].ty.clone());
                    let part = std::mem::replace(&mut args[index], whole.clone());
                    if cx[cx.functions[function.0].parameters[index]].role != Role::Out {
                        self.store(cx, whole.clone(), part.clone());
                    }
                    by_reference.push((part, whole));
                }
            }
        }
        cx.emit(stmt);
        for (part, whole) in by_reference {
            self.store(cx, part, whole);
        }
    }

    /// Moves each computed value that has to be split into a temporary.
    fn operand(&self, cx: &mut Rewriter, expr: &mut Expr) {
        if matches!(expr.op, Op::Construct | Op::Zero | Op::Call(_) | Op::Select) && is_split(cx, expr) {
            self.spill(cx, expr);
        } else {
            expr.args.iter_mut().for_each(|arg| self.operand(cx, arg));
        }
    }

    fn spill(&self, cx: &mut Rewriter, expr: &mut Expr) {
        let place = cx.unassigned("t", expr.ty.clone());
        self.store(cx, place.clone(), expr.take());
        *expr = place;
    }

    fn store(&self, cx: &mut Rewriter, mut place: Expr, mut value: Expr) {
        let split = self.splits(cx, place.root(), &value);
        if split {
            save_indices(cx, &mut place);
            save_indices(cx, &mut value);
        }
        let backwards = BackwardCopies::applies_to(&value);
        let in_order =
            move |count: usize| (0..count).map(move |index| if backwards { count - 1 - index } else { index });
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
                let count = elements.map_or(cx.members(&value.ty).len(), |(_, length)| length as usize);
                for index in in_order(count) {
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
