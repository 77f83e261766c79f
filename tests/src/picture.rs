//! Pixels that were read back, and their comparison with values worked out on the CPU.

use anyhow::{Result, bail};
use std::panic::Location;
use tercet::glam::Vec4;

/// Rows of RGBA8 pixels, from the top.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub width: u32,
    pub bytes: Vec<u8>,
}

impl Picture {
    pub fn new(width: u32, bytes: Vec<u8>) -> Self {
        Self { width, bytes }
    }

    /// The picture whose pixels, from 0 to 1, `color` gives.
    pub fn from_fn(width: u32, height: u32, color: impl Fn(u32, u32) -> Vec4) -> Self {
        let pixels = (0..width * height).map(|at| color(at % width, at / width).to_array());
        Self::new(width, pixels.flatten().map(|value| (value * 255.0).round() as u8).collect())
    }

    pub fn height(&self) -> u32 {
        self.bytes.len() as u32 / 4 / self.width
    }

    /// One pixel, from 0 to 1.
    pub fn at(&self, x: u32, y: u32) -> Vec4 {
        let start = 4 * (y * self.width + x) as usize;
        Vec4::from_array(std::array::from_fn(|channel| f32::from(self.bytes[start + channel]) / 255.0))
    }

    /// Checks every pixel against `expected`, which is clamped to 0 to 1. A GPU may round either way.
    #[track_caller]
    pub fn expect(&self, expected: impl Fn(u32, u32) -> Vec4) -> Result<()> {
        self.expect_within(1, expected)
    }

    /// Checks that no channel is more than `steps` of 255 from `expected`.
    #[track_caller]
    pub fn expect_within(&self, steps: u8, expected: impl Fn(u32, u32) -> Vec4) -> Result<()> {
        let expected = Self::from_fn(self.width, self.height(), expected);
        let differs = |(found, wanted): (&[u8], &[u8])| found.iter().zip(wanted).any(|(a, b)| a.abs_diff(*b) > steps);
        let pairs = self.bytes.chunks(4).zip(expected.bytes.chunks(4));
        let wrong: Vec<_> = (0u32..).zip(pairs).filter(|(_, pair)| differs(*pair)).collect();
        if wrong.is_empty() {
            return Ok(());
        }
        let first = wrong.iter().take(4).map(|(at, (found, wanted))| {
            format!("({}, {}) is {found:?}, not {wanted:?}", at % self.width, at / self.width)
        });
        let (count, first) = (self.bytes.len() / 4, first.collect::<Vec<_>>().join("; "));
        bail!("{}: {} of {count} pixels are wrong: {first}", Location::caller(), wrong.len())
    }
}
