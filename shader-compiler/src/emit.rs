//! Writes every entry point of every variant for every target, and stores equal outputs once.

use crate::diagnostic::{Diagnostic, Result, Severity, contain_panic};
use crate::glsl::{self, GlslDiagnostic};
use crate::options::Options;
use crate::steps::{self, ForNaga};
use crate::syntax::Tokens;
use crate::variant::VariantModule;
use crate::{reflect, spirv};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tercet_shader_types::code::{Code, CodeId, Output, Source};
use tercet_shader_types::glsl::Glsl;
use tercet_shader_types::wgsl::Wgsl;
use tercet_shader_types::{Language, MaterialData, Target, Variant};

enum Written {
    Glsl(String, Box<Glsl>),
    Spirv(Vec<u32>),
    Refused(String),
}

/// Adds the variants and their code to `material`, whose bindings are complete.
pub(crate) fn run(options: &Options, variants: &[VariantModule], material: &mut MaterialData) -> Vec<Diagnostic> {
    let per_entry = || Target::ALL.iter().copied().filter(|target| target.language() != Language::Wgsl);
    let targets: Vec<_> = per_entry().filter(|&target| options.builds(target)).collect();
    let for_naga = |variant| contain_panic(|| steps::for_naga(variant));
    let needs_naga = options.builds(Target::Wgsl) || targets.iter().any(|target| target.language() == Language::Spirv);
    let for_naga: Vec<_> = variants.par_iter().map(|variant| needs_naga.then(|| for_naga(variant))).collect();

    let (mut jobs, mut diagnostics) = (Vec::new(), Vec::new());
    let mut sources = Sources::default();
    for (index, (variant, for_naga)) in variants.iter().zip(&for_naga).enumerate() {
        let mut described = Variant::default();
        described.name = variant.name.clone().unwrap_or_else(|| "default".into());
        for entry in 0..variant.declared.module.entry_points.len() {
            let mut entry_point = reflect::entry_point(&variant.declared, entry, material);
            entry_point.code = per_entry().map(|target| (target, Output::NotBuilt)).collect();
            described.entry_points.push(entry_point);
            jobs.push(Job { options, variant, for_naga: for_naga.as_ref(), index, entry });
        }
        match for_naga.as_ref().filter(|_| options.builds(Target::Wgsl)) {
            Some(Ok(ForNaga { wgsl, .. })) => {
                described.wgsl =
                    Some(sources.add(Target::Wgsl, wgsl.clone().into(), || Source::Wgsl(with_edits(wgsl))));
            }
            Some(Err(error)) => diagnostics.push(variant.blame(error.clone()).for_target(Target::Wgsl)),
            None => {}
        }
        material.variants.push(described);
    }
    let results: Vec<_> = jobs.par_iter().flat_map_iter(|job| job.write_all(material, &targets)).collect();

    let outputs = jobs.iter().flat_map(|job| targets.iter().map(move |&target| (job, target)));
    for ((job, target), (written, reported)) in outputs.zip(results) {
        diagnostics.extend(reported.into_iter().map(|diagnostic| job.variant.blame(diagnostic).for_target(target)));
        let output = match written {
            Written::Glsl(text, mut interface) => {
                interface.source = sources.add(target, text.clone().into(), || Source::Glsl(text));
                Output::Glsl(interface)
            }
            Written::Spirv(words) => {
                let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                Output::Spirv(sources.add(target, bytes, || Source::Spirv(words)))
            }
            Written::Refused(reason) => Output::Refused(reason),
        };
        material.variants[job.index].entry_points[job.entry].code.insert(target, output);
    }
    material.code = sources.code;
    material.code.share_glsl();
    diagnostics
}

/// Finds the places that the wgpu backend edits for some devices, so that it needs no lexer.
fn with_edits(wgsl: &str) -> Wgsl {
    let tokens = Tokens::new(wgsl);
    let spans: Vec<_> = (0..tokens.len()).map(|index| tokens.span(index)).collect();
    Wgsl::new(wgsl.to_owned(), &spans)
}

/// One entry point of one variant.
struct Job<'a> {
    options: &'a Options,
    variant: &'a VariantModule,
    /// Present if SPIR-V or WGSL is built.
    for_naga: Option<&'a Result<ForNaga>>,
    /// The variant's.
    index: usize,
    entry: usize,
}

impl Job<'_> {
    fn write_all(&self, material: &MaterialData, targets: &[Target]) -> Vec<(Written, Vec<Diagnostic>)> {
        let module = &*self.variant.live.module;
        let binding_index = &|global| {
            reflect::binding_index(&material.bindings, module, &module.global_variables[global]).unwrap_or(u32::MAX)
        };
        let mut glsl = glsl::Writer::new(glsl::Request {
            module,
            info: &self.variant.live.info,
            entry: self.entry,
            binding_index,
            loop_cap: self.options.loop_cap,
            ints_as_floats: self.options.ints_as_floats,
        });
        targets.iter().map(|&target| self.write(&mut glsl, target)).collect()
    }

    fn write(&self, glsl: &mut glsl::Writer, target: Target) -> (Written, Vec<Diagnostic>) {
        let name = &self.variant.live.module.entry_points[self.entry].name;
        let declaration = || self.variant.declaration(name);
        let describe = |severity, GlslDiagnostic { code, message, span, label, help }| {
            let location = self.variant.text().locate_span(span).or_else(declaration);
            help.into_iter().fold(Diagnostic::new(severity, code, message).at(location, label), Diagnostic::help)
        };
        let attempt = contain_panic(|| {
            if let (Language::Spirv, Some(for_naga)) = (target.language(), self.for_naga) {
                let ForNaga { wgsl, live } = for_naga.as_ref().map_err(Diagnostic::clone)?;
                return Ok((Written::Spirv(spirv::write(live, wgsl, self.entry)?), Vec::new()));
            }
            let written = glsl.write(target).map_err(|refusal| {
                let is_skipped = refusal.out_of_scope && !self.options.names(target);
                describe(if is_skipped { Severity::Note } else { Severity::Error }, refusal.diagnostic)
            })?;
            let warnings = written.warnings.into_iter().map(|warning| describe(Severity::Warning, warning)).collect();
            Ok((Written::Glsl(written.source, Box::new(written.interface)), warnings))
        });
        attempt.unwrap_or_else(|refusal| {
            let refusal = if refusal.line().is_none() { refusal.at(declaration(), "") } else { refusal };
            let written = Written::Refused(refusal.summary());
            (written, vec![refusal.note(format_args!("entry point `{name}` is left out there"))])
        })
    }
}

/// Gathers a material's code, and numbers each target's distinct sources in the order in which they first come.
#[derive(Default)]
struct Sources {
    code: Code,
    ids: FxHashMap<(Target, Vec<u8>), CodeId>,
}

impl Sources {
    fn add(&mut self, target: Target, bytes: Vec<u8>, source: impl FnOnce() -> Source) -> CodeId {
        let sources = self.code.0.entry(target).or_default();
        *self.ids.entry((target, bytes)).or_insert_with(|| {
            sources.push(source());
            sources.len() as CodeId - 1
        })
    }
}
