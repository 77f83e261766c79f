//! Compiles WGSL to GLSL ES 100, ES 300, 330, SPIR-V and typed Rust.

#![forbid(unsafe_code)]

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
mod module;
mod overrides;
mod pipeline;
mod pointers;
mod prune;
mod recipe;
mod reflect;
mod rust;
mod slots;
mod source;
mod spirv;
mod text;

pub use build::{Build, Built};
pub use compiler::{Compiled, Compiler};
pub use diagnostic::{Diagnostic, Severity};
pub use inputs::Input;
pub use recipe::Recipe;
pub use slots::SlotLock;
pub use tercet_shader_types::{Material, Profile, Setting, Target};
