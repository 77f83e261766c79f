//! The CPU's copy of a retained texture, from which recovery fills the new one.
//!
//! It holds each level at most once, and the first at most twice, however many writes there have been.

use crate::backend::TexelBox;
use crate::{Texture, TextureDesc};

pub(crate) struct Retained {
    /// Each level's texels. One that is empty holds zeros, or what was generated.
    levels: Vec<Vec<u8>>,
    generated: Generated,
}

enum Generated {
    Never,
    FromFirstLevel,
    /// From these texels, which the first level no longer holds.
    FromEarlier(Vec<u8>),
}

pub(crate) enum Refill<'a> {
    Write(TexelBox, &'a [u8]),
    GenerateMipmaps,
}

impl Retained {
    /// `None` if it is not retained, or if the GPU can change it at any time.
    pub fn new(desc: &TextureDesc) -> Option<Self> {
        (desc.retained && !desc.target && !desc.storage)
            .then(|| Self { levels: vec![Vec::new(); desc.levels as usize], generated: Generated::Never })
    }

    /// `None` if that mixes the bytes with generated texels, which only the GPU has.
    pub fn after_write(mut self, desc: &TextureDesc, to: TexelBox, bytes: &[u8]) -> Option<Self> {
        let (level, size) = (&mut self.levels[to.level as usize], desc.level_size(to.level));
        match self.generated {
            Generated::Never => {}
            Generated::FromFirstLevel if to.level == 0 => self.generated = Generated::FromEarlier(level.clone()),
            _ if to.level > 0 && level.is_empty() && to.size != size => return None,
            _ => {}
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

    /// What makes a texture of zeros equal to this one, in order.
    pub fn refills(&self, texture: Texture, desc: &TextureDesc) -> Vec<Refill<'_>> {
        let write = |level: u32, bytes| {
            let whole = TexelBox { texture, level, origin: [0; 3], size: desc.level_size(level) };
            Refill::Write(whole, bytes)
        };
        let (mut refills, levels_done) = match &self.generated {
            Generated::Never => (Vec::new(), 0),
            Generated::FromFirstLevel => (vec![write(0, &self.levels[0]), Refill::GenerateMipmaps], 1),
            Generated::FromEarlier(texels) => (vec![write(0, texels), Refill::GenerateMipmaps], 0),
        };
        refills.extend(self.levels.iter().zip(0..).skip(levels_done).map(|(texels, level)| write(level, texels)));
        refills.retain(|refill| !matches!(refill, Refill::Write(_, [])));
        refills
    }
}
