//! Finds the sources in the files and folders that a user names, and reads them.

use crate::diagnostic::{Diagnostic, Result};
use crate::limits::SOURCE_BYTES;
use crate::source::SourceFile;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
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
    /// Hidden files and folders are passed over.
    pub fn find(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = path.as_ref();
        if !path.metadata().map_err(|error| Diagnostic::io("read", path, &error))?.is_dir() {
            return Ok(vec![Self::new(path)]);
        }
        let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let mut found = Vec::new();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_source(entry.path()) => {
                    found.push(Self::new(entry.path()).package(path))
                }
                Ok(_) => {}
                // Editors mark a file that is being edited with a hidden link to nowhere.
                Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => {}
                Err(error) if error.path().is_some_and(|link| !is_source(link) && !link.exists()) => {}
                Err(error) => return Err(Diagnostic::io("read", path, &error)),
            }
        }
        if found.is_empty() {
            return Err(Diagnostic::error("file", "the folder has no `.wgsl` or `.wesl` file").in_file(path));
        }
        Ok(found)
    }

    /// The file's stem, which names its material.
    pub fn name(&self) -> String {
        // A stem of dots would name another folder in the output.
        let stem = self.path.file_stem().filter(|&stem| stem != "." && stem != "..");
        stem.or(self.path.file_name()).unwrap_or_default().to_string_lossy().into_owned()
    }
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
    let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        return Err(error("empty", "the file is empty"));
    }
    Ok(Arc::new(SourceFile { path: path.to_owned(), text: text.into() }))
}
