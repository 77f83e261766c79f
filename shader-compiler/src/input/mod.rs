//! Finds the sources in the files and folders that a user names, and reads them.

mod digest;
pub mod outputs;

pub(crate) use digest::Digest;

use crate::diagnostic::{Diagnostic, Result};
use crate::limits::SOURCE_BYTES;
use crate::source::SourceFile;
use outputs::Manifest;
use rustc_hash::FxHashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// A source file, and the folder that `package::` means in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// The file.
    pub path: PathBuf,
    /// The folder that was named, or the file's own.
    pub package: PathBuf,
}

pub(crate) fn is_source(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("wgsl") || extension.eq_ignore_ascii_case("wesl"))
}

impl Input {
    /// A file whose package is its own folder.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { package: path.parent().map(Path::to_owned).unwrap_or_default(), path }
    }

    /// Sets the folder that `package::` means.
    pub fn package(self, folder: impl Into<PathBuf>) -> Self {
        Self { package: folder.into(), ..self }
    }

    /// The named file, or the `.wgsl` and `.wesl` files at any depth in the named folder, by name.
    /// Hidden files and folders are passed over, and so is the WGSL that `tercet compile` wrote.
    pub fn find(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = path.as_ref();
        if !path.metadata().map_err(|error| Diagnostic::io("read", path, &error))?.is_dir() {
            return Ok(vec![Self::new(path)]);
        }
        let found = sources_under(path).map(|file| Ok(Self::new(file?).package(path)));
        let found = found.collect::<walkdir::Result<Vec<_>>>().map_err(|error| Diagnostic::io("read", path, &error))?;
        if found.is_empty() {
            return Err(Diagnostic::error("file", "the folder has no `.wgsl` or `.wesl` file")
                .in_file(path)
                .note("hidden files and the output of `tercet compile` count only when they are named"));
        }
        Ok(found)
    }

    /// The file's stem, which names its material.
    pub fn name(&self) -> String {
        // A stem of dots would name another folder in the output.
        let stem = self.path.file_stem().filter(|&stem| stem != "." && stem != "..");
        stem.or(self.path.file_name()).unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The way from the package down to the file's folder, however each is spelt. `None` if it lies outside.
    #[doc(hidden)]
    pub fn subfolder(&self) -> Option<PathBuf> {
        let folder = self.path.parent()?;
        let leads_down = |way: &&Path| way.components().all(|part| matches!(part, Component::Normal(_)));
        if let Some(way) = folder.strip_prefix(&self.package).ok().filter(leads_down) {
            return Some(way.to_owned());
        }
        let [folder, package] = [folder, &self.package].map(|path| absolute(path).canonicalize().ok());
        Some(folder?.strip_prefix(package?).ok()?.to_owned())
    }

    /// The file's folder, [`resolved`], and by way of the package if it lies in that.
    pub(crate) fn folder(&self) -> PathBuf {
        match self.subfolder() {
            Some(way) => resolved(&self.package).components().chain(way.components()).collect(),
            None => resolved(self.path.parent().unwrap_or(&self.path)),
        }
    }
}

/// The empty path is the current folder.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned())
}

/// An absolute path whose ancestors are the folders that hold it. Links stay, unless `..` has to be followed.
pub(crate) fn resolved(folder: &Path) -> PathBuf {
    let folder = absolute(folder);
    let goes_up = folder.components().any(|part| part == Component::ParentDir);
    if goes_up { folder.canonicalize().unwrap_or(folder) } else { folder }
}

/// What [`Input::find`] finds in a folder, and what it cannot read there.
pub(crate) fn sources_under(folder: &Path) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let mut manifests = FxHashMap::default();
    let mut is_output = move |entry: &walkdir::DirEntry| {
        let (Some(variant), Some(material)) = (entry.path().parent(), entry.path().ancestors().nth(2)) else {
            return false;
        };
        if entry.depth() < 2 || entry.file_name() != outputs::MODULE {
            return false;
        }
        let path = format!("{}/{}", variant.file_name().unwrap_or_default().display(), outputs::MODULE);
        let manifest = manifests.entry(material.to_owned()).or_insert_with(|| Manifest::read(material));
        manifest.as_ref().is_some_and(|manifest| manifest.lists(&path))
    };
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let visible = walk.filter_entry(move |entry| entry.depth() == 0 || !is_hidden(entry.path()));
    visible.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_file() && is_source(entry.path()) && !is_output(&entry) => {
            Some(Ok(entry.into_path()))
        }
        Ok(_) => None,
        // Editors mark a file that is being edited with a hidden link to nowhere.
        Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => None,
        Err(error) if error.path().is_some_and(|link| !is_source(link) && !link.exists()) => None,
        Err(error) => Some(Err(error)),
    })
}

/// Without a byte order mark, and with `\n` line ends.
pub(crate) fn normalize(text: &str) -> String {
    text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n")
}

pub(crate) fn read_source(path: &Path) -> Result<Arc<SourceFile>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Diagnostic::io("read", path, &error))?;
    source_from_bytes(path, &bytes)
}

pub(crate) fn source_from_bytes(path: &Path, bytes: &[u8]) -> Result<Arc<SourceFile>> {
    let error = |code, message: &str| Diagnostic::error(code, message).in_file(path);
    if bytes.len() > SOURCE_BYTES {
        return Err(error("limit", &format!("the file is larger than the limit of {SOURCE_BYTES} bytes")));
    }
    let Some(text) = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) else {
        return Err(error("encoding", "the file is not UTF-8 text").help("save it as UTF-8, as WGSL requires"));
    };
    let text = normalize(text);
    if text.trim().is_empty() {
        return Err(error("empty", "the file is empty"));
    }
    Ok(Arc::new(SourceFile { path: path.to_owned(), text: text.into() }))
}
