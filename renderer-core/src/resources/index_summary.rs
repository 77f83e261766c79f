//! Answers "which vertices do these indices reach?" without reading them all at every draw.

use crate::IndexFormat;
use crate::backend::{BackendResult, host_memory};
use std::ops::Range;

/// The bounds of this many indices are kept together.
const BLOCK: usize = 256;

/// The vertices that some indices name, apart from the value that restarts a strip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IndexBounds {
    /// One past the highest; 0 if there is none.
    pub end: u32,
    pub restarts: bool,
}

impl IndexBounds {
    const NONE: Self = Self { end: 0, restarts: false };

    /// The highest index; 0 if there is none.
    #[inline]
    pub fn highest(self) -> u32 {
        self.end.saturating_sub(1)
    }

    fn join(self, other: Self) -> Self {
        Self { end: self.end.max(other.end), restarts: self.restarts | other.restarts }
    }

    fn scan(format: IndexFormat, bytes: &[u8], indices: Range<usize>) -> Self {
        macro_rules! scan {
            ($type:ty) => {{
                let words = bytes.as_chunks().0[indices].iter().map(|&word| <$type>::from_le_bytes(word));
                // Folds, unlike `max`, are vectorised.
                match words.clone().fold(0, <$type>::max) {
                    _ if words.len() == 0 => Self::NONE,
                    <$type>::MAX => {
                        // Adding one wraps the restart value to 0.
                        let end = words.fold(0, |end, index| index.wrapping_add(1).max(end));
                        Self { end: end.into(), restarts: true }
                    }
                    highest => Self { end: u32::from(highest) + 1, restarts: false },
                }
            }};
        }
        match format {
            IndexFormat::U16 => scan!(u16),
            IndexFormat::U32 => scan!(u32),
        }
    }
}

pub(crate) struct IndexSummary {
    pub format: IndexFormat,
    pub count: usize,
    blocks: Vec<IndexBounds>,
    pub whole: IndexBounds,
}

impl IndexSummary {
    pub fn of_zeros(format: IndexFormat, count: usize) -> BackendResult<Self> {
        let zeros = IndexBounds { end: 1, restarts: false };
        let block_count = count.div_ceil(BLOCK);
        let blocks = host_memory::collect(block_count, std::iter::repeat_n(zeros, block_count))?;
        Ok(Self { format, count, blocks, whole: zeros })
    }

    /// Takes note that the bytes in `changed` of the buffer's `contents` are new.
    pub fn update(&mut self, contents: &[u8], changed: Range<usize>) {
        let block_bytes = BLOCK * self.format.size() as usize;
        let end_block = changed.end.div_ceil(block_bytes).min(self.blocks.len());
        for block in changed.start / block_bytes..end_block {
            let indices = block * BLOCK..self.count.min((block + 1) * BLOCK);
            self.blocks[block] = IndexBounds::scan(self.format, contents, indices);
        }
        self.whole = self.blocks.iter().copied().fold(IndexBounds::NONE, IndexBounds::join);
    }

    /// The lowest of these indices. Only a negative base vertex needs it, so it is not kept.
    pub fn lowest(&self, contents: &[u8], indices: Range<usize>) -> u32 {
        match self.format {
            IndexFormat::U16 => {
                let lowest = contents.as_chunks().0[indices].iter().map(|&word| u16::from_le_bytes(word)).min();
                lowest.filter(|&lowest| lowest != u16::MAX).map_or(u32::MAX, u32::from)
            }
            IndexFormat::U32 => {
                contents.as_chunks().0[indices].iter().map(|&word| u32::from_le_bytes(word)).fold(u32::MAX, u32::min)
            }
        }
    }

    pub fn bounds(&self, contents: &[u8], indices: Range<usize>) -> IndexBounds {
        let whole_blocks = indices.start.div_ceil(BLOCK)..indices.end / BLOCK;
        if whole_blocks.is_empty() {
            return IndexBounds::scan(self.format, contents, indices);
        }
        let head = IndexBounds::scan(self.format, contents, indices.start..whole_blocks.start * BLOCK);
        let tail = IndexBounds::scan(self.format, contents, whole_blocks.end * BLOCK..indices.end);
        self.blocks[whole_blocks].iter().copied().fold(head.join(tail), IndexBounds::join)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_agrees_with_reading_each_index() {
        let indices: Vec<u16> =
            (0..1000u32).map(|n| if n == 700 { u16::MAX } else { (n * 7919 % 5003) as u16 }).collect();
        let contents: &[u8] = bytemuck::cast_slice(&indices);
        let mut summary = IndexSummary::of_zeros(IndexFormat::U16, indices.len()).unwrap();
        summary.update(contents, 0..contents.len());
        for start in (0..1000).step_by(37) {
            for end in (start + 1..=1000).step_by(53) {
                let real = || indices[start..end].iter().filter(|&&index| index != u16::MAX).map(|&i| u32::from(i));
                let expected = IndexBounds {
                    end: real().max().map_or(0, |highest| highest + 1),
                    restarts: (start..end).contains(&700),
                };
                assert_eq!(summary.bounds(contents, start..end), expected, "{start}..{end}");
                assert_eq!(summary.lowest(contents, start..end), real().min().unwrap_or(u32::MAX));
            }
        }
    }
}
