//! The resources that a material declares.

use crate::Field;
use serde::{Deserialize, Serialize};

/// One `@group @binding` variable, declared in at least one variant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Binding {
    /// The variable's name.
    pub name: String,
    /// Its `@group`.
    pub group: u32,
    /// Its `@binding`. Two variables may share a place if no entry point uses both.
    pub binding: u32,
    /// What must be bound to it.
    pub kind: BindingKind,
    /// The contents of a uniform; empty for other kinds.
    pub fields: Vec<Field>,
}

/// What a [`Binding`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BindingKind {
    /// A uniform block.
    Uniform {
        /// Its size in bytes, the largest over all variants.
        size: u32,
    },
    /// A storage buffer.
    Storage {
        /// The least size in bytes, counting one element of a run-time array.
        size: u32,
        /// Whether the shader may write to it.
        writable: bool,
    },
    /// A texture that is sampled or loaded from.
    Texture {
        /// Its shape.
        dimension: Dimension,
        /// What its texels read as.
        sample_type: SampleType,
        /// Whether it has several samples per texel.
        multisampled: bool,
    },
    /// A storage texture.
    StorageTexture {
        /// Its shape.
        dimension: Dimension,
        /// What the shader may do with it.
        access: StorageAccess,
        /// The texel format.
        format: TexelFormat,
    },
    /// A sampler.
    Sampler {
        /// Whether it is a `sampler_comparison`.
        comparison: bool,
        /// False if it samples a depth texture without comparing, which allows nearest filters only.
        filtering: bool,
    },
}

impl Default for BindingKind {
    fn default() -> Self {
        Self::Uniform { size: 0 }
    }
}

/// The shape of a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    /// One row.
    D1,
    /// One picture.
    #[default]
    D2,
    /// Layers of pictures.
    D2Array,
    /// A volume.
    D3,
    /// Six faces, in the order +X, -X, +Y, -Y, +Z, -Z.
    Cube,
    /// Layers of cubes.
    CubeArray,
}

/// What a texture's texels read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SampleType {
    /// Floats that may go through a sampler.
    Float,
    /// Floats that the material only ever loads, so formats that cannot be filtered will do.
    UnfilteredFloat,
    /// Depth.
    Depth,
    /// Signed integers.
    Sint,
    /// Unsigned integers.
    Uint,
}

/// What a shader may do with a storage texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StorageAccess {
    /// Load.
    Read,
    /// Store.
    Write,
    /// Both.
    ReadWrite,
}

/// The texel formats of WGSL's storage textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TexelFormat {
    /// `rgba8unorm`.
    Rgba8Unorm,
    /// `rgba8uint`.
    Rgba8Uint,
    /// `rgba8sint`.
    Rgba8Sint,
    /// `rgba16uint`.
    Rgba16Uint,
    /// `rgba16float`.
    Rgba16Float,
    /// `r32uint`.
    R32Uint,
    /// `r32sint`.
    R32Sint,
    /// `r32float`.
    R32Float,
    /// `rg32uint`.
    Rg32Uint,
    /// `rg32float`.
    Rg32Float,
    /// `rgba32uint`.
    Rgba32Uint,
    /// `rgba32sint`.
    Rgba32Sint,
    /// `rgba32float`.
    Rgba32Float,
    /// One that compiles, but that no Tercet texture can have.
    Other,
}

/// A `var<immediate>`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Block {
    /// The variable's name.
    pub name: String,
    /// Its size in bytes, at most 128.
    pub size: u32,
    /// Its contents.
    pub fields: Vec<Field>,
}
