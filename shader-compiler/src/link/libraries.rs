//! Links a package's libraries as one program, so that a file which many of them import is read and checked once.
//!
//! A library is compiled only for its errors. If the whole has none, no part has any. So a library is left out if its
//! neighbours could hide an error of its own, or if it could hide one of theirs.

use super::Program;
use super::folders::Folders;
use super::load::{Loader, Module, path_of};
use crate::input::{Input, read_source};
use crate::limits::IMPORTED_FILES;
use crate::options::{Options, Settings};
use crate::source::SourceFile;
use crate::syntax::{ItemKind, Tokens};
use rustc_hash::FxHashSet;
use std::path::Path;
use std::sync::Arc;

pub(crate) struct Libraries<'a> {
    pub program: Program,
    /// Each that the program holds whole, with its file and all that it imports.
    pub members: Vec<(&'a Input, Vec<Arc<SourceFile>>)>,
}

impl<'a> Libraries<'a> {
    /// Those of `inputs`, which are all in `package`. None if one cannot be linked, or if they are cheaper one by one.
    pub fn load(options: &Options, package: &Path, inputs: &[&'a Input]) -> Option<Self> {
        let mut tried = Vec::new();
        let mut loader = Loader::new(Folders::new(package, &options.dependencies), &mut tried);
        // The first module keeps its names and its directives, so it is none of theirs.
        loader.add_root(Vec::new(), Arc::new(SourceFile { path: package.to_owned(), text: "".into() })).ok()?;
        let mut candidates = Vec::new();
        for &input in inputs {
            let Some(file) = read_source(&input.path).ok().filter(|file| may_be_importing_library(file)) else {
                continue;
            };
            let path = path_of(input);
            if loader.folders.file(&path).as_ref() != Some(&input.path) {
                continue;
            }
            if !loader.by_path.contains_key(&path) {
                loader.add_root(path.clone(), file).ok()?;
            }
            candidates.push((input, loader.by_path[&path]));
        }

        let mut modules = loader.modules;
        let entry_points: FxHashSet<_> = modules.iter().flat_map(|of| names_of(of, ItemKind::EntryPoint)).collect();
        let can_join: Vec<_> =
            modules.iter().map(|module| can_join(module, &entry_points, &options.settings)).collect();
        let (mut roots, mut members) = (Vec::new(), Vec::new());
        for (input, root) in candidates {
            let needed = with_imports(&modules, root);
            if needed.len() <= 1 + IMPORTED_FILES && needed.iter().all(|&index| can_join[index]) {
                roots.push(root);
                members.push((input, needed.iter().map(|&index| modules[index].file.clone()).collect::<Vec<_>>()));
            }
        }
        // Those that are left belong to files that no member needs.
        modules.iter_mut().for_each(|module| module.excludes.clear());

        let program = Program::new(modules, roots).ok().filter(|program| !program.has_entry_points)?;
        let files_as_one = program.modules.len() * program.variants(&options.settings).ok()?.len();
        let files_one_by_one: usize = members.iter().map(|(_, files)| files.len()).sum();
        (files_as_one < files_one_by_one).then_some(Self { program, members })
    }
}

fn may_be_importing_library(file: &SourceFile) -> bool {
    if !file.text.contains("::") {
        return false;
    }
    let tokens = Tokens::new(&file.text);
    let is_stage =
        |index| tokens.before(index) == "@" && matches!(tokens.text(index), "vertex" | "fragment" | "compute");
    !(0..tokens.len()).any(is_stage)
}

fn names_of(module: &Module, kind: ItemKind) -> impl Iterator<Item = &str> {
    let document = &module.scope.document;
    document.items().iter().filter(move |item| item.kind == kind).map(|item| document.name_of(item))
}

/// A directive or an `@exclude` acts on the whole program, and an override that is set may lose its name to another.
/// A file that imports an entry point is a material.
fn can_join(module: &Module, entry_points: &FxHashSet<&str>, settings: &Settings) -> bool {
    let mut imported = module.scope.imports.iter().filter_map(|import| import.path.last());
    module.excludes.is_empty()
        && names_of(module, ItemKind::Directive).next().is_none()
        && !names_of(module, ItemKind::Override).any(|name| settings.contains_key(name))
        && !imported.any(|name| entry_points.contains(name.as_str()))
}

/// `root`, then each module that it imports, directly or not.
fn with_imports(modules: &[Module], root: usize) -> Vec<usize> {
    let (mut found, mut is_found) = (vec![root], vec![false; modules.len()]);
    is_found[root] = true;
    let mut next = 0;
    while let Some(&index) = found.get(next) {
        for &required in &modules[index].required {
            if !std::mem::replace(&mut is_found[required], true) {
                found.push(required);
            }
        }
        next += 1;
    }
    found
}
