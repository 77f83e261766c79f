//! `tercet slots`: where each parameter lives, and how much of each budget a material takes.

mod grid;
mod json;
mod lock_file;

use crate::output::print;
use crate::sources::{Sources, labels};
use anyhow::{Context, Result, anyhow};
use std::path::Path;
use std::sync::Arc;
use tercet_shader_compiler::LockUpdate;
use tercet_shader_types::{BindingKind, EntryPoint, Field, Material, Profile, Shader, Target};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
    /// Print JSON instead of grids
    #[arg(long)]
    json: bool,
    /// Record the places in the `slots.lock` that has each material, or else in that of its package
    #[arg(long, conflicts_with = "locked")]
    write_lock: bool,
}

pub fn run(args: &Args) -> Result<bool> {
    let (results, succeeded) = args.sources.compile(&args.sources.options.compiler());
    let mut materials = Vec::new();
    for ((input, compiled), label) in results.iter().zip(labels(&results)) {
        materials.extend(compiled.material.as_ref().map(|material| Listed { material, label, file: &input.path }));
    }
    let profiles = args.sources.options.profile.as_ref().map_or(Profile::ALL, std::slice::from_ref);
    let text = match args.json {
        true => format!("{:#}\n", json::describe(&materials, profiles)),
        false => materials.iter().map(|material| grid::describe(material, profiles)).collect::<Vec<_>>().join("\n"),
    };
    if args.write_lock && succeeded {
        let results: Vec<_> = results.iter().map(|(_, compiled)| compiled).collect();
        let named = args.sources.named();
        let updates =
            LockUpdate::all(&results, |package| named.contains(package)).map_err(|error| anyhow!("{error}"))?;
        updates.iter().try_for_each(lock_file::write)?;
    }
    print(&text).context("cannot print the tables")?;
    Ok(succeeded)
}

/// A material, and what tells it from another of its name.
struct Listed<'a> {
    material: &'a Arc<Material>,
    label: String,
    file: &'a Path,
}

/// A uniform that holds parameters.
struct Block<'a> {
    name: &'a str,
    /// Its group and binding; none for an immediate.
    place: Option<(u32, u32)>,
    size: u32,
    fields: &'a [Field],
}

fn blocks(material: &Material) -> impl Iterator<Item = Block<'_>> {
    let bound = material.bindings.iter().filter_map(|binding| {
        let BindingKind::Uniform { size } = binding.kind else { return None };
        let place = Some((binding.group, binding.binding));
        Some(Block { name: &binding.name, place, size, fields: &binding.fields })
    });
    let immediate =
        material.immediates.iter().map(|of| Block { name: &of.name, place: None, size: of.size, fields: &of.fields });
    bound.chain(immediate).filter(|block| block.fields.iter().any(|field| field.parameter))
}

/// The variable's name, and the rest of the path.
fn split_name(field: &Field) -> (&str, &str) {
    field.name.split_once('.').unwrap_or(("", &field.name))
}

/// The texture and sampler in each of a stage's units.
fn units<'a>(shader: &'a Shader, entry: &'a EntryPoint, target: Target) -> Vec<(&'a str, Option<&'a str>)> {
    let name = |index: u32| shader.material().bindings[index as usize].name.as_str();
    let units = shader.glsl(entry, target).into_iter().flat_map(|(_, glsl)| &glsl.units);
    units.map(|unit| (name(unit.texture), unit.sampler.map(name))).collect()
}
