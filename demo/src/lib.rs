//! Tercet's demo scenes, and the window that shows them.
//!
//! Nothing here blocks or touches a file, so it also runs in a browser. The command line is in `native/`.

#![forbid(unsafe_code)]

mod scene;
mod scenes;
pub mod settings;
mod studio;
pub mod window;

pub use scene::{Entry, Preset, Scene, Shot};
pub use scenes::{Outdoors, SCENES};
pub use studio::Studio;
