//! What the names in one file refer to.

use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::{Contents, Document, Edit, Item};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;
use wgsl_parse::syntax::{Attribute, ImportContent, ImportStatement, PathOrigin};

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
    pub document: Arc<Document>,
    /// The bytes that the variant leaves out, in order.
    removed: Vec<Range<usize>>,
    pub imports: Vec<Import>,
    /// The indices in `imports` of those that give each name.
    imported: FxHashMap<String, Vec<usize>>,
    declared: FxHashMap<String, Vec<usize>>,
}

impl Scope {
    pub fn new(path: Path, document: Arc<Document>, removed: Vec<Range<usize>>) -> Result<Self> {
        let (imports, imported, declared) = Default::default();
        let scope = Self { path, document, removed, imports, imported, declared };
        let [mut imported, mut declared]: [FxHashMap<String, Vec<usize>>; 2] = Default::default();
        let mut imports = Vec::new();
        for (index, item) in scope.items() {
            if item.name.is_some() {
                declared.entry(scope.document.name_of(item).to_owned()).or_default().push(index);
            }
            let Some(statement) = scope.document.imports().get(index) else { continue };
            let published = statement.attributes.iter().any(|attribute| matches!(attribute.node(), Attribute::Publish));
            for (written, name) in imported_paths(statement) {
                let path = scope.absolute(&written, item.keyword..item.tokens.end)?;
                imported.entry(name.clone()).or_default().push(imports.len());
                imports.push(Import { path, name, item: index, published });
            }
        }
        Ok(Self { imports, imported, declared, ..scope })
    }

    /// Those that the variant has, with their indices in the document.
    pub fn items(&self) -> impl Iterator<Item = (usize, &Item)> {
        self.document.items().iter().enumerate().filter(|(_, item)| self.has_token(item.keyword))
    }

    pub fn item(&self, index: usize) -> &Item {
        &self.document.items()[index]
    }

    /// What the variant has of an item.
    pub fn contents(&self, item: &Item) -> Contents<'_> {
        self.document.contents_of(std::slice::from_ref(item), &|token| self.has_token(token))
    }

    fn has_token(&self, token: usize) -> bool {
        let byte = self.document.tokens().span(token).start;
        let next = self.removed.partition_point(|removed| removed.end <= byte);
        self.removed.get(next).is_none_or(|removed| byte < removed.start)
    }

    /// The edits that take out of `bytes` what the variant leaves out.
    pub fn removals(&self, bytes: Range<usize>) -> impl Iterator<Item = Edit> {
        let before = |byte: usize| self.removed.partition_point(|removed| removed.start < byte);
        self.removed[before(bytes.start)..before(bytes.end)].iter().map(|removed| (removed.clone(), String::new()))
    }

    /// The indices of the items with this name: several if they are under different conditions.
    pub fn declarations(&self, name: &str) -> &[usize] {
        self.declared.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn imports_named(&self, name: &str) -> impl Iterator<Item = &Import> {
        self.imported.get(name).into_iter().flatten().map(|&index| &self.imports[index])
    }

    /// The imports of this name that other files may import from here.
    pub fn published(&self, name: &str) -> impl Iterator<Item = &Import> {
        self.imports_named(name).filter(|import| import.published)
    }

    /// The items that a name or path at `tokens` may mean; none for a built-in.
    pub fn resolve(&self, tokens: Range<usize>) -> Result<Vec<Path>> {
        let written: Vec<_> =
            tokens.clone().step_by(2).map(|index| self.document.tokens().text(index).to_owned()).collect();
        let imported = self.imports_named(&written[0]);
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
        Diagnostic::error("import", message).at(self.document.locate(tokens), "")
    }

    pub fn exports(&self) -> impl Iterator<Item = &str> {
        let published = self.imports.iter().filter(|import| import.published).map(|import| import.name.as_str());
        self.items().map(|(_, item)| self.document.name_of(item)).chain(published)
    }

    /// Refuses a name that means two things in one variant.
    pub fn check_imports_are_distinct(&self) -> Result<()> {
        for import in &self.imports {
            let clashes = self.imports_named(&import.name).next().is_some_and(|first| first.path != import.path);
            if clashes || !self.declarations(&import.name).is_empty() {
                let message = format!("`{}` is imported, and also means something else in this file", import.name);
                return Err(self.error(message, self.item(import.item).tokens.clone()).help("rename one with `as`"));
            }
        }
        Ok(())
    }
}

/// Each path that an `import` statement names, as written, with the name that it gets.
fn imported_paths(statement: &ImportStatement) -> Vec<(Path, String)> {
    fn flatten(mut path: Path, content: &ImportContent, all: &mut Vec<(Path, String)>) {
        match content {
            ImportContent::Item(item) => {
                path.push(item.ident.name().clone());
                all.push((path, item.rename.as_ref().unwrap_or(&item.ident).name().clone()));
            }
            ImportContent::Collection(imports) => {
                imports.iter().for_each(|import| flatten([&path[..], &import.path].concat(), &import.content, all));
            }
        }
    }
    let start = statement.path.as_ref().map(|path| {
        let origin = match &path.origin {
            PathOrigin::Absolute => vec!["package".into()],
            PathOrigin::Relative(0) => vec!["self".into()],
            PathOrigin::Relative(steps) => vec!["super".into(); *steps],
            PathOrigin::Package(name) => vec![name.clone()],
        };
        [&origin[..], &path.components].concat()
    });
    let mut all = Vec::new();
    flatten(start.unwrap_or_default(), &statement.content, &mut all);
    all
}
