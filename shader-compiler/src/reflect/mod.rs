//! Describes a material's interface, from what the author declared.

mod bindings;
mod entry;
mod uniform;

pub(crate) use bindings::{binding_index, bindings, immediates};
pub(crate) use entry::entry_point;
pub(crate) use uniform::{Member, Reader, Shape, Struct, Uniform, scalar, uniforms};
