//! The tests that run both natively and in a browser. Nothing here blocks, reads a file or starts a thread.

pub mod materials;
mod picture;
mod setup;

pub use picture::Picture;
pub use setup::Setup;
