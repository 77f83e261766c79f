//! One submission, validated and with repeated state dropped, for a backend to replay.

use super::TexelBox;
use crate::error::CallSite;
use crate::{
    Buffer, Color, ColorAttachment, ComputePipeline, DepthAttachment, Group, IndexFormat, Label, MAX_COLOR_TARGETS,
    Pipeline, Rect, Texture, Viewport, Window,
};
use std::ops::Range;

pub type TimerId = u64;

/// The most workgroups along an axis. An indirect dispatch of more does nothing.
pub const MAX_WORKGROUPS: u32 = 65_535;

/// The least limit on an index's value that ES 3 and Vulkan allow a device.
pub const LEAST_INDEX_VALUE: u32 = (1 << 24) - 1;

#[derive(Clone, Copy)]
pub struct Submission<'a> {
    pub steps: &'a [Step],
    /// Each window at most once.
    pub presents: &'a [Present],
}

/// Shows a texture's bytes, with no sRGB conversion and alpha ignored, stretched if the surface has another size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Present {
    pub window: Window,
    /// `Rgba8Unorm` or `Rgba8Srgb`, of one level and sample, with sampled and target use.
    pub texture: Texture,
}

/// Each step sees all that earlier steps wrote.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "boxing would allocate in every frame")]
pub enum Step {
    Render(Targets, Commands),
    /// Each dispatch also sees what earlier ones wrote.
    Compute(Commands),
    /// Between two textures of one format, each of one sample, or levels of one. Depth is copied by whole pictures.
    CopyTexture {
        from: TexelBox,
        to: TexelBox,
    },
    /// Between two buffers with storage use. All numbers are multiples of 4.
    CopyBuffer {
        from: Buffer,
        from_offset: u64,
        to: Buffer,
        to_offset: u64,
        size: u64,
    },
    /// Makes each texel of each level after the first a linear sample of the level before, at the texel's centre, in
    /// linear light. The format can be filtered and drawn to; the texture may lack target use.
    GenerateMipmaps(Texture),
}

impl Step {
    /// Those of a render or compute pass.
    pub fn commands(&self) -> Option<&Commands> {
        match self {
            Self::Render(_, commands) | Self::Compute(commands) => Some(commands),
            Self::CopyTexture { .. } | Self::CopyBuffer { .. } | Self::GenerateMipmaps(_) => None,
        }
    }
}

/// All of one size and sample count, and all different. No bound group reads a level that the pass draws to.
#[derive(Clone, Copy, Debug)]
pub struct Targets {
    /// Filled from the front.
    pub colors: [Option<ColorAttachment>; MAX_COLOR_TARGETS],
    pub depth: Option<DepthAttachment>,
    pub size: [u32; 2],
    pub samples: u32,
}

/// One validated pass, which only `validate::commands` fills.
///
/// A pass starts with nothing bound, the whole target as viewport and scissor, and zero as stencil reference and
/// blend constant. State lasts until it is set again, also across pipelines.
#[derive(Clone, Debug, Default)]
pub struct Commands {
    pub label: Label,
    pub timer: Option<TimerId>,
    pub commands: Vec<Command>,
    pub draws: Vec<Draw>,
    pub cold: Vec<ColdCommand>,
    /// Offsets into `uniforms`, for `SetGroup`.
    pub offsets: Vec<u32>,
    /// Recorded uniforms. Their offsets and the length are multiples of `uniform_alignment`.
    pub uniforms: Vec<u8>,
    /// Values of `var<immediate>`, at multiples of 16.
    pub immediates: Vec<u8>,
    pub debug_groups: Vec<Label>,
    /// The buffers and texture levels that its groups bind as writable storage or as storage textures, each once. A
    /// render pass uses them in no other way; a compute pass may, in another dispatch.
    pub storage: Vec<StorageUse>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageUse {
    Buffer(Buffer),
    Texture { texture: Texture, level: u32 },
}

#[derive(Clone, Copy, Debug)]
pub struct Draw {
    /// The first vertex or index.
    pub first: u32,
    /// Never 0.
    pub count: u32,
    /// Added to each index; no sum is negative.
    pub base_vertex: i32,
    pub first_instance: u32,
    /// Never 0.
    pub instances: u32,
    /// Where the pipeline's `immediate_size` bytes start in `Commands::immediates`, if it has any. Send them when this
    /// differs from the draw before, and after `SetPipeline`.
    pub immediates: u32,
    pub(crate) site: CallSite,
}

/// A pipeline, groups, streams and indices are set in that order, just before the draw or dispatch that uses them.
/// After a pipeline whose layout differs from the last one's, all its groups are set again, by rising index.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    SetPipeline(Pipeline),
    SetComputePipeline(ComputePipeline),
    /// From `offsets` on, `Commands::offsets` has one for each `Resource::Recorded` of the group, in order.
    SetGroup {
        index: u8,
        group: Group,
        offsets: u32,
    },
    /// `offset` is a multiple of 4, and less than the buffer's size.
    SetVertices {
        stream: u8,
        buffer: Buffer,
        offset: u32,
    },
    SetIndices {
        buffer: Buffer,
        format: IndexFormat,
    },
    /// Inside the target, and perhaps empty.
    SetScissor(SmallRect),
    /// These of `Commands::draws`.
    Draws(Range<u32>),
    IndexedDraws(Range<u32>),
    /// This one of `Commands::cold`.
    Cold(u32),
    /// An index into `Commands::debug_groups`. Pushes and pops are balanced.
    PushDebugGroup(u32),
    PopDebugGroup,
}

// A long pass is bound by memory, so what it has most of stays small.
const _: () = assert!(size_of::<Command>() <= 16 && size_of::<Draw>() <= 32);

/// The commands that seldom come with every draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColdCommand {
    /// Inside the target, and not empty.
    SetViewport(Viewport),
    SetStencilReference(u8),
    /// Each number is from 0 to 1.
    SetBlendConstant(Color),
    /// `count` packed records of WebGPU's four words, or five if `indexed`.
    DrawIndirect {
        buffer: Buffer,
        offset: u64,
        count: u32,
        indexed: bool,
        immediates: u32,
        /// How many vertices, or indices if `indexed`, and how many instances the bound buffers hold.
        bounds: [u32; 2],
    },
    Dispatch {
        workgroups: [u32; 3],
        immediates: u32,
    },
    DispatchIndirect {
        buffer: Buffer,
        offset: u64,
        immediates: u32,
    },
}

/// A [`Rect`] in half the space. Its numbers stop at 65,535, which is past the edge of any target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SmallRect(pub(crate) [u16; 4]);

impl From<Rect> for SmallRect {
    #[inline]
    fn from(Rect { x, y, width, height }: Rect) -> Self {
        let narrow = |number: u32| number.min(u16::MAX.into()) as u16;
        Self([narrow(x), narrow(y), narrow(width), narrow(height)])
    }
}

impl From<SmallRect> for Rect {
    #[inline]
    fn from(SmallRect([x, y, width, height]): SmallRect) -> Self {
        Self { x: x.into(), y: y.into(), width: width.into(), height: height.into() }
    }
}
