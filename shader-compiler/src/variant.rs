//! One variant of a material: as it goes through the [steps](crate::steps), and as they leave it for the writers.

use crate::diagnostic::{Diagnostic, Result};
use crate::ir::{self, Invalid, Validated, functions_mut};
use crate::syntax::{Document, ItemKind, MappedText};
use naga::Module;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

/// For each name that a step gave to one of the author's declarations, the author's name for it.
pub(crate) type Renames = FxHashMap<String, String>;

/// A translation unit between two steps: its text, and what the two parsers make of it.
///
/// Each reading is made when it is first asked for, and kept. So a step that changes nothing costs no parse.
pub(crate) struct Unit {
    pub document: Arc<Document>,
    pub renames: Renames,
    module: OnceLock<Result<Arc<Module>>>,
    validated: OnceLock<std::result::Result<Validated, Invalid>>,
}

impl Unit {
    pub fn new(document: Arc<Document>, renames: Renames) -> Self {
        Self { document, renames, module: OnceLock::new(), validated: OnceLock::new() }
    }

    /// What naga's parser makes of it, which may be invalid.
    pub fn module(&self) -> Result<&Arc<Module>> {
        self.module.get_or_init(|| ir::parse(&self.document.text).map(Arc::new)).as_ref().map_err(Clone::clone)
    }

    /// The verdict of naga's validator, if its parser accepts the text.
    pub fn validation(&self) -> Result<std::result::Result<&Validated, &Invalid>> {
        let module = self.module()?;
        Ok(self.validated.get_or_init(|| Validated::new(module.clone())).as_ref())
    }

    pub fn validated(&self) -> Result<&Validated> {
        self.validation()?.map_err(|error| ir::describe(error, &self.document))
    }

    /// What the author calls the declaration that has this name in the text.
    pub fn authors_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.renames.get(name).map_or(name, String::as_str)
    }

    /// The valid module with the author's names put back, which reflection and GLSL must show.
    pub fn with_authors_names(&self) -> Result<Validated> {
        let validated = self.validated()?;
        if self.renames.is_empty() {
            return Ok(validated.clone());
        }
        let restore = |name: &mut String| *name = self.authors_name(name).to_owned();
        let mut module = Module::clone(&validated.module);
        module.constants.iter_mut().flat_map(|(_, constant)| &mut constant.name).for_each(restore);
        module.global_variables.iter_mut().flat_map(|(_, global)| &mut global.name).for_each(restore);
        for function in functions_mut(&mut module) {
            function.name.iter_mut().for_each(restore);
            function.arguments.iter_mut().flat_map(|argument| &mut argument.name).for_each(restore);
            function.local_variables.iter_mut().flat_map(|(_, local)| &mut local.name).for_each(restore);
            function.named_expressions.values_mut().for_each(restore);
        }
        for (handle, ty) in validated.module.types.iter() {
            if let Some(name) = ty.name.as_ref().and_then(|name| self.renames.get(name)) {
                module.types.replace(handle, naga::Type { name: Some(name.clone()), inner: ty.inner.clone() });
            }
        }
        Ok(Validated { module: Arc::new(module), info: validated.info.clone() })
    }
}

/// Its modules have no overrides, and call everything by its author's name.
#[derive(Clone)]
pub(crate) struct VariantModule {
    /// None if the material has no switches.
    pub name: Option<String>,
    /// The text before any step, where comments and declarations are looked up.
    pub linked: Arc<Document>,
    /// With its overrides resolved. Placing the parameters goes on from here.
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

impl std::fmt::Debug for VariantModule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name.as_deref().unwrap_or("default"))
    }
}
