//! The loop over a pass's commands. It allocates and hashes nothing, and makes no call that would change nothing.

use crate::Objects;
use crate::buffer::{Buffers, Streams};
use crate::gpu::Gpu;
use crate::group::{Entry, Place};
use crate::indices::Run;
use crate::pipeline::Pipeline;
use crate::program::Program;
use crate::state::bits;
use crate::texture::Texture;
use glow as gl;
use std::ops::Range;
use tercet_renderer_core::backend::{BackendResult, ColdCommand, Command, Commands, Draw, Table, Targets};
use tercet_renderer_core::{self as core, IndexFormat, MAX_GROUPS, Rect, Viewport};

const NO_IMMEDIATES: u32 = u32::MAX;

/// How much of the bound vertex array is right for a draw of one call.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Ready {
    Nothing,
    Vertices,
    Indices,
}

pub(crate) struct Replay<'a> {
    pub gpu: &'a mut Gpu,
    pub buffers: &'a mut Buffers,
    pub textures: &'a mut Table<core::Texture, Texture>,
    pass: &'a Commands,
    targets: &'a Targets,
    /// Stands for the pass's recorded uniforms.
    stamp: u64,
    framebuffer: glow::Framebuffer,
    viewport: Viewport,
    scissor: Rect,

    pipeline: Option<&'a Pipeline>,
    program: Option<&'a Program>,
    /// Each group's entries, and where its offsets start.
    groups: [(&'a [Entry], u32); MAX_GROUPS],
    /// A bit for each group whose uniforms must be sent, and for each whose textures must be bound.
    stale_uniforms: u32,
    stale_units: u32,
    /// Whether every unit reads a texture's home with the usual program, so that some can change without the others.
    pub reads_homes: bool,
    immediates: u32,
    pub streams: Streams,
    pub indices: Option<(core::Buffer, IndexFormat)>,
    ready: Ready,
}

/// Draws a pass into `framebuffer`.
pub(crate) fn replay(
    gpu: &mut Gpu,
    objects: &mut Objects,
    targets: &Targets,
    framebuffer: glow::Framebuffer,
    pass: &Commands,
) -> BackendResult {
    let Objects { buffers, textures, groups, pipelines, .. } = objects;
    if gpu.has.v3() && !pass.uniforms.is_empty() {
        let buffer = gpu.gl.buffer_in(&mut gpu.recorded_uniforms)?;
        gpu.gl.bind_buffer(gl::UNIFORM_BUFFER, Some(buffer));
        gpu.gl.buffer_data_u8_slice(gl::UNIFORM_BUFFER, &pass.uniforms, gl::STREAM_DRAW);
        gpu.check_natively()?;
    }
    let whole = Rect::new(0, 0, targets.size[0], targets.size[1]);
    gpu.set_viewport(whole.into());
    gpu.set_scissor(whole);
    gpu.set_stencil_reference(0);
    gpu.set_blend_constant([0.0; 4]);
    let mut replay = Replay {
        stamp: gpu.next_stamp(),
        gpu,
        buffers,
        textures,
        pass,
        targets,
        framebuffer,
        viewport: whole.into(),
        scissor: whole,
        pipeline: None,
        program: None,
        groups: [(&[], 0); MAX_GROUPS],
        stale_uniforms: 0,
        stale_units: 0,
        reads_homes: true,
        immediates: NO_IMMEDIATES,
        streams: Streams::default(),
        indices: None,
        ready: Ready::Nothing,
    };

    for command in &pass.commands {
        match *command {
            Command::Draws(ref range) => replay.draws::<false>(range)?,
            Command::IndexedDraws(ref range) => replay.draws::<true>(range)?,
            Command::SetPipeline(pipeline) => replay.set_pipeline(&pipelines[pipeline])?,
            Command::SetGroup { index, group, offsets } => {
                let entries = &groups[group].0[..];
                let (old, _) = std::mem::replace(&mut replay.groups[index as usize], (entries, offsets));
                replay.stale_uniforms |= 1 << index;
                replay.stale_units |= u32::from(!std::ptr::eq(old, entries)) << index;
            }
            Command::SetVertices { stream, buffer, offset } => {
                (replay.streams[stream as usize], replay.ready) = (Some((buffer, offset)), Ready::Nothing);
            }
            Command::SetIndices { buffer, format } => {
                (replay.indices, replay.ready) = (Some((buffer, format)), Ready::Nothing)
            }
            Command::SetScissor(rect) => {
                replay.scissor = rect.into();
                replay.gpu.set_scissor(replay.scissor);
            }
            Command::Cold(at) => match pass.cold[at as usize] {
                ColdCommand::SetViewport(viewport) => {
                    replay.viewport = viewport;
                    replay.gpu.set_viewport(viewport);
                    replay.send_viewport();
                }
                ColdCommand::SetStencilReference(reference) => replay.gpu.set_stencil_reference(reference),
                ColdCommand::SetBlendConstant(color) => replay.gpu.set_blend_constant(color.to_array()),
                ColdCommand::DrawIndirect { .. }
                | ColdCommand::Dispatch { .. }
                | ColdCommand::DispatchIndirect { .. } => {
                    return Err(crate::no_storage());
                }
            },
            Command::PushDebugGroup(label) => replay.gpu.push_debug_group(&pass.debug_groups[label as usize]),
            Command::PopDebugGroup => replay.gpu.pop_debug_group(),
            Command::SetComputePipeline(_) => return Err(crate::no_storage()),
        }
    }
    Ok(())
}

impl<'a> Replay<'a> {
    #[inline]
    pub fn entry(&self, Place { group, entry }: Place) -> &'a Entry {
        &self.groups[group].0[entry]
    }

    pub fn draws_to(&self, texture: core::Texture) -> bool {
        crate::targets::slices(self.targets).into_iter().flatten().any(|slice| slice.texture == texture)
    }

    fn set_pipeline(&mut self, pipeline: &'a Pipeline) -> BackendResult {
        let program = pipeline.program(self.gpu, 0)?;
        self.pipeline = Some(pipeline);
        self.gpu.set_raster(&pipeline.raster);
        self.set_program(pipeline, program);
        (self.stale_units, self.reads_homes, self.ready) = (pipeline.groups, true, Ready::Nothing);
        Ok(())
    }

    fn set_program(&mut self, pipeline: &Pipeline, program: &'a Program) {
        self.gpu.use_program(program.name);
        if !self.program.replace(program).is_some_and(|old| std::ptr::eq(old, program)) {
            (self.stale_uniforms, self.immediates) = (pipeline.groups, NO_IMMEDIATES);
            self.send_viewport();
        }
    }

    #[inline]
    fn send_viewport(&self) {
        if crate::ES2
            && let Some(uniform) = self.program.and_then(|program| program.viewport.as_ref())
        {
            uniform.set(self.gpu, self.viewport);
        }
    }

    /// Goes on with `program`, undoing what any copies in the middle of the pass have changed.
    pub fn resume(&mut self, pipeline: &Pipeline, program: &'a Program) {
        self.gpu.bind_framebuffer(Some(self.framebuffer));
        self.gpu.set_raster(&pipeline.raster);
        self.gpu.set_viewport(self.viewport);
        self.gpu.set_scissor(self.scissor);
        self.set_program(pipeline, program);
        self.ready = Ready::Nothing;
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn draws<const INDEXED: bool>(&mut self, range: &Range<u32>) -> BackendResult {
        let (Some(pipeline), Some(mut program)) = (self.pipeline, self.program) else { return Ok(()) };
        let stale_units = std::mem::take(&mut self.stale_units) & pipeline.unit_groups;
        if stale_units != 0 {
            if !(self.reads_homes && self.bind_homes(pipeline, stale_units)) {
                program = self.bind_units(pipeline)?;
            }
            self.send_measures(pipeline, program);
        }
        for group in bits(std::mem::take(&mut self.stale_uniforms) & pipeline.groups) {
            self.send_uniforms(pipeline, program, group as usize);
        }

        let is_direct = pipeline.is_direct && (!INDEXED || self.indices_are_native(pipeline));
        let (instanced, any_base) = (pipeline.inputs.instanced, self.gpu.has.base_vertex);
        let format = self.indices.map_or(IndexFormat::U16, |(_, format)| format);
        let needed = if INDEXED { Ready::Indices } else { Ready::Vertices };
        let pass = self.pass;
        for draw in &pass.draws[range.start as usize..range.end as usize] {
            if std::mem::replace(&mut self.immediates, draw.immediates) != draw.immediates {
                for upload in &program.immediates {
                    upload.send(self.gpu, &pass.immediates[draw.immediates as usize..]);
                }
            }
            let Draw { first, count, base_vertex, first_instance, instances, .. } = *draw;
            if !(is_direct & (first_instance == 0) & (instanced | (instances == 1)) & (any_base | (base_vertex == 0))) {
                self.ready = Ready::Nothing;
                self.draw_in_steps(pipeline, program, draw, INDEXED)?;
                continue;
            }
            if self.ready < needed {
                self.ready = needed;
                self.bind_vertices(pipeline, program, draw, INDEXED)?;
            }
            // SAFETY: the enabled arrays are the pipeline's streams, against which the core has checked the draw.
            unsafe {
                if INDEXED {
                    let run =
                        Run { format, offset: first * format.size(), count, base: base_vertex as u32, highest: 0 };
                    self.gpu.draw_elements(pipeline.mode, run, instances);
                } else {
                    self.gpu.draw_arrays(pipeline.mode, first, count, instances);
                }
            }
        }
        Ok(())
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn send_uniforms(&mut self, pipeline: &Pipeline, program: &Program, group: usize) {
        let (entries, offsets) = self.groups[group];
        let recorded = |which: u32| self.pass.offsets[(offsets + which) as usize];
        for block in &pipeline.blocks[group] {
            let (buffer, offset) = match entries[block.entry] {
                Entry::Recorded(which) => (self.gpu.recorded_uniforms, recorded(which)),
                Entry::Buffer { name, offset, .. } => (name, offset),
                _ => continue,
            };
            buffer.inspect(|&buffer| self.gpu.bind_block(block.point, buffer, offset, block.size));
        }
        for (entry, upload) in &program.uploads[group] {
            match entries[*entry] {
                Entry::Recorded(which) => upload.update(self.gpu, &self.pass.uniforms, self.stamp, recorded(which)),
                Entry::Buffer { buffer, offset, .. } => {
                    let buffer = &self.buffers[buffer];
                    upload.update(self.gpu, &buffer.shadow, buffer.stamp, offset);
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn bind_vertices(&mut self, pipeline: &Pipeline, program: &Program, draw: &Draw, indexed: bool) -> BackendResult {
        let (indices, format) = self.indices.filter(|_| indexed).unzip();
        if !self.buffers.bind_array(self.gpu, &pipeline.inputs, &self.streams, indices) {
            self.point(&pipeline.inputs, 0, 0, draw)?;
            if let Some(name) = indices.and_then(|indices| self.buffers[indices].name) {
                self.gpu.bind_buffer(gl::ELEMENT_ARRAY_BUFFER, name);
            }
        }
        self.gpu.set_restart(format.filter(|_| pipeline.topology.is_strip()));
        program.count_from(self.gpu, 0, 0);
        Ok(())
    }
}
