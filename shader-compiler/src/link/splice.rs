//! Finds what the root file needs from the others, and joins it into one text.
//!
//! Everything keeps its author's name unless two things want the same one.

use super::scope::{Path, Scope};
use crate::diagnostic::Result;
use crate::syntax::{Edit, Item, ItemKind, MappedText, Names};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The name in the linked text of each file's declarations. It is the same in every variant.
pub(super) type Naming = FxHashMap<(usize, String), String>;

#[derive(Default)]
pub(super) struct Graph<'a> {
    scopes: &'a [&'a Scope],
    /// Each needed item, by the indices of its file and of itself.
    pub reached: BTreeSet<(usize, usize)>,
    /// The import statements that lead to them.
    imports: BTreeSet<(usize, usize)>,
    /// The words that they use and do not declare: built-ins, which no other file may hide.
    built_ins: FxHashSet<&'a str>,
}

impl<'a> Graph<'a> {
    pub fn new(scopes: &'a [&'a Scope]) -> Result<Self> {
        let mut graph = Self { scopes, ..Self::default() };
        let mut pending: Vec<_> = scopes[0].items().map(|(item, _)| (0, item)).collect();
        // What the root imports by name is part of it even if unused: that is how it takes an entry point or a binding.
        for import in &scopes[0].imports {
            graph.follow(&import.path, &mut pending);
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
                let leading_here = scope.imports.iter().filter(|import| import.name == word);
                graph.imports.extend(leading_here.map(|import| (module, import.item)));
                paths.iter().for_each(|path| graph.follow(path, &mut pending));
            }
        }
        Ok(graph)
    }

    fn follow(&mut self, path: &Path, pending: &mut Vec<(usize, usize)>) {
        let Some((module, name)) = self.split(path) else { return };
        let scope = self.scopes[module];
        pending.extend(scope.declarations(name).iter().map(|&item| (module, item)));
        for import in scope.imports.iter().filter(|import| import.published && import.name == name) {
            self.imports.insert((module, import.item));
            // Loading has refused cycles between files, so only a step within one file could come back.
            if self.split(&import.path).is_some_and(|(next, _)| next != module) {
                self.follow(&import.path, pending);
            }
        }
    }

    fn split<'p>(&self, path: &'p Path) -> Option<(usize, &'p str)> {
        let (name, file) = path.split_last()?;
        Some((self.scopes.iter().position(|scope| scope.path == file)?, name))
    }

    /// The file and name of the declaration that `path` leads to.
    fn target(&self, path: &Path) -> Option<(usize, String)> {
        let (module, name) = self.split(path)?;
        let scope = self.scopes[module];
        if !scope.declarations(name).is_empty() {
            return Some((module, name.to_owned()));
        }
        let onward = scope.imports.iter().find(|import| import.published && import.name == name)?;
        self.split(&onward.path).filter(|&(next, _)| next != module).and_then(|_| self.target(&onward.path))
    }

    /// Whether this byte of a file is part of something needed.
    pub fn covers(&self, module: usize, byte: usize) -> bool {
        let scope = self.scopes[module];
        let token = scope.document.tokens().index_at(byte);
        let item = (module, scope.document.items().partition_point(|item| item.tokens.end <= token));
        self.reached.contains(&item) || self.imports.contains(&item)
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
        let mut names = Names::of_wgsl(self.scopes.iter().flat_map(|scope| scope.document.tokens().words()));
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
        let append = |linked: &mut MappedText, scope: &Scope, item: &Item| -> Result<()> {
            let bytes = scope.document.tokens().bytes_with_docs(item.tokens.clone());
            let edits = scope.removals(bytes.clone()).chain(self.edits(scope, item, naming)?);
            linked.append(&scope.document.text, bytes, edits.collect());
            linked.push("\n", None);
            Ok(())
        };
        let mut linked = MappedText::default();
        for (scope, item) in directives {
            append(&mut linked, scope, scope.item(item))?;
        }
        let root = self.scopes[0];
        let whole = 0..root.document.text.as_str().len();
        let mut edits: Vec<_> = root.removals(whole.clone()).collect();
        for (_, item) in root.items() {
            edits.extend(self.edits(root, item, naming)?);
        }
        linked.append(&root.document.text, whole, edits);
        for (scope, item) in declarations {
            linked.push("\n", None);
            append(&mut linked, scope, scope.item(item))?;
        }
        Ok(linked)
    }

    /// Drops an import, and gives the names in any other item their linked forms.
    fn edits(&self, scope: &Scope, item: &Item, naming: &Naming) -> Result<Vec<Edit>> {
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
        if !hiding.is_empty() {
            let mut names = Names::of_wgsl(tokens.words().chain(naming.values().map(String::as_str)));
            let mut renamed = FxHashMap::default();
            for local in hiding {
                let old = tokens.text(local.name);
                let new = renamed.entry(old).or_insert_with(|| names.fresh(old));
                edits.extend(local.mentions.iter().map(|&token| (tokens.span(token), new.clone())));
            }
        }
        Ok(edits)
    }
}
