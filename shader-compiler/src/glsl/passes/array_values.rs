//! GLSL 100 cannot construct, assign or return an array, or a struct that holds one, so those go part by part.
//!
//! Later dialects need this only to clear or lend an array. No dialect may use `?:` on a struct or an array.

use crate::glsl::tree::{Count, Expr, Op, Program, Rewriter, Role, Stmt, Type, VarId};

/// A longer array is copied or cleared by a loop.
const LONGEST_UNROLLED: u32 = 4;
/// The most parts in a zero that GLSL 300 and 330 write out.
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
    let lowering = Lowering { results };
    program.rewrite_stmts(&mut |cx, stmt| lowering.stmt(cx, stmt));
}

fn goes_by_parts(program: &Program, ty: &Type) -> bool {
    program.is_es2() && program.holds_array(ty)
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

struct Lowering {
    /// By function: the parameter that has taken the place of its result.
    results: Vec<Option<VarId>>,
}

impl Lowering {
    fn stmt(&self, cx: &mut Rewriter, mut stmt: Stmt) {
        match stmt {
            Stmt::Declare { var, value: Some(value) } if is_split(cx, &value) => {
                cx.emit(Stmt::Declare { var, value: None });
                self.store(cx, cx.read(var), value);
            }
            Stmt::Assign { mut place, mut value } if is_split(cx, &value) => {
                self.operand(cx, &mut place);
                // The parts that are stored first must not show through in those that follow.
                let reads_place = |part: &Expr| part.as_var() == place.root() || matches!(part.op, Op::Call(_));
                if !value.is_access() && value.contains(&reads_place) {
                    self.operand(cx, &mut value);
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
            let place = cx.unassigned("t", expr.ty.clone());
            self.store(cx, place.clone(), expr.take());
            *expr = place;
        } else {
            expr.args.iter_mut().for_each(|arg| self.operand(cx, arg));
        }
    }

    fn store(&self, cx: &mut Rewriter, place: Expr, mut value: Expr) {
        let part = |cx: &Rewriter, whole: &Expr, index: usize| match whole.ty {
            _ if whole.op == Op::Zero => Expr::zero(
                &whole.ty.elements().map_or_else(|| cx.members(&whole.ty)[index].ty.clone(), |found| found.0),
            ),
            Type::Struct(_) => cx.member(whole.clone(), index),
            _ => whole.clone().index(Expr::int(index as i32)),
        };
        if is_split(cx, &value) && value.op == Op::Construct {
            for (index, arg) in value.args.into_iter().enumerate() {
                self.store(cx, part(cx, &place, index), arg);
            }
            return;
        }
        value.args.iter_mut().for_each(|arg| self.operand(cx, arg));
        match (&value.op, value.ty.elements()) {
            _ if !is_split(cx, &value) => cx.emit(Stmt::Assign { place, value }),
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
                cx.repeat(Count::up_to(length), |cx, index| {
                    let source =
                        if *op == Op::Zero { Expr::zero(&element) } else { value.clone().index(index.clone()) };
                    self.store(cx, place.index(index), source);
                })
            }
            (_, elements) => {
                for index in 0..elements.map_or(cx.members(&value.ty).len(), |(_, length)| length as usize) {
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
            "void g(float x, out float result[2]) { result[0] = x; result[1] = 1.0; return; }",
        );
    }

    #[test]
    fn a_value_that_reads_its_place_is_finished_first() {
        check(
            run,
            "fn f(x: f32) -> f32 { var a = array(x, 1.0); a = array(a[1], a[0]); return a[0]; }",
            "float t[2]; t[0] = a[1]; t[1] = a[0]; a[0] = t[0]; a[1] = t[1];",
        );
    }

    #[test]
    fn a_large_array_is_cleared_by_a_loop() {
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { var a: array<f32, 99>; a[0] = x; return a[1]; }",
            "float a[99]; for (int k = 0; k < 99; k++) { a[k] = 0.0; }",
        );
    }
}
