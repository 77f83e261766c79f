//! Finds what the root file needs from the others, and joins it into one text.
//!
//! Everything keeps its author's name unless two things want the same one.

use super::scope::{Path, Scope};
use crate::diagnostic::Result;
use crate::text::{Edit, Item, ItemKind, Spliced};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The name in the linked text of each file's declarations. It is the same in every variant.
pub(super) type Naming = FxHashMap<(usize, String), String>;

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
        let mut graph =
            Self { scopes, reached: BTreeSet::new(), imports: BTreeSet::new(), built_ins: FxHashSet::default() };
        let mut pending: Vec<_> = (0..scopes[0].items.len()).map(|item| (0, item)).collect();
        // What the root imports by name is part of it even if unused: that is how it takes an entry point or a binding.
        for import in &scopes[0].imports {
            graph.follow(&import.path, &mut pending);
        }
        let mut files_seen = FxHashSet::default();
        while let Some((module, index)) = pending.pop() {
            let (scope, item) = (scopes[module], &scopes[module].items[index]);
            if files_seen.insert(module) {
                let applies_to_file =
                    |item: &Item| item.kind == ItemKind::Directive || scope.tokens.text(item.keyword) == "const_assert";
                pending.extend(
                    (0..scope.items.len())
                        .filter(|&other| applies_to_file(&scope.items[other]))
                        .map(|other| (module, other)),
                );
            }
            if !graph.reached.insert((module, index)) || matches!(item.kind, ItemKind::Import | ItemKind::Directive) {
                continue;
            }
            // A lone file needs no more, and plain WGSL with mistakes in it must get to naga.
            for name in if scopes.len() > 1 { scope.tokens.names(item).global } else { Vec::new() } {
                let word = scope.tokens.text(name.start);
                let paths = scope.resolve(name)?;
                if paths.is_empty() {
                    graph.built_ins.insert(word);
                }
                graph.imports.extend(
                    scope.imports.iter().filter(|import| import.name == word).map(|import| (module, import.item)),
                );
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
        let token = scope.tokens.index_at(byte);
        let item = (module, scope.items.partition_point(|item| item.tokens.end <= token));
        self.reached.contains(&item) || self.imports.contains(&item)
    }

    pub fn naming(&self) -> Naming {
        let key = |(module, item): (usize, usize)| {
            (module, self.scopes[module].tokens.name_of(&self.scopes[module].items[item]).to_owned())
        };
        let own = |key: (usize, String)| (key.1.clone(), key);
        let root = (0..self.scopes[0].items.len()).map(|item| own(key((0, item))));
        let imported =
            self.scopes[0].imports.iter().filter_map(|import| Some((import.name.clone(), self.target(&import.path)?)));
        let all = (0..self.scopes.len())
            .flat_map(|module| (0..self.scopes[module].items.len()).map(move |item| (module, item)));
        let others = self.reached.iter().copied().chain(all).map(|item| own(key(item)));
        let wishes: Vec<_> = root.chain(imported).chain(others).collect();

        let mut taken: FxHashSet<String> = self.built_ins.iter().map(|&word| word.to_owned()).collect();
        let mut naming = Naming::default();
        for (wish, key) in &wishes {
            if !naming.contains_key(key) && taken.insert(wish.clone()) {
                naming.insert(key.clone(), wish.clone());
            }
        }
        taken.extend(self.scopes.iter().flat_map(|scope| scope.tokens.words()).map(str::to_owned));
        for (_, key) in wishes {
            let file = self.scopes[key.0].path.last().map_or("", String::as_str);
            let wish = if key.0 == 0 { key.1.clone() } else { format!("{file}_{}", key.1) };
            naming.entry(key).or_insert_with(|| crate::text::fresh_name(&wish, &mut taken));
        }
        naming
    }

    pub fn splice(&self, naming: &Naming) -> Result<Spliced> {
        let item = |&(module, index): &(usize, usize)| (module, self.scopes[module], &self.scopes[module].items[index]);
        let (from_root, imported): (Vec<_>, Vec<_>) =
            self.reached.iter().map(item).partition(|&(module, ..)| module == 0);
        let mut linked = Spliced::default();
        let append = |linked: &mut Spliced, scope: &Scope, item: &Item, edits| {
            let mut bytes = scope.tokens.bytes(item.tokens.clone());
            let is_own = |comment: &&std::ops::Range<usize>| scope.tokens.source()[comment.start..].starts_with("///");
            let first = scope.tokens.comments_on(item.tokens.start..item.tokens.start).iter().find(is_own);
            bytes.start = first.map_or(bytes.start, |comment| comment.start);
            linked.append(&scope.text, bytes, edits);
            linked.push("\n", None);
        };
        for &(_, scope, directive) in imported.iter().filter(|(.., item)| item.kind == ItemKind::Directive) {
            append(&mut linked, scope, directive, Vec::new());
        }
        let mut edits = Vec::new();
        for (_, _, item) in from_root {
            edits.extend(self.edits(0, item, naming)?);
        }
        linked.append(&self.scopes[0].text, 0..self.scopes[0].text.as_str().len(), edits);
        for (module, scope, item) in imported.into_iter().filter(|(.., item)| item.kind != ItemKind::Directive) {
            linked.push("\n", None);
            append(&mut linked, scope, item, self.edits(module, item, naming)?);
        }
        Ok(linked)
    }

    fn edits(&self, module: usize, item: &Item, naming: &Naming) -> Result<Vec<Edit>> {
        let scope = self.scopes[module];
        let tokens = &scope.tokens;
        match item.kind {
            ItemKind::Import => return Ok(vec![(tokens.bytes(item.tokens.clone()), String::new())]),
            ItemKind::Directive => return Ok(Vec::new()),
            _ => {}
        }
        let names = tokens.names(item);
        let mut edits = Vec::new();
        for name in item.name.map(|name| name..name + 1).into_iter().chain(names.global) {
            let bytes = tokens.bytes(name.clone());
            let paths = scope.resolve(name.clone())?;
            match paths.iter().find_map(|path| naming.get(&self.target(path)?)) {
                Some(new) if *new != tokens.source()[bytes.clone()] => edits.push((bytes, new.clone())),
                None if !paths.is_empty() => {
                    return Err(scope.error(format!("`{}` is switched off in this variant", paths[0].join("::")), name));
                }
                _ => {}
            }
        }
        // `scene::frame` becomes `frame`, which a local of that name must not capture.
        let captures = |local: &&usize| edits.iter().any(|(_, new)| new == tokens.text(**local));
        let hiding: Vec<_> = names.local.iter().filter(captures).collect();
        if !hiding.is_empty() {
            let mut taken: FxHashSet<_> = tokens.words().map(str::to_owned).chain(naming.values().cloned()).collect();
            let mut renamed = FxHashMap::default();
            for &local in hiding {
                let new = renamed
                    .entry(tokens.text(local))
                    .or_insert_with(|| crate::text::fresh_name(tokens.text(local), &mut taken));
                edits.push((tokens.span(local), new.clone()));
            }
        }
        Ok(edits)
    }
}
