//! `tercet slots`: where each parameter lives, and how much of each budget a material takes.

mod grid;
mod json;

use crate::output::print;
use crate::sources::Sources;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use tercet_parity::shaders::write_file;
use tercet_shader_compiler::{Compiled, Input, SlotLock};
use tercet_shader_types::{BindingKind, EntryPoint, Field, Material, Profile, Shader, Target};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
    /// Print JSON instead of grids
    #[arg(long)]
    json: bool,
    /// Record the places in `slots.lock`, in each input's folder
    #[arg(long, conflicts_with = "locked")]
    write_lock: bool,
}

pub fn run(args: &Args) -> Result<bool> {
    let (results, succeeded) = args.sources.compile(&args.sources.options.compiler());
    let materials: Vec<_> = results.iter().filter_map(|(_, compiled)| compiled.material.as_ref()).collect();
    let profiles = args.sources.options.profile.as_ref().map_or(Profile::ALL, std::slice::from_ref);
    let text = match args.json {
        true => format!("{:#}\n", json::describe(&materials, profiles)),
        false => materials.iter().map(|material| grid::describe(material, profiles)).collect::<Vec<_>>().join("\n"),
    };
    if args.write_lock && succeeded {
        write_locks(&results)?;
    }
    print(&text).context("cannot print the tables")?;
    Ok(succeeded)
}

fn write_locks(results: &[(Input, Compiled)]) -> Result<()> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (input, compiled) in results {
        by_file.entry(input.package.join(SlotLock::FILE_NAME)).or_default().push(compiled);
    }
    for (path, all) in by_file {
        let mut lock = SlotLock::read(&path)?;
        all.into_iter().for_each(|compiled| lock.record(compiled));
        write_file(&path, lock.to_string().as_bytes())?;
    }
    Ok(())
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
