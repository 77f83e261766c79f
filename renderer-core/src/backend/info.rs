//! Checked descriptions, with every default filled in.

use super::Layout;
use crate::{
    Buffer, ColorTarget, Cull, DepthState, Group, Label, MAX_GROUPS, Sampler, Texture, Topology, VertexLayout, Winding,
};
use tercet_shader_types::{BindingKind, EntryPoint, Shader, Target};

/// A box of texels that is not empty and lies inside its level. In a compressed texture it starts on a block, and
/// ends on one or at the level's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelBox {
    pub texture: Texture,
    pub level: u32,
    pub origin: [u32; 3],
    pub size: [u32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayoutEntry {
    /// Any number up to `u32::MAX` that the shader's code uses, with gaps.
    pub binding: u32,
    /// A uniform's size is a multiple of 16.
    pub kind: BindingKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// Left out. No pipeline that uses it is drawn with the group.
    Absent,
    /// A uniform whose bytes are in the pass, at the offset that `Command::SetGroup` gives.
    Recorded,
    /// `offset` is a multiple of 256. For a uniform, `size` is the layout's.
    Buffer {
        buffer: Buffer,
        offset: u64,
        size: u64,
    },
    /// All layers of these levels. The texture has the binding's dimension.
    Texture {
        texture: Texture,
        first_level: u32,
        levels: u32,
    },
    Sampler(Sampler),
}

#[derive(Clone, Debug)]
pub struct GroupInfo {
    pub label: Label,
    pub layout: Layout,
    /// One for each entry of the layout.
    pub resources: Vec<Resource>,
}

/// An entry point that has code for `target`.
#[derive(Clone, Debug)]
pub struct StageInfo {
    pub shader: Shader,
    pub entry: usize,
    /// One of `Caps::targets`, and the same for all stages of a pipeline.
    pub target: Target,
}

impl StageInfo {
    pub fn entry_point(&self) -> &EntryPoint {
        &self.shader.variant().entry_points[self.entry]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PipelineLayout {
    /// `None` where no stage uses the group.
    pub groups: [Option<Layout>; MAX_GROUPS],
    /// The bytes of `var<immediate>` that any stage reads, as a multiple of 16; often 0.
    pub immediate_size: u32,
}

#[derive(Clone, Debug)]
pub struct PipelineInfo {
    pub label: Label,
    pub vertex: StageInfo,
    /// Perhaps from another material. It may have more outputs than there are targets. Without it there are none.
    pub fragment: Option<StageInfo>,
    pub layout: PipelineLayout,
    /// They hold exactly the vertex stage's inputs, so one may have no attributes; that one is never bound.
    pub streams: Vec<VertexLayout>,
    pub targets: Vec<ColorTarget>,
    pub depth: Option<DepthState>,
    /// A strip restarts at the largest index of whichever index format is drawn.
    pub topology: Topology,
    pub cull: Cull,
    pub front_face: Winding,
    pub samples: u32,
    pub alpha_to_coverage: bool,
    /// Sets of groups that suit it and that it will be drawn with. A set need not be complete.
    pub warm: Vec<[Option<Group>; MAX_GROUPS]>,
}

impl PipelineInfo {
    pub fn writes_frag_depth(&self) -> bool {
        self.fragment.iter().flat_map(|stage| &stage.entry_point().builtins).any(|name| name == "frag_depth")
    }
}

#[derive(Clone, Debug)]
pub struct ComputeInfo {
    pub label: Label,
    pub stage: StageInfo,
    pub layout: PipelineLayout,
}
