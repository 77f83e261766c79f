//! How one material was compiled, so that a running program can compile it again. Both ends are one version.

use crate::{Compiled, Compiler, Input};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tercet_shader_types::{Profile, Setting, Target};

#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    path: PathBuf,
    package: PathBuf,
    /// What it was compiled from, the source included.
    pub files: Vec<PathBuf>,
    targets: Option<Vec<Target>>,
    profile: Option<Profile>,
    settings: Vec<(String, Vec<f64>)>,
    dependencies: BTreeMap<String, PathBuf>,
    places: crate::slots::Places,
    loop_cap: u32,
}

/// The program may run in another folder than the build did.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned())
}

impl Recipe {
    pub fn new(compiler: &Compiler, input: &Input, compiled: &Compiled) -> Self {
        Self {
            path: absolute(&input.path),
            package: absolute(&input.package),
            files: compiled.files.iter().map(|file| absolute(file)).collect(),
            targets: compiler.targets.clone(),
            profile: compiler.profile,
            settings: compiler.settings.iter().map(|of| (of.name.clone(), of.values.clone())).collect(),
            dependencies: compiler.dependencies.iter().map(|(name, folder)| (name.clone(), absolute(folder))).collect(),
            places: compiled.places.clone(),
            loop_cap: compiler.loop_cap,
        }
    }

    /// Empty if a path is not Unicode.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    /// Compiles the files as they are now, with the parameters where they were. Updates `files`.
    pub fn compile(&mut self) -> Compiled {
        let compiler = Compiler {
            targets: self.targets.clone(),
            profile: self.profile,
            dependencies: self.dependencies.clone(),
            places: Some(self.places.clone()),
            ..Compiler::new()
        };
        let compiled = compiler
            .settings(self.settings.iter().map(|(name, values)| Setting::new(name, values.clone())))
            .loop_cap(self.loop_cap)
            .compile(&Input::new(&self.path).package(&self.package));
        self.files.clone_from(&compiled.files);
        compiled
    }
}
