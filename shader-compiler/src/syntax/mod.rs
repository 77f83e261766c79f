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
pub(crate) use walk::{Call, Contents};

use crate::source::Location;
use std::ops::Range;
use std::sync::OnceLock;
use wgsl_parse::syntax::{GlobalDeclaration, ImportStatement};

/// A text with its tokens and its syntax tree, each made when it is first needed.
///
/// One with a [syntax error](Self::syntax_error) has tokens, but no items and no contents.
pub(crate) struct Document {
    pub text: MappedText,
    tokens: OnceLock<Tokens>,
    parsed: OnceLock<(parser::Parsed, Vec<Item>)>,
}

impl Document {
    pub fn new(text: MappedText) -> Self {
        Self { text, tokens: OnceLock::new(), parsed: OnceLock::new() }
    }

    pub fn tokens(&self) -> &Tokens {
        self.tokens.get_or_init(|| Tokens::new(self.text.as_str()))
    }

    fn parsed(&self) -> &(parser::Parsed, Vec<Item>) {
        self.parsed.get_or_init(|| {
            let parsed = parser::parse(self.tokens());
            let items = items::list(self.tokens(), &parsed.tree);
            (parsed, items)
        })
    }

    /// Whether it keeps to the grammar of the specification, which is stricter than naga's.
    pub fn is_standard(&self) -> bool {
        self.parsed().0.is_standard
    }

    /// Why it has no tree.
    pub fn syntax_error(&self) -> Option<&wgsl_parse::Error> {
        self.parsed().0.error.as_ref()
    }

    /// All that stands at module scope, in order.
    pub fn items(&self) -> &[Item] {
        &self.parsed().1
    }

    /// The import statements, which are the first items.
    pub fn imports(&self) -> &[ImportStatement] {
        &self.parsed().0.tree.imports
    }

    /// The item's part of the tree, unless it is an import or a directive.
    pub fn node(&self, item: &Item) -> Option<&GlobalDeclaration> {
        Some(self.parsed().0.tree.global_declarations[item.node?].node())
    }

    /// What an item declares; empty if it declares nothing.
    pub fn name_of(&self, item: &Item) -> &str {
        item.name.map_or("", |name| self.tokens().text(name))
    }

    pub fn item_named(&self, name: &str) -> Option<&Item> {
        self.items().iter().find(|item| self.name_of(item) == name)
    }

    /// Where the author wrote these tokens.
    pub fn locate(&self, tokens: Range<usize>) -> Option<Location> {
        self.text.locate(self.tokens().bytes(tokens))
    }

    /// Where the author wrote the name that an item declares.
    pub fn locate_name(&self, item: &Item) -> Option<Location> {
        self.text.locate(self.tokens().span(item.name?))
    }
}

#[cfg(test)]
impl Document {
    pub fn of(source: &str) -> Self {
        let file = crate::source::SourceFile { path: "test.wgsl".into(), text: source.into() };
        Self::new(MappedText::of(&file.into()))
    }
}
