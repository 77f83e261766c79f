//! Finds what the root file needs from the others, and joins it into one text.
//!
//! Everything keeps its author's name unless two things want the same one.

use super::scope::{Path, Scope};
use crate::diagnostic::Result;
use crate::syntax::{Edit, Item, ItemKind, MappedText, Names};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::collections::BTreeSet;

/// The index of a file, and a name in it.
type Declaration = (usize, String);

/// The name in the linked text of each file's declarations. It is the same in every variant.
pub(super) type Naming = FxHashMap<Declaration, String>;

#[derive(Default)]
pub(super) struct Graph<'a> {
    scopes: &'a [&'a Scope],
    by_path: FxHashMap<&'a [String], usize>,
    /// The file and name of each path that has been followed.
    followed: FxHashSet<Declaration>,
    /// Where each `@publish` that has been asked about leads, so that a chain of them is walked once.
    published: RefCell<FxHashMap<Declaration, Option<Declaration>>>,
    /// Each needed item, by the indices of its file and of itself.
    pub reached: BTreeSet<(usize, usize)>,
    /// The import statements that lead to them.
    imports: BTreeSet<(usize, usize)>,
    /// The words that they use and do not declare: built-ins, which no other file may hide.
    built_ins: FxHashSet<&'a str>,
}

impl<'a> Graph<'a> {
    /// `roots` are the files that are needed whole.
    pub fn new(scopes: &'a [&'a Scope], roots: &[usize]) -> Result<Self> {
        let by_path = scopes.iter().map(|scope| scope.path.as_slice()).zip(0..).collect();
        let mut graph = Self { scopes, by_path, ..Self::default() };
        let mut pending = Vec::new();
        for &root in roots {
            pending.extend(scopes[root].items().map(|(item, _)| (root, item)));
            // What it imports by name is part of it even if unused: that is how it takes an entry point or a binding.
            for import in &scopes[root].imports {
                graph.follow(&import.path, &mut pending);
            }
        }
        let mut files_seen = FxHashSet::default();
        while let Some((module, index)) = pending.pop() {
            let scope = scopes[module];
            if files_seen.insert(module) {
                let of_whole_file =
                    scope.items().filter(|(_, item)| matches!(item.kind, ItemKind::Directive | ItemKind::Assertion));
                pending.extend(of_whole_file.map(|(other, _)| (module, other)));
            }
            // A lone file is needed whole, so there is nothing to follow.
            if !graph.reached.insert((module, index)) || scopes.len() == 1 {
                continue;
            }
            for name in scope.contents(scope.item(index)).globals {
                let word = scope.document.tokens().text(name.start);
                let paths = scope.resolve(name)?;
                if paths.is_empty() {
                    graph.built_ins.insert(word);
                }
                graph.imports.extend(scope.imports_named(word).map(|import| (module, import.item)));
                paths.iter().for_each(|path| graph.follow(path, &mut pending));
            }
        }
        Ok(graph)
    }

    fn follow(&mut self, path: &Path, pending: &mut Vec<(usize, usize)>) {
        let Some((module, name)) = self.split(path) else { return };
        if !self.followed.insert((module, name.to_owned())) {
            return;
        }
        let scope = self.scopes[module];
        pending.extend(scope.declarations(name).iter().map(|&item| (module, item)));
        for import in scope.published(name) {
            self.imports.insert((module, import.item));
            // Loading has refused cycles between files, so only a step within one file could come back.
            if self.split(&import.path).is_some_and(|(next, _)| next != module) {
                self.follow(&import.path, pending);
            }
        }
    }

    fn split<'p>(&self, path: &'p Path) -> Option<(usize, &'p str)> {
        let (name, file) = path.split_last()?;
        Some((*self.by_path.get(file)?, name))
    }

    /// The file and name of the declaration that `path` leads to.
    fn target(&self, path: &Path) -> Option<Declaration> {
        let (module, name) = self.split(path)?;
        let (scope, here) = (self.scopes[module], (module, name.to_owned()));
        if !scope.declarations(name).is_empty() {
            return Some(here);
        }
        if let Some(known) = self.published.borrow().get(&here) {
            return known.clone();
        }
        let onward = &scope.published(name).next()?.path;
        let target = self.split(onward).filter(|&(next, _)| next != module).and_then(|_| self.target(onward));
        self.published.borrow_mut().insert(here, target.clone());
        target
    }

    /// Whether this byte of a file is part of something needed.
    pub fn covers(&self, module: usize, byte: usize) -> bool {
        let scope = self.scopes[module];
        let token = scope.document.tokens().index_at(byte);
        let item = (module, scope.document.items().partition_point(|item| item.tokens.end <= token));
        self.reached.contains(&item) || self.imports.contains(&item)
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().flat_map(|scope| scope.document.tokens().words())
    }

    pub fn naming(&self) -> Naming {
        // A wish is a name, and the declaration that wants it. The first to want a name gets it.
        let own_name = |(module, item): (usize, usize)| {
            let scope = self.scopes[module];
            let name = scope.document.name_of(scope.item(item)).to_owned();
            (name.clone(), (module, name))
        };
        let items_of = |module: usize| self.scopes[module].items().map(move |(item, _)| (module, item));
        let imported =
            self.scopes[0].imports.iter().filter_map(|import| Some((import.name.clone(), self.target(&import.path)?)));
        let others = self.reached.iter().copied().chain((0..self.scopes.len()).flat_map(items_of));
        let wishes: Vec<_> = items_of(0).map(own_name).chain(imported).chain(others.map(own_name)).collect();

        let mut given = self.built_ins.clone();
        let mut naming = Naming::default();
        for (wish, declaration) in &wishes {
            if !naming.contains_key(declaration) && given.insert(wish) {
                naming.insert(declaration.clone(), wish.clone());
            }
        }
        let mut names = Names::of_wgsl(self.words());
        for (_, (module, name)) in wishes {
            let file = self.scopes[module].path.last().map_or("", String::as_str);
            let wish = if module == 0 { name.clone() } else { format!("{file}_{name}") };
            naming.entry((module, name)).or_insert_with(|| names.fresh(&wish));
        }
        naming
    }

    /// Imported directives, since WGSL wants those first; then the whole root file; then the rest of what it needs.
    pub fn splice(&self, naming: &Naming) -> Result<MappedText> {
        let imported = self.reached.range((1, 0)..).map(|&(module, item)| (self.scopes[module], item));
        let (directives, declarations): (Vec<_>, Vec<_>) =
            imported.partition(|&(scope, item)| scope.item(item).kind == ItemKind::Directive);
        let (mut names, mut renamed) = (None, FxHashMap::default());
        let mut rename_local = |old: &str| -> String {
            let taken = self.words().chain(naming.values().map(String::as_str));
            let names = names.get_or_insert_with(|| Names::of_wgsl(taken));
            renamed.entry(old.to_owned()).or_insert_with(|| names.fresh(old)).clone()
        };
        let root = self.scopes[0];
        let whole = 0..root.document.text.as_str().len();
        let mut root_edits: Vec<_> = root.removals(whole.clone()).collect();
        for (_, item) in root.items() {
            root_edits.extend(self.edits(root, item, naming, &mut rename_local)?);
        }
        let mut append = |linked: &mut MappedText, scope: &Scope, item: &Item| -> Result<()> {
            let bytes = scope.document.tokens().bytes_with_docs(item.tokens.clone());
            let edits = scope.removals(bytes.clone()).chain(self.edits(scope, item, naming, &mut rename_local)?);
            linked.append(&scope.document.text, bytes, edits.collect());
            linked.push("\n", None);
            Ok(())
        };
        let mut linked = MappedText::default();
        for (scope, item) in directives {
            append(&mut linked, scope, scope.item(item))?;
        }
        linked.append(&root.document.text, whole, root_edits);
        for (scope, item) in declarations {
            linked.push("\n", None);
            append(&mut linked, scope, scope.item(item))?;
        }
        Ok(linked)
    }

    /// Drops an import, and gives the names in any other item their linked forms.
    fn edits(
        &self,
        scope: &Scope,
        item: &Item,
        naming: &Naming,
        rename_local: &mut impl FnMut(&str) -> String,
    ) -> Result<Vec<Edit>> {
        let tokens = scope.document.tokens();
        if item.kind == ItemKind::Import {
            return Ok(vec![(tokens.bytes(item.tokens.clone()), String::new())]);
        }
        let contents = scope.contents(item);
        let mut edits = Vec::new();
        for name in item.name.map(|name| name..name + 1).into_iter().chain(contents.globals) {
            let paths = scope.resolve(name.clone())?;
            match paths.iter().find_map(|path| naming.get(&self.target(path)?)) {
                Some(new) if new != tokens.slice(name.clone()) => edits.push((tokens.bytes(name), new.clone())),
                None if !paths.is_empty() => {
                    return Err(scope.error(format!("`{}` is switched off in this variant", paths[0].join("::")), name));
                }
                _ => {}
            }
        }
        // `scene::frame` becomes `frame`, which a local of that name must not capture.
        let written: FxHashSet<_> = edits.iter().map(|(_, new)| new.as_str()).collect();
        let hiding: Vec<_> = contents.locals.iter().filter(|local| written.contains(tokens.text(local.name))).collect();
        for local in hiding {
            let new = rename_local(tokens.text(local.name));
            edits.extend(local.mentions.iter().map(|&token| (tokens.span(token), new.clone())));
        }
        Ok(edits)
    }
}
