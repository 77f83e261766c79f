//! `tercet compile`: each material as a folder of files that other tools can use.

use crate::sources::{Sources, one_of};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tercet_parity::shaders::write_file;
use tercet_shader_types::{Language, Material, Stage, Target};

const REFLECTION: &str = "reflection.json";
const ASSET: &str = "material.tercet";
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

/// File contents by path within a material's folder.
type Files = BTreeMap<PathBuf, Vec<u8>>;

pub fn run(args: &Args) -> Result<bool> {
    let mut compiler = args.sources.options.compiler().ints_as_floats(args.ints_as_floats);
    if !args.targets.is_empty() {
        compiler = compiler.targets(args.targets.iter().copied());
    }
    // A profile has its own target built, to count it, even if that is not to be written.
    let targets = if args.targets.is_empty() { Target::ALL } else { &args.targets };
    let (mut results, mut succeeded) = args.sources.compile(&compiler);
    // A library may have the stem of a material, whose output it must not clear.
    results.sort_by_key(|(_, compiled)| compiled.material.is_some());
    for (input, compiled) in results {
        let mut files =
            compiled.material.as_ref().map(|material| files(material, targets)).transpose()?.unwrap_or_default();
        files.extend(compiled.material.filter(|_| args.asset).map(|material| (ASSET.into(), material.to_bytes())));
        if let Err(error) = replace(&args.out.join(input.name()), &files) {
            tell!("error: {error:#}");
            succeeded = false;
        }
    }
    Ok(succeeded)
}

fn files(material: &Arc<Material>, targets: &[Target]) -> Result<Files> {
    let mut files = Files::new();
    for shader in material.shaders() {
        let folder = Path::new(&shader.variant().name);
        for entry in &shader.variant().entry_points {
            for &target in targets {
                let name = match (target.language(), entry.stage) {
                    (Language::Wgsl, _) => "module.wgsl".into(),
                    (Language::Spirv, _) => format!("{}.spv", entry.name),
                    (Language::Glsl { .. }, Stage::Vertex) => format!("{}.{target}.vert", entry.name),
                    (Language::Glsl { .. }, _) => format!("{}.{target}.frag", entry.name),
                };
                files.extend(shader.code(entry, target).map(|code| (folder.join(name), code)));
            }
        }
    }
    files.insert(REFLECTION.into(), format!("{:#}\n", reflection(material)?).into());
    Ok(files)
}

/// The material without its sources, which are files of their own, and with every output tagged `built`.
fn reflection(material: &Material) -> Result<Value> {
    let mut reflection = serde_json::to_value(material)?;
    reflection["version"] = REFLECTION_VERSION.into();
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

/// Leaves `files` as the only output in `folder`, each whole or absent. Files that we would never write stay.
fn replace(folder: &Path, files: &Files) -> Result<()> {
    remove_earlier_output(folder)?;
    // The reflection goes first, since it is how the next run knows what to remove.
    let (reflection, code): (Vec<_>, Vec<_>) = files.iter().partition(|(name, _)| name.as_os_str() == REFLECTION);
    for (name, bytes) in reflection.into_iter().chain(code) {
        write_file(&folder.join(name), bytes)?;
    }
    Ok(())
}

/// The output folder may be shared with the user's own files, so only a folder with our reflection in it is touched.
fn remove_earlier_output(folder: &Path) -> Result<()> {
    let reflection = folder.join(REFLECTION);
    if !reflection.is_file() {
        return Ok(());
    }
    let list = |folder: &Path| {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect::<Vec<_>>()
    };
    let remove =
        |path: &Path| fs::remove_file(path).with_context(|| format!("cannot remove the stale `{}`", path.display()));
    for variant in list(folder).into_iter().filter(|path| path.is_dir() && !path.is_symlink()) {
        list(&variant).iter().filter(|path| is_output(path)).try_for_each(|path| remove(path))?;
        // This fails, rightly, if anything else is in it.
        fs::remove_dir(&variant).ok();
    }
    [folder.join(ASSET), reflection].iter().filter(|path| path.is_file()).try_for_each(|path| remove(path))?;
    fs::remove_dir(folder).ok();
    Ok(())
}

fn is_output(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match name.split('.').collect::<Vec<_>>()[..] {
        ["module", "wgsl"] | [_, "spv"] => true,
        [_, target, "vert" | "frag"] => {
            Target::ALL.iter().any(|of| of.name() == target && matches!(of.language(), Language::Glsl { .. }))
        }
        _ => false,
    }
}
