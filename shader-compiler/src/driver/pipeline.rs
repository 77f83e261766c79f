//! The way from one source file to a material: link each variant, take it through the steps, place the parameters,
//! reflect, and write each target.

use super::Compiled;
use crate::diagnostic::{Diagnostic, Result};
use crate::input::Input;
use crate::link::Program;
use crate::options::Options;
use crate::reflect::Uniform;
use crate::slots::{self, Places, SlotLock, Table};
use crate::source::SourceFile;
use crate::steps::{self, Placement};
use crate::variant::VariantModule;
use crate::{emit, limits, reflect, rust};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::sync::Arc;
use tercet_shader_types::{Material, MaterialData};

pub(super) fn run(options: &Options, input: &Input, file: Arc<SourceFile>, out: &mut Compiled) -> Result<()> {
    let program = Program::load(&options.dependencies, input, file, &mut out.files)?;
    if program.is_incomplete {
        return Ok(());
    }
    let combinations = program.variants(&options.settings)?;
    limits::check_total(program.tokens, combinations.len())?;
    let results: Vec<_> = combinations.par_iter().map(|on| build_variant(options, &program, on)).collect();
    let (mut variants, mut uniforms) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok((variant, declared)) => {
                variants.push(variant);
                uniforms.push(declared);
            }
            Err(error) => out.diagnostics.push(error),
        }
    }
    if variants.len() < combinations.len() || !program.has_entry_points {
        return Ok(());
    }

    let mut base = MaterialData::default();
    base.name = input.name();
    base.docs = program.docs().to_owned();
    base.switches = program.switches();
    let overrides: BTreeSet<_> = variants.iter().flat_map(VariantModule::overrides).collect();
    base.overrides = overrides.into_iter().map(str::to_owned).collect();

    let mut table = Table::new(&variants, &uniforms)?;
    let kept = match &options.places {
        Some(places) => places.clone(),
        None if table.blocks.is_empty() && !options.locked => Places::new(),
        None => SlotLock::read(input.package.join(SlotLock::FILE_NAME))?.into_places(&base.name),
    };
    table.allocate(&base.name, &variants, &kept)?;
    let mut attempt = finish(options, &base, &variants, &uniforms, &table)?;
    if attempt.has_too_many_rows && table.bake() {
        table.allocate(&base.name, &variants, &kept)?;
        attempt = finish(options, &base, &variants, &uniforms, &table)?;
    }
    out.places = table.places();
    if options.locked {
        slots::check_lock(&kept, &base.name, &table)?;
    }
    out.diagnostics.extend(table.diagnostics(options.profile).into_iter().chain(attempt.diagnostics));
    if options.for_rust {
        out.interface = Some(Arc::new(rust::Interface::new(&variants, uniforms, table)?));
    }
    let material = Material::try_from(attempt.material).expect("the compiler's reflection agrees with its code");
    out.material = Some(Arc::new(material));
    Ok(())
}

/// The variant in which these switches are on, and its uniforms as the author declared them.
fn build_variant(options: &Options, program: &Program, on: &[&str]) -> Result<(VariantModule, Vec<Uniform>)> {
    let name = program.variant_name(on);
    let build = || {
        let variant = steps::build(name.clone(), program.link(on)?, &options.settings)?;
        let uniforms = reflect::uniforms(&variant)?;
        Ok((variant, uniforms))
    };
    build().map_err(|error: Diagnostic| error.for_variant(name.as_deref()))
}

struct Attempt {
    material: MaterialData,
    diagnostics: Vec<Diagnostic>,
    has_too_many_rows: bool,
}

/// Everything after the parameters are placed, which baking makes us repeat.
fn finish(
    options: &Options,
    base: &MaterialData,
    variants: &[VariantModule],
    uniforms: &[Vec<Uniform>],
    table: &Table,
) -> Result<Attempt> {
    let placed: Vec<VariantModule>;
    let variants = if table.blocks.is_empty() {
        variants
    } else {
        let place = |(index, variant): (usize, &VariantModule)| {
            let placement = Placement { table, variant: index as u32, uniforms: &uniforms[index] };
            steps::place_parameters(variant, &placement).map_err(|error| variant.blame(error))
        };
        // All are run, so that the error is that of the first variant, whichever thread is faster.
        let results: Vec<_> = variants.par_iter().enumerate().map(place).collect();
        placed = results.into_iter().collect::<Result<_>>()?;
        &placed
    };
    let mut material = base.clone();
    material.bindings = reflect::bindings(variants, uniforms)?;
    material.immediates = reflect::immediates(uniforms);
    table.describe(&mut material);
    let mut diagnostics = emit::run(options, variants, &mut material);
    let has_too_many_rows =
        options.profile.is_some_and(|profile| slots::check_budgets(profile, variants, &mut material, &mut diagnostics));
    Ok(Attempt { material, diagnostics, has_too_many_rows })
}
