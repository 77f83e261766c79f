//! Finds and reads the files that a source imports, directly or not.

use super::conditions::Condition;
use super::scope::{Path, Scope};
use super::switches::{self, Conditional};
use crate::annotations::{self, Notes};
use crate::diagnostic::Result;
use crate::input::{Input, is_source, read_source};
use crate::limits::{self, IMPORTED_FILES};
use crate::source::SourceFile;
use crate::syntax::{Document, MappedText, describe_error};
use std::collections::BTreeMap;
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
}

struct Loader<'a> {
    dependencies: &'a BTreeMap<String, PathBuf>,
    input: &'a Input,
    modules: Vec<Module>,
    /// The chain of imports that is being followed.
    open: Vec<usize>,
    files: &'a mut Vec<PathBuf>,
}

/// The root comes first. Each file that is tried is added to `files`, so that a fix to it can be noticed.
pub(super) fn load(
    dependencies: &BTreeMap<String, PathBuf>,
    input: &Input,
    root: Arc<SourceFile>,
    files: &mut Vec<PathBuf>,
) -> Result<Vec<Module>> {
    let folders = input.path.parent().and_then(|folder| folder.strip_prefix(&input.package).ok()).into_iter().flatten();
    let mut path = vec!["package".to_owned()];
    path.extend(folders.map(|folder| folder.to_string_lossy().into_owned()));
    if path.len() > 1 || input.name() != "package" {
        path.push(input.name());
    }
    let mut loader = Loader { dependencies, input, modules: Vec::new(), open: Vec::new(), files };
    loader.add(path, root)?;
    Ok(loader.modules)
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

impl Loader<'_> {
    fn add(&mut self, path: Path, file: Arc<SourceFile>) -> Result<()> {
        let document = Arc::new(Document::new(MappedText::of(&file)));
        limits::check_nesting(&document)?;
        let tokens = document.tokens();
        let is_wesl =
            (0..tokens.len()).any(|index| tokens.text(index) == "::" || switches::is_conditional(tokens, index));
        // Plain WGSL from elsewhere is for naga alone to judge.
        if is_wesl || !self.modules.is_empty() {
            check_syntax(&document)?;
        }
        annotations::check(&document, is_wesl)?;
        let notes = Notes::of_file(tokens);
        let excludes =
            notes.excludes.iter().map(|bytes| Condition::parse(&file, bytes.clone())).collect::<Result<_>>()?;
        let conditionals = if is_wesl { switches::conditionals(&file, &document)? } else { Vec::new() };
        let scope = Arc::new(Scope::new(path, document, Vec::new())?);
        self.open.push(self.modules.len());
        self.modules.push(Module { file, scope: scope.clone(), conditionals, notes, excludes });
        for import in scope.imports.iter() {
            let is_module =
                self.file(&import.path).is_some() || self.folder(&import.path).is_some_and(|folder| folder.is_dir());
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
        if self.folder(item).is_none() {
            let known = self.dependencies.keys().map(String::as_str).chain(["package", "super"]);
            return Err(error(format!("there is no package named `{}`", item[0]))
                .suggest(&item[0], known)
                .help("files of this package start with `package::`; name others with `dependency`"));
        }
        let (name, path) = (&item[item.len() - 1], &item[..item.len() - 1]);
        let index = self.modules.iter().position(|module| module.scope.path == path).unwrap_or(self.modules.len());
        if index == self.modules.len() {
            // `package::a` is more likely meant as a file than as an item of `package.wgsl`.
            let missing = if path.len() > 1 { path } else { item };
            let Some(file) = self.file(path) else {
                let expected = self.folder(missing).unwrap_or_default().with_added_extension("wgsl");
                let siblings = self.sources_in(&missing[..missing.len() - 1]);
                let stems = siblings.iter().filter_map(|file| file.file_stem()?.to_str());
                let error =
                    error(format!("cannot find `{}`: there is no `{}`", missing.join("::"), expected.display()));
                self.files.push(expected);
                return Err(error.suggest(&missing[missing.len() - 1], stems));
            };
            if index > IMPORTED_FILES {
                return Err(error(format!("a material may import at most {IMPORTED_FILES} files")));
            }
            self.files.push(file.clone());
            self.add(path.to_vec(), read_source(&file)?)?;
        } else if let Some(start) = self.open.iter().position(|&open| open == index).filter(|_| path != user.path) {
            let cycle = self.open[start..].iter().chain([&index]);
            let chain = cycle.map(|&open| format!("`{}`", self.modules[open].file.path.display()));
            let error = error(format!("import cycle: {}", chain.collect::<Vec<_>>().join(" imports ")));
            return Err(error.help("move what the files share into one of its own"));
        }
        let holder = &self.modules[index];
        if holder.scope.declarations(name).is_empty() && !holder.scope.exports().any(|export| export == name) {
            let error = error(format!("`{}` declares no `{name}`", holder.file.path.display()));
            return Err(error.suggest(name, holder.scope.exports()));
        }
        Ok(())
    }

    fn folder(&self, path: &[String]) -> Option<PathBuf> {
        let (package, inner) = path.split_first()?;
        let root = if package == "package" { &self.input.package } else { self.dependencies.get(package)? };
        Some(inner.iter().fold(root.clone(), |folder, part| folder.join(part)))
    }

    /// Listing, rather than trying names, finds an extension in any case, and a stem only in the right case.
    fn sources_in(&self, path: &[String]) -> Vec<PathBuf> {
        let Some(folder) = self.folder(path) else { return Vec::new() };
        let entries = std::fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
        entries.map(|entry| folder.join(entry.file_name())).filter(|file| is_source(file)).collect()
    }

    fn file(&self, path: &[String]) -> Option<PathBuf> {
        let (folder, stem) = match path {
            [] => return None,
            [_] => (path, "package"),
            [folder @ .., stem] => (folder, stem.as_str()),
        };
        // Of two with one stem, `.wesl` wins, as in WESL.
        let named =
            self.sources_in(folder).into_iter().filter(|file| file.file_stem().is_some_and(|found| found == stem));
        named.min_by_key(|file| file.as_os_str().to_ascii_lowercase())
    }
}
