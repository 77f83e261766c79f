//! Holds each stage of each variant to a profile. Desktop drivers allow far more, so only counting can tell.

use super::place::largest;
use crate::diagnostic::Diagnostic;
use crate::variant::VariantModule;
use tercet_shader_types::code::Output;
use tercet_shader_types::{EntryPoint, Field, MaterialData, Profile, Resource};

/// Reports each excess and withdraws that code. Says whether any excess was of uniform rows, which baking can cure.
pub(crate) fn check_budgets(
    profile: Profile,
    variants: &[VariantModule],
    material: &mut MaterialData,
    diagnostics: &mut Vec<Diagnostic>,
) -> bool {
    let mut has_too_many_rows = false;
    for (variant_index, variant) in variants.iter().enumerate() {
        for index in 0..material.variants[variant_index].entry_points.len() {
            let entry = &material.variants[variant_index].entry_points[index];
            let mut refusal = None;
            for usage in entry.usage(profile).into_iter().filter(|usage| usage.used > usage.available) {
                let message = format!(
                    "`{}` in `{}` needs {} {}, and the profile {profile} has {}",
                    entry.name, material.name, usage.used, usage.resource, usage.available
                );
                let mut error = Diagnostic::error("overflow", message).at(variant.declaration(&entry.name), "");
                if usage.resource == Resource::UniformRows {
                    has_too_many_rows = true;
                    let sizes = fields_in_reach(material, entry, variant_index as u32)
                        .map(|field| (field.offsets.len() as u32, field.name.as_str()));
                    error = error
                        .note(largest(sizes.collect()))
                        .help("mark parameters `@bake` to make them constants on this profile");
                }
                refusal.get_or_insert_with(|| error.summary());
                diagnostics
                    .push(error.for_variant(Some(&material.variants[variant_index].name)).for_target(profile.target()));
            }
            if let Some(reason) = refusal {
                material.variants[variant_index].entry_points[index]
                    .code
                    .insert(profile.target(), Output::Refused(reason));
            }
        }
    }
    has_too_many_rows
}

fn fields_in_reach<'a>(
    material: &'a MaterialData,
    entry: &'a EntryPoint,
    variant: u32,
) -> impl Iterator<Item = &'a Field> {
    let bound = entry.bindings.iter().flat_map(|&binding| &material.bindings[binding as usize].fields);
    let immediate = entry.immediates.iter().flat_map(|&block| &material.immediates[block as usize].fields);
    bound.chain(immediate).filter(move |field| field.variants.contains(&variant) && !field.baked)
}
