//! Brings one material's folder up to date. The folder may hold other files, so only what our reflection lists is
//! replaced or removed.

use crate::folder_lock::FolderLock;
use crate::protected::Protected;
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use tercet_parity::shaders::write_file;
use tercet_shader_compiler::outputs::{Manifest, REFLECTION, read_file};

/// File contents by path within a material's folder.
pub type Files = BTreeMap<String, Vec<u8>>;

/// Leaves `reflection` and `files` as the only output in `folder`, each whole or absent.
pub fn write(folder: &Path, reflection: &[u8], files: &Files, sources: &Protected) -> Result<()> {
    let reflection_path = folder.join(REFLECTION);
    let _turn = FolderLock::acquire(folder).with_context(|| format!("cannot write `{}`", reflection_path.display()))?;
    let earlier = Manifest::read(folder);
    if earlier.is_none() {
        check_is_free(&reflection_path, reflection)?;
    }
    sources.check(&reflection_path)?;
    // A FIFO, or a link to a new file, keeps no list of the files that went with it.
    let is_list_lost = earlier.is_none() && reflection_path.symlink_metadata().is_ok();
    for (name, bytes) in files {
        sources.check(&folder.join(name))?;
        if !is_list_lost && !earlier.as_ref().is_some_and(|earlier| earlier.lists(name)) {
            check_is_free(&folder.join(name), bytes)?;
        }
    }
    let emptied = earlier.map(|earlier| remove_stale(folder, &earlier, files, sources)).transpose()?;
    // The reflection goes first, so that a run which is cut short leaves no file that is not listed.
    write_file(&reflection_path, reflection)?;
    files.iter().try_for_each(|(name, bytes)| write_file(&folder.join(name), bytes))?;
    remove_if_empty(emptied.iter().flatten());
    Ok(())
}

/// Removes what was written to `out` for the material with this label.
pub fn clear(out: &Path, label: &str, sources: &Protected) -> Result<()> {
    let folder = out.join(label);
    let read = || Manifest::read(&folder).filter(|manifest| manifest.label == label);
    if read().is_none() {
        return Ok(());
    }
    let turn = FolderLock::acquire(&folder).with_context(|| format!("cannot clear `{}`", folder.display()))?;
    if let Some(earlier) = read() {
        remove_if_empty(remove_stale(&folder, &earlier, &Files::new(), sources)?);
        remove(&folder.join(REFLECTION))?;
    }
    drop(turn);
    remove_if_empty(folder.ancestors().take(label.split('/').count()));
    Ok(())
}

/// Refuses a path that we have not written to, if something there would be lost.
fn check_is_free(path: &Path, new: &[u8]) -> Result<()> {
    let Some(old) = read_file(path).filter(|old| !old.is_empty() && old != new) else { return Ok(()) };
    // A link says where the output is to go, unless it leads to another tool's reflection.
    let is_directed = path.is_symlink() && serde_json::from_slice::<serde_json::Value>(&old).is_err();
    ensure!(is_directed, "`{}` is not a file that Tercet wrote; move it away, or give another --out", path.display());
    Ok(())
}

/// Removes the earlier files that are not among `files`, unless they were edited since. Gives their folders.
fn remove_stale(folder: &Path, earlier: &Manifest, files: &Files, sources: &Protected) -> Result<BTreeSet<PathBuf>> {
    let mut folders = BTreeSet::new();
    for name in earlier.paths().filter(|&name| !files.contains_key(name)) {
        let path = folder.join(name);
        if earlier.is_unchanged(name) && sources.source(&path).is_none() {
            remove(&path)?;
        }
        folders.extend(path.parent().map(Path::to_owned));
    }
    Ok(folders)
}

/// A link or a FIFO is the user's own, even if output went through it.
fn remove(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok_and(|file| file.is_file()) {
        fs::remove_file(path).with_context(|| format!("cannot remove the stale `{}`", path.display()))?;
    }
    Ok(())
}

fn remove_if_empty(folders: impl IntoIterator<Item = impl AsRef<Path>>) {
    // On Windows, `remove_dir` also takes a link to a folder.
    for folder in folders.into_iter().filter(|folder| !folder.as_ref().is_symlink()) {
        fs::remove_dir(folder).ok();
    }
}
