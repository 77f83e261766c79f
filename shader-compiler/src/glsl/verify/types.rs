//! That an expression has the type that its operation gives for its operands, in any dialect and between any passes.

use super::{Checked, require};
use crate::glsl::print::builtin;
use crate::glsl::tree::{Binary, Expr, Math, Op, Program, Scalar, Type, Unary, is_comparison, is_shift};

pub(super) fn expr(program: &Program, expr: &Expr) -> Checked {
    let ty = &expr.ty;
    if let Type::Struct(id) = ty.innermost() {
        require(id.0 < program.structs.len(), "a struct does not exist")?;
    }
    let operands: Vec<&Type> = expr.args.iter().map(|arg| &arg.ty).collect();
    let is_index = |index: &Type| {
        // `ints_as_floats` leaves it to the printer to convert an index.
        index.is_integer() && index.components() == 1 || *index == Type::FLOAT && !program.abilities().unsigned_integers
    };
    match (&expr.op, &operands[..]) {
        (&Op::Literal(value), []) => require(Expr::literal(value).ty == *ty, "a literal has another type"),
        (Op::Construct, parts) => require(constructs(program, ty, parts), "a constructor's parts do not fit"),
        (&Op::Member(index), [base]) => {
            let member = program.members(base).get(index);
            require(member.is_some_and(|member| member.ty == *ty), "a member has another type")
        }
        (Op::Index, [base, index]) => {
            require(is_index(index), "an index is not one integer")?;
            require(base.elements().is_some_and(|(element, _)| element == *ty), "an element has another type")
        }
        (Op::Swizzle(picks), [base]) => {
            let in_range = picks[..ty.components().into()].iter().all(|&pick| pick < base.components());
            let is_alike = base.components() > 1 && base.scalar() == ty.scalar();
            require(in_range && is_alike, "a swizzle does not fit its vector")
        }
        (&Op::Unary(op), &[operand]) => {
            let is_boolean = ty.scalar() == Some(Scalar::Bool);
            require(
                operand == ty && is_boolean == (op == Unary::LogicalNot),
                "a unary operator does not fit its operand",
            )
        }
        (&Op::Binary(op), [left, right]) => {
            require(binary(op, left, right).as_ref() == Some(ty), "an operator does not fit its operands")
        }
        (Op::Select, &[condition, if_true, if_false]) => {
            let picks = *condition == Type::BOOL || *condition == ty.with_scalar(Scalar::Bool);
            require(picks && if_true == ty && if_false == ty, "a selection does not fit its operands")
        }
        (Op::Convert | Op::Bitcast, &[from]) => {
            require(ty.scalar().is_some_and(|to| from.with_scalar(to) == *ty), "a conversion changes the size")
        }
        (Op::All | Op::Any, [vector]) => {
            let reduces = vector.scalar() == Some(Scalar::Bool) && vector.components() > 1;
            require(reduces && *ty == Type::BOOL, "`all` or `any` does not take a vector of booleans")
        }
        (Op::Derivative(_), &[operand]) => require(operand == ty, "a derivative changes the type"),
        (&Op::Math(function), &[first, ref rest @ ..]) if is_shaped_like_first_operand(function) => {
            let fits = |other: &&Type| *other == ty || **other == ty.with_components(1);
            require(first == ty && rest.iter().all(fits), "a built-in function does not fit its operands")
        }
        (Op::Uniform(read), indices) => {
            let fits = indices.len() == read.steps.len() && indices.iter().all(|index| is_index(index));
            require(fits, "a uniform does not have one index for each step")
        }
        (Op::Zero | Op::Var(_) | Op::Symbol(_), [])
        | (Op::Math(_) | Op::Call(_) | Op::Texture(_) | Op::Named(_), _) => Ok(()),
        _ => Err("an operation has the wrong number of operands"),
    }
}

fn is_shaped_like_first_operand(function: Math) -> bool {
    let reshapes = matches!(function, Math::Dot | Math::Distance | Math::Length | Math::Determinant | Math::Transpose);
    !reshapes && builtin(function, true).is_some()
}

fn constructs(program: &Program, ty: &Type, parts: &[&Type]) -> bool {
    let all_are = |scalar| parts.iter().all(|part| part.scalar() == Some(scalar));
    let total: usize = parts.iter().map(|part| usize::from(part.components())).sum();
    match *ty {
        Type::Vector(scalar, size) => all_are(scalar) && (total == 1 || total == usize::from(size)),
        Type::Matrix { columns, rows } => all_are(Scalar::Float) && total == usize::from(columns * rows),
        Type::Array(ref element, length) => {
            parts.len() == length as usize && parts.iter().all(|&part| part == &**element)
        }
        Type::Struct(_) => program.members(ty).iter().map(|member| &member.ty).eq(parts.iter().copied()),
        Type::Opaque => false,
    }
}

/// The type of the result, if the operator takes these operands.
fn binary(op: Binary, left: &Type, right: &Type) -> Option<Type> {
    use Type::{Matrix, Vector};
    match (op, left, right) {
        (Binary::LogicalAnd | Binary::LogicalOr, ..) => (*left == Type::BOOL && left == right).then_some(Type::BOOL),
        (_, &Vector(scalar, a), &Vector(other, b)) => {
            let kinds_fit = if is_shift(op) { left.is_integer() && right.is_integer() } else { scalar == other };
            let result = Vector(if is_comparison(op) { Scalar::Bool } else { scalar }, a.max(b));
            (kinds_fit && (a == b || a == 1 || b == 1)).then_some(result)
        }
        (Binary::Add | Binary::Subtract, Matrix { .. }, _) if left == right => Some(left.clone()),
        (Binary::Multiply, matrix @ Matrix { .. }, &Type::FLOAT)
        | (Binary::Multiply, &Type::FLOAT, matrix @ Matrix { .. }) => Some(matrix.clone()),
        (Binary::Multiply, &Matrix { columns, rows }, _) if *right == Type::vec(columns) => Some(Type::vec(rows)),
        (Binary::Multiply, _, &Matrix { columns, rows }) if *left == Type::vec(rows) => Some(Type::vec(columns)),
        (Binary::Multiply, &Matrix { columns: inner, rows }, &Matrix { columns, rows: other }) if inner == other => {
            Some(Matrix { columns, rows })
        }
        _ => None,
    }
}
