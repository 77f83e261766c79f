//! What a result was compiled from, as it was when it was read.

use crate::input::{Digest, Input};
use crate::slots::Places;
use crate::source::SourceFile;

#[derive(Clone, Debug, Default)]
pub(super) struct Origin {
    pub input: Option<Input>,
    /// Of the source and its imports. Empty unless all of them could be loaded.
    pub digests: Vec<Digest>,
    /// The places that it was asked to keep.
    pub kept: Places,
}

impl Origin {
    pub fn add_sources<'a>(&mut self, files: impl Iterator<Item = &'a SourceFile>) {
        self.digests.extend(files.map(|file| Digest::of(&file.path, &file.text)));
    }
}
