//! The way from one source file to a material: link each variant, take it through the steps, place the parameters,
//! reflect, and write each target.

use super::origin::Origin;
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::input::Input;
use crate::link::Program;
use crate::options::Options;
use crate::reflect::Uniform;
use crate::slots::{self, Kept, Locks, Places, Table};
use crate::source::SourceFile;
use crate::steps::{self, Placement};
use crate::variant::VariantModule;
use crate::{emit, limits, reflect, rules, rust};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use tercet_shader_types::{Material, MaterialData};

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
    pub(super) origin: Origin,
    /// Present if `Build` asked for it.
    pub(super) interface: Option<Arc<rust::Interface>>,
    /// Present if parity asked for it.
    pub(super) linked: Option<Arc<(Options, Vec<VariantModule>)>>,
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

pub(super) fn run(
    options: &Options,
    locks: &Locks,
    input: &Input,
    file: Arc<SourceFile>,
    out: &mut Compiled,
) -> Result<()> {
    let program = Program::load(&options.dependencies, input, file, &mut out.files)?;
    out.origin.add_sources(program.files());
    if program.is_incomplete {
        return Ok(());
    }
    let combinations = program.variants(&options.settings)?;
    limits::check_total(program.tokens, combinations.len())?;
    let results: Vec<_> = combinations.par_iter().map(|on| build_variant(options, &program, on)).collect();
    out.diagnostics.extend(results.iter().filter_map(|result| result.as_ref().err().cloned()));
    let (variants, uniforms): (Vec<_>, Vec<_>) = results.into_iter().flatten().unzip();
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
        Some(places) => Kept::new(places.clone()),
        None if table.blocks.is_empty() && !options.locked => Kept::default(),
        None => Kept::find(locks, input)?,
    };
    let (material, diagnostics) = assemble(options, &base, &variants, &uniforms, &mut table, &kept)?;
    out.places = table.places();
    kept.check(locks, &table)?;
    if options.locked {
        kept.check_locked(&base.name, &table)?;
    }
    out.origin.kept = kept.places;
    out.diagnostics.extend(table.diagnostics(options.profile).into_iter().chain(diagnostics));
    if options.for_rust {
        out.interface = Some(Arc::new(rust::Interface::new(&variants, uniforms, table)?));
    }
    let material = Material::try_from(material).expect("the compiler's reflection agrees with its code");
    out.material = Some(Arc::new(material));
    out.linked = options.keep_linked.then(|| Arc::new((options.clone(), variants)));
    Ok(())
}

/// Places the parameters, keeping the places in `kept`, and adds the reflection and the code to `base`.
pub(super) fn assemble(
    options: &Options,
    base: &MaterialData,
    variants: &[VariantModule],
    uniforms: &[Vec<Uniform>],
    table: &mut Table,
    kept: &Kept,
) -> Result<(MaterialData, Vec<Diagnostic>)> {
    // If the profile has too few rows, baking gives it a second try.
    loop {
        table.allocate(&base.name, variants, kept)?;
        let placed = place_all(variants, uniforms, table)?;
        let mut material = base.clone();
        material.bindings = reflect::bindings(&placed, uniforms)?;
        material.immediates = reflect::immediates(uniforms);
        table.describe(&mut material);
        let mut diagnostics = emit::run(options, &placed, &mut material);
        slots::note_unread(&placed, &mut material);
        let has_too_many_rows = slots::check_budgets(options, &placed, &mut material, &mut diagnostics);
        if !(has_too_many_rows && table.bake()) {
            return Ok((material, diagnostics));
        }
    }
}

/// The variant in which these switches are on, and its uniforms as the author declared them.
pub(super) fn build_variant(
    options: &Options,
    program: &Program,
    on: &[&str],
) -> Result<(VariantModule, Vec<Uniform>)> {
    let name = program.variant_name(on);
    let blame = |error: Diagnostic| error.for_variant(name.as_deref());
    let linked = program.link(on).map_err(blame)?;
    let variant = steps::build(name.clone(), linked, &options.settings).map_err(blame)?;
    rules::check(&variant).map_err(blame)?;
    let uniforms = reflect::uniforms(&variant).map_err(blame)?;
    Ok((variant, uniforms))
}

/// The variants, reading their parameters where the table has them.
fn place_all(variants: &[VariantModule], uniforms: &[Vec<Uniform>], table: &Table) -> Result<Vec<VariantModule>> {
    if table.blocks.is_empty() {
        return Ok(variants.to_vec());
    }
    let place = |(index, variant): (usize, &VariantModule)| {
        let placement = Placement { table, variant: index as u32, uniforms: &uniforms[index] };
        steps::place_parameters(variant, &placement).map_err(|error| variant.blame(error))
    };
    // All are run, so that the error is that of the first variant, whichever thread is faster.
    let results: Vec<_> = variants.par_iter().enumerate().map(place).collect();
    results.into_iter().collect()
}
