//! How a GL backend feeds a generated GLSL stage. A contract with the backends, not public API.
//!
//! Varyings are named by location, so any vertex stage links with any matching fragment stage. Every uniform name
//! belongs to one stage, so two stages never have to agree on a declaration.
#![doc(hidden)]

use crate::code::CodeId;
use serde::{Deserialize, Serialize};

/// One entry point in one GLSL dialect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Glsl {
    pub source: CodeId,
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
    /// The attribute's value. In GLSL 100 an integer arrives as a float of the same value.
    Location(u32),
    /// Bits 0 to 15 of each component of an integer attribute that needs all 32, from 0 to 65,535.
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
    pub source: RowSource,
    pub lanes: [Lane; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum RowSource {
    /// An index into the material's bindings.
    Binding(u32),
    Immediates,
}

/// How one float of a row is made from the 32-bit word at a byte offset of its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Lane {
    Unused,
    Float(u32),
    /// An `i32`'s value, which must be within [`SMALL_INTEGER_LIMIT`] of zero.
    Int(u32),
    /// A `u32`'s value, which must be at most [`SMALL_INTEGER_LIMIT`].
    Uint(u32),
    /// Bits 0 to 15, from 0 to 65,535.
    LowHalf(u32),
    /// Bits 16 to 31, from 0 to 65,535.
    HighHalf(u32),
}

/// The largest magnitude of an integer that GLSL 100 carries in one `int`, which may really be a 32-bit float.
pub const SMALL_INTEGER_LIMIT: u32 = 1 << 24;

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
    /// GLSL 100: a `vec4` about the unit's [`Sheet`]: one over its width and height, its columns, and a code. The code is
    /// the channel count of an integer format; else 1 to decode sRGB, or 2 plus a comparison's bits (1 for less, 2 for
    /// equal, 4 for greater), or 0.
    Sheet(u32),
    /// GLSL 100: a `vec4` about the unit's sampler: three wraps (0 clamps, 1 repeats, 2 mirrors), and a sum for its
    /// linear filters (1 for magnifying, 2 for minifying, 4 between levels).
    Sampler(u32),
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
    /// The macro that makes the unit read a [`Sheet`], for what the hardware cannot do with the bound texture.
    pub switch: Option<String>,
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
    /// Always read as a [`Sheet`].
    Sheet,
    /// Only measured. No sampler uniform is declared.
    Size,
}

/// Defined by the backend where it has `GL_EXT_shader_texture_lod`.
pub const TEXTURE_LOD: &str = "TC_TEXTURE_LOD";
/// Defined by the backend where it has `GL_OES_standard_derivatives`. Without it, sheets find their level by [`RULER`].
pub const DERIVATIVES: &str = "TC_DERIVATIVES";
/// Defined by the backend along with any [`Lookup::switch`].
pub const SHEETS: &str = "TC_SHEETS";
/// A sampler uniform for a trilinear texture of 32 by 32 whose level `n` is filled with `n / 5`.
pub const RULER: &str = "fs_ruler";

/// All levels and layers of a texture in one picture, which GLSL 100 reads with a nearest filter.
///
/// Each layer has a cell, in rows of `columns`. Level 0 is at the cell's top left and the others go down its right
/// side. An integer texel is spread over one RGBA8 texel per channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sheet {
    /// Of level 0.
    pub size: [u32; 2],
    pub levels: u32,
    pub columns: u32,
}

impl Sheet {
    pub fn cell(&self) -> [u32; 2] {
        let [width, height] = self.size;
        if self.levels > 1 { [width + (width / 2).max(1), height + self.levels] } else { self.size }
    }

    /// The top left texel of one picture.
    pub fn corner(&self, level: u32, layer: u32) -> [u32; 2] {
        let [width, height] = self.size;
        let [x, y] = level.checked_sub(1).map_or([0, 0], |above| [width, height - (height >> above) + above]);
        let cell = self.cell();
        [layer % self.columns * cell[0] + x, layer / self.columns * cell[1] + y]
    }
}

#[cfg(test)]
mod tests {
    use super::Sheet;

    #[test]
    fn levels_of_a_sheet_stay_apart_and_inside_their_cell() {
        for (width, height) in (1..40u32).flat_map(|width| (1..40).map(move |height| (width, height))) {
            let sheet = Sheet { size: [width, height], levels: width.max(height).ilog2() + 1, columns: 1 };
            let mut free = 0;
            for level in 1..sheet.levels {
                let [x, y] = sheet.corner(level, 0);
                assert!(x >= width && y >= free, "level {level} of {width} by {height}");
                free = y + (height >> level).max(1);
                assert!(x + (width >> level).max(1) <= sheet.cell()[0] && free <= sheet.cell()[1]);
            }
        }
    }
}
