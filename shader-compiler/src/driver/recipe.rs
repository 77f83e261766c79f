//! How one material was compiled, so that a running program can compile it again. Both ends are one version.

use super::{Compiled, Compiler};
use crate::input::Input;
use crate::options::Options;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    path: PathBuf,
    package: PathBuf,
    /// What it was compiled from, the source included.
    pub files: Vec<PathBuf>,
    options: Options,
}

/// The program may run in another folder than the build did.
pub(super) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned())
}

impl Recipe {
    pub fn new(compiler: &Compiler, input: &Input, compiled: &Compiled) -> Self {
        let mut options = Options { locked: false, ints_as_floats: false, for_rust: false, ..compiler.options.clone() };
        options.places = Some(compiled.places.clone());
        options.dependencies.values_mut().for_each(|folder| *folder = absolute(folder));
        let files = compiled.files.iter().map(|file| absolute(file)).collect();
        Self { path: absolute(&input.path), package: absolute(&input.package), files, options }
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
        let compiler = Compiler { options: self.options.clone() };
        let compiled = compiler.compile(&Input::new(&self.path).package(&self.package));
        self.files.clone_from(&compiled.files);
        compiled
    }
}
