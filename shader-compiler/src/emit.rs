//! Writes every entry point of every variant for every target, and stores equal outputs once.

use crate::diagnostic::{Diagnostic, Result, Severity, contain_panic};
use crate::glsl::{self, DEFAULT_LOOP_CAP, GlslDiagnostic};
use crate::ir::Validated;
use crate::options::Options;
use crate::steps::{self, ForNaga};
use crate::syntax::Tokens;
use crate::variant::VariantModule;
use crate::{reflect, spirv, uniformity};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tercet_shader_types::code::{Code, CodeId, Output, Source};
use tercet_shader_types::glsl::Glsl;
use tercet_shader_types::wgsl::Wgsl;
use tercet_shader_types::{Language, MaterialData, Profile, Target, Variant};

enum Written {
    Glsl(Box<glsl::Written>),
    Spirv(Vec<u32>),
}

/// Adds the variants and their code to `material`, whose bindings are complete.
pub(crate) fn run(options: &Options, variants: &[VariantModule], material: &mut MaterialData) -> Vec<Diagnostic> {
    let per_entry = || Target::ALL.iter().copied().filter(|target| target.language() != Language::Wgsl);
    let targets: Vec<_> = per_entry().filter(|&target| options.builds(target)).collect();
    let needs_naga = options.builds(Target::Wgsl) || targets.iter().any(|target| target.language() == Language::Spirv);
    let for_naga = |variant| needs_naga.then(|| contain_panic(|| steps::for_naga(variant)));
    let for_naga: Vec<_> = variants.par_iter().map(for_naga).collect();

    // A job is an entry point, by the indices of its variant and of itself.
    let (mut jobs, mut diagnostics, mut sources) = (Vec::new(), Vec::new(), Sources::default());
    for (index, variant) in variants.iter().enumerate() {
        let mut described = Variant::default();
        described.name = variant.name.clone().unwrap_or_else(|| "default".into());
        for entry in 0..variant.declared.module.entry_points.len() {
            let mut entry_point = reflect::entry_point(&variant.declared, entry, material);
            entry_point.code = per_entry().map(|target| (target, Output::NotBuilt)).collect();
            described.entry_points.push(entry_point);
            jobs.push((index, entry));
        }
        match for_naga[index].as_ref().filter(|_| options.builds(Target::Wgsl)) {
            Some(Ok(ForNaga { wgsl, .. })) => {
                described.wgsl = Some(sources.add(Target::Wgsl, &**wgsl, || with_edits(wgsl)))
            }
            Some(Err(error)) => diagnostics.push(variant.blame(error.clone()).for_target(Target::Wgsl)),
            None => {}
        }
        diagnostics.extend(uniformity::warnings(variant));
        material.variants.push(described);
    }
    let write = |&(index, entry): &(usize, usize)| {
        write_entry_point(options, &variants[index], for_naga[index].as_ref(), entry, material, &targets)
    };
    let results: Vec<_> = jobs.par_iter().flat_map_iter(write).collect();

    let outputs = jobs.iter().flat_map(|&job| targets.iter().map(move |&target| (job, target)));
    for (((index, entry), target), written) in outputs.zip(results) {
        let (variant, entry_point) = (&variants[index], &mut material.variants[index].entry_points[entry]);
        let mut report = |diagnostic| diagnostics.push(variant.blame(diagnostic).for_target(target));
        let output = match written {
            Ok(Written::Glsl(mut written)) => {
                for warning in std::mem::take(&mut written.warnings) {
                    let severity = if warning.is_note { Severity::Note } else { Severity::Warning };
                    report(describe(variant, &entry_point.name, severity, warning));
                }
                let found = store_half_verdicts(variant, &entry_point.name, &mut written);
                let name = variant.name.as_deref().unwrap_or("default");
                if options.profile_of(&material.switches, name) == Some(Profile::Mali400) {
                    found.into_iter().for_each(&mut report);
                }
                Output::Glsl(sources.add_glsl(target, *written))
            }
            Ok(Written::Spirv(words)) => {
                let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                Output::Spirv(sources.add(target, bytes, || Source::Spirv(words)))
            }
            Err(mut refusal) => {
                if refusal.line().is_none() {
                    refusal = refusal.at(variant.linked.locate_function(&entry_point.name), "");
                }
                report(refusal.clone().note(format_args!("entry point `{}` is left out there", entry_point.name)));
                Output::Refused(refusal.summary())
            }
        };
        entry_point.code.insert(target, output);
    }
    material.code = sources.code;
    material.code.share_glsl();
    diagnostics
}

/// Finds the places that the wgpu backend edits for some devices, so that it needs no lexer.
pub(crate) fn with_edits(wgsl: &str) -> Source {
    let tokens = Tokens::new(wgsl);
    let spans: Vec<_> = (0..tokens.len()).map(|index| tokens.span(index)).collect();
    Source::Wgsl(Wgsl::new(wgsl.to_owned(), &spans))
}

/// Gives a result for each of `targets`. `for_naga` is present if SPIR-V is among them.
fn write_entry_point(
    options: &Options,
    variant: &VariantModule,
    for_naga: Option<&Result<ForNaga>>,
    entry: usize,
    material: &MaterialData,
    targets: &[Target],
) -> Vec<Result<Written>> {
    let Validated { module, info } = &variant.live;
    let binding_index = &|global| {
        let index = reflect::binding_index(&material.bindings, module, &module.global_variables[global]);
        index.map_or(u32::MAX, |index| index as u32)
    };
    let (loop_cap, ints_as_floats) = (options.loop_cap.unwrap_or(DEFAULT_LOOP_CAP), options.ints_as_floats);
    let mut glsl = glsl::Writer::new(glsl::Request { module, info, entry, binding_index, loop_cap, ints_as_floats });
    let mut write = |target: Target| {
        if let (Language::Spirv, Some(for_naga)) = (target.language(), for_naga) {
            let ForNaga { wgsl, live } = for_naga.as_ref().map_err(Diagnostic::clone)?;
            return spirv::write(live, wgsl, entry).map(Written::Spirv);
        }
        glsl.write(target).map(|written| Written::Glsl(written.into())).map_err(|refusal| {
            let severity =
                if refusal.out_of_scope && !options.names(target) { Severity::Note } else { Severity::Error };
            describe(variant, &module.entry_points[entry].name, severity, refusal.diagnostic)
        })
    };
    targets.iter().map(|&target| contain_panic(|| write(target))).collect()
}

/// Stores what becomes of each form with 16-bit floats, and gives what there is to say of the preferred one.
fn store_half_verdicts(variant: &VariantModule, entry: &str, written: &mut glsl::Written) -> Vec<Diagnostic> {
    let Some(glsl::HalfVerdict { mut stored, refusal, warnings, .. }) = written.half_precision.take() else {
        return Vec::new();
    };
    let refusal = refusal.map(|found| describe(variant, entry, Severity::Error, found));
    stored.refusal = refusal.as_ref().map(Diagnostic::summary);
    written.interface.half_precision = Some(Box::new(stored));
    if let Some(fast) = &mut written.fast {
        return store_half_verdicts(variant, entry, fast);
    }
    warnings.into_iter().map(|found| describe(variant, entry, Severity::Warning, found)).chain(refusal).collect()
}

fn describe(variant: &VariantModule, entry: &str, severity: Severity, found: GlslDiagnostic) -> Diagnostic {
    let location = variant.text().locate_span(found.span).or_else(|| variant.linked.locate_function(entry));
    let diagnostic = Diagnostic::new(severity, found.code, found.message).at(location, found.label);
    found.help.into_iter().fold(diagnostic, Diagnostic::help)
}

/// Gathers a material's code, and numbers each target's distinct sources in the order in which they first come.
#[derive(Default)]
struct Sources {
    code: Code,
    ids: FxHashMap<(Target, Vec<u8>), CodeId>,
}

impl Sources {
    /// Stores the text of each form, and gives the interface that refers to them.
    fn add_glsl(&mut self, target: Target, written: glsl::Written) -> Box<Glsl> {
        let glsl::Written { source, mut interface, fast, .. } = written;
        interface.source = self.add(target, source.clone(), || Source::Glsl(source));
        interface.fast = fast.map(|fast| self.add_glsl(target, *fast));
        Box::new(interface)
    }

    fn add(&mut self, target: Target, bytes: impl Into<Vec<u8>>, source: impl FnOnce() -> Source) -> CodeId {
        let sources = self.code.0.entry(target).or_default();
        *self.ids.entry((target, bytes.into())).or_insert_with(|| {
            sources.push(source());
            sources.len() as CodeId - 1
        })
    }
}
