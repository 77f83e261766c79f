//! What a pass has been told, not yet validated. Lists are reused, so they allocate only as they grow.

use crate::backend::{Draw, SmallRect};
use crate::error::CallSite;
use crate::{Buffer, BufferRange, Color, ComputePipeline, Group, Label, PassDesc, Pipeline, Place, Viewport};
use std::ops::Range;
use std::panic::Location;
use tercet_shader_types::BlockLayout;

/// One recorded call, with the caller's own arguments.
#[derive(Clone, Copy)]
pub(crate) enum Call {
    SetPipeline(Pipeline),
    SetComputePipeline(ComputePipeline),
    SetGroup {
        index: u32,
        group: Group,
    },
    /// The bytes are in `CommandList::uniforms`. Their layout, if they have one, is the next of `CommandList::layouts`.
    SetUniforms {
        has_layout: bool,
        group: u16,
        binding: u32,
        offset: u32,
        size: u32,
    },
    /// Draws carry their own immediates, so only a change of size or layout is recorded.
    ImmediateShape {
        size: u32,
        layout: Option<&'static BlockLayout>,
    },
    /// Where the range of the `SetVertices` that follows ends, if not at its buffer's end.
    VerticesEnd(u32),
    SetVertices {
        stream: u16,
        buffer: Buffer,
        offset: u32,
    },
    SetIndices(Buffer),
    SetScissor(SmallRect),
    /// These of `CommandList::draws`, which have nothing but immediates between them.
    Draws {
        indexed: bool,
        start: u32,
        end: u32,
    },
    /// This one of `CommandList::cold`.
    Cold(u32),
    /// This one of `CommandList::debug_groups`.
    PushDebugGroup(u32),
    PopDebugGroup,
}

// A long pass is bound by memory.
const _: () = assert!(size_of::<Call>() <= 16);

/// The calls that seldom come with every draw, and would make a [`Call`] larger.
#[derive(Clone, Copy)]
pub(crate) enum ColdCall {
    SetViewport(Viewport),
    SetStencilReference(u8),
    SetBlendConstant(Color),
    DrawIndirect { arguments: BufferRange, count: u32, indexed: bool, immediates: u32 },
    Dispatch { workgroups: [u32; 3], immediates: u32 },
    DispatchIndirect { arguments: BufferRange, immediates: u32 },
}

/// The calls of one pass. No backend sees it: `validate::commands` makes `Commands` of it.
#[derive(Default)]
pub(crate) struct CommandList {
    pub label: Label,
    /// `None` for a compute pass.
    pub desc: Option<PassDesc>,
    pub timed: bool,
    pub uniform_alignment: usize,
    /// Whether some uniforms found no room, which submitting it reports.
    pub is_out_of_memory: bool,
    pub calls: Vec<(Call, CallSite)>,
    pub cold: Vec<ColdCall>,
    pub draws: Vec<Draw>,
    pub uniforms: Vec<u8>,
    pub layouts: Vec<&'static BlockLayout>,
    pub immediates: Vec<u8>,
    pub debug_groups: Vec<Label>,
    /// Where the latest immediates start.
    pub immediates_offset: u32,
    immediate_size: usize,
    /// The address of their layout, or 0.
    immediate_layout: usize,
}

impl CommandList {
    /// Empties it for a new pass, and keeps its memory.
    pub fn reset(&mut self, label: Label, uniform_alignment: u32) {
        *self = Self {
            label,
            uniform_alignment: uniform_alignment as usize,
            calls: emptied(&mut self.calls),
            cold: emptied(&mut self.cold),
            draws: emptied(&mut self.draws),
            uniforms: emptied(&mut self.uniforms),
            layouts: emptied(&mut self.layouts),
            immediates: emptied(&mut self.immediates),
            debug_groups: emptied(&mut self.debug_groups),
            ..Self::default()
        };
    }

    #[inline(always)]
    #[track_caller]
    pub fn push(&mut self, call: Call) {
        self.calls.push((call, Location::caller()));
    }

    #[track_caller]
    pub fn push_cold(&mut self, call: ColdCall) {
        self.push(Call::Cold(self.cold.len() as u32));
        self.cold.push(call);
    }

    /// `size` zeros, which later draws read at `place`. `None` if memory has run out.
    #[inline(always)]
    #[track_caller]
    pub fn uniform_space(
        &mut self,
        place: Place,
        size: usize,
        layout: Option<&'static BlockLayout>,
    ) -> Option<&mut [u8]> {
        let (bytes, alignment) = match place {
            Place::Immediates => {
                let address = layout.map_or(0, |layout| std::ptr::from_ref(layout).addr());
                if (size, address) != (self.immediate_size, self.immediate_layout) {
                    (self.immediate_size, self.immediate_layout) = (size, address);
                    self.push(Call::ImmediateShape { size: narrow_bytes(size as u64), layout });
                }
                self.immediates_offset = self.immediates.len() as u32;
                (&mut self.immediates, 16)
            }
            Place::Binding { group, binding } => {
                let (offset, size) = (self.uniforms.len() as u32, narrow_bytes(size as u64));
                let has_layout = layout.is_some();
                self.push(Call::SetUniforms { has_layout, group: narrow_index(group), binding, offset, size });
                if let Some(layout) = layout {
                    self.layouts.push(layout);
                }
                (&mut self.uniforms, self.uniform_alignment)
            }
        };
        let start = bytes.len();
        // The alignment is a power of two, so this rounds up without dividing.
        let padded_size = (size + alignment - 1) & !(alignment - 1);
        if bytes.try_reserve(padded_size).is_err() {
            self.is_out_of_memory = true;
            return None;
        }
        // Unlike `resize`, this is inlined, and so the zeros that get overwritten are never stored.
        bytes.extend(std::iter::repeat_n(0, padded_size));
        Some(&mut bytes[start..start + size])
    }

    #[inline(always)]
    #[track_caller]
    pub fn draw(&mut self, indexed: bool, elements: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        if elements.is_empty() || instances.is_empty() {
            return;
        }
        match self.calls.last_mut() {
            Some((Call::Draws { indexed: run_is_indexed, end, .. }, _)) if *run_is_indexed == indexed => *end += 1,
            _ => {
                let start = self.draws.len() as u32;
                self.push(Call::Draws { indexed, start, end: start + 1 });
            }
        }
        self.draws.push(Draw {
            first: elements.start,
            count: elements.end - elements.start,
            base_vertex,
            first_instance: instances.start,
            instances: instances.end - instances.start,
            immediates: self.immediates_offset,
            site: Location::caller(),
        });
    }
}

/// Takes a vector's memory without its contents.
pub(crate) fn emptied<T>(vector: &mut Vec<T>) -> Vec<T> {
    vector.clear();
    std::mem::take(vector)
}

/// Narrows the index of a group or stream. It saturates, so that one out of range still fails validation.
#[inline]
pub(crate) fn narrow_index(index: u32) -> u16 {
    index.min(u16::MAX.into()) as u16
}

/// Narrows an offset or size. It saturates at a multiple of 4, so that one out of range fails validation as such.
#[inline]
pub(crate) fn narrow_bytes(bytes: u64) -> u32 {
    bytes.min(u64::from(u32::MAX - 3)) as u32
}
