//! Parity for a shader that comes with no program: what `tercet parity` and `tercet render` run. Not public API.
//!
//! `program` pairs the entry points, `invent` makes inputs for them, and `search` keeps those that draw best. A
//! `Painter` draws them on one backend, usually in a `Worker` process. `check` compares the results, `sweep` tries the
//! parameters, and `explain` looks for causes that lie in the shader.
#![doc(hidden)]
#![allow(missing_docs)]

mod check;
mod explain;
mod invent;
mod job;
mod painter;
mod program;
mod resources;
mod search;
mod settings;
mod sweep;
mod targets;
mod worker;

pub use crate::error::write_file;
pub use check::{Check, parameters, refused};
pub use job::Job;
pub use painter::{Backend, Painted, Painter};
pub use program::{Compile, Pairing, Program};
pub use search::render;
pub use settings::{Settings, SettingsError};
pub use targets::cut_outputs;
pub use worker::{Worker, serve};
