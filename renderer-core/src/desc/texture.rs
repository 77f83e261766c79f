//! Textures, and ways to name a part of one.

use crate::{Format, Label, Texture};
use std::ops::Range;
use tercet_shader_types::Dimension;

/// A texture's shape, format and uses. It starts as zeros, and row 0 is the top.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureDesc {
    /// Its name in errors and tools.
    pub label: Label,
    /// Its format.
    pub format: Format,
    /// Its shape.
    pub dimension: Dimension,
    /// Width, height, and the depth or the number of layers or faces.
    pub size: [u32; 3],
    /// How many mip levels it has.
    pub levels: u32,
    /// Samples per pixel: 1 or 4.
    pub samples: u32,
    /// Whether shaders can read it.
    pub sampled: bool,
    /// Whether passes can draw to it.
    pub target: bool,
    /// Whether it can be bound as a storage texture.
    pub storage: bool,
    /// Whether the device keeps a copy of what is written, to restore after a loss.
    pub retained: bool,
    /// Only for a window's depth and samples: nothing but passes touches it, and each submission's first clears it.
    #[doc(hidden)]
    pub transient: bool,
}

impl TextureDesc {
    /// A 2D texture of one level that shaders can read.
    pub fn new(label: impl Into<Label>, format: Format, width: u32, height: u32) -> Self {
        Self {
            label: label.into(),
            format,
            dimension: Dimension::D2,
            size: [width, height, 1],
            levels: 1,
            samples: 1,
            sampled: true,
            target: false,
            storage: false,
            retained: false,
            transient: false,
        }
    }

    fn shaped(mut self, dimension: Dimension, depth: u32) -> Self {
        self.dimension = dimension;
        self.size[2] = depth;
        self
    }

    /// Makes it a `texture_1d`. Its height must be 1.
    #[must_use]
    pub fn line(self) -> Self {
        self.shaped(Dimension::D1, 1)
    }

    /// Makes it a cube.
    #[must_use]
    pub fn cube(self) -> Self {
        self.shaped(Dimension::Cube, 6)
    }

    /// Makes it an array of `count` cubes.
    #[must_use]
    pub fn cubes(self, count: u32) -> Self {
        self.shaped(Dimension::CubeArray, count.saturating_mul(6))
    }

    /// Makes it an array of `count` layers.
    #[must_use]
    pub fn layers(self, count: u32) -> Self {
        self.shaped(Dimension::D2Array, count)
    }

    /// Makes it a 3D texture.
    #[must_use]
    pub fn volume(self, depth: u32) -> Self {
        self.shaped(Dimension::D3, depth)
    }

    /// Gives it every mip level down to one texel. Set its shape first.
    #[must_use]
    pub fn mipmaps(self) -> Self {
        let levels = self.full_levels();
        self.levels(levels)
    }

    /// Lets passes draw to it but not shaders read it, which more devices allow of depth and multisampled textures.
    #[must_use]
    pub fn target_only(mut self) -> Self {
        self.sampled = false;
        self.target()
    }

    setters! {
        /// Sets the number of mip levels.
        levels: u32,
        /// Sets the samples per pixel: 1 or 4.
        samples: u32,
    }

    flags! {
        /// Lets passes draw to it.
        target,
        /// Lets it be bound as a storage texture.
        storage,
        /// Keeps a copy of what is written, to restore after a device loss.
        retained,
    }

    /// The number of levels in a full mip chain.
    pub fn full_levels(&self) -> u32 {
        let [width, height, depth] = self.size;
        let depth = if self.dimension == Dimension::D3 { depth } else { 1 };
        width.max(height).max(depth).max(1).ilog2() + 1
    }

    /// The size of one level.
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        crate::format::level_size(self.dimension, self.size, level)
    }
}

/// Some levels of a texture, to bind to a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct View {
    /// The texture.
    pub texture: Texture,
    /// The level that the shader sees as level 0.
    pub first_level: u32,
    /// One past the last level, or `None` for all the rest.
    pub end_level: Option<u32>,
}

/// One picture of a texture, to draw to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Slice {
    /// The texture.
    pub texture: Texture,
    /// The mip level.
    pub level: u32,
    /// The layer, face or depth.
    pub layer: u32,
}

/// A box of texels in one level, to write, copy or read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Region {
    /// The texture.
    pub texture: Texture,
    /// The mip level.
    pub level: u32,
    /// The top left texel, and the first layer, face or depth.
    pub origin: [u32; 3],
    /// Its size, or `None` for all from the origin on.
    pub size: Option<[u32; 3]>,
}

impl Texture {
    /// These mip levels, to bind to a shader.
    pub fn levels(self, levels: Range<u32>) -> View {
        View { texture: self, first_level: levels.start, end_level: Some(levels.end) }
    }

    /// One layer, face or depth of one level, to draw to.
    pub fn slice(self, level: u32, layer: u32) -> Slice {
        Slice { texture: self, level, layer }
    }

    /// All of one level, to write, copy or read.
    pub fn level(self, level: u32) -> Region {
        Region { texture: self, level, origin: [0; 3], size: None }
    }
}

impl Region {
    setters! {
        /// Sets the top left texel, and the first layer, face or depth.
        origin: [u32; 3],
        /// Sets the width, height, and number of layers, faces or depths.
        size: [u32; 3],
    }
}

impl From<Texture> for View {
    fn from(texture: Texture) -> Self {
        Self { texture, first_level: 0, end_level: None }
    }
}

impl From<Texture> for Slice {
    fn from(texture: Texture) -> Self {
        texture.slice(0, 0)
    }
}

impl From<Texture> for Region {
    fn from(texture: Texture) -> Self {
        texture.level(0)
    }
}
