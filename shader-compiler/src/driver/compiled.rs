//! The result of compiling one source file.

use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::rust::Interface;
use crate::slots::{Places, SlotLock};
use std::path::PathBuf;
use std::sync::Arc;
use tercet_shader_types::Material;

/// What came of one source file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compiled {
    /// Absent if the file is a library, or if a fault stopped all of it. A target that refuses an entry point gives
    /// an error but leaves the rest here.
    pub material: Option<Arc<Material>>,
    /// Errors, warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
    /// The file and all that it imports, as far as they could be read.
    pub files: Vec<PathBuf>,
    pub(super) places: Places,
    /// Present if `Build` asked for it.
    pub(super) interface: Option<Arc<Interface>>,
}

impl Compiled {
    /// The diagnostics that are errors.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity() == Severity::Error)
    }

    /// The material, or the first error. A library is an error here.
    pub fn into_result(self) -> Result<Arc<Material>> {
        if let Some(error) = self.errors().next() {
            return Err(error.clone());
        }
        let library = Diagnostic::error("library", "the file has no entry point");
        self.material.ok_or_else(|| self.files.iter().fold(library, |error, file| error.in_file(file)))
    }
}

impl SlotLock {
    /// Takes over the places of a material that has compiled. Those of other materials stay.
    pub fn record(&mut self, compiled: &Compiled) {
        if let Some(material) = &compiled.material {
            self.set_places(&material.name, compiled.places.clone());
        }
    }
}
