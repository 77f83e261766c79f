//! Gives a `var<immediate>` that has a struct inside it a flat type with the same bytes.
//!
//! A device without immediates declares it as a uniform, where an inner struct must start at a multiple of 16 bytes and
//! fill whole rows. Numbers, vectors and matrices lie alike in both spaces, and an immediate cannot hold an array.
//!
//! Each function that reads it first puts the author's struct together again in a local, which has an address and is as
//! uniform as the immediate.

use super::{Input, Rewrite};
use crate::diagnostic::Result;
use crate::syntax::ItemKind;
use naga::common::wgsl::TypeContext;
use naga::{AddressSpace, Handle, Module, StructMember, Type, TypeInner};
use rustc_hash::FxHashMap;

pub(super) fn flatten(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let (module, document, tokens) = (unit.module()?, &unit.document, unit.document.tokens());
    let globals = module.global_variables.iter().map(|(_, global)| global);
    let immediates: Vec<_> = globals.filter(|global| global.space == AddressSpace::Immediate).collect();
    let is_nested = |ty| members(module, ty).iter().any(|member| !members(module, member.ty).is_empty());
    if !immediates.iter().any(|global| is_nested(global.ty)) {
        return Ok(());
    }

    // All are flattened or none, so that every pointer to one is a pointer to a local.
    let types: FxHashMap<_, _> = immediates.iter().filter_map(|of| Some((of.name.as_deref()?, of.ty))).collect();
    let mut values = FxHashMap::default();
    for item in document.items() {
        let name = document.name_of(item);
        let (Some(&ty), Some(written_type)) = (types.get(name), item.ty.clone()) else { continue };
        let mut leaves = Vec::new();
        values.insert(name, rebuilt(module, ty, 0, name, &mut leaves));
        let flat_type = rewrite.fresh("FlatImmediates");
        rewrite.append(&declaration(module, &flat_type, &leaves), document.locate_name(item));
        rewrite.replace(tokens.bytes(written_type), flat_type);
    }
    for item in document.items().iter().filter(|item| matches!(item.kind, ItemKind::Function | ItemKind::EntryPoint)) {
        let body_start = tokens.span(tokens.find(item.keyword, &["{"])).end;
        let mut locals = FxHashMap::default();
        for path in document.contents_of(std::slice::from_ref(item), &|_| true).globals {
            let name = tokens.text(path.start);
            if let Some(value) = values.get(name) {
                let local = locals.entry(name).or_insert_with(|| {
                    let local = rewrite.fresh(name);
                    rewrite.insert(body_start, format!(" var {local} = {value};"));
                    local
                });
                rewrite.replace(tokens.span(path.start), local.clone());
            } else if name == "ptr" && tokens.text(path.start + 2) == "immediate" {
                rewrite.replace(tokens.span(path.start + 2), "function");
            }
        }
    }
    Ok(())
}

fn members(module: &Module, ty: Handle<Type>) -> &[StructMember] {
    match &module.types[ty].inner {
        TypeInner::Struct { members, .. } => members,
        _ => &[],
    }
}

/// The expression for the value of type `ty` at `offset` of `variable`. Adds its parts to `leaves`, by rising offset.
fn rebuilt(
    module: &Module,
    ty: Handle<Type>,
    offset: u32,
    variable: &str,
    leaves: &mut Vec<(u32, Handle<Type>)>,
) -> String {
    if members(module, ty).is_empty() {
        leaves.push((offset, ty));
        return format!("{variable}.at_{offset}");
    }
    let part = |member: &StructMember| rebuilt(module, member.ty, offset + member.offset, variable, leaves);
    let parts: Vec<_> = members(module, ty).iter().map(part).collect();
    format!("{}({})", module.to_ctx().type_to_string(ty), parts.join(", "))
}

fn declaration(module: &Module, name: &str, leaves: &[(u32, Handle<Type>)]) -> String {
    let mut text = format!("struct {name} {{\n");
    for (index, &(offset, ty)) in leaves.iter().enumerate() {
        let size = leaves.get(index + 1).map(|(next, _)| format!("@size({}) ", next - offset));
        text += &format!("    {}at_{offset}: {},\n", size.unwrap_or_default(), module.to_ctx().type_to_string(ty));
    }
    text + "}"
}

#[cfg(test)]
mod tests {
    use super::super::testing::{contains, rewritten};
    use super::flatten;

    #[test]
    fn the_numbers_keep_their_offsets_and_each_reader_gets_the_struct() {
        let source = "struct I { x: f32, v: vec2f } struct U { a: f32, i: I } var<immediate> u: U;
            fn f() -> f32 { let p: ptr<immediate, I> = &u.i; let u = u.a; return u + p.x; } fn g(u: f32) {}";
        let text = rewritten(flatten, source).unwrap();
        contains(&text, "{ @size(8) at_0: f32, @size(8) at_8: f32, at_16: vec2<f32>, }");
        contains(&text, "{ var u_2 = U(u.at_0, I(u.at_8, u.at_16)); let p: ptr<function, I> = &u_2.i; let u = u_2.a;");
        contains(&text, "fn g(u: f32) {}");
    }

    #[test]
    fn a_block_without_an_inner_struct_is_left() {
        assert_eq!(rewritten(flatten, "struct U { a: f32, m: mat2x2f } var<immediate> u: U;"), None);
    }
}
