//! Why there is no screen, and what to do about it.

use std::fmt;
use std::path::PathBuf;

/// Why a [`Screen`](super::Screen) could not be opened.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ScreenError {
    /// No card that drives a screen is at this path, or in this folder.
    #[error(
        "found no card that drives a screen at {0}; turn on the kernel's KMS driver, which on a Raspberry Pi is \
         `dtoverlay=vc4-kms-v3d` in config.txt"
    )]
    NoCard(PathBuf),
    /// The user may not open this card.
    #[error("no permission to open {0}; add the user to the groups `video` and `render`, and log in again")]
    NoPermission(PathBuf),
    /// Another program is this card's DRM master, or another `Screen` is.
    #[error(
        "{0} has another DRM master, such as a desktop, a boot splash or an open `Screen`; stop that, or change to a \
         text console"
    )]
    Busy(PathBuf),
    /// None of the connectors that were looked at, which these are, has a screen.
    #[error("no screen is connected to {}; plug one in and turn it on", .0.join(" or "))]
    NothingConnected(Vec<String>),
    /// No connector has the name that was asked for.
    #[error("there is no connector `{wanted}`; there is {}", .known.join(", "))]
    #[non_exhaustive]
    NoConnector {
        /// The name.
        wanted: String,
        /// The card's connectors.
        known: Vec<String>,
    },
    /// The screen has no mode of the size that was asked for.
    #[error("the screen on {connector} has no mode of {}; it has {}", list(&[*.wanted]), list(.known))]
    #[non_exhaustive]
    NoMode {
        /// Where the screen is connected.
        connector: String,
        /// The size.
        wanted: [u32; 2],
        /// The sizes that it has.
        known: Vec<[u32; 2]>,
    },
    /// The system has no libgbm.
    #[error("the library libgbm was not found; install it, which on Debian is the package `libgbm1`")]
    NoGbm,
    /// The kernel or the driver has refused something.
    #[error("{0}")]
    Driver(String),
}

/// As `Display`, so that a `main` which returns it prints the way out.
impl fmt::Debug for ScreenError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn list(sizes: &[[u32; 2]]) -> String {
    sizes.iter().map(|[width, height]| format!("{width}x{height}")).collect::<Vec<_>>().join(", ")
}
