//! What a dialect cannot express. Without its abilities, that is GLSL 100's Appendix A as WebGL 1 enforces it.
//!
//! Desktop drivers accept far more, so a gap in the passes would otherwise show only in a browser.

use super::{Checked, require};
use crate::glsl::print::builtin;
use crate::glsl::tree::{
    Binary, Expr, Op, Program, Scalar, Stmt, Type, Unary, VarId, is_bitwise, is_comparison, is_shift,
};
use tercet_shader_types::Stage;

pub(super) fn stmt(program: &Program, stmt: &Stmt) -> Checked {
    stmt.declared().iter().try_for_each(|&var| exists(program, &program[var].ty))?;
    match stmt {
        Stmt::Declare { value: Some(value), .. } | Stmt::Assign { value, .. } => copied(program, &value.ty),
        Stmt::Switch { .. } => Err("a `switch` is left"),
        Stmt::Loop { continuing, .. } => {
            require(program.abilities().dynamic_loops, "a loop does not count between constants")?;
            require(continuing.iter().all(|step| matches!(step, Stmt::Assign { .. })), "a `continuing` block is left")
        }
        _ => Ok(()),
    }
}

pub(super) fn copied(program: &Program, ty: &Type) -> Checked {
    require(program.abilities().array_values || !program.holds_array(ty), "an array is used as a value")
}

fn exists(program: &Program, ty: &Type) -> Checked {
    let abilities = program.abilities();
    match ty {
        Type::Vector(Scalar::Uint, _) => require(abilities.unsigned_integers, "an unsigned integer is left"),
        Type::Matrix { columns, rows } => {
            require(abilities.non_square_matrices || columns == rows, "a matrix is not square")
        }
        Type::Array(element, _) => {
            require(!matches!(**element, Type::Array(..)), "an array holds arrays")?;
            exists(program, element)
        }
        _ => Ok(()),
    }
}

pub(super) fn expr(program: &Program, expr: &Expr, counters: &[VarId]) -> Checked {
    exists(program, &expr.ty)?;
    let abilities = program.abilities();
    match expr.op {
        Op::Uniform(_) | Op::Texture(_) => Err("a uniform or a texture operation is left"),
        Op::Construct | Op::Zero => copied(program, &expr.ty),
        Op::Index if !abilities.dynamic_indexing => {
            let is_vertex_uniform = program.stage == Stage::Vertex && matches!(expr.args[0].op, Op::Symbol(_));
            let varies = |part: &Expr| match part.op {
                Op::Var(var) => !counters.contains(&var),
                Op::Call(_) | Op::Named(_) | Op::Symbol(_) => true,
                _ => false,
            };
            let is_allowed = is_vertex_uniform || !expr.args[1].contains(&varies);
            require(is_allowed, "an index is not made of constants and loop counters")
        }
        Op::Select => {
            require(expr.args[0].ty == Type::BOOL, "`?:` has a vector for a condition")?;
            require(!matches!(expr.ty, Type::Array(..) | Type::Struct(_)), "`?:` picks an array or a struct")
        }
        Op::Bitcast | Op::Unary(Unary::BitwiseNot) => {
            require(abilities.unsigned_integers, "an operation on bits is left")
        }
        Op::Binary(op) => {
            let [left, right] = [0, 1].map(|side| expr.args[side].ty.scalar().unwrap_or(Scalar::Float));
            require(left == right || is_shift(op), "an operator mixes kinds of number")?;
            require(!is_comparison(op) || expr.ty == Type::BOOL, "an operator compares vectors")?;
            let needs_integers = is_bitwise(op) || op == Binary::Modulo;
            require(!needs_integers || abilities.unsigned_integers && expr.ty.is_integer(), "an operator is missing")
        }
        Op::Math(function) => {
            let has_name = builtin(function, abilities.extended_math).is_some();
            let has_overload = abilities.unsigned_integers || !expr.args.iter().any(|arg| arg.ty.is_integer());
            require(has_name && has_overload, "a built-in function is missing")
        }
        _ => Ok(()),
    }
}
