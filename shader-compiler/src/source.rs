//! The author's files, and places in them.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// A file's text, without a byte order mark and with `\n` line ends, so that how it was saved changes no output.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<str>,
}

impl SourceFile {
    pub fn at(self: &Arc<Self>, range: Range<usize>) -> Location {
        Location { file: self.clone(), range }
    }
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
