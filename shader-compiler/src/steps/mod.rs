//! The steps that take one variant from linked WGSL to the modules that the writers read, in order.
//!
//! A step reads a [`Unit`] and asks a [`Rewrite`] for edits to its text. It runs once, so it deals with nested cases
//! itself. Working on the text serves every target at once, WGSL included.

mod discards;
mod flat_immediates;
mod float_builtins;
mod indices;
mod integer_selects;
mod min_max;
mod naga_workarounds;
mod overrides;
mod parentheses;
mod rewrite;
mod shadowing;
mod slots;
#[cfg(test)]
mod testing;
mod texture_bounds;
mod writes;

pub(crate) use slots::Placement;

use crate::diagnostic::Result;
use crate::ir::{self, Validated};
use crate::options::Settings;
use crate::syntax::{Document, describe_error};
use crate::variant::{Renames, Unit, VariantModule};
use crate::{limits, rules};
use naga_workarounds::{
    aliases, endless_loops, interpolation, long_shifts, nested_vectors, partial_pointers, seeming_constants,
    shift_counts, statement_diagnostics, zero_values,
};
use rewrite::Rewrite;
use std::sync::Arc;

type Step = fn(&Input, &mut Rewrite) -> Result<()>;

/// What a step may read.
struct Input<'a> {
    unit: &'a Unit,
    settings: &'a Settings,
    /// Absent until the parameters have their places.
    placement: Option<&'a Placement<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Judges the author's text, and cures what naga would get wrong as it parses.
    Prepare,
    /// Gives the overrides their values.
    Resolve,
    /// Gives the module that reflection and the GLSL writer read. Parameters are placed by what that module reads, so
    /// a material that has some goes through this stage again, from the same prepared text.
    Finish,
    /// Gives the text for naga's SPIR-V writer, here and inside wgpu. The GLSL writer needs none of it.
    ForNaga,
}

const STEPS: &[(Stage, Step)] = &[
    // On the author's own tokens, before any step adds to them.
    (Stage::Prepare, |input, _| limits::check_declarations(&input.unit.document)),
    // Before naga first parses the text, which it refuses with them.
    (Stage::Prepare, statement_diagnostics::remove),
    // Likewise. No later step has to look through an alias.
    (Stage::Prepare, aliases::expand),
    // After the aliases, which may copy uses of constants, and before naga copies their values.
    (Stage::Prepare, |input, _| limits::check_constants(&input.unit.document)),
    // Before naga first parses the text, since it folds these wrongly as it does.
    (Stage::Prepare, zero_values::expand_arguments),
    // Likewise. After the zero values, which a swizzle would count wrongly.
    (Stage::Prepare, nested_vectors::flatten),
    // Likewise.
    (Stage::Prepare, long_shifts::shorten),
    // Before validation, which fails without the `return`.
    (Stage::Prepare, endless_loops::add_returns),
    // Before validation, whose memory grows with a location's number.
    (Stage::Prepare, |input, _| limits::check_numbers(input.unit.module()?, &input.unit.document)),
    // While errors can still use the author's names, and while overrides are still overrides.
    (Stage::Prepare, check_as_written),
    // While each loop is as the author wrote it.
    (Stage::Prepare, |input, _| rules::check_loops(input.unit.module()?, &input.unit.document.text)),
    // The steps above write no name of their own. Those below may write predeclared ones.
    (Stage::Prepare, shadowing::rename),
    (Stage::Resolve, overrides::resolve),
    (Stage::Finish, slots::read_from_places),
    // These two come after the overrides and the slots, both of which make constants.
    (Stage::Finish, zero_values::expand_lets),
    (Stage::Finish, seeming_constants::hide),
    (Stage::Finish, |input, _| limits::check_types(&input.unit.validated()?.module, &input.unit.document.text)),
    // After the constants are hidden, since it needs a valid module.
    (Stage::Finish, discards::demote),
    (Stage::ForNaga, parentheses::add),
    (Stage::ForNaga, flat_immediates::flatten),
    (Stage::ForNaga, partial_pointers::copy_in_and_out),
    (Stage::ForNaga, shift_counts::wrap),
    // After the pointers, whose new functions index too.
    (Stage::ForNaga, writes::drop_out_of_range),
    // After the writes, which must see each index as it was.
    (Stage::ForNaga, indices::clamp),
    // These two come after the shifts, which have nothing to cure in the functions that they add.
    (Stage::ForNaga, texture_bounds::clamp),
    (Stage::ForNaga, float_builtins::spell_out),
    // After every step that may select vectors.
    (Stage::ForNaga, integer_selects::split),
    // Last, since it reads no module.
    (Stage::ForNaga, interpolation::normalize),
];

/// Takes a linked text through every stage up to [`Stage::Finish`].
pub(crate) fn build(name: Option<String>, linked: Arc<Document>, settings: &Settings) -> Result<VariantModule> {
    let unit = Arc::new(Unit::new(linked.clone(), Renames::default()));
    let prepared = run(Stage::Prepare, unit, settings, None)?;
    finish(name, linked, run(Stage::Resolve, prepared, settings, None)?, None)
}

/// The text after every step but those that resolve overrides and place parameters.
pub(crate) fn corrections_only(linked: Arc<Document>) -> Result<String> {
    let mut unit = Arc::new(Unit::new(linked, Renames::default()));
    for stage in [Stage::Prepare, Stage::Finish, Stage::ForNaga] {
        unit = run(stage, unit, &Settings::new(), None)?;
    }
    Ok(unit.document.text.as_str().to_owned())
}

/// The same variant, reading its parameters where they have been placed.
pub(crate) fn place_parameters(variant: &VariantModule, placement: &Placement) -> Result<VariantModule> {
    finish(variant.name.clone(), variant.linked.clone(), variant.prepared.clone(), Some(placement))
}

fn finish(
    name: Option<String>,
    linked: Arc<Document>,
    prepared: Arc<Unit>,
    placement: Option<&Placement>,
) -> Result<VariantModule> {
    let finished = run(Stage::Finish, prepared.clone(), &Settings::new(), placement)?;
    let declared = finished.with_authors_names()?;
    let live = declared.without_dead_code(&finished.document)?;
    Ok(VariantModule { name, linked, prepared, finished, declared, live })
}

/// A variant in a form that naga can write as SPIR-V.
pub(crate) struct ForNaga {
    pub wgsl: String,
    /// Only what can run.
    pub live: Validated,
}

pub(crate) fn for_naga(variant: &VariantModule) -> Result<ForNaga> {
    let unit = run(Stage::ForNaga, variant.finished.clone(), &Settings::new(), None)?;
    let is_unchanged = Arc::ptr_eq(&unit, &variant.finished);
    let live = if is_unchanged { variant.live.clone() } else { unit.validated()?.without_dead_code(&unit.document)? };
    Ok(ForNaga { wgsl: unit.document.text.as_str().to_owned(), live })
}

fn run(stage: Stage, mut unit: Arc<Unit>, settings: &Settings, placement: Option<&Placement>) -> Result<Arc<Unit>> {
    for (_, step) in STEPS.iter().filter(|(of, _)| *of == stage) {
        let mut rewrite = Rewrite::new(&unit);
        step(&Input { unit: &unit, settings, placement }, &mut rewrite)?;
        if let Some(changed) = rewrite.finish()? {
            unit = Arc::new(changed);
        }
    }
    Ok(unit)
}

/// naga words the errors. wgsl-parse gets a say only if it has no tree for the steps to work on.
fn check_as_written(Input { unit, .. }: &Input, _: &mut Rewrite) -> Result<()> {
    match (unit.validation()?, unit.document.syntax_error()) {
        (Err(error), _) if !seeming_constants::may_cause(error) => Err(ir::describe(error, &unit.document)),
        (_, Some(error)) => Err(describe_error(error, &unit.document.text)),
        _ => Ok(()),
    }
}
