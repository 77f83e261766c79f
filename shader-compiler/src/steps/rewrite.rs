//! Collects one step's edits, and keeps them hygienic.
//!
//! A name in text that a step writes means what it means at module scope, wherever the text goes:
//! - A local that would capture it is renamed here.
//! - No global hides a predeclared name that a step writes: [`shadowing`](super::shadowing) has seen to that.
//! - What a step declares has a [fresh](Rewrite::fresh) name, so it hides nothing of the author's.

use crate::diagnostic::{Diagnostic, Result};
use crate::source::Location;
use crate::syntax::{Contents, Document, Edit, ItemKind, Names, Tokens};
use crate::variant::{Renames, Unit};
use naga::keywords::wgsl::BUILTIN_IDENTIFIERS;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// All ranges are bytes of the unit's text.
pub(super) struct Rewrite<'a> {
    unit: &'a Unit,
    edits: Vec<Edit>,
    /// Edits whose names mean what they do where the text goes.
    quotes: Vec<Edit>,
    /// Declarations to add at the end, each with what to blame for its faults.
    appended: Vec<(String, Option<Location>)>,
    /// The name of each of those that [`Self::declare`] added, by the rest of its text.
    declared: FxHashMap<String, String>,
    /// By the first byte of the expression.
    hoisted: BTreeMap<usize, Hoisted>,
    names: Option<Names>,
    /// The new name of each renamed declaration, by the token of its name.
    renamed: FxHashMap<usize, String>,
}

/// For each name that a step uses in its new text, the tokens at which it does, in order.
type Written = FxHashMap<String, Vec<usize>>;

/// An expression that moves to a `let` of its own.
struct Hoisted {
    value: Range<usize>,
    name: String,
    statement: usize,
}

/// Part of a replacement.
pub(super) enum Piece {
    Text(String),
    /// Bytes of what is replaced. They stay in place, so the edits within them are kept.
    Kept(Range<usize>),
}

impl Piece {
    pub fn call(function: &str, arguments: impl IntoIterator<Item = Vec<Self>>) -> Vec<Self> {
        let mut pieces = vec![Self::Text(format!("{function}("))];
        for (index, argument) in arguments.into_iter().enumerate() {
            pieces.extend((index > 0).then(|| Self::Text(", ".to_owned())));
            pieces.extend(argument);
        }
        pieces.push(Self::Text(")".to_owned()));
        pieces
    }
}

impl<'a> Rewrite<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let (edits, quotes, appended, declared, hoisted, renamed) = Default::default();
        Self { unit, edits, quotes, appended, declared, hoisted, names: None, renamed }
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

    /// Inserts text that copies the author's from the same scope. A step that does must write no other names.
    pub fn quote(&mut self, byte: usize, text: String) {
        self.quotes.push((byte..byte, text));
    }

    /// Edits within `bytes` are kept.
    pub fn enclose(&mut self, bytes: Range<usize>, before: &str, after: &str) {
        self.insert(bytes.start, before);
        self.insert(bytes.end, after);
    }

    /// Replaces `bytes` with `pieces`. What those keep comes in the order of the text.
    pub fn splice(&mut self, bytes: Range<usize>, pieces: Vec<Piece>) {
        let (mut from, mut text) = (bytes.start, String::new());
        for piece in pieces {
            match piece {
                Piece::Text(more) => text += &more,
                Piece::Kept(kept) => {
                    self.replace(from..kept.start, std::mem::take(&mut text));
                    from = kept.end;
                }
            }
        }
        self.replace(from..bytes.end, text);
    }

    /// Adds `keyword NAME rest` at module scope, unless that is there already. Gives the name, which is like `wish`.
    pub fn declare(&mut self, keyword: &str, wish: &str, rest: &str) -> String {
        let key = format!("{keyword} {wish}{rest}");
        if let Some(name) = self.declared.get(&key) {
            return name.clone();
        }
        let name = self.fresh(wish);
        self.append(&format!("{keyword} {name}{rest}"), None);
        self.declared.insert(key, name.clone());
        name
    }

    /// Adds a declaration at module scope.
    pub fn append(&mut self, declaration: &str, blamed: Option<Location>) {
        self.appended.push((format!("\n{declaration}\n"), blamed));
    }

    /// Moves part of a declaration's value, with the edits within it, to a `let` in front of the declaration.
    /// Gives the name of the `let`, which is the same if it is asked again.
    pub fn hoist(&mut self, value: Range<usize>, contents: &Contents, wish: &str) -> Option<String> {
        if !self.hoisted.contains_key(&value.start) {
            let tokens = self.unit.document.tokens();
            let after = contents.statements.partition_point(|statement| statement.span().start <= value.start);
            let mut first = tokens.index_at(contents.statements[..after].last()?.span().start);
            // The start of a `for` runs once, so it can run before the loop.
            if tokens.before(first) == "(" {
                first -= 2;
            }
            let (name, statement) = (self.fresh(wish), tokens.span(first).start);
            self.hoisted.insert(value.start, Hoisted { value: value.clone(), name, statement });
        }
        Some(self.hoisted[&value.start].name.clone())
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
        if self.edits.is_empty() && self.quotes.is_empty() && self.appended.is_empty() && self.renamed.is_empty() {
            return Ok(None);
        }
        let written = self.names_written();
        self.check_entry_points(&written)?;
        self.rename_capturing_locals(&written);
        self.edits.append(&mut self.quotes);
        let renames = self.edit_renamed();
        self.edit_hoisted();
        let old = &self.unit.document.text;
        let mut text = old.edited(0..old.as_str().len(), self.edits);
        for (declaration, blamed) in self.appended {
            text.push(&declaration, blamed);
        }
        Ok(Some(Unit::new(Arc::new(Document::new(text)), renames)))
    }

    fn names_written(&mut self) -> Written {
        let tokens = self.unit.document.tokens();
        self.edits.sort_by_key(|(bytes, _)| bytes.start);
        let edited = self.edits.iter().map(|(bytes, text)| (tokens.index_at(bytes.start), text));
        let mut written = Written::default();
        for (place, text) in edited.chain(self.appended.iter().map(|(text, _)| (tokens.len(), text))) {
            let new = Tokens::new(text);
            // A member, an attribute, and a name that is declared with a type are not uses.
            let is_use =
                |&at: &usize| new.is_word(at) && !matches!(new.before(at), "." | "@") && new.text(at + 1) != ":";
            for index in (0..new.len()).filter(is_use) {
                written.entry(new.text(index).to_owned()).or_default().push(place);
            }
        }
        written
    }

    /// A pipeline asks for an entry point by name, so one that hides a predeclared name cannot be renamed.
    fn check_entry_points(&self, written: &Written) -> Result<()> {
        let document = &self.unit.document;
        for entry in document.items().iter().filter(|item| item.kind == ItemKind::EntryPoint) {
            let name = document.name_of(entry);
            if written.contains_key(name) && BUILTIN_IDENTIFIERS.contains(&name) {
                let message = format!("this entry point hides WGSL's own `{name}`, which the compiled shader needs");
                return Err(Diagnostic::error("name", message).at(document.locate_name(entry), "").help("rename it"));
            }
        }
        Ok(())
    }

    fn rename_capturing_locals(&mut self, written: &Written) {
        let (document, tokens) = (&self.unit.document, self.unit.document.tokens());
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
        let declared = document.items().iter().filter_map(|item| item.name);
        let globals: FxHashMap<_, _> =
            declared.clone().filter_map(|name| Some((tokens.text(name), self.renamed.get(&name)?))).collect();
        for token in declared.chain(contents.globals.iter().map(|path| path.start)) {
            self.edits.extend(globals.get(tokens.text(token)).map(|&name| (tokens.span(token), name.clone())));
        }
        for (local, name) in contents.locals.iter().filter_map(|local| Some((local, self.renamed.get(&local.name)?))) {
            self.edits.extend(local.mentions.iter().map(|&token| (tokens.span(token), name.clone())));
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
        for Hoisted { value, name, statement } in self.hoisted.values() {
            let within = self.edits[edits_before(value.start)..edits_before(value.end)].to_vec();
            let moved = self.unit.document.text.edited(value.clone(), within);
            moves.push((*statement..*statement, format!("let {name} = {}; ", moved.as_str())));
            moves.push((value.clone(), name.clone()));
        }
        // Of two edits of the same bytes, the first is made.
        self.edits.splice(..0, moves);
    }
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
