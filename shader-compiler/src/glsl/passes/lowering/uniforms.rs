//! What reading a uniform from a block and from rows have in common.

use crate::glsl::print;
use crate::glsl::tree::{Binary, Expr, Program, UniformRead};

/// `start` plus each index times its stride.
pub(super) fn linear_index(mut start: u32, steps: Vec<(Expr, u32)>) -> Expr {
    let mut terms = Vec::new();
    for (index, stride) in steps {
        match index.as_number() {
            Some(constant) => start += constant as u32 * stride,
            None if stride == 1 => terms.push(index),
            None => terms.push(index.binary(Binary::Multiply, Expr::int(stride as i32))),
        }
    }
    if start > 0 {
        terms.push(Expr::int(start as i32));
    }
    terms.into_iter().reduce(|sum, term| sum.binary(Binary::Add, term)).unwrap_or(Expr::int(0))
}

/// Stands in for a uniform's value with a macro that has the author's name for it.
pub(super) fn as_macro(program: &mut Program, read: &UniformRead, value: Expr) -> Expr {
    let text = print::alone(program, &value);
    let path = print::stem(&read.path);
    let stem = format!("u_{}{}", path.strip_prefix("u_").unwrap_or(&path), read.part.suffix());
    let (mut name, mut number) = (stem.clone(), 1);
    while !program.helpers.claim(&name, format!("#define {name} {text}")) {
        number += 1;
        name = format!("{stem}_{number}");
    }
    Expr::symbol(&name, value.ty).at(value.span)
}
