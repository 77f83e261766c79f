//! GLSL 100's integers: every one becomes an `int`, and what needs all 32 bits is refused.

use super::Remark;
use super::tree::{Binary, Expr, Literal, Math, Op, Program, Rewriter, Role, Scalar, Stmt, Type, Unary};
use tercet_shader_types::glsl::SMALL_INTEGER_LIMIT;

pub(super) fn lower(program: &mut Program) {
    let is_port = |role| matches!(role, Role::Input(_) | Role::Output(_));
    program.retype_declarations(&mut |_, ty| signed(ty));
    for port in program.variables.iter_mut().filter(|variable| is_port(variable.role) && variable.ty.is_integer()) {
        port.ty = port.ty.with_scalar(Scalar::Float);
    }
    program.rewrite_exprs(&mut |cx, expr| operation(cx, Expr { ty: signed(&expr.ty), ..expr }));
    program.rewrite_stmts(&mut |cx, stmt| match stmt {
        Stmt::Assign { place, value } if place.ty != value.ty => {
            cx.emit(Stmt::Assign { place, value: value.convert(Scalar::Float) });
        }
        other => cx.emit(other),
    });
}

pub(super) fn as_floats(program: &mut Program) {
    program.helpers.texts_mut().for_each(|text| text.shrink_to_fit());
}

fn signed(ty: &Type) -> Type {
    match ty {
        Type::Lanes(Scalar::Uint, _) => ty.with_scalar(Scalar::Int),
        Type::Array(element, length) => Type::array(signed(element), *length),
        _ => ty.clone(),
    }
}

fn operation(cx: &mut Rewriter, mut expr: Expr) -> Expr {
    let floats = |args: Vec<Expr>| args.into_iter().map(|arg| arg.convert(Scalar::Float)).collect::<Vec<_>>();
    let (ty, last) = (expr.ty.clone(), expr.args.last().and_then(Expr::as_number));
    let remainder = |cx: &mut Rewriter, a: Expr, b: Expr| {
        let (a, b) = (cx.save(a), cx.save(b));
        a.clone().binary(Binary::Subtract, a.binary(Binary::Divide, b.clone()).binary(Binary::Multiply, b))
    };
    match (&expr.op, last) {
        (&Op::Literal(Literal::Uint(value)), _) if value <= SMALL_INTEGER_LIMIT => Expr::int(value as i32),
        (&Op::Var(var), _) if cx[var].ty != ty && cx.in_place => cx.read(var),
        (&Op::Var(var), _) if cx[var].ty != ty => {
            Expr::math(Math::Floor, vec![cx.read(var).binary(Binary::Add, Expr::float(0.5))]).convert(Scalar::Int)
        }
        (Op::Uniform(_), _) if ty.is_integer() => {
            Expr { ty: ty.with_scalar(Scalar::Float), ..expr }.convert(Scalar::Int)
        }
        (Op::Convert | Op::Bitcast, _) if expr.args[0].ty == ty => expr.args.remove(0),
        (Op::Math(Math::Abs | Math::Min | Math::Max | Math::Clamp | Math::Sign | Math::Dot), _) if ty.is_integer() => {
            Expr::new(expr.op, floats(expr.args), ty.with_scalar(Scalar::Float)).convert(Scalar::Int)
        }
        (Op::Binary(Binary::Remainder), _) => {
            let [a, b] = expr.operands();
            remainder(cx, a, b)
        }
        (Op::Binary(Binary::And), Some(mask)) if (mask + 1.0).log2().fract() == 0.0 => {
            remainder(cx, expr.args.remove(0), Expr::int(mask as i32 + 1))
        }
        (Op::Binary(Binary::And), Some(bit)) if bit.log2().fract() == 0.0 => {
            let bit = Expr::int(bit as i32);
            remainder(cx, expr.args.remove(0).binary(Binary::Divide, bit.clone()), Expr::int(2))
                .binary(Binary::Multiply, bit)
        }
        (&Op::Binary(op @ (Binary::ShiftLeft | Binary::ShiftRight)), Some(count)) if count < 16.0 => {
            let op = if op == Binary::ShiftLeft { Binary::Multiply } else { Binary::Divide };
            expr.args.remove(0).binary(op, Expr::int(count.exp2() as i32))
        }
        (Op::Binary(Binary::And | Binary::Or), _) if !ty.is_integer() => expr,
        (
            Op::Literal(Literal::Uint(_))
            | Op::Bitcast
            | Op::Unary(Unary::Complement)
            | Op::Binary(Binary::And | Binary::Or | Binary::Xor | Binary::ShiftLeft | Binary::ShiftRight),
            _,
        ) => {
            cx.refuse(Remark::new("unsupported", expr.span, "this needs 32-bit integers, which GLSL ES 100 lacks"));
            expr
        }
        _ => expr,
    }
}
