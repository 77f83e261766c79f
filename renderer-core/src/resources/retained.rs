//! The CPU's copy of a retained texture, from which recovery fills the new one.
//!
//! It holds each level at most once, and the first at most twice, however many writes there have been.

use crate::TextureDesc;
use crate::backend::{BackendResult, TexelBox, host_memory};

pub(crate) struct Retained {
    /// Each level's texels. One that is empty holds zeros, or what was generated.
    levels: Vec<Vec<u8>>,
    generated: Generated,
}

enum Generated {
    Never,
    FromFirstLevel,
    /// From these texels, which the first level may have lost.
    FromEarlier(Vec<u8>),
}

impl Retained {
    /// `None` if it is not retained, or if the GPU can change it at any time.
    pub fn new(desc: &TextureDesc) -> Option<Self> {
        (desc.retained && !desc.target && !desc.storage)
            .then(|| Self { levels: vec![Vec::new(); desc.levels as usize], generated: Generated::Never })
    }

    /// Gets the memory that [`after_write`](Self::after_write) needs. What it stands for does not change.
    pub fn before_write(&mut self, desc: &TextureDesc, level: u32) -> BackendResult {
        if level == 0 && matches!(self.generated, Generated::FromFirstLevel) {
            self.generated = Generated::FromEarlier(host_memory::copy(&self.levels[0])?);
        }
        let size = desc.format.byte_size(desc.level_size(level));
        host_memory::grow_to(&mut self.levels[level as usize], size.try_into().unwrap_or(usize::MAX))
    }

    /// `None` if that mixes the bytes with generated texels, which only the GPU has.
    pub fn after_write(mut self, desc: &TextureDesc, to: TexelBox, bytes: &[u8]) -> Option<Self> {
        let (level, size) = (&mut self.levels[to.level as usize], desc.level_size(to.level));
        let is_generated = to.level > 0 && level.is_empty() && !matches!(self.generated, Generated::Never);
        if is_generated && to.size != size {
            return None;
        }
        level.resize(desc.format.byte_size(size) as usize, 0);
        let blocks = |texels: u32| texels.div_ceil(desc.format.block_edge()) as usize;
        let block_bytes = desc.format.block_bytes() as usize;
        let (row_bytes, rows_per_layer) = (blocks(to.size[0]) * block_bytes, blocks(to.size[1]));
        for (index, row) in bytes.chunks_exact(row_bytes).enumerate() {
            let layer = to.origin[2] as usize + index / rows_per_layer;
            let y = blocks(to.origin[1]) + index % rows_per_layer;
            let first_block = (layer * blocks(size[1]) + y) * blocks(size[0]) + blocks(to.origin[0]);
            level[first_block * block_bytes..][..row_bytes].copy_from_slice(row);
        }
        Some(self)
    }

    pub fn note_mipmaps(&mut self) {
        self.levels[1..].fill(Vec::new());
        self.generated = Generated::FromFirstLevel;
    }

    /// The first level as it was when the others were generated from it, if they were. Empty means zeros.
    pub fn mipmap_source(&self) -> Option<&[u8]> {
        match &self.generated {
            Generated::Never => None,
            Generated::FromFirstLevel => Some(&self.levels[0]),
            Generated::FromEarlier(texels) => Some(texels),
        }
    }

    /// The levels to write once any have been generated, each with its number.
    pub fn later_writes(&self) -> impl Iterator<Item = (u32, &Vec<u8>)> {
        let is_first_written = matches!(self.generated, Generated::FromFirstLevel);
        (0..).zip(&self.levels).skip(is_first_written.into())
    }
}
