//! Where a pipeline's stages find their bindings: each texture's unit and each uniform block's binding point. All its
//! programs share them.

use crate::api::Abilities;
use crate::emulation::sampling::{Access, Sampler, View};
use tercet_renderer_core::backend::{
    BackendError, BackendResult, Layout, LayoutEntry, PipelineLayout, StageInfo, Table, sort_short,
};
use tercet_renderer_core::{Buffer, MAX_GROUPS};
use tercet_shader_types::glsl::{Glsl, LookupKind};
use tercet_shader_types::{self as types, BindingKind};

pub(crate) type Layouts = Table<Layout, Vec<LayoutEntry>>;

/// One binding of a group.
pub(crate) enum Entry {
    Absent,
    /// Which of the group's offsets it takes.
    Recorded(u32),
    /// With its name in GL, and the offset.
    Buffer(Buffer, Option<glow::Buffer>, u32),
    Texture(View),
    Sampler(Sampler),
}

/// An entry of one of the bound groups.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot {
    pub group: usize,
    pub entry: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub slot: Slot,
    /// Of a uniform.
    pub size: u32,
}

/// Which of a stage's texts is meant. Only GLSL ES 100 has two.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// Each stage's cheaper code, where it has some.
    Fast,
    Exact,
}

impl Form {
    fn of(self, glsl: &Glsl) -> &Glsl {
        if self == Self::Fast { glsl.preferred() } else { glsl }
    }
}

/// One stage's GLSL, and where the pipeline's layout has each of its bindings.
pub(super) struct Stage {
    pub source: String,
    pub glsl: Glsl,
    pub is_fragment: bool,
    pub immediate_size: u32,
    /// One for each of the material's bindings. None for those that the layout lacks.
    bindings: Vec<Option<Binding>>,
}

impl Stage {
    pub fn new(layouts: &Layouts, layout: &PipelineLayout, info: &StageInfo, form: Form) -> BackendResult<Self> {
        let glsl = info.entry_point().glsl(info.target).map(|glsl| form.of(glsl));
        let code = glsl.and_then(|glsl| Ok((info.shader.glsl_text(glsl, info.target)?, glsl)));
        let (source, glsl) = code.map_err(|reason| BackendError::Unsupported(reason.to_string()))?;
        let bindings = info.shader.material().bindings.iter().map(|binding| {
            let group = binding.group as usize;
            let entries = &layouts[(*layout.groups.get(group)?)?];
            let entry = entries.iter().position(|entry| entry.binding == binding.binding)?;
            let size = if let BindingKind::Uniform { size } = entries[entry].kind { size } else { 0 };
            Some(Binding { slot: Slot { group, entry }, size })
        });
        let is_fragment = info.entry_point().stage == types::Stage::Fragment;
        let (source, glsl) = (source.to_owned(), glsl.clone());
        Ok(Self { source, glsl, is_fragment, immediate_size: layout.immediate_size, bindings: bindings.collect() })
    }

    /// By its index in the material.
    pub fn binding(&self, index: u32) -> Binding {
        self.bindings[index as usize].expect("a pipeline's layout has all that its stages use")
    }
}

/// A sampler uniform.
pub(crate) struct TextureUnit {
    pub texture: Slot,
    pub sampler: Option<Slot>,
    /// A bit for each group that those are in.
    pub groups: u32,
    pub access: Access,
}

impl TextureUnit {
    /// What it reads from groups with these entries. None if they lack that.
    #[inline]
    pub fn bound<'a>(&self, groups: &[&'a [Entry]; MAX_GROUPS]) -> Option<(&'a View, Option<&'a Sampler>)> {
        let entry = |Slot { group, entry }| groups[group].get(entry);
        match (entry(self.texture), self.sampler.map(entry)) {
            (Some(Entry::Texture(view)), Some(Some(Entry::Sampler(sampler)))) => Some((view, Some(sampler))),
            (Some(Entry::Texture(view)), None) => Some((view, None)),
            _ => None,
        }
    }
}

/// A uniform block and its binding point, which both stages share.
pub(crate) struct Block {
    pub entry: usize,
    pub point: usize,
    pub size: u32,
    /// Each stage has its own.
    pub(super) names: Vec<String>,
}

pub(crate) struct Interface {
    /// Each one's index is its texture unit. Those that only give a size are never bound, and come last.
    pub units: Vec<TextureUnit>,
    bound_count: usize,
    /// For each stage, the texture unit of each of its `Glsl::units`.
    pub(super) stage_units: Vec<Vec<usize>>,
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
        let rank = |unit: &TextureUnit| (is_size_only(unit), unit.texture, unit.sampler);
        sort_short(&mut declared, |(a, ..), (b, ..)| rank(a) < rank(b));
        let mut stage_units: Vec<_> = stages.iter().map(|stage| vec![0; stage.glsl.units.len()]).collect();
        let mut units = Vec::new();
        for (unit, position, index) in declared {
            stage_units[position][index] = units.len();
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

    pub fn fragment_units(&self) -> impl Iterator<Item = &TextureUnit> {
        self.stage_units.get(1).into_iter().flatten().map(|&unit| &self.units[unit])
    }

    pub fn level_probe_unit(&self) -> usize {
        self.bound_count
    }

    /// The core checks each stage by itself, but GL also has a limit for both together.
    pub(super) fn check_units(&self, abilities: &Abilities, level_probes: usize) -> BackendResult {
        let (needed, available) = (self.bound_count, abilities.units as usize);
        if needed + level_probes <= available {
            return Ok(());
        }
        let probe = match level_probes {
            0 => "",
            1 => ", and one more to find their levels without derivatives,",
            _ => ", and two more to find their levels without derivatives,",
        };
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
        filtered: lookup.is_some_and(|lookup| lookup.filtered),
    };
    let groups = 1 << texture.group | sampler.map_or(0, |sampler| 1 << sampler.group);
    TextureUnit { texture, sampler, groups, access }
}

fn blocks(stages: &[Stage]) -> [Vec<Block>; MAX_GROUPS] {
    let mut blocks: [Vec<Block>; MAX_GROUPS] = Default::default();
    for stage in stages {
        for declared in &stage.glsl.blocks {
            let Binding { slot: Slot { group, entry }, size } = stage.binding(declared.binding);
            let (point, name) = (blocks.iter().map(Vec::len).sum(), declared.name.clone());
            match blocks[group].iter_mut().find(|block| block.entry == entry) {
                Some(block) => block.names.push(name),
                None => blocks[group].push(Block { entry, point, size, names: vec![name] }),
            }
        }
    }
    blocks
}
