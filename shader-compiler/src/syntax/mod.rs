//! Reads WGSL as its author wrote it, with wgsl-parse, and edits it as text.
//!
//! No tree is ever printed. Edits splice the author's own text, so literals, attributes and comments survive, and each
//! byte of the result can be traced to a file and line.

mod items;
mod mapped_text;
mod names;
mod operands;
mod parser;
mod tokens;
mod walk;

pub(crate) use items::{Item, ItemKind};
pub(crate) use mapped_text::{Edit, MappedText};
pub(crate) use names::Names;
pub(crate) use operands::Operands;
pub(crate) use parser::describe_error;
pub(crate) use tokens::Tokens;
pub(crate) use walk::Contents;

use crate::source::Location;
use std::ops::Range;
use std::sync::OnceLock;
use wgsl_parse::syntax::{GlobalDeclaration, ImportStatement};

/// A text with its tokens, and its syntax tree, which is made when it is first needed.
///
/// One with a [syntax error](Self::syntax_error) has tokens, but no items and no contents.
pub(crate) struct Document {
    pub text: MappedText,
    tokens: Tokens,
    parsed: OnceLock<parser::Parsed>,
}

impl Document {
    pub fn new(text: MappedText) -> Self {
        Self { tokens: Tokens::new(text.as_str()), text, parsed: OnceLock::new() }
    }

    pub fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    fn parsed(&self) -> &parser::Parsed {
        self.parsed.get_or_init(|| parser::parse(&self.tokens))
    }

    /// Whether it keeps to the grammar of the specification, which is stricter than naga's.
    pub fn is_standard(&self) -> bool {
        self.parsed().is_standard
    }

    /// Why it has no tree.
    pub fn syntax_error(&self) -> Option<&wgsl_parse::Error> {
        self.parsed().error.as_ref()
    }

    /// All that stands at module scope, in order.
    pub fn items(&self) -> &[Item] {
        &self.parsed().items
    }

    /// The import statements, which are the first items.
    pub fn imports(&self) -> &[ImportStatement] {
        &self.parsed().tree.imports
    }

    /// The item's part of the tree, unless it is an import or a directive.
    pub fn node(&self, item: &Item) -> Option<&GlobalDeclaration> {
        Some(self.parsed().tree.global_declarations[item.node?].node())
    }

    /// What an item declares; empty if it declares nothing.
    pub fn name_of(&self, item: &Item) -> &str {
        item.name.map_or("", |name| self.tokens.text(name))
    }

    /// Where the author wrote these tokens.
    pub fn locate(&self, tokens: Range<usize>) -> Option<Location> {
        self.text.locate(self.tokens.bytes(tokens))
    }

    /// Where the author wrote the name that an item declares.
    pub fn locate_name(&self, item: &Item) -> Option<Location> {
        self.text.locate(self.tokens.span(item.name?))
    }

    /// Where the author declared the function of this name. It needs no tree.
    pub fn locate_function(&self, name: &str) -> Option<Location> {
        let is_it = |&index: &usize| self.tokens.text(index) == name && self.tokens.before(index) == "fn";
        self.text.locate(self.tokens.span((0..self.tokens.len()).find(is_it)?))
    }
}

#[cfg(test)]
impl Document {
    pub fn of(source: &str) -> Self {
        let file = crate::source::SourceFile { path: "test.wgsl".into(), text: source.into() };
        Self::new(MappedText::of(&file.into()))
    }
}
