//! ETC1, RGB565 and RGBA4444 as RGBA8, for the devices that lack them and the APIs that read back nothing else.

use super::{BackendResult, host_memory};
use crate::Format;

/// The smaller and the larger step of each of ETC1's tables.
const ETC1_STEPS: [[u8; 2]; 8] = [[2, 8], [5, 17], [9, 29], [13, 42], [18, 60], [24, 80], [33, 106], [47, 183]];

/// A width, height and depth of texels of one of the three formats.
pub(crate) fn decode(format: Format, size: [u32; 3], bytes: &[u8]) -> BackendResult<Vec<u8>> {
    let mut decoded = host_memory::zeroed(Format::Rgba8Unorm.byte_size(size))?;
    let texels = decoded.as_chunks_mut().0;
    if let Some(bits) = format.packed_bits() {
        for (texel, &word) in texels.iter_mut().zip(bytes.as_chunks().0) {
            *texel = unpack(bits, u16::from_le_bytes(word));
        }
        return Ok(decoded);
    }
    let (width, height) = (size[0] as usize, size[1] as usize);
    let blocks = bytes.as_chunks().0;
    for (index, row) in texels.chunks_exact_mut(width).enumerate() {
        let (layer, y) = (index / height, index % height);
        let first_block = (layer * height.div_ceil(4) + y / 4) * width.div_ceil(4);
        for (texels, block) in row.chunks_mut(4).zip(&blocks[first_block..]) {
            decode_etc1_row(block, y % 4, texels);
        }
    }
    Ok(decoded)
}

/// The nearest texels of a format that has these [bits](Format::packed_bits).
pub fn pack(bits: [u32; 4], rgba8: &[u8]) -> BackendResult<Vec<u8>> {
    let mut packed = host_memory::with_capacity(rgba8.len() / 2)?;
    for texel in rgba8.chunks_exact(4) {
        let mut word = 0;
        for (&byte, bits) in texel.iter().zip(bits) {
            word = word << bits | rescale(byte.into(), 255, (1 << bits) - 1);
        }
        packed.extend_from_slice(&(word as u16).to_le_bytes());
    }
    Ok(packed)
}

fn unpack(bits: [u32; 4], word: u16) -> [u8; 4] {
    let mut shift = u16::BITS;
    bits.map(|bits| {
        let most = (1 << bits) - 1;
        shift -= bits;
        if bits == 0 { 255 } else { rescale(u32::from(word) >> shift & most, most, 255) as u8 }
    })
}

/// The nearest number from 0 to `to`, for one from 0 to `from`.
fn rescale(value: u32, from: u32, to: u32) -> u32 {
    (value * to + from / 2) / from
}

/// The number of the first block that ETC1 leaves undefined, and ETC2 gives a mode of its own.
pub(crate) fn first_beyond_etc1(blocks: &[u8]) -> Option<usize> {
    let overflows = |block: &[u8; 8]| block[..3].iter().any(|&byte| second_base(byte) > 31);
    blocks.as_chunks().0.iter().position(|block| is_differential(block) && overflows(block))
}

fn is_differential(block: &[u8; 8]) -> bool {
    block[3] & 2 != 0
}

/// The upper five bits, plus the lower three as a signed number.
fn second_base(byte: u8) -> u8 {
    (byte >> 3).wrapping_add_signed((byte << 5).cast_signed() >> 5)
}

/// Each half of a block has a colour and a table, from which each texel picks a step to add or take away.
fn decode_etc1_row(block: &[u8; 8], y: usize, texels: &mut [[u8; 4]]) {
    let signs = u16::from_be_bytes([block[4], block[5]]);
    let sizes = u16::from_be_bytes([block[6], block[7]]);
    let is_flipped = block[3] & 1 != 0;
    for (x, texel) in texels.iter_mut().enumerate() {
        let is_second_half = if is_flipped { y >= 2 } else { x >= 2 };
        let table = if is_second_half { block[3] >> 2 & 7 } else { block[3] >> 5 };
        let bit = 4 * x + y;
        let step = ETC1_STEPS[usize::from(table)][usize::from(sizes >> bit & 1)];
        let channel = |byte: u8| {
            let base = if is_differential(block) {
                let five_bits = if is_second_half { second_base(byte) } else { byte >> 3 };
                five_bits << 3 | five_bits >> 2
            } else {
                17 * if is_second_half { byte & 15 } else { byte >> 4 }
            };
            if signs >> bit & 1 == 1 { base.saturating_sub(step) } else { base.saturating_add(step) }
        };
        *texel = [channel(block[0]), channel(block[1]), channel(block[2]), 255];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_packed_texel_comes_back_from_rgba8() {
        let all: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
        for format in [Format::Rgb565Unorm, Format::Rgba4444Unorm] {
            let decoded = decode(format, [256, 256, 1], &all).unwrap();
            assert!(pack(format.packed_bits().unwrap(), &decoded).unwrap() == all, "{format:?}");
        }
    }
}
