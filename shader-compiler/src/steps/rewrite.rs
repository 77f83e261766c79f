//! Collects one step's edits, and keeps them hygienic.
//!
//! A name in text that a step writes means what it means at module scope, wherever the text goes:
//! - A local that would capture it is renamed here.
//! - No global hides a predeclared name that a step writes: [`shadowing`](super::shadowing) has seen to that.
//! - What a step declares has a [fresh](Rewrite::fresh) name, so it hides nothing of the author's.

use crate::diagnostic::{Diagnostic, Result};
use crate::source::Location;
use crate::syntax::{Document, Edit, ItemKind, MappedText, Names, Tokens};
use crate::variant::{Renames, Unit};
use naga::keywords::wgsl::BUILTIN_IDENTIFIERS;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// All ranges are bytes of the unit's text.
pub(super) struct Rewrite<'a> {
    unit: &'a Unit,
    edits: Vec<Edit>,
    /// Declarations to add at the end, each with what to blame for its faults.
    appended: Vec<(String, Option<Location>)>,
    hoisted: Vec<Hoisted>,
    names: Option<Names>,
    /// The new name of each renamed declaration, by the token of its name.
    renamed: FxHashMap<usize, String>,
}

/// An expression that moves to a `let` of its own.
struct Hoisted {
    value: Range<usize>,
    name: String,
    statement: usize,
}

impl<'a> Rewrite<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let (edits, appended, hoisted, renamed) = Default::default();
        Self { unit, edits, appended, hoisted, names: None, renamed }
    }

    /// A name like `wish` that nothing else has.
    pub fn fresh(&mut self, wish: &str) -> String {
        let Unit { document, renames, .. } = self.unit;
        // The author's own names come back in the end, so they stay taken.
        let taken = || document.tokens().words().chain(renames.values().map(String::as_str));
        self.names.get_or_insert_with(|| Names::of_wgsl(taken())).fresh(wish)
    }

    /// Any other edit within `bytes` is dropped.
    pub fn replace(&mut self, bytes: Range<usize>, text: impl Into<String>) {
        self.edits.push((bytes, text.into()));
    }

    pub fn insert(&mut self, byte: usize, text: impl Into<String>) {
        self.replace(byte..byte, text);
    }

    /// Edits within `bytes` are kept.
    pub fn enclose(&mut self, bytes: Range<usize>, before: &str, after: &str) {
        self.insert(bytes.start, before);
        self.insert(bytes.end, after);
    }

    /// Adds a declaration at module scope.
    pub fn append(&mut self, declaration: &str, blamed: Option<Location>) {
        self.appended.push((format!("\n{declaration}\n"), blamed));
    }

    /// Moves an expression, with the edits within it, to a `let` in front of the statement that starts at that byte.
    /// Gives the name of the `let`.
    pub fn hoist(&mut self, value: Range<usize>, statement: usize, wish: &str) -> String {
        let name = self.fresh(wish);
        self.hoisted.push(Hoisted { value, name: name.clone(), statement });
        name
    }

    /// Gives a fresh name to the global or local that is declared at this token, and to its uses.
    pub fn rename(&mut self, declaration: usize) -> String {
        if !self.renamed.contains_key(&declaration) {
            let name = self.fresh(self.unit.document.tokens().text(declaration));
            self.renamed.insert(declaration, name);
        }
        self.renamed[&declaration].clone()
    }

    /// `None` if the step asked for no change.
    pub fn finish(mut self) -> Result<Option<Unit>> {
        if self.edits.is_empty() && self.appended.is_empty() && self.renamed.is_empty() {
            return Ok(None);
        }
        self.check_entry_points()?;
        self.rename_capturing_locals();
        let renames = self.edit_renamed();
        self.edit_hoisted();
        let mut text = self.unit.document.text.edited(self.edits);
        for (declaration, blamed) in self.appended {
            text.push(&declaration, blamed);
        }
        Ok(Some(Unit::new(Arc::new(Document::new(text)), renames)))
    }

    /// A pipeline asks for an entry point by name, so one that hides a predeclared name cannot be renamed.
    fn check_entry_points(&self) -> Result<()> {
        let document = &self.unit.document;
        let entry_points = document.items().iter().filter(|item| item.kind == ItemKind::EntryPoint);
        for entry in entry_points.filter(|entry| BUILTIN_IDENTIFIERS.contains(&document.name_of(entry))) {
            let name = document.name_of(entry);
            let mut written = self.edits.iter().map(|(_, text)| text).chain(self.appended.iter().map(|(text, _)| text));
            if written.any(|text| names_used(text).iter().any(|used| used == name)) {
                let message = format!("this entry point hides WGSL's own `{name}`, which the compiled shader needs");
                return Err(Diagnostic::error("name", message).at(document.locate_name(entry), "").help("rename it"));
            }
        }
        Ok(())
    }

    fn rename_capturing_locals(&mut self) {
        let document = &self.unit.document;
        let tokens = document.tokens();
        // For each name that is written, the tokens at which it is, in order.
        let mut written = FxHashMap::<String, Vec<usize>>::default();
        self.edits.sort_by_key(|(bytes, _)| bytes.start);
        for (bytes, text) in &self.edits {
            for name in names_used(text) {
                written.entry(name).or_default().push(tokens.index_at(bytes.start));
            }
        }
        if written.is_empty() {
            return;
        }
        for local in document.contents().locals {
            let Some(places) = written.get(tokens.text(local.name)) else { continue };
            let first_in_scope = places.partition_point(|&place| place < local.scope.start);
            if places.get(first_in_scope).is_some_and(|&place| place < local.scope.end) {
                self.rename(local.name);
            }
        }
    }

    /// Adds the edits that rename, and gives all the renames so far.
    fn edit_renamed(&mut self) -> Renames {
        let (unit, document) = (self.unit, &self.unit.document);
        let mut renames = unit.renames.clone();
        if self.renamed.is_empty() {
            return renames;
        }
        let (tokens, contents) = (document.tokens(), document.contents());
        let mut edit = |token: usize, name: Option<&String>| {
            self.edits.extend(name.map(|name| (tokens.span(token), name.clone())));
        };
        let mut globals = FxHashMap::default();
        for declaration in document.items().iter().filter_map(|item| item.name) {
            let name = self.renamed.get(&declaration);
            globals.extend(name.map(|name| (tokens.text(declaration), name)));
            edit(declaration, name);
        }
        for path in &contents.globals {
            edit(path.start, globals.get(tokens.text(path.start)).copied());
        }
        for local in &contents.locals {
            local.mentions().for_each(|token| edit(token, self.renamed.get(&local.name)));
        }
        for (&declaration, name) in &self.renamed {
            renames.insert(name.clone(), unit.authors_name(tokens.text(declaration)).to_owned());
        }
        renames
    }

    /// Comes last: the text that it moves is the author's, and its names mean what they do where it stands.
    fn edit_hoisted(&mut self) {
        self.edits.sort_by_key(|(bytes, _)| bytes.start);
        let edits_before = |byte: usize| self.edits.partition_point(|(bytes, _)| bytes.start < byte);
        let mut moves = Vec::new();
        for Hoisted { value, name, statement } in &self.hoisted {
            let within = self.edits[edits_before(value.start)..edits_before(value.end)].to_vec();
            let mut moved = MappedText::default();
            moved.append(&self.unit.document.text, value.clone(), within);
            moves.push((*statement..*statement, format!("let {name} = {}; ", moved.as_str())));
            moves.push((value.clone(), name.clone()));
        }
        // Of two edits of the same bytes, the first is made.
        self.edits.splice(..0, moves);
    }
}

/// The words in a piece of WGSL, but for members, attributes and what it declares with a type.
fn names_used(text: &str) -> Vec<String> {
    let tokens = Tokens::new(text);
    let is_use = |&index: &usize| {
        tokens.is_word(index) && !matches!(tokens.before(index), "." | "@") && tokens.text(index + 1) != ":"
    };
    (0..tokens.len()).filter(is_use).map(|index| tokens.text(index).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::super::testing::{text_of, unit};
    use super::*;

    /// Writes `text` in place of the one `0` in `source`.
    fn with_zero_as(text: &str, source: &str) -> Result<Unit> {
        let (unit, at) = (unit(source), source.find('0').unwrap());
        let mut rewrite = Rewrite::new(&unit);
        rewrite.replace(at..at + 1, text);
        Ok(rewrite.finish()?.unwrap())
    }

    #[test]
    fn only_a_local_that_would_capture_a_written_name_is_renamed() {
        let source = "const k = vec2(1); fn f(x: i32) { { let k = 1; } let k = x; let y = k + 0; } fn g(k: i32) {}";
        let changed = with_zero_as("k.x", source).unwrap();
        assert_eq!(
            text_of(&changed),
            "const k = vec2(1); fn f(x: i32) { { let k = 1; } let k_2 = x; let y = k_2 + k.x; } fn g(k: i32) {}"
        );
    }

    #[test]
    fn the_module_keeps_the_authors_names() {
        let changed = with_zero_as("max(1, 2)", "fn f(max: i32) { var v = max + 0; }").unwrap();
        let module = changed.with_authors_names().unwrap().module;
        let (_, function) = module.functions.iter().next().unwrap();
        assert_eq!(function.arguments[0].name.as_deref(), Some("max"));
    }

    #[test]
    fn an_entry_point_that_hides_a_written_name_is_refused() {
        let source = "@fragment fn max() { let a = 0; }";
        assert!(with_zero_as("min(1, 2)", source).is_ok());
        let error = with_zero_as("max(1, 2)", source).err().unwrap();
        assert_eq!((error.code(), error.line()), ("name", Some(1)));
    }
}
