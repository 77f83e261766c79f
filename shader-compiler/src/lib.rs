//! Compiles WGSL to GLSL ES 100, ES 300, 330, SPIR-V and typed Rust.

#![forbid(unsafe_code)]

mod annotations;
mod compiler;
mod diagnostic;
mod draft;
mod emit;
mod glsl;
mod inputs;
mod limits;
mod module;
mod overrides;
mod pipeline;
mod prune;
mod reflect;
mod source;
mod spirv;
mod text;

pub use compiler::{Compiled, Compiler};
pub use diagnostic::{Diagnostic, Severity};
pub use inputs::Input;
pub use tercet_shader_types::{Material, Profile, Setting, Target};
