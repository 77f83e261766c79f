//! Rewrites a lowered program as a device without integer hardware would run it, so that tests can see that it holds.

use crate::glsl::tree::{Expr, Literal, Op, Program, Scalar, Type};

pub(crate) fn as_floats(program: &mut Program) {
    program.retype_declarations(&mut |_, ty| floated(ty));
    program.rewrite_exprs(&mut |_, mut expr| match expr.op {
        Op::Literal(Literal::Int(value)) => Expr::float(value as f32),
        // Going through a real `int` and straight back drops the fraction, and is still allowed in an index.
        Op::Convert if expr.ty.is_integer() => expr.convert(Scalar::Float),
        Op::Convert if expr.args[0].ty == expr.ty => expr.args.remove(0),
        _ => Expr { ty: floated(&expr.ty), ..expr },
    });
    for text in program.helpers.texts_mut() {
        // Only types change: in a name such as `tc_select_ivec2`, `ivec` follows an underscore.
        let padded = format!(" {text}").replace(" ivec", " vec").replace("(ivec", "(vec");
        *text = padded[1..].to_owned();
    }
}

fn floated(ty: &Type) -> Type {
    match *ty {
        Type::Vector(Scalar::Int, components) => Type::vec(components),
        Type::Array(ref element, length) => Type::array(floated(element), length),
        _ => ty.clone(),
    }
}
