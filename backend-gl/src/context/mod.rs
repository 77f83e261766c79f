//! The platform's side of GL: making a context, making it current, and showing its pictures in windows.
//!
//! Nothing outside this folder knows where the context comes from. Another source, such as a browser's canvas, needs
//! only its own [`Context`], [`Surface`] and [`candidates`].

mod loader;
mod native;
mod platform;

pub(crate) use loader::Extras;
pub(crate) use native::{Context, Surface, candidates};

use std::collections::HashSet;

/// An object that can be given a label.
pub(crate) trait Named {
    /// GL's number for it. WebGL has neither numbers nor labels.
    fn number(&self) -> u32 {
        0
    }
}

/// What a context says about itself.
pub(crate) struct Driver {
    pub renderer: String,
    pub version: String,
    /// Those that may be used, without `GL_`.
    pub extensions: HashSet<String>,
}

impl Driver {
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.contains(extension)
    }

    pub fn has_any(&self, extensions: &[&str]) -> bool {
        extensions.iter().any(|extension| self.has(extension))
    }
}
