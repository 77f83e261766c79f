//! One variant of a material: as it goes through the [steps](crate::steps), and as they leave it for the writers.

mod unit;

pub(crate) use unit::{Renames, Unit};

use crate::diagnostic::Diagnostic;
use crate::ir::Validated;
use crate::source::Location;
use crate::syntax::{Document, ItemKind, MappedText};
use std::sync::Arc;

/// Its modules have no overrides, and call everything by its author's name.
pub(crate) struct VariantModule {
    /// None if the material has no switches.
    pub name: Option<String>,
    /// The text before any step, where comments and declarations are looked up.
    pub linked: Arc<Document>,
    /// After the first stage of the steps. Placing the parameters goes on from here.
    pub prepared: Arc<Unit>,
    /// The text that the modules were read from.
    pub finished: Arc<Unit>,
    /// All that it declares.
    pub declared: Validated,
    /// Only what can run.
    pub live: Validated,
}

impl VariantModule {
    /// What the spans in the modules refer to.
    pub fn text(&self) -> &MappedText {
        &self.finished.document.text
    }

    /// Where the author declared this name at module scope.
    pub fn declaration(&self, name: &str) -> Option<Location> {
        self.linked.locate_name(self.linked.item_named(name)?)
    }

    /// The names of the overrides that it had.
    pub fn overrides(&self) -> impl Iterator<Item = &str> {
        let overrides = self.linked.items().iter().filter(|item| item.kind == ItemKind::Override);
        overrides.map(|item| self.linked.name_of(item))
    }

    /// Says that the diagnostic is about this variant.
    pub fn blame(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.for_variant(self.name.as_deref())
    }
}
