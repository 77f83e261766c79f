//! Turns a tape into commands: checks each use against the resources as they are now, and drops repeated state.
//!
//! This runs once per recorded call, so it does no allocation, hashing or locking.

mod bindings;
mod geometry;
mod hazards;
mod steady;
pub(crate) mod transfer;

pub(crate) use hazards::Discards;

use crate::backend::{ColdCommand, Command, Commands, Draw, MAX_WORKGROUPS, PipelineLayout, SmallRect, Targets};
use crate::check::{Subject, aligned, usable, within};
use crate::error::Checked;
use crate::record::{Op, Tape};
use crate::resources::{Needs, PipelineRecord, Resources, TargetFormats};
use crate::{Buffer, Caps, ComputePipeline, Error, ErrorKind, Feature, Pipeline, Rect, Stats, Viewport};
use bindings::Bindings;
use geometry::Geometry;
use hazards::Hazards;
use std::ops::Range;

/// Memory that lasts from one pass to the next only to be reused.
#[derive(Default)]
pub(crate) struct Scratch {
    bindings: Bindings,
    hazards: Hazards,
}

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub resources: &'a Resources,
    pub caps: &'a Caps,
    pub discards: &'a Discards,
    /// `None` in a compute pass.
    pub targets: Option<&'a Targets>,
    pub formats: TargetFormats,
}

pub(crate) fn pass(tape: &mut Tape, cx: Context<'_>, scratch: &mut Scratch, stats: &mut Stats) -> Result<(), Error> {
    scratch.bindings.reset();
    scratch.hazards.begin_scope(cx.resources);
    let [width, height] = cx.targets.map_or([0; 2], |targets| targets.size);
    let whole = Rect::new(0, 0, width, height);
    let mut resolver = Resolver {
        cx,
        out: &mut tape.commands,
        bindings: &mut scratch.bindings,
        hazards: &mut scratch.hazards,
        geometry: Geometry::default(),
        stats,
        uniform_alignment: tape.uniform_alignment,
        wanted: None,
        bound: None,
        needs: None,
        pipeline: None,
        layout: PipelineLayout::default(),
        immediate_size: 0,
        whole,
        viewport: whole.into(),
        scissor: whole.into(),
        debug_depth: 0,
    };
    let mut ops = &tape.ops[..];
    while let Some((op, site)) = ops.split_off_first() {
        match *op {
            Op::Draws { indexed, start, end } => {
                resolver.draws(indexed, start..end)?;
                // A browser's own cost per call hides the gain, and there the download matters more.
                if !cfg!(target_family = "wasm") {
                    ops = resolver.take_steady(ops);
                }
            }
            op => resolver.apply(op).map_err(|kind| Error::at(kind, site))?,
        }
    }
    resolver.out.commands.extend((0..resolver.debug_depth).map(|_| Command::PopDebugGroup));
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum AnyPipeline {
    Render(Pipeline),
    Compute(ComputePipeline),
}

struct Resolver<'a> {
    cx: Context<'a>,
    out: &'a mut Commands,
    bindings: &'a mut Bindings,
    hazards: &'a mut Hazards,
    geometry: Geometry<'a>,
    stats: &'a mut Stats,
    uniform_alignment: usize,
    wanted: Option<AnyPipeline>,
    bound: Option<AnyPipeline>,
    needs: Option<&'a Needs>,
    pipeline: Option<&'a PipelineRecord>,
    layout: PipelineLayout,
    immediate_size: u32,
    whole: Rect,
    viewport: Viewport,
    scissor: SmallRect,
    debug_depth: u32,
}

impl<'a> Resolver<'a> {
    fn subject(&self) -> Subject<'_> {
        Subject::new(&self.out.label, self.cx.caps)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn apply(&mut self, op: Op) -> Checked {
        let resources = self.cx.resources;
        match op {
            Op::SetPipeline(handle) => {
                if self.wanted != Some(AnyPipeline::Render(handle)) {
                    self.set_pipeline(handle)?;
                }
            }
            Op::SetComputePipeline(handle) => {
                self.needs = Some(&resources.compute_pipelines.get(handle)?.needs);
                self.wanted = Some(AnyPipeline::Compute(handle));
            }
            Op::SetGroup { index, group } => self.set_group(index, group)?,
            Op::SetUniforms { group, binding, offset, size } => {
                self.set_uniforms(group.into(), binding, offset, size)?
            }
            Op::ImmediateSize(size) => self.immediate_size = size,
            Op::RangeEnd(end) => self.geometry.next_end = Some(end),
            Op::SetVertices { stream, buffer, offset } => self.set_vertices(stream.into(), buffer, offset)?,
            Op::SetIndices(buffer) => self.set_indices(buffer)?,
            Op::SetScissor(rect) => self.set_scissor(rect),
            Op::Cold(at) => self.cold(at)?,
            Op::PushDebugGroup(label) => {
                self.debug_depth += 1;
                self.out.commands.push(Command::PushDebugGroup(label));
            }
            Op::PopDebugGroup => {
                self.subject().require(self.debug_depth > 0, "no debug group is open")?;
                self.debug_depth -= 1;
                self.out.commands.push(Command::PopDebugGroup);
            }
            // The caller takes these, since each draw of a run has its own line.
            Op::Draws { .. } => {}
        }
        Ok(())
    }

    #[inline(never)]
    fn cold(&mut self, at: u32) -> Checked {
        match self.out.cold[at as usize] {
            ColdCommand::SetViewport(viewport) if viewport == self.viewport => return Ok(()),
            ColdCommand::SetViewport(viewport) => self.set_viewport(viewport)?,
            ColdCommand::SetStencilReference(_) => {}
            ColdCommand::SetBlendConstant(color) => {
                let in_range = color.to_array().iter().all(|value| (0.0..=1.0).contains(value));
                self.subject().require(in_range, "each number of the blend constant runs from 0 to 1")?;
            }
            ColdCommand::DrawIndirect { buffer, offset, count, indexed, immediates, .. } => {
                self.prepare_draw(indexed)?;
                let bounds = self.indirect_bounds(indexed)?;
                self.out.cold[at as usize] =
                    ColdCommand::DrawIndirect { buffer, offset, count, indexed, immediates, bounds };
                self.arguments(buffer, offset, u64::from(count) * if indexed { 20 } else { 16 })?;
                self.small_immediates(immediates)?;
                self.stats.draws += u64::from(count);
            }
            ColdCommand::Dispatch { workgroups, .. } => {
                self.prepare_dispatch()?;
                let most = workgroups.into_iter().max().unwrap_or(0);
                self.subject().limit("workgroups along an axis", most, MAX_WORKGROUPS)?;
            }
            ColdCommand::DispatchIndirect { buffer, offset, .. } => {
                self.prepare_dispatch()?;
                self.arguments(buffer, offset, 12)?;
            }
        }
        self.out.commands.push(Command::Cold(at));
        Ok(())
    }

    fn set_pipeline(&mut self, handle: Pipeline) -> Checked {
        let pipeline = self.cx.resources.pipelines.get(handle)?;
        if pipeline.formats != self.cx.formats {
            return Err(ErrorKind::TargetMismatch {
                pipeline: pipeline.info.label.clone(),
                pass: self.out.label.clone(),
                expected: pipeline.formats.to_string(),
                found: self.cx.formats.to_string(),
            });
        }
        (self.wanted, self.needs) = (Some(AnyPipeline::Render(handle)), Some(&pipeline.needs));
        self.pipeline = Some(pipeline);
        Ok(())
    }

    fn set_viewport(&mut self, viewport: Viewport) -> Checked {
        let (Viewport { rect, depth: [near, far] }, subject) = (viewport, self.subject());
        subject.require(rect.width > 0 && rect.height > 0, "the viewport is empty")?;
        within(subject.label, "the viewport's columns", u64::from(rect.x) + u64::from(rect.width), self.whole.width)?;
        within(subject.label, "the viewport's rows", u64::from(rect.y) + u64::from(rect.height), self.whole.height)?;
        subject.require(0.0 <= near && near <= far && far <= 1.0, "the viewport's depths must rise within 0 to 1")?;
        self.viewport = viewport;
        Ok(())
    }

    #[inline]
    fn set_scissor(&mut self, SmallRect([x, y, width, height]): SmallRect) {
        let SmallRect([.., right, bottom]) = self.whole.into();
        let (x, y) = (x.min(right), y.min(bottom));
        let rect = SmallRect([x, y, width.min(right - x), height.min(bottom - y)]);
        if std::mem::replace(&mut self.scissor, rect) != rect {
            self.out.commands.push(Command::SetScissor(rect));
        }
    }

    /// Sends the pipeline and its groups if they changed.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn prepare(&mut self) -> Checked<&'a Needs> {
        let Some(needs) = self.needs else { return Err(ErrorKind::NoPipeline) };
        if self.bound != self.wanted {
            self.bind_pipeline(needs);
        }
        if self.immediate_size < needs.immediate_size {
            return Err(ErrorKind::MissingUniforms {
                pipeline: needs.label.clone(),
                name: needs.immediates_name.clone(),
                needed: needs.immediate_size,
                given: self.immediate_size,
            });
        }
        self.bind_groups(needs)?;
        Ok(needs)
    }

    fn bind_pipeline(&mut self, needs: &Needs) {
        self.bound = self.wanted;
        self.out.commands.extend(self.wanted.map(|pipeline| match pipeline {
            AnyPipeline::Render(handle) => Command::SetPipeline(handle),
            AnyPipeline::Compute(handle) => Command::SetComputePipeline(handle),
        }));
        self.stats.pipeline_changes += 1;
        self.bindings.check_again(std::mem::replace(&mut self.layout, needs.layout) != needs.layout);
        self.geometry.check_again();
    }

    /// A dispatch is a scope of its own, so all its groups are looked at again.
    fn prepare_dispatch(&mut self) -> Checked {
        self.hazards.begin_scope(self.cx.resources);
        self.bindings.check_again(false);
        self.stats.dispatches += 1;
        self.prepare().map(drop)
    }

    fn arguments(&mut self, buffer: Buffer, offset: u64, size: u64) -> Checked {
        self.subject().feature_if(true, Feature::Indirect)?;
        let desc = &self.cx.resources.buffers.get(buffer)?.desc;
        usable(&desc.label, desc.indirect, "indirect")?;
        aligned(&desc.label, "the offset", offset, 4u32)?;
        let end = self.geometry.next_end.take().map_or(desc.size, u64::from);
        within(&desc.label, "the range", end, desc.size)?;
        within(&desc.label, "the arguments", offset + size, end)?;
        self.hazards.read_buffer(buffer, desc)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn draws(&mut self, indexed: bool, run: Range<u32>) -> Result<(), Error> {
        let range = run.start as usize..run.end as usize;
        self.prepare_draw(indexed).map_err(|kind| Error::at(kind, self.out.draws[range.start].site))?;
        let draws = &self.out.draws[range];
        let has_small_integers = self.needs.is_some_and(|needs| !needs.small_integers.is_empty());
        let vertices = match self.geometry.surely_inside(draws, indexed) {
            Some(vertices) if !has_small_integers => vertices,
            _ => self.check_each(draws, indexed)?,
        };
        self.send_draws(indexed, run, vertices);
        Ok(())
    }

    /// Gives the vertices that they draw.
    fn check_each(&self, draws: &[Draw], indexed: bool) -> Result<u64, Error> {
        draws.iter().try_fold(0u64, |vertices, draw| {
            if self.geometry.surely_inside(std::slice::from_ref(draw), indexed).is_none() {
                self.check_draw(draw, indexed).map_err(|kind| Error::at(kind, draw.site))?;
            }
            self.small_immediates(draw.immediates).map_err(|kind| Error::at(kind, draw.site))?;
            Ok(vertices.wrapping_add(u64::from(draw.count) * u64::from(draw.instances)))
        })
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn send_draws(&mut self, indexed: bool, run: Range<u32>, vertices: u64) {
        self.stats.vertices = self.stats.vertices.wrapping_add(vertices);
        self.stats.draws += u64::from(run.end - run.start);
        self.out.commands.push(if indexed { Command::IndexedDraws(run) } else { Command::Draws(run) });
    }
}
