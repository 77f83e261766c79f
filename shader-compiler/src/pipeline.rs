//! The steps from one source file to a material, in order.

use crate::diagnostic::{Diagnostic, Result};
use crate::draft::Draft;
use crate::link::Program;
use crate::reflect::Uniform;
use crate::slots::{self, Places, SlotLock, Table};
use crate::source::SourceFile;
use crate::{Compiled, Compiler, Input, emit, limits, reflect, rust};
use rayon::prelude::*;
use std::sync::Arc;
use tercet_shader_types::{Material, MaterialData};

pub(crate) fn run(compiler: &Compiler, input: &Input, file: Arc<SourceFile>, out: &mut Compiled) -> Result<()> {
    let program = Program::load(compiler, input, file, &mut out.files)?;
    if program.is_incomplete {
        return Ok(());
    }
    let variants = program.variants(&compiler.settings)?;
    limits::check_total(program.tokens, variants.len())?;
    let draft = |on: &Vec<&str>| {
        let name = program.variant_name(on);
        let steps = || {
            let draft = Draft::new(name.clone(), program.link(on)?, &compiler.settings)?;
            Ok((reflect::uniforms(&draft)?, draft))
        };
        steps().map_err(|error: Diagnostic| error.for_variant(name.as_deref()))
    };
    let (mut uniforms, mut drafts) = (Vec::new(), Vec::new());
    for result in variants.par_iter().map(draft).collect::<Vec<_>>() {
        match result {
            Ok((declared, draft)) => {
                uniforms.push(declared);
                drafts.push(draft);
            }
            Err(error) => out.diagnostics.push(error),
        }
    }
    if drafts.len() < variants.len() || !program.has_entry_points {
        return Ok(());
    }

    let mut base = MaterialData::default();
    (base.name, base.docs, base.switches) = (input.name(), program.docs().to_owned(), program.switches());
    base.overrides = drafts.iter().flat_map(|draft| draft.overrides.iter().cloned()).collect();
    base.overrides.sort();
    base.overrides.dedup();
    let mut table = Table::new(&drafts, &uniforms)?;
    let kept = match &compiler.places {
        Some(places) => places.clone(),
        None if table.blocks.is_empty() && !compiler.locked => Places::new(),
        None => SlotLock::read(input.package.join(SlotLock::FILE_NAME))?.into_places(&base.name),
    };
    table.allocate(&base.name, &drafts, &kept)?;
    let mut attempt = finish(compiler, &base, &drafts, &uniforms, &table)?;
    if attempt.has_too_many_rows && table.bake() {
        table.allocate(&base.name, &drafts, &kept)?;
        attempt = finish(compiler, &base, &drafts, &uniforms, &table)?;
    }
    out.places = table.places();
    if compiler.locked {
        slots::check_lock(&kept, &base.name, &table)?;
    }
    out.diagnostics.extend(table.remarks(compiler).into_iter().chain(attempt.diagnostics));
    if compiler.for_rust {
        out.interface = Some(Arc::new(rust::Interface::new(&drafts, uniforms, table)?));
    }
    let material = Material::try_from(attempt.material).expect("the compiler's reflection agrees with its code");
    out.material = Some(Arc::new(material));
    Ok(())
}

struct Attempt {
    material: MaterialData,
    diagnostics: Vec<Diagnostic>,
    has_too_many_rows: bool,
}

/// Everything after the parameters are placed, which baking makes us repeat.
fn finish(
    compiler: &Compiler,
    base: &MaterialData,
    drafts: &[Draft],
    uniforms: &[Vec<Uniform>],
    table: &Table,
) -> Result<Attempt> {
    let rewritten: Vec<Draft>;
    let drafts = if table.blocks.is_empty() {
        drafts
    } else {
        let rewrite = |(variant, draft): (usize, &Draft)| {
            let text = slots::rewrite(table, variant as u32, &draft.text, &uniforms[variant]);
            Draft::new(draft.variant.clone(), text, &[]).map_err(|error| error.for_variant(draft.variant.as_deref()))
        };
        rewritten =
            drafts.par_iter().enumerate().map(rewrite).collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
        &rewritten
    };
    let mut material = base.clone();
    material.bindings = reflect::bindings(drafts, uniforms)?;
    material.immediates = reflect::immediates(uniforms);
    table.describe(&mut material);
    let mut diagnostics = emit::run(compiler, drafts, &mut material);
    let has_too_many_rows =
        compiler.profile.is_some_and(|profile| slots::check_budgets(profile, drafts, &mut material, &mut diagnostics));
    Ok(Attempt { material, diagnostics, has_too_many_rows })
}
