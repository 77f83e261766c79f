//! The general path through a command list, which tracks the state that its calls set.
//!
//! A call that sets a pipeline, group or buffer checks its own arguments and marks that state dirty. The next draw or
//! dispatch flushes the dirty state that it uses: it checks it against the pipeline, and binds it unless the backend
//! has it already.

use super::bindings::{GroupSlot, UniformRange};
use super::geometry::Geometry;
use super::usage_scope::UsageScope;
use super::{Context, Scratch};
use crate::backend::{Command, Commands, SmallRect};
use crate::error::Checked;
use crate::record::{Call, CommandList};
use crate::resources::{BlockRun, PipelineRecord, PipelineRequirements};
use crate::validate::Checker;
use crate::{ComputePipeline, Error, ErrorKind, MAX_GROUPS, Pipeline, Rect, Stats, Viewport};
use tercet_shader_types::BlockLayout;

/// The bits of [`PassState::dirty`]. The lowest are one for each group.
pub(super) mod dirty {
    pub const GROUPS: u32 = (1 << crate::MAX_GROUPS) - 1;
    /// The pipeline, or the size or layout of the immediates.
    pub const PIPELINE: u32 = GROUPS + 1;
    pub const STREAMS: u32 = PIPELINE << 1;
    pub const INDICES: u32 = PIPELINE << 2;
}

pub(super) struct PassState<'a> {
    pub cx: Context<'a>,
    pub list: &'a CommandList,
    pub out: Commands,
    pub stats: Stats,
    /// How long `Commands::uniforms` must be, for the uniforms that were not set because nothing reads them.
    pub least_uniform_bytes: usize,
    pub usage: &'a mut UsageScope,
    /// What has changed since it was last flushed.
    pub dirty: u32,
    /// The pipeline that was last set, and the command that binds it.
    pipeline: Option<(&'a PipelineRequirements, Command)>,
    /// The pipeline that the backend has.
    bound_pipeline: Option<&'a PipelineRequirements>,
    /// The rest of `pipeline`, in a render pass.
    pub render_pipeline: Option<&'a PipelineRecord>,
    immediate_size: u32,
    immediate_layout: Option<&'static BlockLayout>,
    pub groups: [GroupSlot<'a>; MAX_GROUPS],
    /// The recorded uniforms of each group.
    pub uniform_ranges: &'a mut [Vec<UniformRange>; MAX_GROUPS],
    pub geometry: Geometry<'a>,
    /// The width and height of the targets.
    pub size: [u16; 2],
    pub viewport: Viewport,
    scissor: SmallRect,
    debug_depth: u32,
}

impl<'a> PassState<'a> {
    pub fn new(list: &'a CommandList, cx: Context<'a>, scratch: &'a mut Scratch, out: Commands, stats: Stats) -> Self {
        scratch.uniform_ranges.iter_mut().for_each(Vec::clear);
        scratch.usage.begin(cx.resources);
        let [width, height] = cx.render.map_or([0; 2], |pass| pass.targets.size);
        let whole = Rect::new(0, 0, width, height);
        Self {
            cx,
            list,
            out,
            stats,
            least_uniform_bytes: 0,
            usage: &mut scratch.usage,
            dirty: dirty::PIPELINE,
            pipeline: None,
            bound_pipeline: None,
            render_pipeline: None,
            immediate_size: 0,
            immediate_layout: None,
            groups: Default::default(),
            uniform_ranges: &mut scratch.uniform_ranges,
            geometry: Geometry::default(),
            size: [width as u16, height as u16],
            viewport: whole.into(),
            scissor: whole.into(),
            debug_depth: 0,
        }
    }

    pub fn check(&self) -> Checker<'a> {
        Checker::new(&self.list.label, self.cx.caps)
    }

    pub fn apply_calls(&mut self) -> Result<(), Error> {
        let mut calls = self.list.calls.iter();
        let mut layouts = self.list.layouts.iter().copied();
        while let Some((call, site)) = calls.next() {
            let at_call = |kind| Error::at(kind, site);
            match *call {
                Call::SetPipeline(pipeline) => self.set_pipeline(pipeline).map_err(at_call)?,
                Call::SetComputePipeline(pipeline) => self.set_compute_pipeline(pipeline).map_err(at_call)?,
                Call::SetGroup { index, group } => self.set_group(index, group).map_err(at_call)?,
                Call::SetUniforms { has_layout, group, binding, offset, size } => {
                    let layout = if has_layout { layouts.next() } else { None };
                    self.set_uniforms(group.into(), UniformRange { binding, offset, size, layout }).map_err(at_call)?;
                }
                Call::ImmediateShape { size, layout } => {
                    (self.immediate_size, self.immediate_layout) = (size, layout);
                    self.dirty |= dirty::PIPELINE;
                }
                Call::VerticesEnd(end) => self.geometry.next_end = Some(end),
                Call::SetVertices { stream, buffer, offset } => {
                    self.set_vertices(stream.into(), buffer, offset).map_err(at_call)?;
                }
                Call::SetIndices(buffer) => self.set_indices(buffer).map_err(at_call)?,
                Call::SetScissor(rect) => self.set_scissor(rect),
                Call::Draws { indexed, start, end } => {
                    // The run's line is that of its first draw.
                    self.flush_for_draw(indexed).map_err(at_call)?;
                    self.draws(indexed, start..end)?;
                    calls = self.apply_fast(calls);
                }
                Call::Cold(at) => self.apply_cold(self.list.cold[at as usize]).map_err(at_call)?,
                Call::PushDebugGroup(label) => {
                    self.debug_depth += 1;
                    self.out.commands.push(Command::PushDebugGroup(label));
                }
                Call::PopDebugGroup => {
                    self.check().require(self.debug_depth > 0, "no debug group is open").map_err(at_call)?;
                    self.debug_depth -= 1;
                    self.out.commands.push(Command::PopDebugGroup);
                }
            }
        }
        self.out.commands.extend((0..self.debug_depth).map(|_| Command::PopDebugGroup));
        Ok(())
    }

    fn set_pipeline(&mut self, handle: Pipeline) -> Checked {
        if matches!(self.pipeline, Some((_, Command::SetPipeline(set))) if set == handle) {
            return Ok(());
        }
        let pipeline = self.cx.resources.pipelines.get(handle)?;
        if let Some(pass) = self.cx.render
            && pipeline.formats != pass.formats
        {
            return Err(ErrorKind::TargetMismatch {
                pipeline: pipeline.info.label.clone(),
                pass: self.list.label.clone(),
                expected: pipeline.formats.to_string(),
                found: pass.formats.to_string(),
            });
        }
        self.pipeline = Some((&pipeline.requirements, Command::SetPipeline(handle)));
        self.render_pipeline = Some(pipeline);
        self.dirty |= dirty::PIPELINE;
        Ok(())
    }

    fn set_compute_pipeline(&mut self, handle: ComputePipeline) -> Checked {
        let pipeline = self.cx.resources.compute_pipelines.get(handle)?;
        self.pipeline = Some((&pipeline.requirements, Command::SetComputePipeline(handle)));
        self.dirty |= dirty::PIPELINE;
        Ok(())
    }

    /// Cuts `rect` to the targets.
    #[inline(always)]
    pub fn set_scissor(&mut self, mut rect: SmallRect) {
        let (SmallRect([x, y, width, height]), [right, bottom]) = (rect, self.size);
        if u32::from(x) + u32::from(width) > right.into() || u32::from(y) + u32::from(height) > bottom.into() {
            let (x, y) = (x.min(right), y.min(bottom));
            rect = SmallRect([x, y, width.min(right - x), height.min(bottom - y)]);
        }
        if rect != self.scissor {
            self.scissor = rect;
            self.out.commands.push(Command::SetScissor(rect));
        }
    }

    #[inline(always)]
    pub fn flush_for_draw(&mut self, indexed: bool) -> Checked {
        self.flush_pipeline_and_groups()?;
        if self.dirty & dirty::STREAMS != 0 {
            self.flush_streams()?;
        }
        if indexed && self.dirty & dirty::INDICES != 0 {
            self.flush_indices()?;
        }
        Ok(())
    }

    /// Each dispatch is a usage scope of its own, so all its groups are looked at again.
    pub fn flush_for_dispatch(&mut self) -> Checked {
        self.usage.begin(self.cx.resources);
        self.dirty |= dirty::GROUPS;
        self.flush_pipeline_and_groups()
    }

    #[inline(always)]
    fn flush_pipeline_and_groups(&mut self) -> Checked {
        let Some((required, ref command)) = self.pipeline else { return Err(ErrorKind::NoPipeline) };
        if self.dirty & dirty::PIPELINE != 0 {
            self.flush_pipeline(required, command.clone())?;
        }
        self.flush_groups(required)
    }

    #[inline(never)]
    fn flush_pipeline(&mut self, required: &'a PipelineRequirements, command: Command) -> Checked {
        if let Some(layout) = self.immediate_layout.filter(|_| required.immediate_size > 0) {
            required.immediate_readers.check(BlockRun::new(layout, 0), &required.label)?;
        }
        if self.immediate_size < required.immediate_size {
            return Err(ErrorKind::MissingUniforms {
                pipeline: required.label.clone(),
                name: required.immediates_name.clone(),
                needed: required.immediate_size,
                given: self.immediate_size,
            });
        }
        self.dirty &= !dirty::PIPELINE;
        let previous = self.bound_pipeline.replace(required);
        if previous.is_some_and(|bound| std::ptr::eq(bound, required)) {
            return Ok(());
        }
        self.out.commands.push(command);
        self.stats.pipeline_changes += 1;
        self.dirty |= dirty::GROUPS | dirty::STREAMS | dirty::INDICES;
        if previous.is_some_and(|bound| bound.layout != required.layout) {
            self.groups.iter_mut().for_each(|slot| slot.bound = None);
        }
        Ok(())
    }
}
