//! Renames what a module declares under the name of a predeclared type or function that our rewrites write.
//!
//! WGSL allows `fn max` or `alias vec2 = ...`, and has no way to name the predeclared one after that.

use crate::text::{Spliced, fresh_name};
use naga::keywords::wgsl::BUILTIN_IDENTIFIERS;
use rustc_hash::FxHashMap;

/// How the predeclared names start that a rewrite may write.
const WRITTEN: [&str; 13] =
    ["array", "atomic", "bool", "clamp", "f32", "i32", "mat", "max", "ptr", "sampler", "texture", "u32", "vec"];

/// `None` if there is nothing to rename. An entry point keeps its name, by which a pipeline asks for it.
pub(crate) fn rename(text: &Spliced) -> Option<Spliced> {
    let tokens = text.tokens();
    let items = tokens.items();
    let is_written = |name: &str| WRITTEN.iter().any(|of| name.starts_with(of)) && BUILTIN_IDENTIFIERS.contains(&name);
    let shadowing: Vec<_> = (items.iter())
        .filter(|item| is_written(tokens.name_of(item)))
        .filter(|item| !tokens.has_attribute(item, &["vertex", "fragment", "compute"]))
        .collect();
    let mut taken = (!shadowing.is_empty()).then(|| tokens.words().map(str::to_owned).collect())?;
    let names = shadowing.iter().map(|item| tokens.name_of(item));
    let renamed: FxHashMap<_, _> = names.map(|name| (name, fresh_name(name, &mut taken))).collect();
    let uses = items.iter().flat_map(|item| tokens.names(item).global).map(|path| path.start);
    let places = shadowing.iter().filter_map(|item| item.name).chain(uses);
    text.changed(places.filter_map(|at| Some((tokens.span(at), renamed.get(tokens.text(at))?.clone()))).collect())
}
