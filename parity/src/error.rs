//! The one error type, and writing a file in one step.

use std::fmt;
use std::path::{Path, PathBuf};
use tercet::Format;

/// Why a picture, a case or a report could not be read or written.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("cannot {action} `{}`: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: String },
    #[error("a picture of {width} x {height} cannot be made from {given} bytes; it takes 4 for each pixel")]
    Size { width: u32, height: u32, given: usize },
    #[error("a {0:?} texture is not a picture; draw it to an `Rgba8Unorm` texture")]
    Format(Format),
    #[error(transparent)]
    Device(#[from] tercet::Error),
}

/// The message, since this is what `unwrap` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    pub(crate) fn file(action: &'static str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::File { action, path: path.to_owned(), cause: cause.to_string() }
    }
}

/// Creates the folder if need be, and leaves the file whole or as it was.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // Unlike the default, this gives the file the permissions of any other new file.
        let mut partial = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        std::io::Write::write_all(&mut partial, bytes)?;
        partial.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| Error::file("write", path, error))
}
