//! Holds each stage of each variant to a profile. Desktop drivers allow far more, so only counting can tell.

use super::place::largest;
use crate::diagnostic::{Diagnostic, Severity};
use crate::glsl::{self, Costliest, DEFAULT_LOOP_CAP};
use crate::ir::Validated;
use crate::options::Options;
use crate::reflect;
use crate::source::Location;
use crate::variant::VariantModule;
use indexmap::IndexMap;
use rayon::prelude::*;
use std::cell::LazyCell;
use std::path::Path;
use tercet_shader_types::code::Output;
use tercet_shader_types::glsl::{Gpu, Obstacle};
use tercet_shader_types::{EntryPoint, MaterialData, Profile, Resource, Stage, Usage};

/// How many of the costliest lines a refusal shows.
const LINES_SHOWN: usize = 3;

/// One entry point of one variant, under a profile.
struct Held<'a> {
    options: &'a Options,
    profile: Profile,
    material: &'a MaterialData,
    variant: &'a VariantModule,
    variant_index: usize,
    entry_index: usize,
}

/// Reports each excess and withdraws that code. Says whether any excess was of uniform rows, which baking can cure.
pub(crate) fn check_budgets(
    options: &Options,
    variants: &[VariantModule],
    material: &mut MaterialData,
    diagnostics: &mut Vec<Diagnostic>,
) -> bool {
    let mut stages = Vec::new();
    for (variant_index, (variant, described)) in variants.iter().zip(&material.variants).enumerate() {
        let Some(profile) = options.profile_of(&material.switches, &described.name) else { continue };
        let held = |entry_index| Held { options, profile, material, variant, variant_index, entry_index };
        stages.extend((0..described.entry_points.len()).map(held));
    }
    let is_of_rows = |usage: Usage| usage.resource == Resource::UniformRows;
    let has_too_many_rows = stages.iter().flat_map(Held::excesses).any(is_of_rows);
    let check = |held: &Held| (held.variant_index, held.entry_index, held.profile.target(), held.diagnostics());
    for (variant, entry, target, found) in stages.par_iter().map(check).collect::<Vec<_>>() {
        let variant = &mut material.variants[variant];
        let error = found.iter().find(|found| found.severity() == Severity::Error);
        variant.entry_points[entry].code.extend(error.map(|first| (target, Output::Refused(first.summary()))));
        diagnostics.extend(found.into_iter().map(|found| found.for_variant(Some(&variant.name)).for_target(target)));
    }
    has_too_many_rows
}

impl Held<'_> {
    fn entry(&self) -> &EntryPoint {
        &self.material.variants[self.variant_index].entry_points[self.entry_index]
    }

    fn excesses(&self) -> impl Iterator<Item = Usage> + use<> {
        self.entry().usage(self.profile).into_iter().filter(|usage| usage.used > usage.available)
    }

    fn error(&self, code: &'static str, problem: String) -> Diagnostic {
        let name = &self.entry().name;
        let error = Diagnostic::error(code, format!("`{name}` in `{}` {problem}", self.material.name));
        error.at(self.variant.linked.locate_function(name), "")
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let (profile, costliest) = (self.profile, LazyCell::new(|| self.costliest().unwrap_or_default()));
        let obstacle = self.entry().cost(profile).and_then(|cost| cost.obstacle);
        let mut errors = Vec::new();
        if profile.is_board() && self.entry().glsl(profile.target()).is_ok() && self.entry().cost(profile).is_none() {
            errors.push(self.error("internal", format!("has GLSL that the estimate for {profile} cannot read")));
        }
        if let Some(lack) = self.entry().lacks(profile) {
            let error = self.error("profile", format!("cannot run on the profile {profile}: {lack}"));
            errors.push(match obstacle.filter(|obstacle| obstacle.description() == lack) {
                Some(Obstacle::TooLarge) => self.with_lines(error, Resource::Instructions, &costliest.instructions),
                Some(_) => error.at(self.variant.text().locate_span(costliest.obstacle), "near here"),
                None => error,
            });
        }
        for Usage { resource, used, available, .. } in self.excesses() {
            let about = if matches!(resource, Resource::Instructions | Resource::Registers) { "about " } else { "" };
            let error = self.error(
                "overflow",
                format!("needs {about}{used} {resource}, and the profile {profile} has {available}"),
            );
            errors.push(match resource {
                Resource::Instructions if obstacle == Some(Obstacle::TooLarge) => continue,
                Resource::UniformRows => self.with_rows(error),
                Resource::Instructions => self
                    .with_lines(error, resource, &costliest.instructions)
                    .help("each call is inlined and each short loop unrolled; do less, or read a table from a texture"),
                Resource::Registers => self
                    .with_lines(error, resource, &costliest.registers)
                    .help("fewer values must be needed at once; use each soon after it is made, or split the pass"),
                Resource::VaryingRows
                    if self.entry().glsl(profile.target()).is_ok_and(|glsl| glsl.preferred().varying_rows < used) =>
                {
                    error.note("a driver may count the `position` and `front_facing` that it reads")
                }
                _ => error,
            });
        }
        if errors.is_empty() {
            errors.extend(self.warning_for_exact_form());
        }
        errors
    }

    /// A stage with a fast form is held to the profile by that form alone.
    fn warning_for_exact_form(&self) -> Option<Diagnostic> {
        let (entry, profile) = (self.entry(), self.profile);
        let cost = entry.glsl(profile.target()).ok()?.estimate.as_ref()?.cost(Gpu::of(profile)?)?;
        let message =
            format!("`{}` in `{}` fits the profile {profile} only in its fast form", entry.name, self.material.name);
        let warning = Diagnostic::new(Severity::Warning, "exact-form", message)
            .at(self.variant.linked.locate_function(&entry.name), "");
        (!cost.fits(entry.stage == Stage::Vertex))
            .then(|| warning.note("the board refuses a draw whose integers need the exact form"))
    }

    fn with_rows(&self, mut error: Diagnostic) -> Diagnostic {
        let (entry, material) = (self.entry(), self.material);
        let bound = entry.bindings.iter().flat_map(|&at| &material.bindings[at as usize].fields);
        let immediate = entry.immediates.iter().flat_map(|&at| &material.immediates[at as usize].fields);
        let read = bound.chain(immediate).filter(|of| of.variants.contains(&(self.variant_index as u32)) && !of.baked);
        error = error.note(largest(read.map(|field| (field.offsets.len() as u32, field.name.as_str()))));
        let estimate = entry.glsl(self.profile.target()).ok().and_then(|glsl| glsl.preferred().estimate.as_ref());
        let cube_rows = estimate.map_or(0, |estimate| estimate.cube_rows);
        for (rows, what) in [(entry.constant_rows(self.profile), "its constants"), (cube_rows, "reading cubes")] {
            if rows > 0 {
                error = error.note(format_args!("that includes {rows} for {what}"));
            }
        }
        error.help("mark parameters `@bake` to make them constants on this profile")
    }

    fn costliest(&self) -> Option<Costliest> {
        let Validated { module, info } = &self.variant.live;
        let binding_index = &|global| {
            let index = reflect::binding_index(&self.material.bindings, module, &module.global_variables[global]);
            index.map_or(u32::MAX, |index| index as u32)
        };
        let (entry, loop_cap) = (self.entry_index, self.options.loop_cap.unwrap_or(DEFAULT_LOOP_CAP));
        let ints_as_floats = self.options.ints_as_floats;
        let request = glsl::Request { module, info, entry, binding_index, loop_cap, ints_as_floats };
        let has_fast_form = self.entry().glsl(self.profile.target()).ok()?.fast.is_some();
        glsl::costliest(&request, has_fast_form, Gpu::of(self.profile)?)
    }

    /// Points at the lines that have the most of `costs`.
    fn with_lines(&self, mut error: Diagnostic, resource: Resource, costs: &[(naga::Span, f32)]) -> Diagnostic {
        let mut by_span = IndexMap::<_, f32>::new();
        for (span, cost) in costs {
            *by_span.entry(span.to_range()).or_default() += cost;
        }
        let mut by_line = IndexMap::new();
        for (range, cost) in by_span {
            let span = range.map(|range| naga::Span::new(range.start as u32, range.end as u32));
            if let Some(line) = span.and_then(|span| self.variant.text().locate_span(span)).map(whole_line) {
                by_line.entry((line.file.path.clone(), line.range.start)).or_insert((line, 0.0_f32)).1 += cost;
            }
        }
        by_line.sort_by(|_, (_, a), _, (_, b)| b.total_cmp(a));
        let mut names = Vec::new();
        for (line, cost) in by_line.into_values().take(LINES_SHOWN).filter(|(_, cost)| *cost >= 1.0) {
            let file = line.file.path.file_name().map_or(Path::new(""), Path::new).display();
            names.push(format!("{file}:{}", line.line_and_column().0));
            error = error.at(line.clone(), format!("about {cost:.0} of the {resource}"));
        }
        if names.is_empty() { error } else { error.note(format_args!("most go to {}", names.join(", "))) }
    }
}

/// The line on which `location` starts, without its indent.
fn whole_line(Location { file, range }: Location) -> Location {
    let (before, after) = file.text.split_at(range.start);
    let head = before.rsplit('\n').next().unwrap_or_default().trim_start();
    file.at(range.start - head.len()..range.start + after.lines().next().unwrap_or_default().len())
}
