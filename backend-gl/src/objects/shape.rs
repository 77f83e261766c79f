//! The sizes of a texture's levels and layers.

use tercet_renderer_core::backend::level_size;
use tercet_shader_types::Dimension;

/// Some levels of a texture, of which the first counts as level 0.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub dimension: Dimension,
    pub size: [u32; 3],
    pub levels: u32,
    pub samples: u32,
    /// Whether all levels and layers lie side by side in one 2D level.
    pub atlas: bool,
    /// Whether each picture has a border of one texel.
    pub border: bool,
}

impl Shape {
    pub fn plain_2d([width, height]: [u32; 2]) -> Self {
        Self { dimension: Dimension::D2, size: [width, height, 1], levels: 1, samples: 1, atlas: false, border: false }
    }

    /// How many levels the GL texture has.
    pub fn gl_levels(&self) -> u32 {
        if self.atlas { 1 } else { self.levels }
    }

    #[inline]
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        level_size(self.dimension, self.size, level)
    }

    #[inline]
    pub fn is_one_slice(&self) -> bool {
        self.levels == 1 && matches!(self.dimension, Dimension::D1 | Dimension::D2)
    }

    /// Each level and layer.
    pub fn slices(self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.levels).flat_map(move |level| (0..self.level_size(level)[2]).map(move |layer| (level, layer)))
    }
}
