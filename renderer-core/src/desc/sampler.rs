//! Samplers.

use crate::{Compare, Label};

/// How to read between texels or levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Take the nearest.
    Nearest,
    /// Blend the neighbours.
    Linear,
}

/// How to read outside 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// Repeat the edge texel.
    Clamp,
    /// Tile.
    Repeat,
    /// Tile, mirroring every other copy.
    Mirror,
}

/// How a shader samples a texture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SamplerDesc {
    /// Its name in errors and tools.
    pub label: Label,
    /// The filter when texels are larger than pixels.
    pub mag_filter: Filter,
    /// The filter when texels are smaller than pixels.
    pub min_filter: Filter,
    /// The filter between levels.
    pub mip_filter: Filter,
    /// The wrap along u, v and w.
    pub wraps: [Wrap; 3],
    /// The most samples along a slanted footprint, from 1 to 16. Above 1 every filter must be linear.
    pub anisotropy: u32,
    /// The test of a `sampler_comparison`, with the reference on the left.
    pub compare: Option<Compare>,
}

impl SamplerDesc {
    /// A sampler that clamps, with `filter` between texels and between levels.
    pub fn new(label: impl Into<Label>, filter: Filter) -> Self {
        Self {
            label: label.into(),
            mag_filter: filter,
            min_filter: filter,
            mip_filter: filter,
            wraps: [Wrap::Clamp; 3],
            anisotropy: 1,
            compare: None,
        }
    }

    /// Sets the wrap along every axis.
    #[must_use]
    pub fn wrap(self, wrap: Wrap) -> Self {
        self.wraps([wrap; 3])
    }

    setters! {
        /// Sets the filter when texels are larger than pixels.
        mag_filter: Filter,
        /// Sets the filter when texels are smaller than pixels.
        min_filter: Filter,
        /// Sets the filter between levels.
        mip_filter: Filter,
        /// Sets the wrap along u, v and w.
        wraps: [Wrap; 3],
        /// Sets the most samples along a slanted footprint, from 1 to 16.
        anisotropy: u32,
        /// Makes it a `sampler_comparison`.
        compare: Compare,
    }

    /// Whether any of its filters is linear.
    pub fn is_filtering(&self) -> bool {
        [self.mag_filter, self.min_filter, self.mip_filter].contains(&Filter::Linear)
    }
}
