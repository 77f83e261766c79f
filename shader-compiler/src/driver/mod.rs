//! The public ways to run the compiler, and the pipeline that they all run.

mod build;
mod compiler;
mod libraries;
mod linked;
mod lock_update;
mod origin;
mod pipeline;
mod recipe;

pub use build::{Build, Built};
pub use compiler::Compiler;
pub use linked::Linked;
pub use lock_update::LockUpdate;
pub use pipeline::Compiled;
pub use recipe::Recipe;
