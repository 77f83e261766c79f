//! Spreads the members of inner structs into the outer one where WebGL's limit on nesting would be passed.

use crate::glsl::analysis::{DEEPEST_STRUCT, StructDepths};
use crate::glsl::tree::{Expr, Member, Op, Program, Rewriter, Stmt, StructId, Type};

pub(crate) fn run(program: &mut Program) {
    // Each round takes away one level.
    while let Some((id, index)) = too_deep_member(program) {
        spread(program, id, index);
    }
}

/// The first struct that is too deep because of a struct among its members, and that member's index.
fn too_deep_member(program: &Program) -> Option<(StructId, usize)> {
    let mut depths = StructDepths::default();
    let mut is_too_deep =
        |member: &Member| matches!(member.ty, Type::Struct(_)) && depths.of(program, &member.ty) >= DEEPEST_STRUCT;
    let mut structs = program.structs.iter().enumerate();
    structs.find_map(|(id, outer)| Some((StructId(id), outer.members.iter().position(&mut is_too_deep)?)))
}

fn spread(program: &mut Program, id: StructId, index: usize) {
    let outer = Type::Struct(id);
    let Member { name, ty: inner } = program.structs[id.0].members[index].clone();
    let renamed = |part: &Member| Member { name: format!("{name}_{}", part.name), ty: part.ty.clone() };
    let parts: Vec<Member> = program.members(&inner).iter().map(renamed).collect();
    let count = parts.len();
    program.structs[id.0].members.splice(index..=index, parts);
    // The member becomes a constructor of its parts, which is taken apart again where it is accessed or assigned.
    program.rewrite_exprs(&mut |cx, mut expr| match expr.op {
        Op::Member(member) if expr.args[0].ty == outer && member == index => {
            let base = if cx.in_place { expr.args.remove(0) } else { cx.save(expr.args.remove(0)) };
            let parts = (index..index + count).map(|part| cx.member(base.clone(), part));
            Expr::new(Op::Construct, parts.collect(), expr.ty)
        }
        Op::Member(member) if expr.args[0].ty == outer && member > index => {
            Expr { op: Op::Member(member + count - 1), ..expr }
        }
        Op::Member(member) if expr.args[0].ty == inner && expr.args[0].op == Op::Construct => {
            expr.args[0].args[member].take()
        }
        Op::Construct if expr.ty == outer => {
            let value = cx.save(expr.args[index].take());
            expr.args.splice(index..=index, (0..count).map(|part| cx.member(value.clone(), part)));
            expr
        }
        _ => expr,
    });
    assign_through_temporaries(program, &name);
}

/// A constructor is no place, so a statement that writes to one writes to a temporary, which is then copied back.
fn assign_through_temporaries(program: &mut Program, name: &str) {
    program.rewrite_stmts(&mut |cx, mut stmt| {
        let (places, mut copies) = (cx.places(&stmt), Vec::new());
        for (position, place) in stmt.exprs_mut().enumerate() {
            if !places.contains(&position) || place.op != Op::Construct {
                continue;
            }
            place.args.iter_mut().for_each(|part| pin_indices(cx, part));
            let whole = cx.temporary(name, place.clone());
            copies.push((std::mem::replace(place, whole.clone()), whole));
        }
        cx.emit(stmt);
        for (parts, whole) in copies {
            for (member, place) in parts.args.into_iter().enumerate() {
                let value = cx.member(whole.clone(), member);
                cx.emit(Stmt::Assign { place, value });
            }
        }
    });
}

/// Evaluates the indices of a place now, so that it still means the same after something has been assigned.
fn pin_indices(cx: &mut Rewriter, place: &mut Expr) {
    if let Some(index) = place.args.get_mut(1).filter(|index| !index.is_constant()) {
        *index = cx.temporary("index", index.take());
    }
    if let Some(base) = place.args.first_mut() {
        pin_indices(cx, base);
    }
}

#[cfg(test)]
mod tests {
    use super::run;
    use crate::glsl::testing::check;

    #[test]
    fn the_fifth_level_is_spread() {
        check(
            run,
            "struct A { v: f32 } struct B { a: A } struct C { b: B } struct D { c: C } struct E { d: D }
             fn f(x: f32) -> f32 { var e: E; e.d.c.b.a.v = x; return e.d.c.b.a.v; }",
            "e.d_c.b.a.v = x;",
        );
    }
}
