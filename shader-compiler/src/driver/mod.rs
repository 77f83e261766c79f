//! The public ways to run the compiler, and the pipeline that they all run.

mod build;
mod compiled;
mod compiler;
mod pipeline;
mod recipe;

pub use build::{Build, Built};
pub use compiled::Compiled;
pub use compiler::Compiler;
pub use recipe::Recipe;
