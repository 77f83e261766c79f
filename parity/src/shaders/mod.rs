//! Parity for a shader that comes with no program: what `tercet parity`, `tercet render` and [`Shaders`](crate::Shaders)
//! run. Not public API.
//!
//! `file` compiles a source and `program` pairs its entry points. For each, a `session` has `search` find inputs among
//! those that `invent` makes, and then goes through `trials`, `explore` and `sweep` for more. `comparison` has each
//! `side` draw them, through a `reader` and a `Painter`, which is a `worker` process or a `thread` around `local`.
#![doc(hidden)]
#![allow(missing_docs)]

mod cache;
mod comparison;
mod explain;
mod explore;
mod file;
mod forms;
mod invent;
mod job;
mod judge;
mod local;
mod painter;
mod program;
mod reader;
mod resources;
mod search;
mod session;
mod settings;
mod side;
mod stand_ins;
mod subject;
mod sweep;
mod targets;
mod textures;
mod thread;
mod tracer;
mod trials;
mod worker;

pub use crate::error::write_file;
pub use file::{File, Swept};
pub use job::{Job, Reading};
pub use painter::{Backend, Bench, Painted, Painter, Plane};
pub use program::{Pairing, Program};
pub use search::render;
pub use settings::{Settings, SettingsError};
pub use subject::Subject;
pub use thread::Thread;
pub use worker::{Worker, serve};
