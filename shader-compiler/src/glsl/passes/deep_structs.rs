//! Spreads the members of inner structs into the outer one where WebGL's limit on nesting would be passed.

use crate::glsl::tree::{Expr, Member, Op, Program, Rewriter, Stmt, StructId, Type};
use rustc_hash::FxHashMap;

pub(super) const DEEPEST_STRUCT: usize = 4;

pub(super) fn run(program: &mut Program) {
    // Each round takes away one level, wherever a struct is a direct member of one that is too deep.
    loop {
        let mut depths = FxHashMap::default();
        let mut deepest_member = |id: usize| {
            let members = program.structs[id].members.iter().enumerate();
            let mut structs = members.filter(|(_, member)| matches!(member.ty, Type::Struct(_)));
            structs
                .find(|(_, member)| depth(program, &member.ty, &mut depths) >= DEEPEST_STRUCT)
                .map(|(index, _)| (id, index))
        };
        let Some((id, index)) = (0..program.structs.len()).find_map(&mut deepest_member) else { return };
        spread(program, StructId(id), index);
    }
}

pub(super) fn depth(program: &Program, ty: &Type, known: &mut FxHashMap<StructId, usize>) -> usize {
    match *ty {
        Type::Array(ref element, _) => depth(program, element, known),
        Type::Struct(id) => known.get(&id).copied().unwrap_or_else(|| {
            let deepest = program.members(ty).iter().map(|member| depth(program, &member.ty, known)).max();
            *known.entry(id).or_insert(1 + deepest.unwrap_or(0))
        }),
        _ => 0,
    }
}

fn spread(program: &mut Program, id: StructId, index: usize) {
    let (outer, Member { name, ty: inner }) = (Type::Struct(id), program.structs[id.0].members[index].clone());
    let parts = program
        .members(&inner)
        .iter()
        .map(|part| Member { name: format!("{name}_{}", part.name), ty: part.ty.clone() });
    let parts: Vec<Member> = parts.collect();
    let count = parts.len();
    program.structs[id.0].members.splice(index..=index, parts);
    // The member becomes a constructor of its parts, which is taken apart again where it is accessed or assigned.
    program.rewrite_exprs(&mut |cx, mut expr| match expr.op {
        Op::Member(member) if expr.args[0].ty == outer && member == index => {
            let base = if cx.in_place { expr.args.remove(0) } else { cx.save(expr.args.remove(0)) };
            Expr::new(
                Op::Construct,
                (index..index + count).map(|part| cx.member(base.clone(), part)).collect(),
                expr.ty,
            )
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
    program.rewrite_stmts(&mut |cx, mut stmt| {
        let (places, mut copies) = (cx.places(&stmt), Vec::new());
        for (_, place) in
            stmt.exprs_mut().enumerate().filter(|(at, place)| places.contains(at) && place.op == Op::Construct)
        {
            place.args.iter_mut().for_each(|part| pin_indices(cx, part));
            let whole = cx.temporary(&name, place.clone());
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
    place.args.first_mut().into_iter().for_each(|base| pin_indices(cx, base));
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
