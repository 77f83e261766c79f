//! Groups. GL has no such object, so one is a list with the look-ups already done.

use crate::Objects;
use crate::caps::Has;
use crate::format::Packing;
use crate::image::Shape;
use crate::sampler::Sampler;
use crate::texture::{es2_can_hold, es2_can_tile};
use tercet_renderer_core::backend::{GroupInfo, Resource};
use tercet_renderer_core::{Buffer, Texture};
use tercet_shader_types::Dimension;

pub(crate) struct Group(pub Vec<Entry>);

pub(crate) enum Entry {
    Absent,
    /// Which of the group's offsets it takes.
    Recorded(u32),
    Buffer {
        buffer: Buffer,
        name: Option<glow::Buffer>,
        offset: u32,
    },
    Texture(View),
    Sampler(Sampler),
}

/// An entry of one of the bound groups.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub group: usize,
    pub entry: usize,
}

pub(crate) struct View {
    pub texture: Texture,
    pub first_level: u32,
    pub shape: Shape,
    /// Whether ES 2's own sampling gives the right texels, if it clamps.
    pub es2_native: bool,
    pub es2_tiles: bool,
}

impl Group {
    pub fn new(has: &Has, objects: &Objects, info: &GroupInfo) -> Self {
        let mut recorded = 0..;
        let entry = |resource: &Resource| match *resource {
            Resource::Absent => Entry::Absent,
            Resource::Recorded => Entry::Recorded(recorded.next().unwrap_or_default()),
            Resource::Buffer { buffer, offset, .. } => {
                Entry::Buffer { buffer, name: objects.buffers[buffer].name, offset: offset as u32 }
            }
            Resource::Sampler(sampler) => Entry::Sampler(objects.samplers[sampler]),
            Resource::Texture { texture, first_level, levels } => {
                let home = &objects.textures[texture].home;
                let shape = Shape { size: home.shape.level_size(first_level), levels, sheet: false, ..home.shape };
                let seams = shape.dimension == Dimension::Cube && !has.seamless_cubes;
                let es2_native =
                    es2_can_hold(has, &home.storage, &shape) && home.storage.packing != Packing::RawSrgb && !seams;
                // Depth keeps one state, since most ES 2 devices cannot copy it to give it a second.
                let es2_tiles = es2_can_tile(has, &shape) && !home.storage.format.has_depth();
                Entry::Texture(View { texture, first_level, shape, es2_native, es2_tiles })
            }
        };
        Self(info.resources.iter().map(entry).collect())
    }
}

impl View {
    /// Width, height, depth or layers, and levels.
    pub fn measures(&self) -> [f32; 4] {
        let [width, height, depth] = self.shape.size;
        [width, height, depth, self.shape.levels].map(|number| number as f32)
    }
}
