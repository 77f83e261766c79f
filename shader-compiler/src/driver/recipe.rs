//! How one material was compiled, so that a running program can compile it again. Both ends are one version.

use super::{Compiled, Compiler};
use crate::input::Input;
use crate::options::Options;
use crate::slots::Places;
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
    places: Places,
    loop_cap: u32,
}

/// The program may run in another folder than the build did.
pub(super) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned())
}

impl Recipe {
    pub fn new(compiler: &Compiler, input: &Input, compiled: &Compiled) -> Self {
        let options = &compiler.options;
        Self {
            path: absolute(&input.path),
            package: absolute(&input.package),
            files: compiled.files.iter().map(|file| absolute(file)).collect(),
            targets: options.targets.clone(),
            profile: options.profile,
            settings: options.settings.iter().map(|of| (of.name.clone(), of.values.clone())).collect(),
            dependencies: options.dependencies.iter().map(|(name, folder)| (name.clone(), absolute(folder))).collect(),
            places: compiled.places.clone(),
            loop_cap: options.loop_cap,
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
        let options = Options {
            targets: self.targets.clone(),
            profile: self.profile,
            settings: self.settings.iter().map(|(name, values)| Setting::new(name, values.clone())).collect(),
            dependencies: self.dependencies.clone(),
            places: Some(self.places.clone()),
            loop_cap: self.loop_cap,
            ..Options::default()
        };
        let compiled = Compiler { options }.compile(&Input::new(&self.path).package(&self.package));
        self.files.clone_from(&compiled.files);
        compiled
    }
}
