//! `tercet compile`: each material as a folder of files that other tools can use.

mod folder;

use crate::protected::Protected;
use crate::sources::{Sources, labels, one_of};
use anyhow::Result;
use folder::Files;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use tercet_shader_compiler::{Compiled, Input, outputs};
use tercet_shader_types::{Material, Target};

const REFLECTION_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write only this target, and fail if it cannot express an entry point [default: all]
    #[arg(long = "target", value_name = "TARGET", value_parser = one_of(Target::ALL, Target::name))]
    targets: Vec<Target>,
    /// Also write each material as one file, `material.tercet`, for a program to load at run time
    #[arg(long)]
    asset: bool,
    #[arg(long, hide = true)]
    ints_as_floats: bool,
}

pub fn run(args: &Args) -> Result<bool> {
    let mut compiler = args.sources.options.compiler().ints_as_floats(args.ints_as_floats);
    if !args.targets.is_empty() {
        compiler = compiler.targets(args.targets.iter().copied());
    }
    // A profile has its own target built, to count it, even if that is not to be written.
    let targets = if args.targets.is_empty() { Target::ALL } else { &args.targets };
    let (results, mut succeeded) = args.sources.compile(&compiler);
    let sources = Protected::new(results.iter().map(|(_, compiled)| compiled));
    let labels = labels(&results);
    let mut report = |outcome: Result<()>| succeeded &= outcome.inspect_err(|error| tell!("error: {error:#}")).is_ok();
    for label in vacated(&results, &labels) {
        report(folder::clear(&args.out, &label, &sources));
    }
    for ((_, compiled), label) in results.iter().zip(&labels) {
        let Some(material) = &compiled.material else { continue };
        let mut files = code(material, targets);
        files.extend(args.asset.then(|| (outputs::ASSET.into(), material.to_bytes())));
        let reflection = format!("{:#}\n", reflection(material, label, &files)?);
        report(folder::write(&args.out.join(label), reflection.as_bytes(), &files, &sources));
    }
    Ok(succeeded)
}

/// The labels that these sources may have had in an earlier run, and that no material has in this one.
fn vacated(results: &[(Input, Compiled)], labels: &[String]) -> BTreeSet<String> {
    let mut vacated = BTreeSet::new();
    for ((input, _), label) in results.iter().zip(labels) {
        let by_path = outputs::label(&input.subfolder().unwrap_or_default(), &input.name());
        vacated.extend([input.name(), by_path, label.clone()]);
    }
    for (_, label) in results.iter().zip(labels).filter(|((_, compiled), _)| compiled.material.is_some()) {
        vacated.remove(label);
    }
    vacated
}

fn code(material: &Arc<Material>, targets: &[Target]) -> Files {
    let mut files = Files::new();
    for shader in material.shaders() {
        for entry in &shader.variant().entry_points {
            for &target in targets {
                let path = outputs::code_path(&shader.variant().name, &entry.name, entry.stage, target);
                files.extend(shader.code(entry, target).map(|code| (path, code)));
            }
        }
    }
    files
}

/// The material without its sources, which are files of their own, and with every output tagged `built`.
fn reflection(material: &Material, label: &str, files: &Files) -> Result<Value> {
    let mut reflection = serde_json::to_value(material)?;
    reflection["version"] = REFLECTION_VERSION.into();
    reflection["folder"] = label.into();
    reflection["files"] = files.iter().map(|(path, bytes)| (path, outputs::checksum(bytes))).collect();
    for (index, variant) in material.variants.iter().enumerate() {
        reflection["variants"][index]["folder"] = outputs::variant_folder(&variant.name).into();
    }
    if let Some(members) = reflection.as_object_mut() {
        members.remove("code");
    }
    let variants = reflection["variants"].as_array_mut().into_iter().flatten();
    let entry_points = variants.filter_map(|variant| variant["entry_points"].as_array_mut()).flatten();
    for (_, output) in entry_points.filter_map(|entry| entry["code"].as_object_mut()).flatten() {
        // Only the exact form is written out.
        if let Some(glsl) = output.get_mut("glsl").and_then(Value::as_object_mut) {
            glsl.remove("fast");
        }
        if let Some(built) = output.get("glsl").or(output.get("spirv")) {
            *output = json!({ "built": built });
        }
    }
    Ok(reflection)
}
