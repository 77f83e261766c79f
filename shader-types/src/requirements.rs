//! What an entry point's code asks of a device, in terms that the core can check without knowing the language.
#![doc(hidden)]

use crate::code::Unavailable;
use crate::glsl::{Glsl, Input, extension};
use crate::target::Language;
use crate::{EntryPoint, Scalar, Target};
use std::ops::RangeInclusive;

pub use crate::glsl::UniformSource;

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

/// A uniform integer for which the target has no right code outside `range`, as for a loop's bound past the cap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SmallInteger {
    pub source: UniformSource,
    /// In bytes.
    pub offset: u32,
    pub signed: bool,
    pub range: RangeInclusive<i64>,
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
    let mut small_integers = Vec::new();
    for limit in &glsl.limits {
        if let Input::Uniform { source, scalar: scalar @ (Scalar::I32 | Scalar::U32), ref offsets } = limit.input {
            let (signed, range) = (scalar == Scalar::I32, limit.low as i64..=limit.high as i64);
            small_integers.extend(offsets.iter().map(|&offset| SmallInteger {
                source,
                offset,
                signed,
                range: range.clone(),
            }));
        }
    }
    let glsl = glsl.preferred();
    let needs = |name: &str| glsl.extensions.iter().any(|extension| extension == name);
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
