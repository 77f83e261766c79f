//! Finds and reads the files that a source imports, directly or not.

use super::conditions::Condition;
use super::folders::Folders;
use super::scope::{Path, Scope};
use super::switches::{self, Conditional};
use crate::annotations::{self, Notes};
use crate::diagnostic::Result;
use crate::input::{Input, read_source};
use crate::limits::{self, IMPORTED_FILES};
use crate::source::SourceFile;
use crate::syntax::{Document, MappedText, describe_error};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) struct Module {
    pub file: Arc<SourceFile>,
    /// The file as written, with all its alternatives.
    pub scope: Arc<Scope>,
    pub conditionals: Vec<Conditional>,
    pub notes: Notes,
    /// One for each of `notes.excludes`.
    pub excludes: Vec<Condition>,
    /// The indices of the modules that it names.
    pub required: BTreeSet<usize>,
}

pub(super) struct Loader<'a> {
    pub folders: Folders<'a>,
    pub modules: Vec<Module>,
    pub by_path: FxHashMap<Path, usize>,
    /// The chain of imports that is being followed. Its indices rise.
    open: Vec<usize>,
    /// How many modules there were when the latest root was added.
    first: usize,
    files: &'a mut Vec<PathBuf>,
}

/// The root comes first. Each file that is tried is added to `files`, so that a fix to it can be noticed.
pub(super) fn load(
    dependencies: &BTreeMap<String, PathBuf>,
    input: &Input,
    root: Arc<SourceFile>,
    files: &mut Vec<PathBuf>,
) -> Result<Vec<Module>> {
    let mut loader = Loader::new(Folders::new(&input.package, dependencies), files);
    loader.add_root(path_of(input), root)?;
    Ok(loader.modules)
}

/// The path by which other files of its package would import it.
pub(super) fn path_of(input: &Input) -> Path {
    let folders = input.path.parent().and_then(|folder| folder.strip_prefix(&input.package).ok()).into_iter().flatten();
    let mut path = vec!["package".to_owned()];
    path.extend(folders.map(|folder| folder.to_string_lossy().into_owned()));
    if path.len() > 1 || input.name() != "package" {
        path.push(input.name());
    }
    path
}

/// Holds all of a file to the standard grammar, even code that no variant has.
fn check_syntax(document: &Document) -> Result<()> {
    limits::check_template_nesting(document)?;
    if document.is_standard() {
        return Ok(());
    }
    let error = wgsl_parse::parse_str(document.text.as_str()).err();
    error.as_ref().or(document.syntax_error()).map_or(Ok(()), |error| Err(describe_error(error, &document.text)))
}

impl<'a> Loader<'a> {
    pub fn new(folders: Folders<'a>, files: &'a mut Vec<PathBuf>) -> Self {
        Self { folders, modules: Vec::new(), by_path: FxHashMap::default(), open: Vec::new(), first: 0, files }
    }

    /// Adds a file, and those of its imports that are not yet loaded.
    pub fn add_root(&mut self, path: Path, file: Arc<SourceFile>) -> Result<()> {
        self.first = self.modules.len();
        self.add(path, file)
    }

    fn add(&mut self, path: Path, file: Arc<SourceFile>) -> Result<()> {
        let document = Arc::new(Document::new(MappedText::of(&file)));
        limits::check_nesting(&document)?;
        let tokens = document.tokens();
        let is_wesl =
            (0..tokens.len()).any(|index| tokens.text(index) == "::" || switches::is_conditional(tokens, index));
        // Plain WGSL from elsewhere is for naga alone to judge.
        let is_linked = is_wesl || !self.modules.is_empty();
        if is_linked {
            check_syntax(&document)?;
        }
        annotations::check(&document, is_wesl, is_linked)?;
        let notes = Notes::of_file(tokens);
        let excludes =
            notes.excludes.iter().map(|bytes| Condition::parse(&file, bytes.clone())).collect::<Result<_>>()?;
        let conditionals = if is_wesl { switches::conditionals(&file, &document)? } else { Vec::new() };
        let scope = Arc::new(Scope::new(path, document, Vec::new())?);
        self.open.push(self.modules.len());
        self.by_path.insert(scope.path.clone(), self.modules.len());
        self.modules.push(Module {
            file,
            scope: scope.clone(),
            conditionals,
            notes,
            excludes,
            required: BTreeSet::new(),
        });
        for import in scope.imports.iter() {
            let is_module = self.folders.file(&import.path).is_some()
                || self.folders.folder(&import.path).is_some_and(|folder| folder.is_dir());
            if !is_module {
                self.require(&import.path, &scope, scope.item(import.item).tokens.clone())?;
            }
        }
        if is_wesl {
            for name in scope.document.contents().globals {
                for path in scope.resolve(name.clone())? {
                    self.require(&path, &scope, name.clone())?;
                }
            }
        }
        self.open.pop();
        Ok(())
    }

    /// Loads the file that holds `item`, which `user` names at `tokens`.
    fn require(&mut self, item: &Path, user: &Scope, tokens: Range<usize>) -> Result<()> {
        let error = |message| user.error(message, tokens.clone());
        if self.folders.folder(item).is_none() {
            return Err(error(format!("there is no package named `{}`", item[0]))
                .suggest(&item[0], self.folders.packages())
                .help("files of this package start with `package::`; name others with `dependency`"));
        }
        let (name, path) = (&item[item.len() - 1], &item[..item.len() - 1]);
        let index = self.by_path.get(path).copied().unwrap_or(self.modules.len());
        if index == self.modules.len() {
            // `package::a` is more likely meant as a file than as an item of `package.wgsl`.
            let missing = if path.len() > 1 { path } else { item };
            let Some(file) = self.folders.file(path) else {
                let expected = self.folders.folder(missing).unwrap_or_default().with_added_extension("wgsl");
                let siblings = self.folders.sources_in(&missing[..missing.len() - 1]);
                let stems: BTreeSet<_> = siblings.iter().filter_map(|file| file.file_stem()?.to_str()).collect();
                let error =
                    error(format!("cannot find `{}`: there is no `{}`", missing.join("::"), expected.display()));
                self.files.push(expected);
                return Err(error.suggest(&missing[missing.len() - 1], stems));
            };
            if index - self.first > IMPORTED_FILES {
                return Err(error(format!("a material may import at most {IMPORTED_FILES} files")));
            }
            self.files.push(file.clone());
            self.add(path.to_vec(), read_source(&file)?)?;
        } else if let Some(start) = self.open.binary_search(&index).ok().filter(|_| path != user.path) {
            let cycle = self.open[start..].iter().chain([&index]);
            let chain = cycle.map(|&open| format!("`{}`", self.modules[open].file.path.display()));
            let error = error(format!("import cycle: {}", chain.collect::<Vec<_>>().join(" imports ")));
            return Err(error.help("move what the files share into one of its own"));
        }
        self.modules[self.by_path[&user.path]].required.insert(index);
        let holder = &self.modules[index];
        if holder.scope.declarations(name).is_empty() && holder.scope.published(name).next().is_none() {
            let error = error(format!("`{}` declares no `{name}`", holder.file.path.display()));
            return Err(error.suggest(name, holder.scope.exports()));
        }
        Ok(())
    }
}
