//! The kernel's cards: finding them, and opening one as its DRM master, the one program that may change what it shows.

use super::ScreenError;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

pub(super) const FOLDER: &str = "/dev/dri";

pub(super) struct Card {
    file: File,
    pub path: PathBuf,
}

impl AsFd for Card {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl drm::Device for Card {}
impl drm::control::Device for Card {}

/// The paths of all cards, by number. Some may only draw, as a Pi 4's `v3d`, a Mali and a Vivante do.
pub(super) fn paths() -> Vec<PathBuf> {
    let number = |path: &Path| path.file_name()?.to_str()?.strip_prefix("card")?.parse::<u32>().ok();
    let entries = std::fs::read_dir(FOLDER).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|path| number(path).is_some()).collect();
    paths.sort_by_key(|path| number(path));
    paths
}

impl Card {
    /// The first program to open a card becomes its master.
    pub fn open(path: &Path) -> Result<Self, ScreenError> {
        match File::options().read(true).write(true).open(path) {
            Ok(file) => Ok(Self { file, path: path.to_owned() }),
            Err(error) => Err(match error.kind() {
                ErrorKind::NotFound => ScreenError::NoCard(path.to_owned()),
                ErrorKind::PermissionDenied => ScreenError::NoPermission(path.to_owned()),
                _ => ScreenError::Driver(format!("cannot open {}: {error}", path.display())),
            }),
        }
    }

    /// As libdrm's `drmIsMaster`: only a master is told that 0 is no token. Asking to become one needs root before
    /// Linux 5.8.
    pub fn is_master(&self) -> bool {
        let answer = drm_ffi::auth::auth_magic_token(self.as_fd(), 0);
        !answer.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    }

    /// Makes a call, again if a signal has cut it short. An error names the card and `action`.
    pub fn call<T>(&self, action: &str, call: impl Fn(&Self) -> io::Result<T>) -> Result<T, String> {
        loop {
            match call(self) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => return result.map_err(|error| format!("{} cannot {action}: {error}", self.path.display())),
            }
        }
    }
}
