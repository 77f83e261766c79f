//! naga's module of a text: parsed, validated and pruned, with its errors traced back to the author's files.

mod dead_code;
mod visit;

pub(crate) use visit::{any_component, functions, functions_mut, walk, walk_with_spans};

use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::{Document, MappedText};
use naga::valid::{Capabilities, FunctionInfo, ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Function, Module, WithSpan};
use std::error::Error;
use std::sync::Arc;

/// WebGPU's core language, and immediates. What needs an optional feature of a device is refused.
const CAPABILITIES: Capabilities = Capabilities::MULTISAMPLED_SHADING
    .union(Capabilities::CUBE_ARRAY_TEXTURES)
    .union(Capabilities::LINEAR_INTERPOLATION)
    .union(Capabilities::IMMEDIATES);

/// A valid module. Clones share it.
#[derive(Clone)]
pub(crate) struct Validated {
    pub module: Arc<Module>,
    pub info: Arc<ModuleInfo>,
}

/// Why the validator refuses a module.
pub(crate) type Invalid = Box<WithSpan<ValidationError>>;

pub(crate) fn parse(text: &MappedText) -> Result<Module> {
    naga::front::wgsl::parse_str(text.as_str()).map_err(|error| {
        let mut diagnostic = Diagnostic::error("wgsl", error.message());
        for (span, label) in error.labels() {
            diagnostic = diagnostic.at(text.locate_span(span), label);
        }
        error.notes().fold(diagnostic, Diagnostic::note)
    })
}

impl Validated {
    pub fn new(module: Arc<Module>) -> std::result::Result<Self, Invalid> {
        let info = Validator::new(ValidationFlags::all(), CAPABILITIES).validate(&module)?;
        Ok(Self { module, info: Arc::new(info) })
    }

    /// The module without the branches that cannot run, and without what no entry point then uses.
    pub fn without_dead_code(&self, document: &Document) -> Result<Self> {
        let mut module = Module::clone(&self.module);
        dead_code::remove(&mut module);
        Self::new(Arc::new(module)).map_err(|error| describe(&error, document))
    }

    /// Entry points included.
    pub fn functions(&self) -> impl Iterator<Item = (&Function, &FunctionInfo)> {
        let called = self.module.functions.iter().map(|(handle, function)| (function, &self.info[handle]));
        let entry_points = self.module.entry_points.iter().enumerate();
        called.chain(entry_points.map(|(index, entry)| (&entry.function, self.info.get_entry_point(index))))
    }
}

/// naga goes from the function inwards. The innermost cause and place say the most, so they come first.
pub(crate) fn describe(error: &Invalid, document: &Document) -> Diagnostic {
    let outermost: &dyn Error = error.as_inner();
    let causes: Vec<_> = std::iter::successors(Some(outermost), |&cause| cause.source()).collect();
    let mut causes = causes.iter().rev().map(|cause| without_handles(&cause.to_string()));
    let innermost = error.spans().filter_map(|(span, _)| document.text.locate_span(*span)).last();
    let location = innermost.or_else(|| match error.as_inner() {
        ValidationError::EntryPoint { name, .. } => document.locate_name(document.item_named(name)?),
        _ => None,
    });
    let diagnostic = Diagnostic::error("wgsl", causes.next().unwrap_or_default()).at(location, "");
    causes.fold(diagnostic, Diagnostic::note)
}

/// Drops the likes of `[12]`: indices into naga's arenas, which mean nothing to an author.
fn without_handles(message: &str) -> String {
    let is_handle = |word: &str| {
        word.strip_prefix('[').and_then(|word| word.strip_suffix(']')).is_some_and(|n| n.parse::<u32>().is_ok())
    };
    message.split(' ').filter(|word| !is_handle(word)).collect::<Vec<_>>().join(" ")
}
