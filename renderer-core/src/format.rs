//! Texture formats, and the sizes of mip levels.

use tercet_shader_types::{Dimension, Scalar, TexelFormat};

/// The size of one level of a texture. Layers are not halved, and a volume's depth is.
#[inline]
pub fn level_size(dimension: Dimension, [width, height, depth]: [u32; 3], level: u32) -> [u32; 3] {
    let halved = |edge: u32| edge.checked_shr(level).unwrap_or(0).max(1);
    [halved(width), halved(height), if dimension == Dimension::D3 { halved(depth) } else { depth }]
}

/// How a format's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FormatKind {
    /// From 0 to 1.
    Unorm,
    /// From 0 to 1, stored with the sRGB curve; shaders and blending see linear values.
    Srgb,
    /// Floating point.
    Float,
    /// Unsigned integers.
    Uint,
    /// Signed integers.
    Sint,
    /// Depth.
    Depth,
    /// Depth and eight bits of stencil.
    DepthStencil,
}

macro_rules! formats {
    ($($name:ident: $kind:ident, $channels:literal, $bytes:literal, $edge:literal;)*) => {
        /// A texture format, named as in WebGPU. `Depth24` has at least 24 bits.
        ///
        /// WebGPU lacks `Etc1Rgb8Unorm`, `Rgb565Unorm` and `Rgba4444Unorm`, and every device can sample them. A texel of
        /// the last two is a little-endian `u16` with red in its highest bits.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum Format {
            $($name,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            const fn facts(self) -> (FormatKind, u32, u32, u32) {
                match self {
                    $(Self::$name => (FormatKind::$kind, $channels, $bytes, $edge),)*
                }
            }
        }
    };
}

// Kind, channels, bytes per block, texels along a block's edge.
formats! {
    R8Unorm: Unorm, 1, 1, 1;
    Rg8Unorm: Unorm, 2, 2, 1;
    Rgba8Unorm: Unorm, 4, 4, 1;
    Rgba8Srgb: Srgb, 4, 4, 1;
    R16Float: Float, 1, 2, 1;
    Rg16Float: Float, 2, 4, 1;
    Rgba16Float: Float, 4, 8, 1;
    R32Float: Float, 1, 4, 1;
    Rg32Float: Float, 2, 8, 1;
    Rgba32Float: Float, 4, 16, 1;
    R8Uint: Uint, 1, 1, 1;
    Rgba8Uint: Uint, 4, 4, 1;
    Rgba8Sint: Sint, 4, 4, 1;
    R16Uint: Uint, 1, 2, 1;
    Rgba16Uint: Uint, 4, 8, 1;
    R32Uint: Uint, 1, 4, 1;
    R32Sint: Sint, 1, 4, 1;
    Rg32Uint: Uint, 2, 8, 1;
    Rgba32Uint: Uint, 4, 16, 1;
    Rgba32Sint: Sint, 4, 16, 1;
    Depth16: Depth, 1, 2, 1;
    Depth24: Depth, 1, 4, 1;
    Depth32Float: Depth, 1, 4, 1;
    Depth24Stencil8: DepthStencil, 1, 4, 1;
    Bc1Unorm: Unorm, 4, 8, 4;
    Bc1Srgb: Srgb, 4, 8, 4;
    Bc3Unorm: Unorm, 4, 16, 4;
    Bc3Srgb: Srgb, 4, 16, 4;
    Bc4Unorm: Unorm, 1, 8, 4;
    Bc5Unorm: Unorm, 2, 16, 4;
    Bc7Unorm: Unorm, 4, 16, 4;
    Bc7Srgb: Srgb, 4, 16, 4;
    Etc2Rgb8Unorm: Unorm, 3, 8, 4;
    Etc2Rgb8Srgb: Srgb, 3, 8, 4;
    Etc2Rgba8Unorm: Unorm, 4, 16, 4;
    Etc2Rgba8Srgb: Srgb, 4, 16, 4;
    Astc4x4Unorm: Unorm, 4, 16, 4;
    Astc4x4Srgb: Srgb, 4, 16, 4;
    Astc6x6Unorm: Unorm, 4, 16, 6;
    Astc6x6Srgb: Srgb, 4, 16, 6;
    Astc8x8Unorm: Unorm, 4, 16, 8;
    Astc8x8Srgb: Srgb, 4, 16, 8;
    Etc1Rgb8Unorm: Unorm, 3, 8, 4;
    Rgb565Unorm: Unorm, 3, 2, 1;
    Rgba4444Unorm: Unorm, 4, 2, 1;
}

impl Format {
    /// How its bits are read.
    pub const fn kind(self) -> FormatKind {
        self.facts().0
    }

    /// How many channels it has.
    pub const fn channels(self) -> u32 {
        self.facts().1
    }

    /// Bytes per texel, or per block if it is compressed.
    pub const fn block_bytes(self) -> u32 {
        self.facts().2
    }

    /// Texels across and down a block; 1 and 1 unless it is compressed.
    pub const fn block_size(self) -> [u32; 2] {
        [self.block_edge(); 2]
    }

    #[doc(hidden)]
    pub const fn block_edge(self) -> u32 {
        self.facts().3
    }

    /// Whether it is stored in blocks.
    pub const fn is_compressed(self) -> bool {
        self.block_edge() > 1
    }

    /// The bits of red, green, blue and alpha, from the highest down, if they share a `u16`.
    #[doc(hidden)]
    pub const fn packed_bits(self) -> Option<[u32; 4]> {
        match self {
            Self::Rgb565Unorm => Some([5, 6, 5, 0]),
            Self::Rgba4444Unorm => Some([4; 4]),
            _ => None,
        }
    }

    #[doc(hidden)]
    pub const fn is_packed(self) -> bool {
        self.packed_bits().is_some()
    }

    /// Whether it holds depth.
    pub const fn has_depth(self) -> bool {
        matches!(self.kind(), FormatKind::Depth | FormatKind::DepthStencil)
    }

    /// Whether it holds stencil.
    pub const fn has_stencil(self) -> bool {
        matches!(self.kind(), FormatKind::DepthStencil)
    }

    /// The type that a shader reads from it and writes to it.
    pub const fn scalar(self) -> Scalar {
        match self.kind() {
            FormatKind::Uint => Scalar::U32,
            FormatKind::Sint => Scalar::I32,
            _ => Scalar::F32,
        }
    }

    /// The bytes of a width, height and depth of texels, with no padding between rows.
    pub const fn byte_size(self, [width, height, depth]: [u32; 3]) -> u64 {
        let blocks = width.div_ceil(self.block_edge()) as u64 * height.div_ceil(self.block_edge()) as u64;
        blocks.saturating_mul(depth as u64).saturating_mul(self.block_bytes() as u64)
    }

    #[doc(hidden)]
    pub const fn of_texel(texel: TexelFormat) -> Option<Self> {
        Some(match texel {
            TexelFormat::Rgba8Unorm => Self::Rgba8Unorm,
            TexelFormat::Rgba8Uint => Self::Rgba8Uint,
            TexelFormat::Rgba8Sint => Self::Rgba8Sint,
            TexelFormat::Rgba16Uint => Self::Rgba16Uint,
            TexelFormat::Rgba16Float => Self::Rgba16Float,
            TexelFormat::R32Uint => Self::R32Uint,
            TexelFormat::R32Sint => Self::R32Sint,
            TexelFormat::R32Float => Self::R32Float,
            TexelFormat::Rg32Uint => Self::Rg32Uint,
            TexelFormat::Rg32Float => Self::Rg32Float,
            TexelFormat::Rgba32Uint => Self::Rgba32Uint,
            TexelFormat::Rgba32Sint => Self::Rgba32Sint,
            TexelFormat::Rgba32Float => Self::Rgba32Float,
            _ => return None,
        })
    }
}
