//! What a compiled shader is: its interface, its slot table and its code for each target.
//!
//! The compiler writes these types and the renderer reads them, so a program needs no shader translator to run.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod binding;
mod block_layout;
pub mod code;
pub mod embedded;
mod entry;
mod field;
mod format;
pub mod glsl;
mod material;
pub mod requirements;
mod setting;
mod target;
mod unread;
mod usage;
mod values;
pub mod wgsl;

pub use binding::{Binding, BindingKind, Block, Dimension, SampleType, StorageAccess, TexelFormat};
pub use block_layout::{BlockLayout, UniformBlock, block_layout};
pub use entry::{EntryPoint, Port, Stage};
pub use field::{Field, FieldError, Scalar};
pub use format::AssetError;
pub use material::{Material, MaterialData, Shader, Switch, Variant};
pub use setting::{Setting, SettingError};
pub use target::{Budget, Language, Profile, Target};
pub use unread::Unread;
pub use usage::{ES3_UNIFORM_BLOCKS, Resource, Usage};
pub use values::{Values, nearest};
