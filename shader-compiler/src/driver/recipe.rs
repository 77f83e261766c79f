//! How one material was compiled, so that a running program can compile it again. Both ends are one version.

use super::{Compiled, Compiler};
use crate::input::{Digest, Input, absolute};
use crate::options::Options;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// The material's own file.
    pub path: PathBuf,
    package: PathBuf,
    /// What it was last compiled from, the source included.
    digests: Vec<Digest>,
    options: Options,
}

impl Recipe {
    /// Its paths are absolute, since the program may run in another folder than the build did.
    pub fn new(compiler: &Compiler, input: &Input, compiled: &Compiled) -> Self {
        let mut options = Options { locked: false, ints_as_floats: false, for_rust: false, ..compiler.options.clone() };
        options.places = Some(compiled.places.clone());
        options.dependencies.values_mut().for_each(|folder| *folder = absolute(folder));
        let mut digests = compiled.origin.digests.clone();
        digests.iter_mut().for_each(|digest| digest.path = absolute(&digest.path));
        Self { path: absolute(&input.path), package: absolute(&input.package), digests, options }
    }

    /// Empty if a path is not Unicode.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    /// The source, and the imports that were tried.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.digests.iter().map(|digest| digest.path.as_path())
    }

    /// Whether each of the files still holds what was compiled.
    pub fn is_current(&self) -> bool {
        self.digests.iter().all(Digest::is_current)
    }

    /// Compiles the files as they are now, with the parameters where they were.
    pub fn compile(&mut self) -> Compiled {
        let compiler = Compiler { options: self.options.clone() };
        let input = Input::new(&self.path).package(&self.package);
        let mut files: Vec<_> = self.files().map(Path::to_owned).collect();
        loop {
            self.digests = files.iter().map(|file| Digest::read(file)).collect();
            let compiled = compiler.compile(&input);
            if !compiled.origin.digests.is_empty() {
                self.digests.clone_from(&compiled.origin.digests);
                return compiled;
            }
            // A load that fails gives no digests. Those from before it serve, once they are of the files that it tried.
            if compiled.files == files {
                return compiled;
            }
            files = compiled.files;
        }
    }
}
