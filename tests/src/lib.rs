//! The tests that run both natively and in a browser. Nothing here blocks, reads a file or starts a thread.

mod picture;
mod setup;

pub use picture::Picture;
pub use setup::Setup;
