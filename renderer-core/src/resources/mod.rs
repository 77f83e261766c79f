//! What the core remembers of each resource: enough to check its every use, and to rebuild it.

mod block_readers;
mod index_summary;
mod pool;
mod retained;
mod written_blocks;

pub(crate) use block_readers::BlockReaders;
pub(crate) use index_summary::{IndexBounds, IndexSummary};
pub(crate) use pool::Pool;
pub(crate) use retained::Retained;
pub(crate) use written_blocks::{AddBlock, BlockRun, WrittenBlocks};

use crate::backend::{ComputeInfo, GroupInfo, Layout, LayoutEntry, PipelineInfo, PipelineLayout};
use crate::{
    Buffer, BufferDesc, ComputePipeline, ComputePipelineDesc, Format, Group, Label, MAX_COLOR_TARGETS, MAX_GROUPS,
    Pipeline, PipelineDesc, Place, Sampler, SamplerDesc, Texture, TextureDesc, Window, WindowDesc,
};
use std::collections::HashMap;
use std::fmt;

#[derive(Default)]
pub(crate) struct Resources {
    pub buffers: Pool<Buffer, BufferRecord>,
    pub textures: Pool<Texture, TextureRecord>,
    pub samplers: Pool<Sampler, SamplerDesc>,
    pub layouts: Pool<Layout, Vec<LayoutEntry>>,
    pub layouts_by_entries: HashMap<Vec<LayoutEntry>, Layout>,
    /// The groups for pipelines that use nothing but recorded uniforms.
    pub implicit_groups: HashMap<Layout, Group>,
    pub groups: Pool<Group, GroupRecord>,
    pub pipelines: Pool<Pipeline, PipelineRecord>,
    pub compute_pipelines: Pool<ComputePipeline, ComputeRecord>,
    pub windows: Pool<Window, WindowRecord>,
    /// The window that the device was opened with.
    pub first_window: Option<Window>,
}

pub(crate) struct BufferRecord {
    pub desc: BufferDesc,
    /// What was written, padded as the backend's buffer is; empty unless the core has a use for it.
    pub contents: Vec<u8>,
    /// Missing where shaders can write the indices; robust buffer access covers those.
    pub indices: Option<IndexSummary>,
    /// Missing unless it is a uniform buffer that no group lets shaders write.
    pub blocks: Option<WrittenBlocks>,
}

pub(crate) struct TextureRecord {
    pub desc: TextureDesc,
    /// `None` unless the CPU knows all that it holds.
    pub retained: Option<Retained>,
}

pub(crate) struct GroupRecord {
    pub info: GroupInfo,
    /// A bit for each entry of the layout that was not left out.
    pub present: u64,
    /// The entries of the layout that are recorded uniforms.
    pub recorded: Vec<usize>,
}

/// What a draw or dispatch must have bound.
#[derive(Clone, Default)]
pub(crate) struct PipelineRequirements {
    pub label: Label,
    pub layout: PipelineLayout,
    /// A bit for each group in use.
    pub group_mask: u32,
    pub groups: [GroupRequirements; MAX_GROUPS],
    pub immediates_name: String,
    pub immediate_size: u32,
    pub immediate_readers: BlockReaders,
    /// The group and the entry of each writable binding.
    pub writable: Vec<(usize, usize)>,
    pub small_integers: Vec<SmallInteger>,
    /// The stages that read textures, if the device is held to an ES 2 profile.
    pub es2_stages: Vec<crate::backend::StageInfo>,
}

impl PipelineRequirements {
    /// Whether a draw's groups must be checked together, as when one resource could serve two writable bindings.
    #[inline]
    pub fn spans_groups(&self) -> bool {
        self.writable.len() > 1 || !self.es2_stages.is_empty()
    }
}

#[derive(Clone, Default)]
pub(crate) struct GroupRequirements {
    /// A bit for each entry of the layout that the code uses.
    pub used: u64,
    /// One for each entry of the layout, and none if the group is not in use.
    pub declared: Vec<Declaration>,
    /// The group to bind if none is set, when the code uses nothing but uniforms.
    pub implicit: Option<Group>,
}

#[derive(Clone)]
pub(crate) struct Declaration {
    pub name: String,
    pub entry: LayoutEntry,
    /// A uniform's size, with no padding. Zero for anything else.
    pub size: u32,
    pub readers: BlockReaders,
}

/// A uniform integer for which GLSL ES 100 has no right code outside `range`.
#[derive(Clone, PartialEq)]
pub(crate) struct SmallInteger {
    pub name: String,
    pub place: Place,
    pub offset: u32,
    pub signed: bool,
    pub range: std::ops::RangeInclusive<i64>,
}

#[derive(Clone)]
pub(crate) struct PipelineRecord {
    pub desc: PipelineDesc,
    pub info: PipelineInfo,
    pub requirements: PipelineRequirements,
    pub formats: TargetFormats,
    pub streams: Vec<StreamRequirements>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct StreamRequirements {
    pub stream: u32,
    pub stride: u32,
    /// The end of its last attribute, which is all that the last element needs.
    pub extent: u32,
    pub per_instance: bool,
}

#[derive(Clone)]
pub(crate) struct ComputeRecord {
    pub desc: ComputePipelineDesc,
    pub info: ComputeInfo,
    pub requirements: PipelineRequirements,
}

pub(crate) struct WindowRecord {
    pub desc: WindowDesc,
    pub textures: WindowTextures,
    /// Whether the backend has a surface for it: not while suspended, nor before it first has a size.
    pub attached: bool,
    pub suspended: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct WindowTextures {
    pub color: Texture,
    pub multisampled: Option<Texture>,
    pub depth: Option<Texture>,
}

impl WindowTextures {
    pub fn all(self) -> impl Iterator<Item = Texture> {
        [Some(self.color), self.multisampled, self.depth].into_iter().flatten()
    }
}

/// What a pipeline and a pass must agree on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct TargetFormats {
    pub colors: [Option<Format>; MAX_COLOR_TARGETS],
    pub depth: Option<Format>,
    pub samples: u32,
}

impl fmt::Display for TargetFormats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colors: Vec<_> = self.colors.iter().flatten().collect();
        write!(f, "colour {colors:?}")?;
        match self.depth {
            Some(depth) => write!(f, " with {depth:?}")?,
            None => write!(f, " with no depth")?,
        }
        if self.samples > 1 { write!(f, " and {} samples", self.samples) } else { Ok(()) }
    }
}
