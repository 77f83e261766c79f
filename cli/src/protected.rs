//! Keeps a command from writing over its own sources, by whatever path or link the output is named.

use anyhow::{Result, bail};
use std::collections::HashMap;
use std::path::Path;
use tercet_shader_compiler::{Compiled, SlotLock};

/// The files that some shaders were compiled from.
pub struct Protected<'a>(HashMap<FileId, &'a Path>);

impl<'a> Protected<'a> {
    pub fn new(results: impl IntoIterator<Item = &'a Compiled>) -> Self {
        let files = results.into_iter().flat_map(|compiled| &compiled.files);
        Self(files.filter_map(|file| Some((file_id(file)?, file.as_path()))).collect())
    }

    /// The source that `path` is.
    pub fn source(&self, path: &Path) -> Option<&'a Path> {
        self.0.get(&file_id(path)?).copied()
    }

    pub fn check(&self, output: &Path) -> Result<()> {
        let Some(source) = self.source(output) else { return Ok(()) };
        bail!("writing `{}` would overwrite the source `{}`; give another --out", output.display(), source.display())
    }
}

/// Refuses to put a picture over what `compiled` was made from, or over any other shader or slot lock.
pub fn check_picture(output: &Path, compiled: &Compiled) -> Result<()> {
    Protected::new([compiled]).check(output)?;
    let Ok(real) = output.canonicalize() else { return Ok(()) };
    let extension = real.extension().unwrap_or_default().to_ascii_lowercase();
    if extension == "wgsl" || extension == "wesl" || real.ends_with(SlotLock::FILE_NAME) {
        bail!("a picture at `{}` would overwrite a shader's file; give another --out", output.display());
    }
    Ok(())
}

/// Device and inode, which hard links share too. Finding them opens nothing, so a FIFO does not block.
#[cfg(unix)]
type FileId = (u64, u64);

#[cfg(unix)]
fn file_id(path: &Path) -> Option<FileId> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()))
}

/// Here a write replaces one name of a file, and leaves its hard links as they were.
#[cfg(not(unix))]
type FileId = std::path::PathBuf;

#[cfg(not(unix))]
fn file_id(path: &Path) -> Option<FileId> {
    path.canonicalize().ok()
}
