//! Writes out the type that each alias stands for.
//!
//! naga takes `alias Row = array<f32, 3>` for a type of its own. Its validator lets that meet `array<f32, 3>`, and the
//! SPIR-V then stores one type into another.

use crate::module::Parsed;
use crate::text::{ItemKind, Spliced, fresh_name};
use naga::common::wgsl::TypeContext;
use naga::{ArraySize, Handle, Module, Type, TypeInner};
use rustc_hash::{FxHashMap, FxHashSet};

/// `None` if no alias has a type of its own. A struct's has not, and SPIR-V merges equal pointer types.
pub(crate) fn expand(text: &Spliced, parsed: &Parsed) -> Option<Spliced> {
    let module = &parsed.module;
    let types = module.types.iter();
    let types = types.filter(|(_, ty)| !matches!(ty.inner, TypeInner::Struct { .. } | TypeInner::Pointer { .. }));
    let mut spellings: FxHashMap<&str, String> =
        types.filter_map(|(handle, ty)| Some((ty.name.as_deref()?, spell(module, handle)))).collect();
    let tokens = (!spellings.is_empty()).then(|| text.tokens())?;
    let items = tokens.items();

    // An alias of an alias has no type in the module.
    let aliases = items.iter().filter(|item| item.kind == ItemKind::Alias);
    let targets: FxHashMap<_, _> = aliases.map(|item| (tokens.name_of(item), tokens.text(item.keyword + 3))).collect();
    for &alias in targets.keys() {
        let mut chain = std::iter::successors(Some(alias), |name| targets.get(name).copied());
        if let Some(spelling) = chain.find_map(|name| spellings.get(name)).cloned() {
            spellings.insert(alias, spelling);
        }
    }

    // A local that is named like a part of a spelling would hide that part.
    let words: FxHashSet<&str> = spellings.values().flat_map(|of| of.split(['<', '>', ',', ' '])).collect();
    let mut taken = tokens.words().map(str::to_owned).collect();
    let mut renamed = FxHashMap::default();
    let mut edits = Vec::new();
    for item in &items {
        if item.kind == ItemKind::Alias && spellings.contains_key(tokens.name_of(item)) {
            edits.push((tokens.bytes(item.tokens.clone()), String::new()));
            continue;
        }
        let names = tokens.names(item);
        for path in names.global {
            edits.extend(spellings.get(tokens.text(path.start)).map(|spelling| (tokens.bytes(path), spelling.clone())));
        }
        for local in names.local.into_iter().filter(|&at| words.contains(tokens.text(at))) {
            let name = tokens.text(local);
            let fresh = renamed.entry(name).or_insert_with(|| fresh_name(name, &mut taken));
            edits.push((tokens.span(local), fresh.clone()));
        }
    }
    text.changed(edits)
}

/// The type in words that hold no alias.
fn spell(module: &Module, ty: Handle<Type>) -> String {
    match module.types[ty].inner {
        TypeInner::Array { base, size: ArraySize::Constant(length), .. } => {
            format!("array<{}, {length}>", spell(module, base))
        }
        TypeInner::Array { base, .. } => format!("array<{}>", spell(module, base)),
        TypeInner::Struct { .. } => module.to_ctx().type_to_string(ty),
        ref inner => module.to_ctx().type_resolution_to_string(&naga::proc::TypeResolution::Value(inner.clone())),
    }
}
