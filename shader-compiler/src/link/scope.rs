//! What the names in one file refer to.

use super::wesl;
use crate::diagnostic::{Diagnostic, Result};
use crate::text::{Item, ItemKind, Spliced, Tokens};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A package's name, which is `package` for the one being built, then folders, a file's stem and perhaps an item.
pub(super) type Path = Vec<String>;

pub(super) struct Import {
    pub path: Path,
    pub name: String,
    /// The index of its statement among the items.
    pub item: usize,
    /// Whether `@publish` lets other files import it from here.
    pub published: bool,
}

/// One file, either as written or as one variant sees it.
pub(super) struct Scope {
    pub path: Path,
    pub text: Spliced,
    pub tokens: Tokens,
    pub items: Vec<Item>,
    pub imports: Vec<Import>,
    declared: FxHashMap<String, Vec<usize>>,
}

impl Scope {
    pub fn new(path: Path, text: Spliced) -> Result<Self> {
        let tokens = text.tokens();
        let mut scope =
            Self { path, text, items: tokens.items(), tokens, imports: Vec::new(), declared: FxHashMap::default() };
        for (index, item) in scope.items.iter().enumerate() {
            if item.name.is_some() {
                scope.declared.entry(scope.tokens.name_of(item).to_owned()).or_default().push(index);
            }
            if item.kind == ItemKind::Import {
                let statement = item.keyword..item.tokens.end;
                for (written, name) in wesl::imports(&scope.tokens.source()[scope.tokens.bytes(statement.clone())]) {
                    let path = scope.absolute(&written, statement.clone())?;
                    let published = scope.tokens.has_attribute(item, &["publish"]);
                    scope.imports.push(Import { path, name, item: index, published });
                }
            }
        }
        Ok(scope)
    }

    /// The indices of the items with this name: several if they are under different conditions.
    pub fn declarations(&self, name: &str) -> &[usize] {
        self.declared.get(name).map_or(&[], Vec::as_slice)
    }

    /// The items that a name or path at `tokens` may mean; none for a built-in.
    pub fn resolve(&self, tokens: Range<usize>) -> Result<Vec<Path>> {
        let written: Vec<_> = tokens.clone().step_by(2).map(|index| self.tokens.text(index).to_owned()).collect();
        let imported = self.imports.iter().filter(|import| import.name == written[0]);
        let mut paths: Vec<Path> = imported.map(|import| [&import.path, &written[1..]].concat()).collect();
        match &written[..] {
            [name] if !self.declarations(name).is_empty() => paths.insert(0, [&self.path[..], &written].concat()),
            [_, _, ..] if paths.is_empty() => paths.push(self.absolute(&written, tokens)?),
            _ => {}
        }
        Ok(paths)
    }

    fn absolute(&self, written: &[String], tokens: Range<usize>) -> Result<Path> {
        let steps_up = written.iter().take_while(|part| *part == "super").count();
        let (kept, skipped) = match written[0].as_str() {
            "package" => (1, 1),
            "self" => (self.path.len(), 1),
            "super" if steps_up < self.path.len() => (self.path.len() - steps_up, steps_up),
            "super" => return Err(self.error("this path leaves the package".into(), tokens)),
            _ => (0, 0),
        };
        Ok([&self.path[..kept], &written[skipped..]].concat())
    }

    pub fn error(&self, message: String, tokens: Range<usize>) -> Diagnostic {
        Diagnostic::error("import", message).at(self.text.locate(self.tokens.bytes(tokens)), "")
    }

    pub fn exports(&self) -> impl Iterator<Item = &str> {
        let published = self.imports.iter().filter(|import| import.published).map(|import| import.name.as_str());
        self.items.iter().map(|item| self.tokens.name_of(item)).chain(published)
    }

    /// Refuses a name that means two things in one variant.
    pub fn check_imports_are_distinct(&self) -> Result<()> {
        for (index, import) in self.imports.iter().enumerate() {
            let is_rival = |other: &Import| other.name == import.name && other.path != import.path;
            if self.imports[..index].iter().any(is_rival) || !self.declarations(&import.name).is_empty() {
                let message = format!("`{}` is imported, and also means something else in this file", import.name);
                return Err(self.error(message, self.items[import.item].tokens.clone()).help("rename one with `as`"));
            }
        }
        Ok(())
    }
}
