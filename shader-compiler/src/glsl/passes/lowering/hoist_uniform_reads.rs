//! Moves `lights[i]` from a function that is given a loop counter as `i` into its callers, which pass the value.
//!
//! WebGL 1 lets a fragment stage index a uniform with the counter but not with the parameter, which costs a search.

use super::indexing::Indices;
use crate::glsl::print::stem;
use crate::glsl::tree::{Expr, FunctionId, Op, Program, Role, Stmt, walk_mut};
use tercet_shader_types::Stage;

/// WebGL allows a function 255 parameters.
const MOST_PARAMETERS: usize = 128;

pub(crate) fn run(program: &mut Program) {
    if program.stage == Stage::Vertex || !program.contains(Expr::is_indexed_uniform) {
        return;
    }
    let indices = Indices::with_counted_parameters(program);
    // By function: what each added parameter receives, in terms of the other parameters.
    let mut hoisted: Vec<Vec<Expr>> = Vec::new();
    program.edit_bodies(|program, FunctionId(function), body| {
        let mut hoister = Hoister { program, indices: &indices, callees: &hoisted, function, reads: Vec::new() };
        walk_mut(body, &mut |stmt| hoister.stmt(stmt));
        hoisted.push(hoister.reads);
    });
}

struct Hoister<'a> {
    program: &'a mut Program,
    indices: &'a Indices,
    callees: &'a [Vec<Expr>],
    function: usize,
    reads: Vec<Expr>,
}

impl Hoister<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        stmt.walk_exprs_mut(&mut |expr| match expr.op {
            Op::Call(callee) => self.pass_reads(callee, &mut expr.args),
            _ => self.hoist(expr),
        });
        if let Stmt::Call { function, args, .. } = stmt {
            self.pass_reads(*function, args);
        }
    }

    fn pass_reads(&mut self, callee: FunctionId, args: &mut Vec<Expr>) {
        for mut read in self.callees[callee.0].iter().cloned() {
            let parameters = &self.program.functions[callee.0].parameters;
            read.walk_mut(&mut |part| {
                if let Some(position) = parameters.iter().position(|&var| part.as_var() == Some(var)) {
                    *part = args[position].clone();
                }
            });
            self.hoist(&mut read);
            args.push(read);
        }
    }

    /// Replaces a read whose indices follow from the parameters alone with a parameter of its own.
    fn hoist(&mut self, expr: &mut Expr) {
        let Op::Uniform(read) = &expr.op else { return };
        let Some(args) = expr.args.iter().map(|arg| self.indices.constant(arg)).collect::<Option<Vec<_>>>() else {
            return;
        };
        let parameters = &self.program.functions[self.function].parameters;
        let mut mentioned = Vec::new();
        args.iter().for_each(|arg| arg.each_var(&mut |var| mentioned.push(var)));
        if mentioned.is_empty() || !mentioned.iter().all(|var| parameters.contains(var)) {
            return;
        }
        let value = Expr { args, ..expr.clone() };
        let first = parameters.len() - self.reads.len();
        let parameter = match self.reads.iter().position(|known| *known == value) {
            Some(known) => parameters[first + known],
            None if parameters.len() >= MOST_PARAMETERS => return,
            None => {
                let name = stem(read.path.split_once('.').map_or(&read.path, |(_, members)| members));
                let parameter = self.program.add_variable(name + read.part.suffix(), value.ty.clone(), Role::Parameter);
                self.program.functions[self.function].parameters.push(parameter);
                self.reads.push(value);
                parameter
            }
        };
        *expr = self.program.read(parameter).at(expr.span);
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::passes::lowering::loops;
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[test]
    fn a_read_by_a_counter_moves_to_the_caller() {
        check_for(
            Target::Glsl100,
            &[loops::run, run],
            "@group(0) @binding(0) var<uniform> u: array<vec4f, 8>; fn g(i: i32) -> f32 { return u[i].y; }
             fn f(x: f32) -> f32 { var s = 0.0; for (var k = 0; k < 8; k++) { s += g(k); } return s; }",
            "s += g(k, u[].y(k));",
        );
    }

    #[test]
    fn a_read_by_any_other_value_stays() {
        check_for(
            Target::Glsl100,
            &[loops::run, run],
            "@group(0) @binding(0) var<uniform> u: array<vec4f, 8>; fn g(i: i32) -> f32 { return u[i].y; }
             fn f(x: f32) -> f32 { return g(1) + g(i32(x)); }",
            "float g(int i) { return u[].y(i); }",
        );
    }
}
