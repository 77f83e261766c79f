//! One variant on its way through the compiler.

use crate::diagnostic::{Diagnostic, Result};
use crate::module::{Parsed, parse};
use crate::text::Spliced;
use crate::{
    aliases, limits, loads, overrides, pointers, prune, seeming_constants, shadowing, shifts, signed_coordinates,
    spelling, zero_arguments, zero_values,
};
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
    pub fn new(variant: Option<String>, text: Spliced, settings: &[Setting]) -> Result<Self> {
        // naga may have refused it only for taking an alias for a type of its own.
        Self::as_written(variant.clone(), text.clone(), settings)
            .or_else(|error| Self::as_written(variant, aliases::expand_unparsed(&text).ok_or(error)?, settings))
    }

    fn as_written(variant: Option<String>, mut text: Spliced, settings: &[Setting]) -> Result<Self> {
        limits::check_expansion(&text)?;
        text = spelling::without_statement_diagnostics(&text).unwrap_or(text);
        text = zero_arguments::evaluate(&text).unwrap_or(text);
        let mut module = read(&mut text)?;
        if let Some(respelled) = spelling::return_after_endless_loops(&text, &module) {
            text = respelled;
            module = parse(&text)?;
        }
        let mut declared = validate(module, &mut text)?;
        let overrides: Vec<_> = declared.module.overrides.iter().filter_map(|(_, found)| found.name.clone()).collect();
        if !overrides.is_empty() {
            text = overrides::resolve(&text, &declared, settings)?;
            declared = validate(read(&mut text)?, &mut text)?;
        }
        limits::check_types(&declared.module, &text)?;
        let live = prune::run(&declared, &text)?;
        Ok(Self { variant, text, declared, live, overrides, for_naga: OnceLock::new() })
    }

    /// The same program in a form that naga can write as SPIR-V, for us and inside wgpu.
    pub fn for_naga(&self) -> Result<&Self> {
        let rewrite = || {
            let Some(text) = self.next_rewrite()? else { return Ok(None) };
            Ok(Some(Box::new(Self::new(self.variant.clone(), text, &[])?)))
        };
        match self.for_naga.get_or_init(rewrite) {
            Ok(None) => Ok(self),
            Ok(Some(rewritten)) => rewritten.for_naga(),
            Err(error) => Err(Diagnostic::clone(error)),
        }
    }

    /// The text after the first rewrite that finds something to change.
    fn next_rewrite(&self) -> Result<Option<Spliced>> {
        let Self { text, declared, .. } = self;
        // First, since the others write predeclared names.
        if let Some(renamed) = shadowing::rename(text) {
            return Ok(Some(renamed));
        }
        Ok(pointers::rewrite(text, declared)?
            .or_else(|| loads::clamp(text, declared))
            .or_else(|| signed_coordinates::convert(text, declared))
            .or_else(|| aliases::expand(text, declared))
            .or_else(|| shifts::wrap_counts(text, declared))
            .or_else(|| spelling::usual_interpolations(text)))
    }
}

/// Parses `text`, and respells it if naga has miscounted the lanes of a constant.
fn read(text: &mut Spliced) -> Result<naga::Module> {
    let module = parse(text)?;
    let Some(respelled) = zero_values::evaluate_parts(text, &module) else { return Ok(module) };
    *text = respelled;
    parse(text)
}

/// Respells `text` if naga refuses it for an operand that only seems constant.
fn validate(module: naga::Module, text: &mut Spliced) -> Result<Parsed> {
    Parsed::validate(module, text).or_else(|error| {
        *text = seeming_constants::hide(text, &parse(text)?).ok_or(error)?;
        Parsed::new(text)
    })
}
