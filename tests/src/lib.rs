//! The tests that run both natively and in a browser. Nothing here blocks, reads a file or starts a thread.

pub mod conformance;
pub mod drawing;
pub mod materials;
mod picture;
mod setup;
mod survivor;
pub mod texels;

pub use picture::Picture;
pub use setup::Setup;
pub use survivor::Survivor;

/// The shaders of `tests/shaders`.
pub mod wgsl {
    tercet::include_shaders!();
}
