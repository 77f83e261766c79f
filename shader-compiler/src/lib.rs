//! Compiles WGSL to GLSL ES 100, ES 300, 330, SPIR-V and typed Rust.
//!
//! A program calls [`Build`] from its build script, and includes the result with `tercet::include_shaders!()`.
//! A tool calls [`Compiler`], and gets a [`Material`] and [`Diagnostic`]s.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod aliases;
mod annotations;
mod build;
mod compiler;
mod diagnostic;
mod draft;
mod emit;
mod glsl;
mod inputs;
mod limits;
mod link;
mod loads;
mod module;
mod overrides;
mod pipeline;
mod pointers;
mod prune;
mod recipe;
mod reflect;
mod rust;
mod seeming_constants;
mod shadowing;
mod shifts;
mod signed_coordinates;
mod slots;
mod source;
mod spelling;
mod spirv;
mod text;
mod zero_arguments;
mod zero_values;

pub use build::{Build, Built};
pub use compiler::{Compiled, Compiler};
pub use diagnostic::{Diagnostic, Severity};
pub use inputs::Input;
#[doc(hidden)]
pub use recipe::Recipe;
pub use slots::SlotLock;
pub use tercet_shader_types::{Material, Profile, Setting, Target};
