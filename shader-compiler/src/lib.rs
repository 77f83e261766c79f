//! Compiles WGSL to GLSL ES 100, ES 300, 330, SPIR-V and typed Rust.
//!
//! A program calls [`Build`] from its build script, and includes the result with `tercet::include_shaders!()`.
//! A tool calls [`Compiler`], and gets a [`Material`] and [`Diagnostic`]s.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod annotations;
mod diagnostic;
mod driver;
mod emit;
mod glsl;
mod input;
mod ir;
mod limits;
mod link;
mod options;
mod parity;
mod reflect;
mod rules;
mod rust;
mod slots;
mod source;
mod spirv;
mod steps;
mod syntax;
mod uniformity;
mod variant;

pub use diagnostic::{Diagnostic, Severity};
pub use driver::{Build, Built, Compiled, Compiler};
#[doc(hidden)]
pub use driver::{LockUpdate, Recipe};
pub use input::Input;
#[doc(hidden)]
pub use input::outputs;
pub use slots::SlotLock;
pub use tercet_shader_types::{Material, Profile, Setting, Target};

/// A contract with `tercet-parity`, not public API.
#[doc(hidden)]
pub mod for_parity {
    pub use crate::driver::Linked;
    pub use crate::parity::{
        CHANNEL_UNIFORM, COLLECT_ENTRY, FUEL_UNIFORM, Flow, Hint, Input, POINTS_ENTRY, SourceLine, TRACE_BUFFER, Trace,
    };
}
