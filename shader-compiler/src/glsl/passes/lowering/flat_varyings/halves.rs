//! Replaces each flat varying by two of floats, which hold the low and the high 16 bits of its numbers.
//!
//! Runs before `es2_integers`, which lowers the masks and shifts that this leaves.

use super::{LIBRARY, location};
use crate::glsl::passes::lowering::es2_integers::from_halves;
use crate::glsl::tree::{Binary, Expr, IoBinding, Op, Part, Program, Rewriter, Role, Scalar, Stmt, VarId};

/// Has `tc_power`.
const INTEGERS: &str = include_str!("../es2_integers/integers.glsl");

pub(crate) fn run(program: &mut Program) {
    let (stage, count) = (program.stage, program.variables.len());
    let flat: Vec<VarId> = (0..count).map(VarId).filter(|&var| location(stage, program[var].role).is_some()).collect();
    if flat.is_empty() {
        return;
    }
    let as_flat = |expr: &Expr| expr.as_var().filter(|var| flat.contains(var));
    program.rewrite_stmts(&mut |cx, stmt| match stmt {
        Stmt::Assign { place, value } if let Some(var) = as_flat(&place) => {
            for (place, value) in halves_of(cx, var).into_iter().zip(split(cx, value)) {
                cx.emit(Stmt::Assign { place, value });
            }
        }
        other => cx.emit(other),
    });
    program.rewrite_exprs(&mut |cx, expr| {
        let Some(var) = as_flat(&expr) else { return expr };
        let [low, high] = halves_of(cx, var);
        if expr.ty.is_integer() { from_halves(low, high, expr.ty) } else { call(cx, "tc_flat_float", vec![low, high]) }
    });
}

/// New variables in the place of an input or an output.
fn halves_of(program: &mut Program, var: VarId) -> [Expr; 2] {
    let whole = program[var].clone();
    [Part::LowHalves, Part::HighHalves].map(|part| {
        let role = match whole.role {
            Role::Input(io) => Role::Input(IoBinding { part, ..io }),
            Role::Output(io) => Role::Output(IoBinding { part, ..io }),
            _ => unreachable!("a varying is an input or an output"),
        };
        let half = program.add_variable(&whole.name, whole.ty.with_scalar(Scalar::Float), role);
        program.read(half).at(whole.span)
    })
}

fn split(cx: &mut Rewriter, value: Expr) -> [Expr; 2] {
    let value = cx.save(value);
    if !value.ty.is_integer() {
        let significand = call(cx, "tc_flat_significand", vec![value.clone()]);
        let significand = cx.temporary("significand", significand);
        return [
            call(cx, "tc_flat_low", vec![significand.clone()]),
            call(cx, "tc_flat_high", vec![significand, value]),
        ];
    }
    let unsigned = value.ty.with_scalar(Scalar::Uint);
    let bits = if value.ty == unsigned { value } else { Expr::new(Op::Bitcast, vec![value], unsigned.clone()) };
    [(Binary::And, 65535.0), (Binary::ShiftRight, 16.0)]
        .map(|(op, operand)| bits.clone().binary(op, Expr::number(operand, &unsigned)).convert(Scalar::Float))
}

/// Calls a helper whose result has the type of its first argument.
fn call(program: &mut Program, name: &str, args: Vec<Expr>) -> Expr {
    let ty = args[0].ty.clone();
    program.helpers.define_generic(INTEGERS, "tc_power", ty.components());
    program.call_generic(LIBRARY, name, args, ty)
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::{check, written};
    use tercet_shader_types::Target;

    #[test]
    fn a_float_is_put_together_from_its_halves() {
        let source = "@fragment fn f(@location(2) @interpolate(flat) c: vec4f) -> @location(0) vec4f { return c; }";
        check(run, source, "vec4 tc_flat_float(vec4 low, vec4 high) {");
    }

    /// The GL backend refuses `tc_power` where `exp2` is coarse.
    #[test]
    fn an_integer_needs_no_exact_power() {
        let source = "struct V { @builtin(position) p: vec4f, @location(0) @interpolate(flat) id: i32 }
            @vertex fn v(@location(0) id: i32) -> V { return V(vec4f(), id); }";
        let glsl = written(Target::Glsl100, source).unwrap().source;
        assert!(!glsl.contains("tc_power("), "{glsl}");
    }

    #[test]
    fn an_attribute_that_is_marked_flat_is_left_alone() {
        let source = "@vertex fn v(@location(0) @interpolate(flat) p: vec4f) -> @builtin(position) vec4f { return p; }";
        let glsl = written(Target::Glsl100, source).unwrap().source;
        assert!(glsl.contains("attribute vec4 a_location0;") && !glsl.contains("flat"), "{glsl}");
    }
}
