//! How a GL backend feeds a generated GLSL stage. A contract with the backends, not public API.
//!
//! Varyings are named by location, so any vertex stage links with any matching fragment stage. Every uniform name
//! belongs to one stage, so two stages never have to agree on a declaration.
//!
//! These types are in stored materials and in `reflection.json`, under the names that `material.cddl` gives them.
#![doc(hidden)]

mod atlas;
mod codes;
mod estimate;
mod flat;
mod half_precision;
mod limits;
mod read;

pub use atlas::Atlas;
pub use codes::*;
pub use estimate::{Cost, Estimate, Gpu, Obstacle};
pub use flat::{FLAT_BYTES, FLAT_SCALE, FlatSource};
pub use half_precision::{Coordinate, HALF_EDGE, HALF_MAX, HALF_MIN, HalfPrecision};
pub use limits::{Input, InputLimit};
pub use read::{Read, Texels, link_time_constant};

use serde::{Deserialize, Serialize};

/// One entry point in one GLSL dialect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Glsl {
    /// An index into the material's code for this target.
    pub source: u32,
    pub attributes: Vec<Attribute>,
    /// GLSL 300 and 330: one std140 block of `uvec4`s per uniform binding in use.
    pub blocks: Vec<UniformBlock>,
    /// GLSL 300 and 330: the plain `uvec4` array that holds the `var<immediate>`.
    pub immediates: Option<UniformArray>,
    /// GLSL 100: the stage's one `vec4` array.
    pub rows: Option<Rows>,
    pub units: Vec<Unit>,
    /// Plain uniforms that the compiler added.
    pub hidden: Vec<Hidden>,
    /// GLSL 100: how each of `units` is read.
    pub lookups: Vec<Lookup>,
    /// GLSL 100: uniforms that only code under a [`Lookup::switch`] reads.
    pub switched: Vec<Hidden>,
    /// Extensions without which the stage does not compile, by their directive names.
    pub extensions: Vec<String>,
    /// Rows of varyings written or read.
    pub varying_rows: u32,
    /// Uniform rows in use, those that the compiler added included.
    pub uniform_rows: u32,
    /// Of a vertex stage with flat outputs. None in files of versions 1 and 2, where any input may be one.
    pub flat_sources: Option<Vec<FlatSource>>,
    /// GLSL 100: the code is right only for inputs within these.
    pub limits: Vec<InputLimit>,
    /// Of a GLSL 100 fragment stage. None in files before version 4, which a GPU with 16-bit floats refuses.
    #[serde(default)]
    pub half_precision: Option<Box<HalfPrecision>>,
    /// Of GLSL 100. None in files before version 4, which are held only to what can be counted without it.
    #[serde(default)]
    pub estimate: Option<Estimate>,
    /// GLSL 100: cheaper code for the same entry point, with narrower limits.
    pub fast: Option<Box<Glsl>>,
}

impl Glsl {
    /// The form that draws use while their inputs allow, and so the one that must fit a device.
    pub fn preferred(&self) -> &Self {
        self.fast.as_deref().unwrap_or(self)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    /// Bound with `glBindAttribLocation`: the source has no `layout(location)` on attributes.
    pub name: String,
    pub source: AttributeSource,
}

/// GLSL 100 has only float attributes; GLSL 300 and 330 use `Location` alone, with the WGSL type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AttributeSource {
    /// The attribute's value. In GLSL 100 an integer arrives as the nearest float.
    Location(u32),
    /// Bits 0 to 15 of each component of an attribute, from 0 to 65,535. A float gives its own bits.
    LowHalves(u32),
    /// Bits 16 to 31 of the same.
    HighHalves(u32),
    /// `vertex_index`, base vertex included.
    VertexIndex,
    /// `instance_index`, first instance included.
    InstanceIndex,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UniformBlock {
    pub name: String,
    /// An index into the material's bindings.
    pub binding: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UniformArray {
    pub name: String,
    pub length: u32,
}

/// The upload plan of a GLSL 100 stage. Rows of one source are adjacent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub name: String,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub source: UniformSource,
    #[serde(rename = "lanes")]
    pub components: [RowComponent; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum UniformSource {
    /// An index into the material's bindings.
    Binding(u32),
    Immediates,
}

/// How one float of a row is made from the 32-bit word at a byte offset of its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RowComponent {
    Unused,
    Float(u32),
    /// The float nearest to an `i32`.
    Int(u32),
    /// The float nearest to a `u32`.
    Uint(u32),
    /// Bits 0 to 15, from 0 to 65,535.
    LowHalf(u32),
    /// Bits 16 to 31, from 0 to 65,535.
    HighHalf(u32),
}

/// A GLSL sampler uniform: one texture with one sampler, or with none if it is only loaded from or measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub name: String,
    /// An index into the material's bindings.
    pub texture: u32,
    /// An index into the material's bindings.
    pub sampler: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hidden {
    pub name: String,
    pub value: HiddenValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HiddenValue {
    /// A `vec4` of width, height, depth or layers, and levels of the view bound to this index of [`Glsl::units`].
    TextureSize(u32),
    /// GLSL 100: a `vec4` about the unit's [`Atlas`]: one over its width and height, its columns, and [`Read::code`].
    #[serde(rename = "Sheet")]
    Atlas(u32),
    /// An `int` that GLSL 300 and 330 add to `gl_VertexID`: the base vertex where the backend shifts pointers.
    BaseVertex,
    /// An `int` that GLSL 300 and 330 add to `gl_InstanceID`.
    FirstInstance,
}

/// How GLSL 100 reads a unit. Each way has a unit of its own, because each asks other things of the texture's state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lookup {
    pub kind: LookupKind,
    /// Whether coordinates are moved by whole texels, which the hardware can follow on one level only.
    pub offset: bool,
    /// The macro that makes the unit read an [`Atlas`], for what the hardware cannot do with the bound texture.
    pub switch: Option<String>,
    /// Whether every read wants floats filtered, and so can follow [`filter_code::HARDWARE`], borders and native images.
    pub filtered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LookupKind {
    /// Sampled at the level that the hardware picks.
    Automatic,
    /// Sampled at level 0.
    Base,
    /// Sampled at a given level or slope. A fragment stage ignores either without [`TEXTURE_LOD`].
    Explicit,
    /// Loaded from level 0.
    Load,
    /// Always read as an [`Atlas`].
    #[serde(rename = "sheet")]
    Atlas,
    /// Only measured. No sampler uniform is declared.
    Size,
}
