//! What an entry point's code asks of a device, in terms that the core can check without knowing the language.
#![doc(hidden)]

use crate::code::Unavailable;
use crate::glsl::{Glsl, RowComponent, extension};
use crate::target::Language;
use crate::{EntryPoint, Target};

pub use crate::glsl::{SMALL_INTEGER_LIMIT, UniformSource};

/// What one target's code needs beyond the entry point's interface, which is the same on every target.
#[derive(Clone, Debug, PartialEq)]
pub struct Requirements {
    pub derivatives: bool,
    pub frag_depth: bool,
    pub multiple_targets: bool,
    /// Rows of plain uniforms, those that the compiler added included. Zero where uniforms are in buffers.
    pub uniform_rows: u32,
    pub texture_units: u32,
    pub varying_rows: u32,
    pub attributes: u32,
    pub small_integers: Vec<SmallInteger>,
}

/// A uniform integer that the code holds exactly only within [`SMALL_INTEGER_LIMIT`] of zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SmallInteger {
    pub source: UniformSource,
    /// In bytes.
    pub offset: u32,
    pub signed: bool,
}

impl EntryPoint {
    /// `None` if the target's code needs no more than the interface shows.
    #[doc(hidden)]
    pub fn requirements(&self, target: Target) -> Result<Option<Requirements>, Unavailable<'_>> {
        match target.language() {
            Language::Glsl { .. } => self.glsl(target).map(|glsl| Some(of_glsl(glsl))),
            Language::Spirv | Language::Wgsl => Ok(None),
        }
    }
}

fn of_glsl(glsl: &Glsl) -> Requirements {
    let needs = |name: &str| glsl.extensions.iter().any(|extension| extension == name);
    let mut small_integers = Vec::new();
    for row in glsl.rows.iter().flat_map(|rows| &rows.rows) {
        for component in row.components {
            if let RowComponent::Int(offset) | RowComponent::Uint(offset) = component {
                let signed = matches!(component, RowComponent::Int(_));
                small_integers.push(SmallInteger { source: row.source, offset, signed });
            }
        }
    }
    Requirements {
        derivatives: needs(extension::DERIVATIVES),
        frag_depth: needs(extension::FRAG_DEPTH),
        multiple_targets: needs(extension::DRAW_BUFFERS),
        uniform_rows: if glsl.rows.is_some() { glsl.uniform_rows } else { 0 },
        texture_units: glsl.units.len() as u32,
        varying_rows: glsl.varying_rows,
        attributes: glsl.attributes.len() as u32,
        small_integers,
    }
}
