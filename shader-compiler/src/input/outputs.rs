//! What the files made from a source are called, and how those of `tercet compile` are known again.
//!
//! Not public API. The command writes by these names, and the search for sources passes over them.
#![allow(missing_docs)]

use super::digest::hash;
use super::{Input, resolved};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use tercet_shader_types::{Language, Material, Stage, Target};

pub const REFLECTION: &str = "reflection.json";
pub const ASSET: &str = "material.tercet";
pub(super) const MODULE: &str = "module.wgsl";

/// Of one part of a path, on every common file system.
const NAME_BYTES: usize = 255;

/// Tells materials apart: by stem, or for those that share one, by their paths from the package, as in `cave/rock`.
///
/// Namesakes from several packages start at the folder that holds those.
pub fn labels(materials: &[&Input]) -> Vec<String> {
    let mut labels: Vec<_> = materials.iter().map(|input| input.name()).collect();
    let mut by_stem = BTreeMap::<_, Vec<_>>::new();
    for (index, stem) in labels.iter().enumerate() {
        // Some file systems do not tell upper from lower case.
        by_stem.entry(stem.to_lowercase()).or_default().push(index);
    }
    for namesakes in by_stem.into_values().filter(|namesakes| namesakes.len() > 1) {
        let folders: Vec<_> = namesakes.iter().map(|&index| materials[index].folder()).collect();
        let packages: Vec<_> = namesakes.iter().map(|&index| resolved(&materials[index].package)).collect();
        let holds_all = |root: &&Path| packages.iter().chain(&folders).all(|folder| folder.starts_with(root));
        let root = packages[0].ancestors().find(holds_all).unwrap_or(Path::new(""));
        for (&index, folder) in namesakes.iter().zip(&folders) {
            labels[index] = label(folder.strip_prefix(root).unwrap_or(folder), &labels[index]);
        }
    }
    labels
}

/// The names of `folders` and then `stem`, with `/` between them on every system.
pub fn label(folders: &Path, stem: &str) -> String {
    let names = folders.components().filter(|part| matches!(part, Component::Normal(_)));
    names.map(|name| name.as_os_str().to_string_lossy() + "/").chain([stem.into()]).collect()
}

/// `name`, if a file name has room for it and for `suffix`. Otherwise its start and a hash of all of it.
pub fn shortened(name: &str, suffix: &str) -> String {
    if name.len() + suffix.len() <= NAME_BYTES {
        return name.to_owned();
    }
    let mark = format!("~{:016x}", hash(name.as_bytes()));
    // Well short of the limit, since Windows bounds the whole path.
    format!("{}{mark}", &name[..name.floor_char_boundary(64)])
}

pub fn variant_folder(variant: &str) -> String {
    shortened(variant, "")
}

/// Where an entry point's code goes, within its material's folder.
pub fn code_path(variant: &str, entry: &str, stage: Stage, target: Target) -> String {
    let folder = variant_folder(variant);
    let suffix = match (target.language(), stage) {
        (Language::Wgsl, _) => return format!("{folder}/{MODULE}"),
        (Language::Spirv, _) => ".spv".into(),
        (Language::Glsl { .. }, Stage::Vertex) => format!(".{target}.vert"),
        (Language::Glsl { .. }, _) => format!(".{target}.frag"),
    };
    format!("{folder}/{}{suffix}", shortened(entry, &suffix))
}

/// As the reflection's `files` has it.
pub fn checksum(bytes: &[u8]) -> String {
    format!("{:016x}", hash(bytes))
}

/// What `tercet compile` wrote to one material's folder, by the word of the reflection there.
pub struct Manifest {
    folder: PathBuf,
    /// The material's [label](labels).
    pub label: String,
    /// Checksums by path within the folder. An old reflection has none.
    files: BTreeMap<String, Option<String>>,
}

/// Enough of `reflection.json` to tell it from another tool's.
#[derive(Deserialize)]
struct Reflection {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(rename = "switches")]
    _switches: Vec<IgnoredAny>,
    name: String,
    variants: Vec<Variant>,
    folder: Option<String>,
    files: Option<BTreeMap<String, Option<String>>>,
}

#[derive(Deserialize)]
struct Variant {
    name: String,
    wgsl: Option<IgnoredAny>,
    entry_points: Vec<EntryPoint>,
}

#[derive(Deserialize)]
struct EntryPoint {
    name: String,
    stage: Stage,
    code: BTreeMap<String, Value>,
}

impl Manifest {
    /// `None` unless the folder has a reflection of ours.
    pub fn read(folder: &Path) -> Option<Self> {
        let reflection: Reflection = serde_json::from_slice(&read_file(&folder.join(REFLECTION))?).ok()?;
        let mut files = reflection.files.clone().unwrap_or_else(|| reflection.implied_files(folder));
        files.retain(|path, _| Path::new(path).components().all(|part| matches!(part, Component::Normal(_))));
        Some(Self { folder: folder.to_owned(), label: reflection.folder.unwrap_or(reflection.name), files })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn lists(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Whether the file still holds what was written, as far as that is known.
    pub fn is_unchanged(&self, path: &str) -> bool {
        let Some((written, bytes)) = self.files.get(path).zip(read_file(&self.folder.join(path))) else { return false };
        written.as_ref().is_none_or(|written| *written == checksum(&bytes))
    }
}

impl Reflection {
    /// A reflection without `files` still says which code was built.
    fn implied_files(&self, folder: &Path) -> BTreeMap<String, Option<String>> {
        let mut paths = Vec::new();
        for variant in &self.variants {
            for entry in &variant.entry_points {
                let is_built = |target: &&Target| match target.language() {
                    Language::Wgsl => variant.wgsl.is_some(),
                    _ => entry.code.get(target.name()).is_some_and(|output| output.get("built").is_some()),
                };
                let built = Target::ALL.iter().filter(is_built);
                paths.extend(built.map(|&target| code_path(&variant.name, &entry.name, entry.stage, target)));
            }
        }
        let asset = read_file(&folder.join(ASSET)).and_then(|bytes| Material::from_bytes(&bytes).ok());
        if asset.is_some_and(|asset| asset.name == self.name) {
            paths.push(ASSET.into());
        }
        paths.into_iter().map(|path| (path, None)).collect()
    }
}

/// Opens only a regular file, since a FIFO would wait for a writer.
pub fn read_file(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| fs::read(path).ok())?
}
