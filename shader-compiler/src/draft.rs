//! One variant on its way through the compiler.

use crate::diagnostic::{Diagnostic, Result};
use crate::module::{Parsed, parse};
use crate::text::Spliced;
use crate::{limits, loads, overrides, pointers, prune, seeming_constants, shifts, spelling};
use std::sync::OnceLock;
use tercet_shader_types::Setting;

pub(crate) struct Draft {
    /// The variant's name, if the material has switches.
    pub variant: Option<String>,
    /// Plain WGSL, without overrides.
    pub text: Spliced,
    /// All that the text declares.
    pub declared: Parsed,
    /// Only what can run.
    pub live: Parsed,
    /// The names of the overrides that it had.
    pub overrides: Vec<String>,
    for_naga: OnceLock<Result<Option<Box<Draft>>>>,
}

impl Draft {
    pub fn new(variant: Option<String>, mut text: Spliced, settings: &[Setting]) -> Result<Self> {
        limits::check_expansion(&text)?;
        text = spelling::without_statement_diagnostics(&text).unwrap_or(text);
        let mut module = parse(&text)?;
        if let Some(respelled) = spelling::return_after_endless_loops(&text, &module) {
            text = respelled;
            module = parse(&text)?;
        }
        let mut declared = validate(module, &mut text)?;
        let overrides: Vec<_> = declared.module.overrides.iter().filter_map(|(_, found)| found.name.clone()).collect();
        if !overrides.is_empty() {
            text = overrides::resolve(&text, &declared, settings)?;
            declared = validate(parse(&text)?, &mut text)?;
        }
        limits::check_types(&declared.module, &text)?;
        let live = prune::run(&declared, &text)?;
        Ok(Self { variant, text, declared, live, overrides, for_naga: OnceLock::new() })
    }

    /// The same program in a form that naga can write as SPIR-V, for us and inside wgpu.
    pub fn for_naga(&self) -> Result<&Self> {
        let rewrite = || {
            let rewritten = pointers::rewrite(&self.text, &self.declared)?;
            let rewritten = rewritten.or_else(|| loads::clamp(&self.text, &self.declared));
            let rewritten = rewritten.or_else(|| shifts::wrap_counts(&self.text, &self.declared));
            let Some(text) = rewritten.or_else(|| spelling::usual_interpolations(&self.text)) else { return Ok(None) };
            Ok(Some(Box::new(Self::new(self.variant.clone(), text, &[])?)))
        };
        match self.for_naga.get_or_init(rewrite) {
            Ok(None) => Ok(self),
            Ok(Some(rewritten)) => rewritten.for_naga(),
            Err(error) => Err(Diagnostic::clone(error)),
        }
    }
}

/// Respells `text` if naga refuses it for an operand that only seems constant.
fn validate(module: naga::Module, text: &mut Spliced) -> Result<Parsed> {
    Parsed::validate(module, text).or_else(|error| {
        *text = seeming_constants::hide(text, &parse(text)?).ok_or(error)?;
        Parsed::new(text)
    })
}
