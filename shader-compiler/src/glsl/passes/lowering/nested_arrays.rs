//! Wraps an array that is an element of another in a struct, because none of the dialects has arrays of arrays.

use crate::glsl::tree::{Expr, Member, Op, Program, Type};
use rustc_hash::FxHashMap;

pub(crate) fn run(program: &mut Program) {
    let mut wrappers = Wrappers::default();
    program.retype_declarations(&mut |program, ty| wrappers.map(program, ty));
    if !program.contains(|expr| matches!(&expr.ty, Type::Array(element, _) if matches!(**element, Type::Array(..)))) {
        return;
    }
    program.rewrite_exprs(&mut |cx, mut expr| {
        if !matches!(expr.ty, Type::Array(..)) {
            return expr;
        }
        expr.ty = wrappers.map(cx, &expr.ty);
        match (&expr.op, &expr.ty) {
            (Op::Index, _) => {
                expr.ty = wrappers.wrapper(cx, &expr.ty);
                cx.member(expr, 0)
            }
            (Op::Construct, Type::Array(element, _)) => {
                let wrap = |part| Expr::construct(Type::clone(element), vec![part]);
                Expr { args: expr.args.into_iter().map(wrap).collect(), ty: expr.ty.clone(), ..expr }
            }
            _ => expr,
        }
    });
}

#[derive(Default)]
struct Wrappers(FxHashMap<Type, Type>);

impl Wrappers {
    fn map(&mut self, program: &mut Program, ty: &Type) -> Type {
        match ty {
            Type::Array(element, length) if matches!(**element, Type::Array(..)) => {
                let inner = self.map(program, element);
                Type::array(self.wrapper(program, &inner), *length)
            }
            _ => ty.clone(),
        }
    }

    fn wrapper(&mut self, program: &mut Program, array: &Type) -> Type {
        let add = || program.add_struct("Row", vec![Member { name: "items".to_owned(), ty: array.clone() }]);
        self.0.entry(array.clone()).or_insert_with(add).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check_for;
    use tercet_shader_types::Target;

    #[test]
    fn an_inner_array_is_wrapped() {
        check_for(
            Target::Glsl300,
            &[run],
            "fn f(x: f32) -> f32 { var a: array<array<f32, 2>, 3>; a[1][0] = x; return a[1][0]; }",
            "a[1].items[0] = x;",
        );
    }
}
