//! Turns a source with `import` and `@if` into plain WGSL for each variant, by splicing the author's text.

mod conditions;
mod folders;
mod libraries;
mod load;
mod scope;
mod splice;
mod switches;
mod variants;

pub(crate) use libraries::Libraries;

use crate::diagnostic::{Diagnostic, Result};
use crate::input::Input;
use crate::options::Settings;
use crate::source::SourceFile;
use crate::syntax::{Document, ItemKind};
use conditions::Condition;
use load::Module;
use scope::Scope;
use splice::{Graph, Naming};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use tercet_shader_types::Switch;

/// A source file with all that it imports.
pub(crate) struct Program {
    modules: Vec<Module>,
    /// The modules that it needs whole. A material has only the first.
    roots: Vec<usize>,
    naming: Naming,
    switches: variants::Switches,
    /// The length of all that it needs, with every alternative. No variant is longer.
    pub tokens: usize,
    pub has_entry_points: bool,
    /// Whether it is a library that leaves some switches for its users to declare, and so cannot stand alone.
    pub is_incomplete: bool,
}

impl Program {
    pub fn load(
        dependencies: &BTreeMap<String, PathBuf>,
        input: &Input,
        root: Arc<SourceFile>,
        files: &mut Vec<PathBuf>,
    ) -> Result<Self> {
        Self::new(load::load(dependencies, input, root, files)?, vec![0])
    }

    fn new(modules: Vec<Module>, roots: Vec<usize>) -> Result<Self> {
        let scopes: Vec<_> = modules.iter().map(|module| &*module.scope).collect();
        let graph = Graph::new(&scopes, &roots)?;
        let reached = || graph.reached.iter().map(|&(module, item)| scopes[module].item(item));
        let root = &scopes[0].document;
        let has_tree = root.syntax_error().is_none();
        // A file with a syntax error must not pass for an incomplete library, which is never parsed again.
        let has_entry_points = !has_tree || reached().any(|item| item.kind == ItemKind::EntryPoint);

        let mut declared = BTreeMap::new();
        for Module { file, notes, .. } in &modules {
            let mut in_this_file = BTreeSet::new();
            for (name, docs, bytes) in &notes.switches {
                if !in_this_file.insert(name) {
                    let error = Diagnostic::error("switch", format!("the switch `{name}` is declared twice"));
                    return Err(error.at(file.at(bytes.clone()), ""));
                }
                declared.entry(name.clone()).or_insert((docs.clone(), file.at(bytes.clone())));
            }
        }
        // A library's switch is an axis only if it changes something that this material takes from the library.
        let of_roots = roots.iter().flat_map(|&root| &modules[root].notes.switches);
        let mut axes: BTreeSet<&str> = of_roots.map(|(name, ..)| name.as_str()).collect();
        let mut is_incomplete = false;
        for (index, module) in modules.iter().enumerate() {
            let matters = |conditional: &&switches::Conditional| graph.covers(index, conditional.attribute.start);
            let tests = module.conditionals.iter().filter(matters).map(|at| (&at.condition, &at.attribute, true));
            let excludes =
                module.excludes.iter().zip(&module.notes.excludes).map(|(test, bytes)| (test, bytes, index == 0));
            for (condition, bytes, makes_axes) in tests.chain(excludes) {
                for name in condition.switches.iter().map(String::as_str) {
                    if declared.contains_key(name) {
                        axes.extend(makes_axes.then_some(name));
                    } else if has_entry_points {
                        return Err(Diagnostic::error("switch", format!("the switch `{name}` is not declared"))
                            .at(module.file.at(bytes.clone()), "")
                            .suggest(name, declared.keys().map(String::as_str))
                            .help(format_args!("to declare it, write `//! @switch {name} what it does`")));
                    } else {
                        is_incomplete = true;
                    }
                }
            }
        }
        declared.retain(|name, _| axes.contains(name.as_str()));
        let naming = graph.naming();
        let tokens = if has_tree { reached().map(|item| item.tokens.len()).sum() } else { root.tokens().len() };
        Ok(Self { modules, roots, naming, switches: declared, tokens, has_entry_points, is_incomplete })
    }

    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.modules.iter().map(|module| &*module.file)
    }

    pub fn docs(&self) -> &str {
        &self.modules[0].notes.docs
    }

    pub fn switches(&self) -> Vec<Switch> {
        let describe = |(name, (docs, _)): (&String, &(String, _))| {
            let mut switch = Switch::default();
            switch.name.clone_from(name);
            switch.docs.clone_from(docs);
            switch
        };
        self.switches.iter().map(describe).collect()
    }

    /// For each variant to build, the switches that are on.
    pub fn variants(&self, settings: &Settings) -> Result<Vec<Vec<&str>>> {
        let is_on_axes = |exclude: &&Condition| exclude.switches.iter().all(|name| self.switches.contains_key(name));
        let excludes: Vec<_> = self.modules.iter().flat_map(|module| &module.excludes).filter(is_on_axes).collect();
        variants::list(&self.switches, &excludes, settings)
    }

    /// The variant's name, if there are switches.
    pub fn variant_name(&self, on: &[&str]) -> Option<String> {
        (!self.switches.is_empty()).then(|| if on.is_empty() { "default".into() } else { on.join("+") })
    }

    /// The plain WGSL of the variant in which these switches are on.
    pub fn link(&self, on: &[&str]) -> Result<Arc<Document>> {
        let in_variant = |Module { file, scope, conditionals, .. }: &Module| {
            if conditionals.is_empty() {
                return Ok(scope.clone());
            }
            let removed = switches::removed(&file.text, conditionals, on);
            Scope::new(scope.path.clone(), scope.document.clone(), removed).map(Arc::new)
        };
        let scopes = self.modules.iter().map(in_variant).collect::<Result<Vec<_>>>()?;
        let scopes: Vec<&Scope> = scopes.iter().map(Arc::as_ref).collect();
        scopes.iter().try_for_each(|scope| scope.check_imports_are_distinct())?;
        let linked = Graph::new(&scopes, &self.roots)?.splice(&self.naming)?;
        // Plain WGSL comes out as it went in, and need not be parsed again.
        let root = &scopes[0].document;
        Ok(if linked.as_str() == root.text.as_str() { root.clone() } else { Arc::new(Document::new(linked)) })
    }
}
