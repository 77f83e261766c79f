//! Gives a pipeline's textures their units and its uniform blocks their binding points. All its programs share them.

use super::stage::{Binding, Slot, Stage};
use crate::api::Abilities;
use crate::emulation::sampling::Access;
use tercet_renderer_core::MAX_GROUPS;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_shader_types::glsl::LookupKind;

/// A sampler uniform.
pub(crate) struct TextureUnit {
    pub texture: Slot,
    pub sampler: Option<Slot>,
    /// A bit for each group that those are in.
    pub groups: u32,
    pub access: Access,
}

/// A uniform block and its binding point, which both stages share.
pub(crate) struct Block {
    pub entry: usize,
    pub point: usize,
    pub size: u32,
}

pub(crate) struct Interface {
    /// Each one's index is its texture unit. Those that only give a size are never bound, and come last.
    pub units: Vec<TextureUnit>,
    bound_count: usize,
    /// For each stage, the texture unit of each of its `Glsl::units`.
    pub(super) stage_units: Vec<Vec<u32>>,
    /// A bit for each group that some unit reads.
    pub unit_groups: u32,
    /// By group.
    pub blocks: [Vec<Block>; MAX_GROUPS],
}

impl Interface {
    pub(super) fn new(abilities: &Abilities, stages: &[Stage]) -> Self {
        let mut declared = Vec::new();
        for (position, stage) in stages.iter().enumerate() {
            declared.extend((0..stage.glsl.units.len()).map(|index| (unit(abilities, stage, index), position, index)));
        }
        // Going by group and binding keeps a group that many pipelines share on the same units.
        let is_size_only = |unit: &TextureUnit| unit.access.kind == LookupKind::Size;
        declared.sort_by_key(|(unit, ..)| (is_size_only(unit), unit.texture, unit.sampler));
        let mut stage_units: Vec<_> = stages.iter().map(|stage| vec![0; stage.glsl.units.len()]).collect();
        let mut units = Vec::new();
        for (unit, position, index) in declared {
            stage_units[position][index] = units.len() as u32;
            units.push(unit);
        }
        Self {
            bound_count: units.partition_point(|unit| !is_size_only(unit)),
            stage_units,
            unit_groups: units.iter().fold(0, |groups, unit| groups | unit.groups),
            units,
            blocks: blocks(stages),
        }
    }

    /// Those that a texture is bound to.
    #[inline]
    pub fn bound_units(&self) -> &[TextureUnit] {
        &self.units[..self.bound_count]
    }

    pub fn level_probe_unit(&self) -> usize {
        self.bound_count
    }

    /// The core checks each stage by itself, but GL also has a limit for both together.
    pub(super) fn check_units(&self, abilities: &Abilities, reads_level_probe: bool) -> BackendResult {
        let (needed, available) = (self.bound_count, abilities.units as usize);
        if needed + usize::from(reads_level_probe) <= available {
            return Ok(());
        }
        let probe = if reads_level_probe { ", and one more to find their levels without derivatives," } else { "" };
        Err(BackendError::Unsupported(format!(
            "its two stages need {needed} texture units{probe} where the device has {available} in all; read fewer \
             textures"
        )))
    }
}

fn unit(abilities: &Abilities, stage: &Stage, index: usize) -> TextureUnit {
    let declared = &stage.glsl.units[index];
    let texture = stage.binding(declared.texture).slot;
    let sampler = declared.sampler.map(|sampler| stage.binding(sampler).slot);
    // Only GLSL ES 100 lists its lookups.
    let lookup = stage.glsl.lookups.get(index);
    let access = Access {
        kind: lookup.map_or(LookupKind::Automatic, |lookup| lookup.kind),
        has_offset: lookup.is_some_and(|lookup| lookup.offset),
        names_levels: abilities.texture_lod() || !stage.is_fragment,
    };
    let groups = 1 << texture.group | sampler.map_or(0, |sampler| 1 << sampler.group);
    TextureUnit { texture, sampler, groups, access }
}

fn blocks(stages: &[Stage]) -> [Vec<Block>; MAX_GROUPS] {
    let mut blocks: [Vec<Block>; MAX_GROUPS] = Default::default();
    let mut point = 0;
    for stage in stages {
        for declared in &stage.glsl.blocks {
            let Binding { slot: Slot { group, entry }, size } = stage.binding(declared.binding);
            if blocks[group].iter().all(|block| block.entry != entry) {
                blocks[group].push(Block { entry, point, size });
                point += 1;
            }
        }
    }
    blocks
}
