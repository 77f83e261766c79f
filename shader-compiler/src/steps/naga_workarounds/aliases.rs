//! Writes out the type that each alias stands for. The declarations stay, so that their mistakes are still reported.
//!
//! The fault: naga's WGSL front end (`resolve_named_ast_type`) makes `alias Row = array<f32, 3>` a type of its own.
//! Where it lets that meet `array<f32, 3>`, the SPIR-V stores one type into another. Behind a pointer or as an element,
//! it refuses them.

use crate::diagnostic::Result;
use crate::limits::{EXPANDED_ALIASES, NESTED_TYPES, exceeded};
use crate::steps::{Input, Rewrite};
use crate::syntax::{Document, Item, ItemKind};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;

pub(in crate::steps) fn expand(Input { unit, .. }: &Input, rewrite: &mut Rewrite) -> Result<()> {
    let document = &*unit.document;
    let aliases = document.items().iter().filter(|item| item.kind == ItemKind::Alias);
    let aliases: FxHashMap<_, _> = aliases.map(|item| (document.name_of(item), item)).collect();
    if aliases.is_empty() {
        return Ok(());
    }
    let mut speller = Speller { document, aliases, spellings: FxHashMap::default(), written: 0 };
    for item in document.items().iter().filter(|item| item.kind != ItemKind::Alias) {
        for (bytes, spelling) in speller.uses_in(item)? {
            rewrite.replace(bytes, spelling);
        }
    }
    Ok(())
}

struct Speller<'a> {
    document: &'a Document,
    aliases: FxHashMap<&'a str, &'a Item>,
    /// `None` while an alias is being spelt. So a cycle ends, and is left for naga to report.
    spellings: FxHashMap<&'a str, Option<Rc<str>>>,
    /// The bytes of all the spellings handed out.
    written: usize,
}

impl<'a> Speller<'a> {
    /// The bytes of each use of an alias in `item`, with its spelling.
    fn uses_in(&mut self, item: &Item) -> Result<Vec<(Range<usize>, String)>> {
        let (document, mut uses) = (self.document, Vec::new());
        for name in document.contents_of(std::slice::from_ref(item), &|_| true).globals {
            let Some(spelling) = self.spell(document.tokens().text(name.start))? else { continue };
            self.written += spelling.len();
            if self.written > EXPANDED_ALIASES {
                let what = "written out at each use, the aliases take more bytes";
                return Err(exceeded(what, EXPANDED_ALIASES, document.locate(name)));
            }
            uses.push((document.tokens().bytes(name), spelling.to_string()));
        }
        Ok(uses)
    }

    /// `None` if the name is not an alias, or stays as it is.
    fn spell(&mut self, name: &'a str) -> Result<Option<Rc<str>>> {
        let Some(&alias @ Item { ty: Some(target), .. }) = self.aliases.get(name) else { return Ok(None) };
        if !self.spellings.contains_key(name) {
            self.spellings.insert(name, None);
            let nested = self.uses_in(alias)?;
            let spelling = self.document.text.edited(self.document.tokens().bytes(target.clone()), nested);
            // With more templates it could double with each alias, or nest deeper than naga's parser goes. Then the
            // limit on nested types refuses it, unless they are in the length of an array, which is a constant anyway.
            let is_modest = spelling.as_str().matches('<').count() <= NESTED_TYPES + 1;
            self.spellings.insert(name, is_modest.then(|| spelling.as_str().into()));
        }
        Ok(self.spellings[name].clone())
    }
}

#[cfg(test)]
mod tests {
    use super::expand;
    use crate::steps::testing::{check, naga_error, rewritten, try_step};

    const BEHIND_A_POINTER: &str =
        "alias Row = array<f32, 3>; fn g(row: ptr<function, array<f32, 3>>) {} fn f() { var r: Row; g(&r); }";

    #[test]
    fn naga_still_takes_an_alias_for_a_type_of_its_own() {
        assert!(naga_error(BEHIND_A_POINTER).contains("type"));
        check(expand, BEHIND_A_POINTER, "var r: array<f32, 3>;");
    }

    #[test]
    fn aliases_of_aliases_are_written_out_at_once() {
        let source = "alias Grid = array<Same, N>; alias Same = Row; alias Row = vec2<F>; alias F = f32; const N = 2;
            struct S { F: F } fn f(s: S) { var g: Grid= Grid(); g[0] = Row(s.F); }";
        check(expand, source, "struct S { F: f32 }");
        check(expand, source, "var g: array<vec2<f32>, N>= array<vec2<f32>, N>(); g[0] = vec2<f32>(s.F);");
    }

    #[test]
    fn locals_neither_hide_a_spelling_nor_are_taken_for_an_alias() {
        check(
            expand,
            "const N = 2; alias Row = array<f32, N>; fn f(f32: i32) { let N = f32; var r: Row; let Row = r[N]; _ = Row; }",
            "fn f(f32_2: i32) { let N2 = f32_2; var r: array<f32, N>; let Row = r[N2]; _ = Row; }",
        );
    }

    #[test]
    fn spellings_do_not_grow_without_bound() {
        let doubling = (1..60).map(|n| format!("alias A{n} = array<i32, 1 + A{0}()[0] + A{0}()[0]>;", n - 1));
        let source = format!("alias A0 = array<i32, 1>; {} var<private> a: A59;", doubling.collect::<String>());
        assert!(rewritten(expand, &source).unwrap().len() < 20_000);
        let long =
            format!("alias A = array<f32, /*{}*/ 1>; fn f() {{ {} }}", " ".repeat(100_000), "_ = A();".repeat(100));
        assert_eq!(try_step(expand, &long, &Default::default()).unwrap_err().code(), "limit");
    }
}
