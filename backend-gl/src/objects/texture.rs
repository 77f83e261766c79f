//! Textures: the primary image that holds the texels, and when each level last changed.

use super::image::{Image, Subimage};
use crate::api::Gl;
use std::cell::Cell;
use std::ops::Range;
use tercet_renderer_core::backend::{Table, TexelBox};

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
    /// The image holds zeros.
    pub fn new(primary: Image) -> Self {
        let Image { storage, shape, .. } = primary;
        let zeros = |level| vec![0; storage.format.byte_size(shape.level_size(level)) as usize];
        let cpu_copy = storage.needs_cpu_copy().then(|| (0..shape.levels).map(zeros).collect());
        Self {
            primary,
            version: 1,
            level_versions: vec![1; shape.levels as usize],
            cpu_copy,
            shadow_copies: Vec::new(),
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

    pub fn write(&mut self, gl: &mut Gl, to: TexelBox, bytes: &[u8]) {
        let layer_size = bytes.len() / to.size[2] as usize;
        for (subimage, texels) in self.subimages(to).zip(bytes.chunks_exact(layer_size)) {
            subimage.upload(gl, texels);
        }
        let rows = self.rows(to);
        if let Some(levels) = &mut self.cpu_copy {
            for (row, texels) in rows.zip(bytes.chunks_exact(layer_size / to.size[1] as usize)) {
                levels[to.level as usize][row].copy_from_slice(texels);
            }
        }
        self.mark_changed(to.level);
    }

    /// The texels of the box, if the CPU has them.
    pub fn read_cpu_copy(&self, area: TexelBox) -> Option<Vec<u8>> {
        let level = &self.cpu_copy.as_ref()?[area.level as usize];
        Some(self.rows(area).flat_map(|row| &level[row]).copied().collect())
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
