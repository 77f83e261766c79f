//! The loop over a pass's commands. A draw that is one GL call allocates and hashes nothing, and makes no call that
//! would change nothing. Any other goes to [`SlowDraw`].

use super::draw::SlowDraw;
use super::textures::{BoundGroups, set_group};
use crate::api::{Elements, Gl, bits};
use crate::emulation::indices;
use crate::emulation::masked_targets::MaskedTargets;
use crate::emulation::{Emulations, frag_coord, shadow_copies};
use crate::objects::{Streams, VertexArrays};
use crate::resources::{Entry, Pipeline, Program, Resources, Variant};
use crate::transfer::{Transfer, TransferCache};
use std::ops::Range;
use tercet_renderer_core::backend::{BackendResult, ColdCommand, Command, Commands, Draw, Targets};
use tercet_renderer_core::{Buffer, IndexFormat, MAX_GROUPS, Rect, Viewport};

/// No draw has its immediates here.
const NO_IMMEDIATES: u32 = u32::MAX;

/// A pass that has been prepared, and all that it draws with. Its framebuffer is bound.
pub(super) struct Pass<'a> {
    pub commands: &'a Commands,
    pub targets: &'a Targets,
    pub framebuffer: glow::Framebuffer,
    /// The buffer that holds its recorded uniforms, where there are uniform buffers.
    pub uniform_buffer: Option<glow::Buffer>,
    /// Stands for those uniforms where there are none.
    pub uniforms_id: u64,
    pub resources: &'a Resources,
}

/// How much of the bound vertex array is right for a draw of one call.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum ArrayState {
    Stale,
    HasVertices,
    HasIndices,
}

struct Replay<'a> {
    gl: &'a mut Gl,
    arrays: &'a mut VertexArrays,
    transfers: &'a mut TransferCache,
    emulations: &'a mut Emulations,
    pass: Pass<'a>,
    has_reversed_depth: bool,

    // What the commands have set.
    viewport: Viewport,
    scissor: Rect,
    pipeline: Option<&'a Pipeline>,
    groups: BoundGroups<'a>,
    /// Where each group's offsets start in the pass's list.
    group_offsets: [u32; MAX_GROUPS],
    streams: Streams,
    indices: Option<(Buffer, IndexFormat)>,

    // How much of that GL has.
    program: Option<&'a Program>,
    /// A bit for each group whose uniforms must be sent, and for each whose textures must be bound.
    stale_uniforms: u32,
    stale_units: u32,
    /// Whether all units read primary images with the default variant, so that some can change without the others.
    reads_primaries: bool,
    sent_immediates: u32,
    array_state: ArrayState,
    masked_targets: MaskedTargets,
}

pub(super) fn run(
    transfer: &mut Transfer,
    emulations: &mut Emulations,
    arrays: &mut VertexArrays,
    pass: Pass,
) -> BackendResult {
    let Transfer { gl, cache: transfers, .. } = transfer;
    let whole = Rect::new(0, 0, pass.targets.size[0], pass.targets.size[1]);
    gl.raster.set_viewport(whole.into());
    gl.raster.set_scissor(whole);
    gl.raster.set_stencil_reference(0);
    gl.raster.set_blend_constant([0.0; 4]);
    let mut replay = Replay {
        has_reversed_depth: emulations.reversed_depth.passes.pop_front() == Some(true),
        gl,
        arrays,
        transfers,
        emulations,
        viewport: whole.into(),
        scissor: whole,
        pipeline: None,
        groups: BoundGroups { entries: [&[]; MAX_GROUPS], textures: &pass.resources.textures, targets: pass.targets },
        group_offsets: [0; MAX_GROUPS],
        streams: Streams::default(),
        indices: None,
        program: None,
        stale_uniforms: 0,
        stale_units: 0,
        reads_primaries: true,
        sent_immediates: NO_IMMEDIATES,
        array_state: ArrayState::Stale,
        masked_targets: MaskedTargets::default(),
        pass,
    };
    let result = replay.run();
    replay.masked_targets.set(replay.gl, replay.pass.framebuffer, replay.pass.targets, MaskedTargets::default());
    result
}

impl<'a> Replay<'a> {
    #[inline(always)]
    fn run(&mut self) -> BackendResult {
        let Pass { commands, resources, .. } = self.pass;
        for command in &commands.commands {
            match *command {
                Command::Draws(ref range) => self.draws::<false>(range)?,
                Command::IndexedDraws(ref range) => self.draws::<true>(range)?,
                Command::SetPipeline(pipeline) => self.set_pipeline(&resources.pipelines[pipeline]),
                Command::SetGroup { index, group, offsets } => {
                    let is_other_group = set_group(&mut self.groups.entries[index as usize], &resources.groups[group]);
                    self.group_offsets[index as usize] = offsets;
                    self.stale_uniforms |= 1 << index;
                    self.stale_units |= u32::from(is_other_group) << index;
                }
                Command::SetVertices { stream, buffer, offset } => {
                    self.streams[stream as usize] = Some((buffer, offset));
                    self.array_state = ArrayState::Stale;
                }
                Command::SetIndices { buffer, format } => {
                    self.indices = Some((buffer, format));
                    self.array_state = ArrayState::Stale;
                }
                Command::SetScissor(rect) => {
                    self.scissor = rect.into();
                    self.gl.raster.set_scissor(self.scissor);
                }
                Command::Cold(index) => self.cold_command(commands.cold[index as usize]),
                Command::PushDebugGroup(label) => self.gl.labels.push_group(&commands.debug_groups[label as usize]),
                Command::PopDebugGroup => self.gl.labels.pop_group(),
                Command::SetComputePipeline(_) => unreachable!("`Caps` has no compute"),
            }
        }
        Ok(())
    }

    fn cold_command(&mut self, command: ColdCommand) {
        match command {
            ColdCommand::SetViewport(viewport) => {
                self.viewport = viewport;
                self.gl.raster.set_viewport(viewport);
                self.send_viewport();
            }
            ColdCommand::SetStencilReference(reference) => self.gl.raster.set_stencil_reference(reference),
            ColdCommand::SetBlendConstant(color) => self.gl.raster.set_blend_constant(color.to_array()),
            ColdCommand::DrawIndirect { .. } | ColdCommand::Dispatch { .. } | ColdCommand::DispatchIndirect { .. } => {
                unreachable!("`Caps` has no compute or indirect draws")
            }
        }
    }

    fn set_pipeline(&mut self, pipeline: &'a Pipeline) {
        self.pipeline = Some(pipeline);
        self.masked_targets.set(self.gl, self.pass.framebuffer, self.pass.targets, pipeline.masked_targets);
        self.gl.raster.set_state(&pipeline.raster);
        self.set_program(
            pipeline,
            pipeline.program(pipeline.source.in_pass(Variant::default(), self.has_reversed_depth)),
        );
        self.stale_units = pipeline.groups;
        self.reads_primaries = true;
        self.array_state = ArrayState::Stale;
    }

    fn set_program(&mut self, pipeline: &Pipeline, program: &'a Program) {
        self.gl.bindings.use_program(program.name);
        let previous = self.program.replace(program);
        if previous.is_none_or(|previous| !std::ptr::eq(previous, program)) {
            self.stale_uniforms = pipeline.groups;
            self.sent_immediates = NO_IMMEDIATES;
            self.send_viewport();
        }
    }

    #[inline]
    fn send_viewport(&self) {
        if let Some(Program { viewport: Some(uniform), .. }) = self.program {
            uniform.set(&self.gl.calls, frag_coord::viewport_rows(self.viewport));
        }
    }

    /// A run of draws with no command between them.
    #[inline(always)]
    fn draws<const INDEXED: bool>(&mut self, range: &Range<u32>) -> BackendResult {
        let (Some(pipeline), Some(mut program)) = (self.pipeline, self.program) else { return Ok(()) };
        let stale_units = std::mem::take(&mut self.stale_units) & pipeline.interface.unit_groups;
        if stale_units != 0 {
            let units = pipeline.interface.bound_units();
            if !(self.reads_primaries && self.groups.try_bind_primaries(self.gl, units, stale_units)) {
                program = self.bind_all_units(pipeline)?;
            }
            self.groups.send_sizes(self.gl, &pipeline.interface.units, program);
        }
        for group in bits(std::mem::take(&mut self.stale_uniforms) & pipeline.groups) {
            self.send_uniforms(pipeline, program, group as usize);
        }

        let is_native = pipeline.is_native && (!INDEXED || self.indices_are_native(pipeline));
        let (instanced, has_base_vertex) = (pipeline.inputs.instanced, self.gl.abilities.base_vertex());
        let format = self.indices.map_or(IndexFormat::U16, |(_, format)| format);
        let needed = if INDEXED { ArrayState::HasIndices } else { ArrayState::HasVertices };
        let Pass { commands, resources: Resources { buffers, .. }, .. } = self.pass;
        for draw in &commands.draws[range.start as usize..range.end as usize] {
            if std::mem::replace(&mut self.sent_immediates, draw.immediates) != draw.immediates {
                for upload in &program.immediates {
                    let block = &commands.immediates[draw.immediates as usize..];
                    upload.send(&self.gl.calls, &mut self.emulations.staging, block);
                }
            }
            // `&` and `|` make this one branch.
            let fits_one_call = is_native
                & (draw.first_instance == 0)
                & (instanced | (draw.instances == 1))
                & (has_base_vertex | (draw.base_vertex == 0));
            if !fits_one_call {
                self.array_state = ArrayState::Stale;
                let indices = self.indices.filter(|_| INDEXED).map(|(buffer, format)| (&buffers[buffer], format));
                self.slow_draw(pipeline, program, draw).run(indices)?;
                continue;
            }
            if self.array_state < needed {
                self.array_state = needed;
                self.bind_array(pipeline, program, draw, INDEXED)?;
            }
            // SAFETY: the enabled arrays are the pipeline's streams, against which the core has checked the draw.
            unsafe {
                if INDEXED {
                    self.gl.calls.draw_elements(pipeline.mode, Elements::of(draw, format), draw.instances);
                } else {
                    self.gl.calls.draw_arrays(pipeline.mode, draw.first, draw.count, draw.instances);
                }
            }
        }
        Ok(())
    }

    /// Binds the pipeline's units, whatever that takes, and gives the program that reads them so.
    fn bind_all_units(&mut self, pipeline: &'a Pipeline) -> BackendResult<&'a Program> {
        let units = pipeline.interface.bound_units();
        let Ok(plan) = self.groups.plan(&self.gl.abilities, units) else {
            unreachable!("preparing has made the copies")
        };
        for (texture, copy) in plan.copies() {
            shadow_copies::refresh(&mut self.transfers.with(self.gl), texture, copy)?;
        }

        // Refreshing draws, so the pass's state must be set again.
        let variant = pipeline.source.variant(&plan.reads).expect("preparing has linked it");
        let program = pipeline.program(pipeline.source.in_pass(variant, self.has_reversed_depth));
        self.gl.bindings.bind_framebuffer(Some(self.pass.framebuffer));
        self.gl.raster.set_state(&pipeline.raster);
        self.gl.raster.set_viewport(self.viewport);
        self.gl.raster.set_scissor(self.scissor);
        self.set_program(pipeline, program);
        self.array_state = ArrayState::Stale;

        self.groups.bind(self.gl, units, &plan, program);
        self.emulations.level_probes.bind(self.gl, program.probe_units);
        self.reads_primaries =
            variant == Variant::default() && plan.copies().next().is_none() && program.probe_units.count() == 0;
        Ok(program)
    }

    #[inline(always)]
    fn send_uniforms(&mut self, pipeline: &Pipeline, program: &Program, group: usize) {
        let Pass { commands, resources: Resources { buffers, .. }, uniform_buffer, uniforms_id, .. } = self.pass;
        let (entries, first_offset) = (self.groups.entries[group], self.group_offsets[group]);
        let recorded_offset = |which: u32| commands.offsets[(first_offset + which) as usize];
        for block in &pipeline.interface.blocks[group] {
            let (buffer, offset) = match entries[block.entry] {
                Entry::Recorded(which) => (uniform_buffer, recorded_offset(which)),
                Entry::Buffer(_, name, offset) => (name, offset),
                _ => continue,
            };
            if let Some(buffer) = buffer {
                self.gl.bindings.bind_block(block.point, buffer, offset, block.size);
            }
        }
        for (entry, upload) in &program.uploads[group] {
            let (bytes, content_id, offset) = match entries[*entry] {
                Entry::Recorded(which) => (&commands.uniforms, uniforms_id, recorded_offset(which)),
                Entry::Buffer(buffer, _, offset) => (&buffers[buffer].cpu_copy, buffers[buffer].content_id, offset),
                _ => continue,
            };
            upload.update(&self.gl.calls, &mut self.emulations.staging, bytes, content_id, offset);
        }
    }

    #[inline]
    fn indices_are_native(&self, pipeline: &Pipeline) -> bool {
        let Some((buffer, format)) = self.indices else { return false };
        let buffers = &self.pass.resources.buffers;
        let restarts = || pipeline.topology.is_strip() && buffers[buffer].index_summary(format).restarts;
        indices::are_native(&self.gl.abilities, format, restarts)
    }

    #[inline]
    fn slow_draw<'b>(&'b mut self, pipeline: &'b Pipeline, program: &'b Program, draw: &'b Draw) -> SlowDraw<'b> {
        let (buffers, streams) = (&self.pass.resources.buffers, &self.streams);
        SlowDraw { gl: self.gl, emulations: self.emulations, buffers, streams, pipeline, program, draw }
    }

    /// Binds the streams, and the indices if `indexed`, for draws of one call.
    #[inline]
    fn bind_array(&mut self, pipeline: &Pipeline, program: &Program, draw: &Draw, indexed: bool) -> BackendResult {
        let (indices, format) = self.indices.filter(|_| indexed).unzip();
        let buffers = &self.pass.resources.buffers;
        if !self.arrays.bind(self.gl, buffers, &pipeline.array_layout, &self.streams, indices) {
            self.slow_draw(pipeline, program, draw).set_pointers(0, 0)?;
            if let Some(name) = indices.and_then(|indices| buffers[indices].name) {
                self.gl.bindings.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, name);
            }
        }
        self.gl.bindings.set_restart(format.filter(|_| pipeline.topology.is_strip()));
        program.set_first_vertex_and_instance(&self.gl.calls, 0, 0);
        Ok(())
    }
}
