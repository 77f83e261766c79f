//! What a pass has been told, unchecked. Tapes are reused, so a steady frame allocates nothing.

use crate::backend::{ColdCommand, Commands, Draw, SmallRect};
use crate::error::Site;
use crate::{Buffer, ComputePipeline, Group, Label, PassDesc, Pipeline, Place};
use std::ops::Range;
use std::panic::Location;

#[derive(Clone, Copy)]
pub(crate) enum Op {
    SetPipeline(Pipeline),
    SetComputePipeline(ComputePipeline),
    SetGroup {
        index: u32,
        group: Group,
    },
    SetUniforms {
        group: u16,
        binding: u32,
        offset: u32,
        size: u32,
    },
    /// Draws carry their own immediates, so only a change of size takes an op.
    ImmediateSize(u32),
    /// Where the range of the next op ends, if not at its buffer's end.
    RangeEnd(u32),
    SetVertices {
        stream: u16,
        buffer: Buffer,
        offset: u32,
    },
    SetIndices(Buffer),
    SetScissor(SmallRect),
    /// A run of draws with nothing but immediates between them.
    Draws {
        indexed: bool,
        start: u32,
        end: u32,
    },
    /// This one of `Commands::cold`.
    Cold(u32),
    PushDebugGroup(u32),
    PopDebugGroup,
}

const _: () = assert!(size_of::<Op>() <= 16);

pub(crate) struct Tape {
    /// `None` for a compute pass.
    pub desc: Option<PassDesc>,
    pub opened_at: Site,
    pub timed: bool,
    pub uniform_alignment: usize,
    pub ops: Vec<(Op, Site)>,
    /// Draws and bytes go straight here; the checked commands join them at submission.
    pub commands: Commands,
    /// Where the latest immediates start.
    pub immediates: u32,
    immediate_size: usize,
}

impl Tape {
    /// Empties `spare`, or makes a new tape.
    #[track_caller]
    pub fn open(spare: Option<Box<Self>>, label: Label, uniform_alignment: u32) -> Box<Self> {
        let opened_at = Location::caller();
        let mut tape = spare.unwrap_or_else(|| {
            Box::new(Self {
                desc: None,
                opened_at,
                timed: false,
                uniform_alignment: 0,
                ops: Vec::new(),
                commands: Commands::default(),
                immediates: 0,
                immediate_size: 0,
            })
        });
        (tape.desc, tape.opened_at, tape.timed) = (None, opened_at, false);
        (tape.uniform_alignment, tape.immediates, tape.immediate_size) = (uniform_alignment as usize, 0, 0);
        tape.ops.clear();
        let Commands {
            label: old_label,
            timer,
            commands,
            draws,
            cold,
            offsets,
            uniforms,
            immediates,
            debug_groups,
            storage,
        } = &mut tape.commands;
        (*old_label, *timer) = (label, None);
        commands.clear();
        draws.clear();
        cold.clear();
        offsets.clear();
        uniforms.clear();
        immediates.clear();
        debug_groups.clear();
        storage.clear();
        tape
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    #[track_caller]
    pub fn push(&mut self, op: Op) {
        self.ops.push((op, Location::caller()));
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    #[track_caller]
    pub fn end_range(&mut self, end: Option<u64>) {
        if let Some(end) = end {
            self.push(Op::RangeEnd(narrow(end)));
        }
    }

    #[track_caller]
    pub fn push_cold(&mut self, command: ColdCommand) {
        self.push(Op::Cold(self.commands.cold.len() as u32));
        self.commands.cold.push(command);
    }

    /// `size` zeros, which later draws read at `place`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    #[track_caller]
    pub fn uniform_space(&mut self, place: Place, size: usize) -> &mut [u8] {
        let (bytes, alignment) = match place {
            Place::Immediates => {
                if size != self.immediate_size {
                    self.immediate_size = size;
                    self.push(Op::ImmediateSize(narrow(size as u64)));
                }
                self.immediates = self.commands.immediates.len() as u32;
                (&mut self.commands.immediates, 16)
            }
            Place::Binding { group, binding } => {
                let offset = self.commands.uniforms.len() as u32;
                self.push(Op::SetUniforms { group: short(group), binding, offset, size: narrow(size as u64) });
                (&mut self.commands.uniforms, self.uniform_alignment)
            }
        };
        let start = bytes.len();
        // Unlike `resize`, this is inlined, and so the zeros that get overwritten are never stored.
        bytes.extend(std::iter::repeat_n(0, (size + alignment - 1) & !(alignment - 1)));
        &mut bytes[start..start + size]
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    #[track_caller]
    pub fn draw(&mut self, indexed: bool, elements: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        if elements.is_empty() || instances.is_empty() {
            return;
        }
        match self.ops.last_mut() {
            Some((Op::Draws { indexed: run, end, .. }, _)) if *run == indexed => *end += 1,
            _ => {
                let start = self.commands.draws.len() as u32;
                self.push(Op::Draws { indexed, start, end: start + 1 });
            }
        }
        self.commands.draws.push(Draw {
            first: elements.start,
            count: elements.end - elements.start,
            base_vertex,
            first_instance: instances.start,
            instances: instances.end - instances.start,
            immediates: self.immediates,
            site: Location::caller(),
        });
    }
}

/// Keeps the number of a group or stream that is too large too large.
#[inline]
pub(crate) fn short(index: u32) -> u16 {
    index.min(u16::MAX.into()) as u16
}

/// Keeps a byte count that is too large too large, in half the space.
#[inline]
pub(crate) fn narrow(bytes: u64) -> u32 {
    bytes.min(u64::from(u32::MAX - 3)) as u32
}
