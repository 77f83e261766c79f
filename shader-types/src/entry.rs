//! An entry point's interface, which is the same on every target.

use crate::code::{Output, Outputs, Unavailable};
use crate::glsl::Glsl;
use crate::{Scalar, Target, Unread};
use serde::{Deserialize, Serialize};

/// A programmable stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    /// `@vertex`.
    #[default]
    Vertex,
    /// `@fragment`.
    Fragment,
    /// `@compute`.
    Compute,
}

/// One entry point of one variant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The function's name in WGSL and SPIR-V.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// Attributes or varyings that it takes, by rising location.
    pub inputs: Vec<Port>,
    /// Varyings or colours that it gives, by rising location.
    pub outputs: Vec<Port>,
    /// The WGSL names of the built-in values that it takes or gives, such as `frag_depth`.
    pub builtins: Vec<String>,
    /// Indices into [`MaterialData::bindings`](crate::MaterialData::bindings) of what its code mentions.
    pub bindings: Vec<u32>,
    /// The index into [`MaterialData::immediates`](crate::MaterialData::immediates) of the block that it reads.
    pub immediates: Option<u32>,
    /// `@workgroup_size`; zeros outside compute.
    pub workgroup_size: [u32; 3],
    /// Bytes of `var<workgroup>` in use.
    pub workgroup_bytes: u32,
    /// Whether `sample_mask` is among the built-in values that it gives.
    pub writes_sample_mask: bool,
    #[doc(hidden)]
    pub unread: Vec<Unread>,
    #[doc(hidden)]
    pub code: Outputs,
}

impl EntryPoint {
    pub(crate) fn output(&self, target: Target) -> Result<&Output, Unavailable<'_>> {
        match self.code.get(&target) {
            None | Some(Output::NotBuilt) => Err(Unavailable::NotBuilt),
            Some(Output::Refused(reason)) => Err(Unavailable::Refused(reason)),
            Some(built) => Ok(built),
        }
    }

    /// How to feed its GLSL. That is known even if the program has not embedded the text.
    #[doc(hidden)]
    pub fn glsl(&self, target: Target) -> Result<&Glsl, Unavailable<'_>> {
        if let Output::Glsl(glsl) = self.output(target)? { Ok(glsl) } else { Err(Unavailable::NotBuilt) }
    }
}

/// An input or output with a `@location`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Port {
    /// The author's name for it; empty for a bare return value.
    pub name: String,
    /// Its `@location`.
    pub location: u32,
    /// The type of each number.
    pub scalar: Scalar,
    /// From 1 to 4.
    pub components: u32,
    /// For a varying, its `@interpolate` with defaults filled in, as in `perspective, center` or `flat, first`.
    pub interpolation: String,
}
