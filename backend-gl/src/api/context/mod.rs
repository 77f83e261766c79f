//! The platform's side of GL: making a context, making it current, and showing its pictures in windows.
//!
//! Nothing outside this folder knows whether the context comes from a driver or from a browser.

#[cfg(not(any(target_family = "wasm", target_os = "macos")))]
mod egl;
#[cfg(windows)]
mod hidden_window;
#[cfg(not(target_family = "wasm"))]
mod loader;
#[cfg(not(target_family = "wasm"))]
mod native;
#[cfg(target_family = "wasm")]
mod web;
#[cfg(any(windows, target_os = "macos"))]
mod wgl_cgl;

#[cfg(all(feature = "kms", target_os = "linux"))]
pub use egl::kms::{Screen, ScreenDesc, ScreenError};
#[cfg(target_family = "wasm")]
pub(crate) use web::{Context, ExtraCalls, Surface, candidates};
#[cfg(not(target_family = "wasm"))]
pub(crate) use {
    loader::ExtraCalls,
    native::{Context, Surface, candidates},
};

/// An object that can be given a label.
pub(crate) trait Labelled {
    /// GL's number for it. WebGL has neither numbers nor labels.
    fn number(&self) -> u32 {
        0
    }
}

/// Kept for as long as a call uses the context. Dropping it gives the thread back to a GLX context that had it.
#[must_use]
#[derive(Default)]
pub(crate) struct CurrentGuard {
    #[cfg(not(any(target_family = "wasm", target_os = "macos")))]
    _glx: Option<egl::GlxGuard>,
}

/// What a context says about itself.
pub(crate) struct Driver {
    pub renderer: String,
    pub version: String,
    /// Those that may be used, without `GL_`.
    pub extensions: Vec<String>,
}

impl Driver {
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|name| name == extension)
    }

    pub fn has_any(&self, extensions: &[&str]) -> bool {
        extensions.iter().any(|extension| self.has(extension))
    }
}
