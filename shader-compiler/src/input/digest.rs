//! Remembers the text that was compiled, to tell later whether its file has been saved since.

use super::normalize;
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;
use std::fs;
use std::path::{Path, PathBuf};

/// The same on every machine and in every release.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    SipHasher13::new().hash(bytes)
}

/// What one file held when it was read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Digest {
    pub path: PathBuf,
    contents: Contents,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Contents {
    Absent,
    Unreadable,
    Text(u64),
}

impl Digest {
    /// `text` is [normalized](normalize).
    pub fn of(path: &Path, text: &str) -> Self {
        Self { path: path.to_owned(), contents: Contents::Text(hash(text.as_bytes())) }
    }

    pub fn absent(path: &Path) -> Self {
        Self { path: path.to_owned(), contents: Contents::Absent }
    }

    /// Of the file as it is at this moment.
    pub fn read(path: &Path) -> Self {
        if path.symlink_metadata().is_err() {
            return Self::absent(path);
        }
        // Opening a FIFO would wait for a writer.
        match path.is_file().then(|| fs::read_to_string(path)) {
            Some(Ok(text)) => Self::of(path, &normalize(&text)),
            _ => Self { path: path.to_owned(), contents: Contents::Unreadable },
        }
    }

    pub fn is_absent(&self) -> bool {
        self.contents == Contents::Absent
    }

    pub fn is_current(&self) -> bool {
        *self == Self::read(&self.path)
    }
}
