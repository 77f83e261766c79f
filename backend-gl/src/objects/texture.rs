//! Textures: the primary image that holds the texels, and when each level last changed.

use super::image::{Image, Subimage};
use super::shape::Shape;
use super::whole_levels::WholeLevels;
use crate::api::{Gl, Storage};
use std::cell::Cell;
use std::ops::Range;
use tercet_renderer_core::backend::{BackendResult, Table, TexelBox, host_memory};

pub(crate) type Textures = Table<tercet_renderer_core::Texture, Texture>;

pub(crate) struct Texture {
    pub primary: Image,
    /// Rises with each change, from 1.
    pub version: u64,
    /// The version at which each level last changed.
    pub level_versions: Vec<u64>,
    /// Each level's texels, for a format that GL cannot read back.
    pub cpu_copy: Option<Vec<Vec<u8>>>,
    /// `emulation::shadow_copies` makes and fills them.
    pub shadow_copies: Vec<ShadowCopy>,
    whole_levels: WholeLevels,
}

/// Some of a texture's levels, in another image.
pub(crate) struct ShadowCopy {
    pub image: Image,
    /// The texture's level that is the image's level 0.
    pub first_level: u32,
    /// The texture's version that it holds, or 0 for none.
    pub version: Cell<u64>,
}

impl Texture {
    /// The [`cpu_copy`](Self::cpu_copy) of a new texture.
    pub fn zeros_on_cpu(storage: &Storage, shape: &Shape) -> BackendResult<Option<Vec<Vec<u8>>>> {
        let zeros = |level| host_memory::zeroed(storage.format.byte_size(shape.level_size(level)));
        storage.needs_cpu_copy().then(|| (0..shape.levels).map(zeros).collect()).transpose()
    }

    /// The image holds zeros.
    pub fn new(primary: Image, cpu_copy: Option<Vec<Vec<u8>>>) -> Self {
        let shape = primary.shape;
        Self {
            primary,
            version: 1,
            level_versions: vec![1; shape.levels as usize],
            cpu_copy,
            shadow_copies: Vec::new(),
            whole_levels: WholeLevels::default(),
        }
    }

    pub fn mark_changed(&mut self, level: u32) {
        self.version += 1;
        self.level_versions[level as usize] = self.version;
    }

    /// The box, one layer at a time.
    pub fn subimages(&self, area: TexelBox) -> impl Iterator<Item = Subimage<'_>> {
        let TexelBox { level, origin: [x, y, z], size: [width, height, depth], .. } = area;
        (z..z + depth).map(move |layer| self.primary.slice(level, layer).part([x, y], [width, height]))
    }

    /// If it fails, the first layers may have been written.
    pub fn write(&mut self, gl: &mut Gl, to: TexelBox, bytes: &[u8]) -> BackendResult {
        self.mark_changed(to.level);
        if self.primary.storage.whole_levels() {
            return self.whole_levels.write(gl, &self.primary, to, bytes);
        }
        let ([x, y, front], [width, height, depth]) = (to.origin, to.size);
        for (texels, layer) in bytes.chunks_exact(bytes.len() / depth as usize).zip(front..) {
            self.primary.slice(to.level, layer).part([x, y], [width, height]).upload(gl, texels)?;
            let rows = self.rows(TexelBox { origin: [x, y, layer], size: [width, height, 1], ..to });
            if let Some(levels) = &mut self.cpu_copy {
                for (row, texels) in rows.zip(texels.chunks_exact(texels.len() / height as usize)) {
                    levels[to.level as usize][row].copy_from_slice(texels);
                }
            }
        }
        Ok(())
    }

    /// The texels of the box, if the CPU has them.
    pub fn read_cpu_copy(&self, area: TexelBox) -> BackendResult<Option<Vec<u8>>> {
        let Some(levels) = &self.cpu_copy else { return Ok(None) };
        let size = self.primary.storage.format.byte_size(area.size) as usize;
        host_memory::concat(size, self.rows(area).map(|row| &levels[area.level as usize][row])).map(Some)
    }

    /// Where each row of the box lies in the CPU's copy of its level.
    fn rows(&self, area: TexelBox) -> impl Iterator<Item = Range<usize>> + use<> {
        let [level_width, level_height, _] = self.primary.shape.level_size(area.level).map(|edge| edge as usize);
        let [left, top, front] = area.origin.map(|number| number as usize);
        let [width, height, depth] = area.size.map(|edge| edge as usize);
        let texel_size = self.primary.storage.format.block_bytes() as usize;
        let row = move |y: usize, z: usize| {
            let start = (z * level_height + y) * level_width + left;
            start * texel_size..(start + width) * texel_size
        };
        (front..front + depth).flat_map(move |z| (top..top + height).map(move |y| row(y, z)))
    }
}
