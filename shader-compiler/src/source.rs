//! The author's files, and places in them.

use crate::diagnostic::{Diagnostic, Result};
use crate::limits::SOURCE_BYTES;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A file's text, without a byte order mark and with `\n` line ends, so that how it was saved changes no output.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<str>,
}

impl SourceFile {
    pub fn new(path: &Path, text: &str) -> Result<Arc<Self>> {
        if text.len() > SOURCE_BYTES {
            return Err(too_large(path));
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        if text.trim().is_empty() {
            return Err(Diagnostic::error("empty", "the file is empty").in_file(path));
        }
        if text.contains('\0') {
            return Err(not_utf8(path));
        }
        Ok(Arc::new(Self { path: path.to_owned(), text: text.into() }))
    }

    pub fn read(path: &Path) -> Result<Arc<Self>> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Diagnostic::io("read", path, &error))?;
        if bytes.len() > SOURCE_BYTES {
            return Err(too_large(path));
        }
        Self::new(path, str::from_utf8(&bytes).map_err(|_| not_utf8(path))?)
    }

    pub fn at(self: &Arc<Self>, range: Range<usize>) -> Location {
        Location { file: self.clone(), range }
    }
}

fn too_large(path: &Path) -> Diagnostic {
    Diagnostic::error("limit", format!("the file is larger than the limit of {SOURCE_BYTES} bytes")).in_file(path)
}

fn not_utf8(path: &Path) -> Diagnostic {
    Diagnostic::error("encoding", "the file is not UTF-8 text").in_file(path).help("save it as UTF-8, as WGSL requires")
}

/// A range of bytes in a file.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Location {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
}

impl Location {
    /// The line and column of its start, from 1.
    pub fn line_and_column(&self) -> (u32, u32) {
        let before = &self.file.text[..self.file.text.floor_char_boundary(self.range.start)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() as u32 + 1, line.chars().count() as u32 + 1)
    }
}

impl std::fmt::Debug for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (line, column) = self.line_and_column();
        write!(f, "{}:{line}:{column}", self.file.path.display())
    }
}
