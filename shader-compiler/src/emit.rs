//! Writes every entry point of every variant for every target, and stores equal outputs once.

use crate::diagnostic::{Diagnostic, Severity};
use crate::draft::Draft;
use crate::glsl::{self, Remark};
use crate::text::Tokens;
use crate::{Compiler, module, reflect, spirv};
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
pub(crate) fn run(compiler: &Compiler, drafts: &[Draft], material: &mut MaterialData) -> Vec<Diagnostic> {
    // A profile's budgets are counted in its own language.
    let counted = compiler.profile.map(|profile| profile.target());
    let wanted =
        |target: &Target| compiler.targets.as_ref().is_none_or(|all| all.contains(target)) || counted == Some(*target);
    let per_entry = || Target::ALL.iter().copied().filter(|target| target.language() != Language::Wgsl);
    let (mut jobs, mut diagnostics) = (Vec::new(), Vec::new());
    let mut sources = Sources::default();
    for (index, draft) in drafts.iter().enumerate() {
        let mut variant = Variant::default();
        variant.name = draft.variant.clone().unwrap_or_else(|| "default".into());
        for entry in 0..draft.declared.module.entry_points.len() {
            let mut entry_point = reflect::entry_point(&draft.declared, entry, material);
            entry_point.code = per_entry().map(|target| (target, Output::NotBuilt)).collect();
            variant.entry_points.push(entry_point);
            jobs.push((index, entry));
        }
        match wanted(&Target::Wgsl).then(|| draft.for_naga()) {
            Some(Ok(draft)) => {
                let text = draft.text.as_str();
                variant.wgsl = Some(sources.add(Target::Wgsl, text.into(), || Source::Wgsl(with_edits(text))));
            }
            Some(Err(error)) => diagnostics.push(error.for_variant(draft.variant.as_deref()).for_target(Target::Wgsl)),
            None => {}
        }
        material.variants.push(variant);
    }
    let targets = || per_entry().filter(wanted);
    let results: Vec<_> = jobs
        .par_iter()
        .flat_map_iter(|&(variant, entry)| write_entry(compiler, material, &drafts[variant], entry, targets()))
        .collect();

    let outputs = jobs.into_iter().flat_map(|(variant, entry)| targets().map(move |target| (variant, entry, target)));
    for ((variant, entry, target), (written, said)) in outputs.zip(results) {
        diagnostics.extend(
            said.into_iter().map(|said| said.for_variant(drafts[variant].variant.as_deref()).for_target(target)),
        );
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
        material.variants[variant].entry_points[entry].code.insert(target, output);
    }
    material.code = sources.code;
    material.code.share_glsl();
    diagnostics
}

fn with_edits(wgsl: &str) -> Wgsl {
    let tokens = Tokens::new(wgsl.into());
    let spans: Vec<_> = (0..tokens.len()).map(|index| tokens.span(index)).collect();
    Wgsl::new(wgsl.to_owned(), &spans)
}

fn write_entry(
    compiler: &Compiler,
    material: &MaterialData,
    draft: &Draft,
    entry: usize,
    targets: impl Iterator<Item = Target>,
) -> Vec<(Written, Vec<Diagnostic>)> {
    let module = &draft.live.module;
    let binding_index = &|global| {
        reflect::binding_index(&material.bindings, module, &module.global_variables[global]).unwrap_or(u32::MAX)
    };
    let &Compiler { loop_cap, ints_as_floats, .. } = compiler;
    let mut glsl = glsl::Writer::new(glsl::Request {
        module,
        info: &draft.live.info,
        entry,
        binding_index,
        loop_cap,
        ints_as_floats,
    });
    targets.map(|target| write(compiler, &mut glsl, draft, entry, target)).collect()
}

fn write(
    compiler: &Compiler,
    glsl: &mut glsl::Writer,
    draft: &Draft,
    entry: usize,
    target: Target,
) -> (Written, Vec<Diagnostic>) {
    let module = &draft.live.module;
    let name = &module.entry_points[entry].name;
    let declaration = || module::declaration(&draft.text, name);
    let describe = |severity, Remark { code, message, span, label, help }| {
        let diagnostic =
            Diagnostic::new(severity, code, message).at(draft.text.locate_span(span).or_else(declaration), label);
        help.into_iter().fold(diagnostic, Diagnostic::help)
    };
    let attempt = crate::compiler::contain_panic(|| {
        if target.language() == Language::Spirv {
            return Ok((Written::Spirv(spirv::write(draft, entry)?), Vec::new()));
        }
        let written = glsl.write(target).map_err(|refusal| {
            let is_named = compiler.targets.as_ref().is_some_and(|named| named.contains(&target));
            let skipped = refusal.out_of_scope && !is_named;
            describe(if skipped { Severity::Note } else { Severity::Error }, refusal.remark)
        })?;
        let warnings = written.warnings.into_iter().map(|remark| describe(Severity::Warning, remark)).collect();
        Ok((Written::Glsl(written.source, Box::new(written.interface)), warnings))
    });
    attempt.unwrap_or_else(|refusal| {
        let refusal = if refusal.line().is_none() { refusal.at(declaration(), "") } else { refusal };
        (
            Written::Refused(refusal.summary()),
            vec![refusal.note(format_args!("entry point `{name}` is left out there"))],
        )
    })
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
