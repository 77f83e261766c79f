//! The numbers in a target or a buffer, at full range and precision.

use serde::{Deserialize, Serialize};
use tercet::{Format, Rect};

/// What the words of [`Texels`] mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TexelKind {
    /// From 0 to 255, for the fractions from 0 to 1.
    Unorm8,
    /// The bits of an `f32`, from a target that rounded it to 16 bits.
    F16,
    /// The bits of an `f32`.
    F32,
    /// The bits of an `f32` from a depth target, which was cleared to 1.
    Depth,
    /// The bits of an `i32`.
    I32,
    /// A `u32`.
    U32,
}

impl TexelKind {
    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::U32)
    }

    pub(crate) fn number(self, word: u32) -> f64 {
        match self {
            Self::Unorm8 => f64::from(word) / 255.0,
            Self::F16 | Self::F32 | Self::Depth => f32::from_bits(word).into(),
            Self::I32 => word.cast_signed().into(),
            Self::U32 => word.into(),
        }
    }

    /// What an 8-bit target would store. NaN becomes 0.
    pub(crate) fn to_unorm8(self, word: u32) -> u8 {
        if self == Self::Unorm8 { word as u8 } else { (self.number(word) * 255.0 + 0.5) as u8 }
    }
}

/// Rows from the top, with one to four numbers for each pixel.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Texels {
    pub(crate) size: [u32; 2],
    pub(crate) channels: usize,
    pub(crate) kind: TexelKind,
    pub(crate) words: Vec<u32>,
}

impl Texels {
    /// `None` unless there are `channels` words for each of at least one pixel.
    pub(crate) fn new(size: [u32; 2], channels: usize, kind: TexelKind, words: Vec<u32>) -> Option<Self> {
        let count = u128::from(size[0]) * u128::from(size[1]) * channels as u128;
        let fits = (1..=4).contains(&channels) && count > 0 && count == words.len() as u128;
        fits.then_some(Self { size, channels, kind, words })
    }

    /// From what `Device::read_texture` gave. `None` for a format that no shader can write.
    pub(crate) fn from_bytes(format: Format, size: [u32; 2], bytes: &[u8]) -> Option<Self> {
        use Format::*;
        let halves = || bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
        let (kind, words) = match format {
            R8Unorm | Rg8Unorm | Rgba8Unorm => (TexelKind::Unorm8, bytes.iter().map(|&byte| byte.into()).collect()),
            Rgba8Uint => (TexelKind::U32, bytes.iter().map(|&byte| byte.into()).collect()),
            Rgba8Sint => {
                (TexelKind::I32, bytes.iter().map(|byte| i32::from(byte.cast_signed()).cast_unsigned()).collect())
            }
            Rgba16Uint => (TexelKind::U32, halves().map(u32::from).collect()),
            R16Float | Rg16Float | Rgba16Float => {
                (TexelKind::F16, halves().map(|bits| half::f16::from_bits(bits).to_f32().to_bits()).collect())
            }
            R32Float | Rg32Float | Rgba32Float => (TexelKind::F32, bytemuck::pod_collect_to_vec(bytes)),
            R32Uint | Rg32Uint | Rgba32Uint => (TexelKind::U32, bytemuck::pod_collect_to_vec(bytes)),
            R32Sint | Rgba32Sint => (TexelKind::I32, bytemuck::pod_collect_to_vec(bytes)),
            _ => return None,
        };
        Self::new(size, format.channels() as usize, kind, words)
    }

    /// How many numbers each pixel has.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// What the words mean.
    pub fn kind(&self) -> TexelKind {
        self.kind
    }

    /// Every number as it is stored, pixel by pixel.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The numbers of the pixel at `x`, `y` from the top left. Panics outside the picture.
    #[track_caller]
    pub fn at(&self, x: u32, y: u32) -> Vec<f64> {
        assert!(x < self.size[0] && y < self.size[1], "{x}, {y} is outside {self:?}");
        self.pixel(y as usize * self.size[0] as usize + x as usize).iter().map(|&word| self.kind.number(word)).collect()
    }

    pub(crate) fn pixel(&self, index: usize) -> &[u32] {
        &self.words[index * self.channels..][..self.channels]
    }

    pub(crate) fn pixels(&self) -> std::slice::ChunksExact<'_, u32> {
        self.words.chunks_exact(self.channels)
    }

    pub(crate) fn is_flat(&self) -> bool {
        self.words[self.channels..] == self.words[..self.words.len() - self.channels]
    }

    /// Whether a pixel holds what its target was cleared to.
    pub(crate) fn is_clear(&self, pixel: &[u32]) -> bool {
        if self.kind == TexelKind::Depth { f32::from_bits(pixel[0]) >= 1.0 } else { *pixel == [0; 4][..pixel.len()] }
    }

    /// The pixel that most of the picture has. If there is none, it is any.
    pub(crate) fn background(&self) -> &[u32] {
        // Boyer and Moore's majority vote.
        let (mut leader, mut lead) = (self.pixel(0), 0usize);
        for pixel in self.pixels() {
            if lead == 0 {
                leader = pixel;
            }
            lead = if pixel == leader { lead + 1 } else { lead - 1 };
        }
        leader
    }

    /// The colour that stands for a pixel. One that was not drawn is transparent.
    pub(crate) fn colour(&self, pixel: &[u32]) -> [u8; 4] {
        if self.is_clear(pixel) {
            return [0; 4];
        }
        if self.kind.is_integer() {
            // Integers that are off by one are wrong, so each value gets a colour of its own.
            return (crc32fast::hash(bytemuck::cast_slice(pixel)) | 0xFF00_0000).to_le_bytes();
        }
        let mut colour = [0, 0, 0, 255];
        for (channel, &word) in colour.iter_mut().zip(pixel) {
            *channel = self.kind.to_unorm8(word);
        }
        let nearness = 255 - colour[0];
        if self.kind == TexelKind::Depth { [nearness, nearness, nearness, 255] } else { colour }
    }

    /// What an 8-bit target with this many channels would hold.
    pub(crate) fn narrowed(&self, channels: usize) -> Self {
        let kept = self.pixels().flat_map(|pixel| &pixel[..channels]);
        let words = kept.map(|&word| self.kind.to_unorm8(word).into()).collect();
        Self { size: self.size, channels, kind: TexelKind::Unorm8, words }
    }

    /// The part inside `rect`, which is cut to fit and to hold at least one pixel.
    pub(crate) fn crop(&self, rect: Rect) -> Self {
        let [width, height] = self.size;
        let (x, y) = (rect.x.min(width - 1), rect.y.min(height - 1));
        let rect = Rect::new(x, y, rect.width.clamp(1, width - x), rect.height.clamp(1, height - y));
        let rows = self.words.chunks_exact(self.size[0] as usize * self.channels);
        let rows = rows.skip(rect.y as usize).take(rect.height as usize);
        let columns = rect.x as usize * self.channels..(rect.x + rect.width) as usize * self.channels;
        let words = rows.map(|row| &row[columns.clone()]).collect::<Vec<_>>().concat();
        Self { size: [rect.width, rect.height], words, ..*self }
    }
}

impl std::fmt::Debug for Texels {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Texels({} x {}, {} of {:?})", self.size[0], self.size[1], self.channels, self.kind)
    }
}
