//! Holds each stage of each variant to a profile. Desktop drivers allow far more, so only counting can tell.

use super::place::largest;
use crate::diagnostic::Diagnostic;
use crate::variant::VariantModule;
use tercet_shader_types::code::Output;
use tercet_shader_types::{MaterialData, Profile, Resource};

/// Reports each excess and withdraws that code. Says whether any excess was of uniform rows, which baking can cure.
pub(crate) fn check_budgets(
    profile: Profile,
    variants: &[VariantModule],
    material: &mut MaterialData,
    diagnostics: &mut Vec<Diagnostic>,
) -> bool {
    let mut has_too_many_rows = false;
    for ((variant, described), variant_index) in variants.iter().zip(&mut material.variants).zip(0..) {
        for entry in &mut described.entry_points {
            let mut refusal = None;
            for usage in entry.usage(profile).into_iter().filter(|usage| usage.used > usage.available) {
                let message = format!(
                    "`{}` in `{}` needs {} {}, and the profile {profile} has {}",
                    entry.name, material.name, usage.used, usage.resource, usage.available
                );
                let mut error =
                    Diagnostic::error("overflow", message).at(variant.linked.locate_function(&entry.name), "");
                if usage.resource == Resource::UniformRows {
                    has_too_many_rows = true;
                    let bound = entry.bindings.iter().flat_map(|&at| &material.bindings[at as usize].fields);
                    let immediate = entry.immediates.iter().flat_map(|&at| &material.immediates[at as usize].fields);
                    let read = bound.chain(immediate).filter(|of| of.variants.contains(&variant_index) && !of.baked);
                    error = error.note(largest(read.map(|field| (field.offsets.len() as u32, field.name.as_str()))));
                    error = error.help("mark parameters `@bake` to make them constants on this profile");
                }
                refusal.get_or_insert_with(|| Output::Refused(error.summary()));
                diagnostics.push(error.for_variant(Some(&described.name)).for_target(profile.target()));
            }
            entry.code.extend(refusal.map(|output| (profile.target(), output)));
        }
    }
    has_too_many_rows
}
