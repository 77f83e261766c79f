//! Writes every entry point of every variant for every target, and stores equal outputs once.

use crate::diagnostic::{Diagnostic, Severity};
use crate::draft::Draft;
use crate::glsl::{self, Remark};
use crate::{Compiler, module, reflect, spirv};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use tercet_shader_types::code::{CodeId, Output};
use tercet_shader_types::glsl::Glsl;
use tercet_shader_types::{Material, Target, Variant};

enum Written {
    Glsl(String, Box<Glsl>),
    Spirv(Vec<u32>),
    Refused(String),
}

/// Adds the variants and their code to `material`, whose bindings are complete.
pub(crate) fn run(compiler: &Compiler, drafts: &[Draft], material: &mut Material) -> Vec<Diagnostic> {
    // A profile's budgets are counted in its own language.
    let counted = compiler.profile.map(|profile| profile.target());
    let wanted =
        |target: &Target| compiler.targets.as_ref().is_none_or(|all| all.contains(target)) || counted == Some(*target);
    let per_entry = || Target::ALL.iter().copied().filter(|&target| target != Target::Wgsl).filter(wanted);
    let (mut jobs, mut diagnostics) = (Vec::new(), Vec::new());
    let mut wgsl = Pool::default();
    for (index, draft) in drafts.iter().enumerate() {
        let entries = 0..draft.declared.module.entry_points.len();
        let mut variant = Variant::default();
        variant.name = draft.variant.clone().unwrap_or_else(|| "default".into());
        variant.entry_points =
            entries.clone().map(|entry| reflect::entry_point(&draft.declared, entry, material)).collect();
        match wanted(&Target::Wgsl).then(|| draft.for_naga()) {
            Some(Ok(draft)) => variant.wgsl = Some(wgsl.add(draft.text.as_str().to_owned())),
            Some(Err(error)) => diagnostics.push(error.for_variant(draft.variant.as_deref()).for_target(Target::Wgsl)),
            None => {}
        }
        material.variants.push(variant);
        jobs.extend(entries.map(|entry| (index, entry)));
    }
    let results: Vec<_> = jobs
        .par_iter()
        .flat_map_iter(|&(variant, entry)| write_entry(compiler, material, &drafts[variant], entry, per_entry()))
        .collect();

    let (mut glsl100, mut glsl300, mut glsl330, mut words) = <(Pool<_>, Pool<_>, Pool<_>, Pool<_>)>::default();
    let outputs = jobs.into_iter().flat_map(|(variant, entry)| per_entry().map(move |target| (variant, entry, target)));
    for ((variant, entry, target), (written, said)) in outputs.zip(results) {
        diagnostics.extend(
            said.into_iter().map(|said| said.for_variant(drafts[variant].variant.as_deref()).for_target(target)),
        );
        let code = &mut material.variants[variant].entry_points[entry].code;
        let (output, pool) = match target {
            Target::Glsl100 => (&mut code.glsl100, &mut glsl100),
            Target::Glsl300 => (&mut code.glsl300, &mut glsl300),
            _ => (&mut code.glsl330, &mut glsl330),
        };
        match written {
            Written::Glsl(source, interface) => {
                *output = Output::Built(Glsl { source: pool.add(source), ..*interface })
            }
            Written::Spirv(module) => code.spirv = Output::Built(words.add(module)),
            Written::Refused(reason) if target == Target::Spirv => code.spirv = Output::Refused(reason),
            Written::Refused(reason) => *output = Output::Refused(reason),
        }
    }
    let code = &mut material.code;
    (code.glsl100, code.glsl300, code.glsl330) = (glsl100.finish(), glsl300.finish(), glsl330.finish());
    (code.spirv, code.wgsl) = (words.finish(), wgsl.finish());
    diagnostics
}

fn write_entry(
    compiler: &Compiler,
    material: &Material,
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
        if target == Target::Spirv {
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

/// Numbers distinct outputs in the order in which they first come.
#[derive(Default)]
struct Pool<T>(FxHashMap<T, CodeId>);

impl<T: Hash + Eq> Pool<T> {
    fn add(&mut self, code: T) -> CodeId {
        let next = self.0.len() as CodeId;
        *self.0.entry(code).or_insert(next)
    }

    fn finish(self) -> Vec<T> {
        let mut all: Vec<_> = self.0.into_iter().collect();
        all.sort_by_key(|&(_, id)| id);
        all.into_iter().map(|(code, _)| code).collect()
    }
}
