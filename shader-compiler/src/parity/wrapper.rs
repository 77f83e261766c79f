//! Edits to linked WGSL: turning an entry point into a function, so that a new entry point can call it.

use crate::diagnostic::{Diagnostic, Result};
use crate::options::Settings;
use crate::syntax::{Document, Edit, Item, ItemKind, MappedText};
use naga::common::wgsl::TypeContext;
use naga::{Module, ScalarKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// A linked text, with the edits and the declarations that are to be added to it.
pub(crate) struct Edited<'a> {
    pub document: &'a Document,
    edits: Vec<Edit>,
    appended: String,
}

/// An entry point that has become a function.
pub(super) struct Callee {
    /// Its attributes, such as `@fragment`.
    pub attributes: String,
    /// Its parameters, with their attributes and a comma after each.
    pub parameters: String,
    /// `-> @location(0) vec4f`, or nothing.
    pub result: String,
    /// The expression that calls it.
    pub call: String,
}

impl<'a> Edited<'a> {
    /// With no functions but these entry points and what they call, since each costs time to compile.
    pub fn keeping(document: &'a Document, entries: &[&str]) -> Self {
        let called: FxHashSet<_> = called(document, entries).iter().map(|item| item.keyword).collect();
        let is_other = |item: &&Item| is_function(item) && !called.contains(&item.keyword);
        let removal = |item: &Item| (document.tokens().bytes_with_docs(item.tokens.clone()), String::new());
        let edits = document.items().iter().filter(is_other).map(removal).collect();
        Self { document, edits, appended: String::new() }
    }

    pub(super) fn insert(&mut self, byte: usize, text: impl Into<String>) {
        self.edits.push((byte..byte, text.into()));
    }

    fn replace(&mut self, tokens: Range<usize>, text: impl Into<String>) {
        if !tokens.is_empty() {
            self.edits.push((self.document.tokens().bytes(tokens), text.into()));
        }
    }

    pub fn append(&mut self, declarations: &str) {
        self.appended += "\n";
        self.appended += declarations;
    }

    /// Renames the entry point, and takes off the attributes that only an entry point may have.
    pub(super) fn demote(&mut self, entry: &str) -> Result<Callee> {
        let (document, tokens) = (self.document, self.document.tokens());
        let is_it = |item: &&Item| item.kind == ItemKind::EntryPoint && document.name_of(item) == entry;
        let found = document.items().iter().find(is_it).and_then(|item| Some((item, item.name?)));
        let (item, name) = found.ok_or_else(|| Diagnostic::error("internal", format!("no entry point `{entry}`")))?;

        let mut attributes = String::new();
        for attribute in tokens.attributes(item.tokens.start).filter(|at| tokens.text(at.start + 1) != "diagnostic") {
            attributes += tokens.slice(attribute.clone());
            attributes += " ";
            self.replace(attribute, "");
        }
        self.replace(name..name + 1, format!("tercet_inner_{entry}"));
        let (mut parameters, mut arguments) = (String::new(), String::new());
        for (index, parameter) in item.members.iter().enumerate() {
            let attributes = parameter.tokens.start..parameter.keyword;
            let written = if attributes.is_empty() { "" } else { tokens.slice(attributes.clone()) };
            let ty = parameter.ty.clone().map_or("", |ty| tokens.slice(ty));
            parameters += &format!("{written} {}: {ty}, ", parameter_name(index));
            arguments += &format!("{}, ", parameter_name(index));
            self.replace(attributes, "");
        }
        let arrow = tokens.after(name + 1);
        let result = item.ty.as_ref().map_or("", |ty| tokens.slice(arrow..ty.end)).to_owned();
        if let Some(ty) = &item.ty {
            self.replace(arrow + 1..ty.start, "");
        }
        Ok(Callee { attributes, parameters, result, call: format!("tercet_inner_{entry}({arguments})") })
    }

    pub fn finish(self) -> Document {
        let mut text = self.document.text.edited(0..self.document.text.as_str().len(), self.edits);
        text.push(&self.appended, None);
        Document::new(text)
    }
}

fn is_function(item: &Item) -> bool {
    matches!(item.kind, ItemKind::Function | ItemKind::EntryPoint)
}

/// These entry points, and the functions whose names they mention, at any depth.
pub(super) fn called<'a>(document: &'a Document, entries: &[&str]) -> Vec<&'a Item> {
    let functions = document.items().iter().filter(|item| is_function(item));
    let mut others: FxHashMap<_, _> = functions.map(|item| (document.name_of(item), item)).collect();
    let mut called: Vec<_> = entries.iter().filter_map(|name| others.remove(name)).collect();
    others.retain(|_, item| item.kind == ItemKind::Function);
    let mut next = 0;
    while let Some(item) = called.get(next) {
        called.extend(item.tokens.clone().filter_map(|token| others.remove(document.tokens().text(token))));
        next += 1;
    }
    called
}

/// What a [`Callee`]'s parameters are called, so that they hide nothing that the caller needs.
pub(super) fn parameter_name(index: usize) -> String {
    format!("tercet_input_{index}")
}

/// `@group @binding` attributes for places that `module` leaves free.
pub(super) fn free_places(module: &Module) -> impl Iterator<Item = String> {
    let places = || module.global_variables.iter().filter_map(|(_, global)| global.binding);
    let is_free = move |&binding: &u32| places().all(|place| (place.group, place.binding) != (0, binding));
    (0..).filter(is_free).map(|binding| format!("@group(0) @binding({binding})"))
}

/// The text with a default for each override that is set, so that wgpu needs to be told nothing more.
///
/// It shares no code with the step that resolves overrides, whose faults it is there to show. `resolved` has them as
/// constants, and gives only their types.
pub(crate) fn with_override_defaults(document: &Document, resolved: &Module, settings: &Settings) -> MappedText {
    let mut edited = Edited { document, edits: Vec::new(), appended: String::new() };
    for item in document.items().iter().filter(|item| item.kind == ItemKind::Override) {
        let name = document.name_of(item);
        let constant = resolved.constants.iter().find(|(_, constant)| constant.name.as_deref() == Some(name));
        let (Some(&[value]), Some((_, constant))) = (settings.get(name).map(Vec::as_slice), constant) else { continue };
        let value = match resolved.types[constant.ty].inner.scalar_kind() {
            Some(ScalarKind::Bool) => (value != 0.0).to_string(),
            Some(ScalarKind::Float) => format!("{value:e}"),
            _ => value.to_string(),
        };
        let ty = resolved.to_ctx().type_to_string(constant.ty);
        edited.replace(item.keyword..item.tokens.end, format!("override {name}: {ty} = {value};"));
    }
    edited.finish().text
}
