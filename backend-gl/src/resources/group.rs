//! Groups. GL has no such object, so one is a list with the look-ups already done.

use crate::api::Abilities;
use crate::emulation::sampling::{Sampler, View};
use crate::objects::{Buffers, Textures};
use tercet_renderer_core as core;
use tercet_renderer_core::backend::{GroupInfo, Resource, Table};

pub(crate) struct Group {
    pub entries: Vec<Entry>,
}

pub(crate) enum Entry {
    Absent,
    /// Which of the group's offsets it takes.
    Recorded(u32),
    Buffer {
        buffer: core::Buffer,
        name: Option<glow::Buffer>,
        offset: u32,
    },
    Texture(View),
    Sampler(Sampler),
}

impl Group {
    pub fn new(
        abilities: &Abilities,
        buffers: &Buffers,
        textures: &Textures,
        samplers: &Table<core::Sampler, Sampler>,
        info: &GroupInfo,
    ) -> Self {
        let mut recorded = 0;
        let entry = |resource: &Resource| match *resource {
            Resource::Absent => Entry::Absent,
            Resource::Recorded => {
                recorded += 1;
                Entry::Recorded(recorded - 1)
            }
            Resource::Buffer { buffer, offset, .. } => {
                Entry::Buffer { buffer, name: buffers[buffer].name, offset: offset as u32 }
            }
            Resource::Sampler(sampler) => Entry::Sampler(samplers[sampler]),
            Resource::Texture { texture, first_level, levels } => {
                Entry::Texture(View::new(abilities, texture, &textures[texture].primary, first_level, levels))
            }
        };
        Self { entries: info.resources.iter().map(entry).collect() }
    }
}
