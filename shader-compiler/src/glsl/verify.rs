//! Checks a lowered program against its dialect, and GLSL 100 against Appendix A as WebGL 1 enforces it.
//!
//! Desktop drivers accept far more than that, so a gap in the passes would otherwise show only in a browser.

use super::Remark;
use super::analysis::written_by;
use super::print::builtin;
use super::tree::{Binary, Expr, Op, Program, Role, Scalar, Span, Stmt, Type, Unary, VarId};
use rustc_hash::FxHashSet;
use tercet_shader_types::Stage;

pub(super) fn run(program: &Program) -> Result<(), Remark> {
    for function in &program.functions {
        let scope = function.parameters.iter().copied().collect();
        let mut verifier = Verifier { program, scope, counters: Vec::new(), span: Span::UNDEFINED };
        let result = function.result.iter().try_for_each(|ty| verifier.copied(ty));
        result.and_then(|()| verifier.block(&function.body)).map_err(|rule| {
            let message = format!("this could not be written as GLSL: {rule}");
            Remark::new("not-lowered", verifier.span, message)
                .label("near here")
                .help("this is a fault in Tercet: please report it")
        })?;
    }
    Ok(())
}

/// The rule that is broken.
type Checked = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(rule) }
}

struct Verifier<'a> {
    program: &'a Program,
    scope: FxHashSet<VarId>,
    counters: Vec<VarId>,
    /// The last place in the source that was passed.
    span: Span,
}

impl Verifier<'_> {
    fn block(&mut self, block: &[Stmt]) -> Checked {
        block.iter().try_for_each(|stmt| self.stmt(stmt))?;
        for var in block.iter().filter_map(Stmt::declared) {
            self.scope.remove(&var);
        }
        Ok(())
    }

    fn stmt(&mut self, stmt: &Stmt) -> Checked {
        let program = self.program;
        stmt.exprs().try_for_each(|expr| self.expr(expr))?;
        require(!written_by(program, stmt).any(|var| self.counters.contains(&var)), "a loop's counter is assigned")?;
        self.scope.extend(stmt.declared());
        stmt.declared().iter().try_for_each(|&var| self.ty(&program[var].ty))?;
        match stmt {
            Stmt::Declare { var, value: Some(value) } => self.assigned(&program[*var].ty, value),
            Stmt::Assign { place, value } => self.assigned(&place.ty, value),
            Stmt::Switch { .. } => Err("a `switch` is left"),
            Stmt::Loop { body, continuing, .. } => {
                require(!program.is_es2(), "a loop does not count between constants")?;
                require(
                    continuing.iter().all(|step| matches!(step, Stmt::Assign { .. })),
                    "a `continuing` block is left",
                )?;
                self.block(body).and_then(|()| self.block(continuing))
            }
            Stmt::For { counter, body, .. } => {
                self.counters.push(*counter);
                self.block(body)?;
                self.counters.pop();
                self.scope.remove(counter);
                Ok(())
            }
            Stmt::Call { function, args, .. } => self.arguments(&program.functions[function.0].parameters, args),
            _ => stmt.blocks().try_for_each(|inner| self.block(inner)),
        }
    }

    fn assigned(&self, ty: &Type, value: &Expr) -> Checked {
        require(*ty == value.ty, "a value is assigned to another type")?;
        self.copied(ty)
    }

    fn arguments(&self, parameters: &[VarId], args: &[Expr]) -> Checked {
        let types = parameters.iter().map(|&var| &self.program[var].ty);
        require(types.eq(args.iter().map(|arg| &arg.ty)), "the arguments of a call do not match")
    }

    fn copied(&self, ty: &Type) -> Checked {
        require(self.program.is_desktop() || !self.program.holds_array(ty), "an array is used as a value")
    }

    fn ty(&self, ty: &Type) -> Checked {
        let es2 = self.program.is_es2();
        match ty {
            Type::Lanes(scalar, _) => require(!es2 || *scalar != Scalar::Uint, "an unsigned integer is left"),
            Type::Matrix { columns, rows } => require(!es2 || columns == rows, "a matrix is not square"),
            Type::Array(element, _) => {
                require(!matches!(**element, Type::Array(..)), "an array holds arrays").and(self.ty(element))
            }
            Type::Struct(_) | Type::Opaque => Ok(()),
        }
    }

    fn expr(&mut self, expr: &Expr) -> Checked {
        expr.args.iter().try_for_each(|arg| self.expr(arg))?;
        self.span = Some(expr.span).filter(Span::is_defined).unwrap_or(self.span);
        self.ty(&expr.ty)?;
        let (program, es2) = (self.program, self.program.is_es2());
        match expr.op {
            Op::Var(var) => {
                require(
                    self.scope.contains(&var) || program[var].role == Role::Global,
                    "a variable is used outside its scope",
                )?;
                require(program[var].ty == expr.ty, "a variable is read as another type")
            }
            Op::Uniform(_) | Op::Texture(_) => Err("a uniform or a texture operation is left"),
            Op::Construct | Op::Zero => self.copied(&expr.ty),
            Op::Call(function) => self.arguments(&program.functions[function.0].parameters, &expr.args),
            Op::Index if es2 => {
                let any_index = program.stage == Stage::Vertex && matches!(expr.args[0].op, Op::Symbol(_));
                let varies = |part: &Expr| match part.op {
                    Op::Var(var) => !self.counters.contains(&var),
                    Op::Call(_) | Op::Named(_) | Op::Symbol(_) => true,
                    _ => false,
                };
                require(
                    any_index || !expr.args[1].contains(&varies),
                    "an index is not made of constants and loop counters",
                )
            }
            Op::Select => {
                require(expr.args[0].ty == Type::BOOL, "`?:` has a vector for a condition")?;
                require(!matches!(expr.ty, Type::Array(..) | Type::Struct(_)), "`?:` picks an array or a struct")
            }
            Op::Bitcast | Op::Unary(Unary::Complement) => require(!es2, "an operation on bits is left"),
            Op::Binary(op) => self.binary(op, expr),
            Op::Math(function) => {
                let on_floats = !expr.args.iter().any(|arg| arg.ty.is_integer());
                require(
                    builtin(function).is_some_and(|(_, old)| !es2 || old && on_floats),
                    "a built-in function is missing",
                )
            }
            _ => Ok(()),
        }
    }

    fn binary(&self, op: Binary, expr: &Expr) -> Checked {
        let [left, right] = [0, 1].map(|side| expr.args[side].ty.scalar().unwrap_or(Scalar::Float));
        let shifts = matches!(op, Binary::ShiftLeft | Binary::ShiftRight);
        require(left == right || shifts, "an operator mixes kinds of number")?;
        require(!op.is_comparison() || expr.ty == Type::BOOL, "an operator compares vectors")?;
        let integers_only = shifts || matches!(op, Binary::And | Binary::Or | Binary::Xor | Binary::Remainder);
        require(!integers_only || !self.program.is_es2() && expr.ty.is_integer(), "an operator is missing")
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::{lowered, written};
    use tercet_shader_types::Target;

    #[test]
    fn what_webgl_1_refuses_is_caught_until_it_is_lowered() {
        for (body, rule) in [
            ("var s = x; while s < 9.0 { s *= s; } return s;", "a loop does not count between constants"),
            ("return vec2(x, 1.0)[i32(x)];", "an index is not made of constants and loop counters"),
            ("let a = array(x, x); return a[0];", "an array is used as a value"),
            ("return f32(u32(x));", "an unsigned integer is left"),
            ("return f32(i32(x) % 3);", "an operator is missing"),
            ("return round(x);", "a built-in function is missing"),
            ("return mat2x3(vec3(x), vec3(x))[0].x;", "a matrix is not square"),
            ("return f32(any(vec2(x) < vec2(1.0)));", "an operator compares vectors"),
            ("switch i32(x) { default: { return x; } }", "a `switch` is left"),
        ] {
            let source = format!("fn f(x: f32) -> f32 {{ {body} }}");
            let message = run(&lowered(Target::Glsl100, &[], &source)).unwrap_err().message;
            assert!(message.ends_with(rule), "{body}: {message}");
            written(Target::Glsl100, &source).unwrap();
        }
    }
}
