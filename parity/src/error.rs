//! The one error type, and writing a file in one step.

use std::fmt;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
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

/// Creates the folder if need be, and leaves the file whole or as it was, with its mode and owner.
///
/// It follows links. What cannot be replaced without harm is written in place: a FIFO, a device, an open descriptor such
/// as `/dev/stdout`, and a file with several hard links.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let old = match path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            other => Some(other?),
        };
        let mut target = path.to_owned();
        // `metadata` has refused a circle of links.
        loop {
            if let Some(mut stream) = open_descriptor(&target)? {
                return stream.write_all(bytes).and_then(|()| stream.flush());
            }
            let Ok(link) = target.read_link() else { break };
            target = folder_of(&target).join(link);
        }
        match old {
            Some(old) if !old.is_file() || has_other_names(&old) => fs::write(path, bytes),
            old => replace(&target, old, bytes),
        }
    };
    write().map_err(|error| Error::file("write", path, error))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn replace(path: &Path, old: Option<Metadata>, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    // Unlike the default, this gives the file the permissions of any other new file.
    let mut partial = tempfile::Builder::new().make_in(folder_of(path), |path| File::create_new(path))?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, but any member of a group may give it to that.
            fchown(partial.as_file(), None, Some(old.gid())).ok();
            fchown(partial.as_file(), Some(old.uid()), None).ok();
        }
        partial.as_file().set_permissions(old.permissions())?;
    }
    partial.write_all(bytes)?;
    partial.persist(path).map(drop).map_err(|error| error.error)
}

#[cfg(unix)]
fn has_other_names(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(not(unix))]
fn has_other_names(_: &Metadata) -> bool {
    false
}

/// The stream that `path` stands for, if it is in `/dev/fd`, where `/dev/stdout` leads.
fn open_descriptor(path: &Path) -> io::Result<Option<Box<dyn Write>>> {
    let real = |folder: &Path| folder.canonicalize().ok();
    if real(Path::new("/dev/fd")).is_none_or(|descriptors| Some(descriptors) != real(folder_of(path))) {
        return Ok(None);
    }
    // Opening these again would fail for a socket, and lose the position in a file.
    Ok(Some(match path.file_name().and_then(|name| name.to_str()) {
        Some("1") => Box::new(io::stdout()),
        Some("2") => Box::new(io::stderr()),
        _ => Box::new(File::options().append(true).open(path)?),
    }))
}
