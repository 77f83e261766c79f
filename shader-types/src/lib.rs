//! What a compiled shader is: its interface, its slot table and its code for each target.
//!
//! The compiler writes these types and the renderer reads them, so a program needs no shader translator to run.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod asset;
mod binding;
pub mod code;
pub mod embedded;
mod entry;
mod field;
pub mod glsl;
mod material;
mod setting;
mod target;
mod usage;
mod values;

pub use asset::AssetError;
pub use binding::{Binding, BindingKind, Block, Dimension, SampleType, StorageAccess, TexelFormat};
pub use entry::{EntryPoint, Port, Stage};
pub use field::{Field, FieldError, Scalar};
pub use material::{Material, Shader, Switch, Variant};
pub use setting::{Setting, SettingError};
pub use target::{Budget, Profile, Target};
pub use usage::{Resource, Usage};
pub use values::{Values, nearest};
