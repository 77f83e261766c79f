//! Makes runs of the command take turns at writing to one folder.

use same_file::Handle;
use std::fs::{self, File};
use std::io::{ErrorKind, Result};
use std::path::{Path, PathBuf};

/// Windows cannot lock a folder, and the files in it are replaced as they are written, so this one stands for it.
const FILE_NAME: &str = ".tercet-writing";
/// How often the folder may vanish under us, as other runs remove it for being empty.
const RETRIES: u32 = 100;

/// Held until it is dropped, or the process ends. It leaves no file behind.
pub struct FolderLock {
    path: PathBuf,
    _held: Handle,
}

impl FolderLock {
    /// Creates the folder if need be, and waits for any other run that holds it.
    pub fn acquire(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let mut retries = 0;
        loop {
            let opened = fs::create_dir_all(folder)
                .and_then(|()| File::options().write(true).create(true).truncate(false).open(&path));
            let file = match opened {
                Err(error)
                    if retries < RETRIES && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) =>
                {
                    retries += 1;
                    continue;
                }
                other => other?,
            };
            match file.lock() {
                // Some network file systems have no locks, and one run alone needs none.
                Err(error) if error.kind() == ErrorKind::Unsupported => {}
                other => other?,
            }
            // The run that we waited for has removed the file that we hold, and another may hold its successor.
            let held = Handle::from_file(file)?;
            if Handle::from_path(&path).is_ok_and(|named| named == held) {
                return Ok(Self { path, _held: held });
            }
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}
