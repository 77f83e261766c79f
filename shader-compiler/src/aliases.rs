//! Writes out the type that each alias stands for.
//!
//! naga takes `alias Row = array<f32, 3>` for a type of its own. Where it lets that meet `array<f32, 3>`, the SPIR-V
//! stores one type into another. Behind a pointer or as an element, it refuses them.

use crate::limits::SOURCE_BYTES;
use crate::module::Parsed;
use crate::text::{Edit, Item, ItemKind, Spliced, Tokens, fresh_name};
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

    let (expanded, others): (Vec<_>, Vec<_>) = (items.into_iter())
        .partition(|item| item.kind == ItemKind::Alias && spellings.contains_key(tokens.name_of(item)));
    let mut edits = replace_uses(&tokens, &others, &spellings, usize::MAX)?;
    edits.extend(expanded.into_iter().map(|item| (tokens.bytes(item.tokens), String::new())));
    text.changed(edits)
}

/// The same for a text that naga refuses, in the author's words. The declarations stay, so that their mistakes are
/// still reported. `None` if no alias is used, if they form a cycle, or if the text would grow by more than a source.
pub(crate) fn expand_unparsed(text: &Spliced) -> Option<Spliced> {
    let tokens = text.tokens();
    let items = tokens.items();
    let aliases = items.iter().filter(|item| item.kind == ItemKind::Alias);
    let declared = aliases.clone().map(|item| (tokens.name_of(item), item)).collect();
    let (started, spellings) = Default::default();
    let mut speller = Speller { text, tokens: &tokens, declared, started, spellings, room: SOURCE_BYTES };
    for alias in aliases {
        speller.spell(tokens.name_of(alias))?;
    }
    text.changed(replace_uses(&tokens, &items, &speller.spellings, SOURCE_BYTES)?)
}

struct Speller<'a> {
    text: &'a Spliced,
    tokens: &'a Tokens,
    declared: FxHashMap<&'a str, &'a Item>,
    started: FxHashSet<&'a str>,
    spellings: FxHashMap<&'a str, String>,
    room: usize,
}

impl<'a> Speller<'a> {
    fn spell(&mut self, alias: &'a str) -> Option<String> {
        if let Some(known) = self.spellings.get(alias) {
            self.room = self.room.checked_sub(known.len())?;
            return Some(known.clone());
        }
        if !self.started.insert(alias) {
            return None;
        }
        let (tokens, item) = (self.tokens, self.declared[alias]);
        let target = item.keyword + 3..item.tokens.end - 1;
        let mut edits = Vec::new();
        for at in target.clone().filter(|&at| tokens.before(at) != ".") {
            if self.declared.contains_key(tokens.text(at)) {
                edits.push((tokens.span(at), self.spell(tokens.text(at))?));
            }
        }
        let mut spelling = Spliced::default();
        spelling.append(self.text, tokens.bytes(target), edits);
        self.room = self.room.checked_sub(spelling.as_str().len())?;
        self.spellings.insert(alias, spelling.as_str().to_owned());
        Some(spelling.as_str().to_owned())
    }
}

/// The edits that put its spelling for each use of an alias in `items`. `None` if they need more bytes than `room`.
fn replace_uses(
    tokens: &Tokens,
    items: &[Item],
    spellings: &FxHashMap<&str, String>,
    mut room: usize,
) -> Option<Vec<Edit>> {
    // A local that is named like a part of a spelling would hide that part.
    let parts: Vec<_> = spellings.values().map(|spelling| Tokens::new(spelling.as_str().into())).collect();
    let words: FxHashSet<&str> = parts.iter().flat_map(Tokens::words).collect();
    let mut taken = tokens.words().map(str::to_owned).collect();
    let mut renamed = FxHashMap::default();
    let mut edits = Vec::new();
    for item in items {
        let names = tokens.names(item);
        for path in names.global {
            if let Some(spelling) = spellings.get(tokens.text(path.start)) {
                room = room.checked_sub(spelling.len())?;
                edits.push((tokens.bytes(path), spelling.clone()));
            }
        }
        for local in names.local.into_iter().filter(|&at| words.contains(tokens.text(at))) {
            let name = tokens.text(local);
            let fresh = renamed.entry(name).or_insert_with(|| fresh_name(name, &mut taken));
            edits.push((tokens.span(local), fresh.clone()));
        }
    }
    Some(edits)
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
