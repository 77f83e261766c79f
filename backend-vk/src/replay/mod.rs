//! Turns the core's steps into Vulkan commands. Recording a step cannot fail, allocate or lock, and any thread may
//! do it.

mod indirect;
mod workers;

pub use indirect::{IndirectValidator, bytes_to_validate};
pub use workers::Workers;

use crate::caps::MAX_UNIFORM_BLOCKS;
use crate::convert;
use crate::objects::{Framebuffer, GRAPHICS_STAGES, MAX_ATTACHMENTS, Objects, VkPipeline};
use crate::queue::{Encoder, Scope, Timer};
use ash::vk;
use indirect::ValidatedArguments;
use std::ops::Range;
use tercet_renderer_core::backend::{
    ColdCommand, Command, Commands, DepthRange, Draw, FULL_DEPTH_RANGE, Step, Targets,
};
use tercet_renderer_core::{Buffer, Group, Load, MAX_GROUPS, Rect, Viewport};

/// What a step needs that could have failed, and so was made beforehand.
#[derive(Clone, Copy, Default)]
pub struct PreparedStep {
    pub framebuffer: Framebuffer,
    /// Where its recorded uniforms start in the ring.
    pub uniforms_at: u32,
    pub timer: Option<Timer>,
    /// Where its indirect work's numbers are checked, if they need it.
    pub validated: Option<ValidatedArguments>,
    /// Whether a vertex stage of its reads a texture.
    pub has_vertex_textures: bool,
    /// The thread that records it, and so its command buffer.
    pub thread: usize,
}

pub fn step(encoder: Encoder<'_>, objects: &Objects, step: &Step, prepared: &PreparedStep) {
    match *step {
        Step::Render(ref targets, ref commands) => pass(encoder, objects, Some(targets), commands, prepared),
        Step::Compute(ref commands) => pass(encoder, objects, None, commands, prepared),
        Step::CopyTexture { from, to } => {
            objects.textures[from.texture].copy(encoder, from, &objects.textures[to.texture], to);
        }
        Step::CopyBuffer { from, from_offset, to, to_offset, size } => {
            let from = objects.buffers[from].memory.raw();
            let to = objects.buffers[to].memory.raw();
            encoder.barrier(Scope::REST, Scope::TRANSFER);
            encoder.copy_buffer(from, from_offset, to, to_offset, size);
            encoder.barrier(Scope::TRANSFER, Scope::REST);
        }
        Step::GenerateMipmaps(texture) => objects.textures[texture].generate_mipmaps(encoder),
    }
}

fn pass(
    encoder: Encoder<'_>,
    objects: &Objects,
    targets: Option<&Targets>,
    commands: &Commands,
    prepared: &PreparedStep,
) {
    let (bind_point, stages) = match targets {
        Some(_) => (vk::PipelineBindPoint::GRAPHICS, GRAPHICS_STAGES),
        None => (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE),
    };
    let mut replay = Replay {
        encoder,
        device: &encoder.gpu.device,
        objects,
        commands,
        uniforms_at: prepared.uniforms_at,
        bind_point,
        stages,
        validated: prepared.validated,
        validated_offset: 0,
        last_set: None,
        depth_range: FULL_DEPTH_RANGE,
        pipeline: vk::Pipeline::null(),
        groups: [None; MAX_GROUPS],
        layout: vk::PipelineLayout::null(),
        immediate_size: 0,
        pushed: NOTHING_PUSHED,
        has_dispatched: false,
    };
    encoder.push_label(&commands.label);
    if targets.is_some()
        && let Some(validated) = prepared.validated
    {
        validated.validate(encoder, objects, &commands.cold);
    }
    // Storage textures rest in the general layout, so one barrier does for them and for buffers.
    let writes_storage = !commands.storage.is_empty();
    if writes_storage {
        encoder.barrier(Scope::REST, Scope::STORAGE);
    } else if targets.is_none() {
        encoder.barrier(Scope::ATTACHMENTS, Scope::COMPUTE);
    }
    if prepared.has_vertex_textures {
        encoder.barrier(Scope::ATTACHMENTS, Scope::VERTEX_READS);
    }
    // As on wgpu, the barriers between passes are no part of their time.
    if let Some(timer) = prepared.timer {
        timer.start(encoder);
    }
    match targets {
        Some(targets) => {
            replay.begin_render_pass(targets, prepared.framebuffer);
            replay.run();
            // SAFETY: it has begun, and has one subpass.
            unsafe { replay.device.cmd_end_render_pass(encoder.raw) };
        }
        None => replay.run(),
    }
    if let Some(timer) = prepared.timer {
        timer.stop(encoder);
    }
    if replay.has_dispatched {
        encoder.barrier(Scope::DISPATCH, Scope::REST);
    } else if writes_storage {
        encoder.barrier(Scope::STORAGE, Scope::REST);
    }
    encoder.pop_label();
}

/// Offsets of immediates are multiples of 16, so this equals none of them.
const NOTHING_PUSHED: u32 = 1;

/// One pass under way. Its `unsafe` blocks all rest on the core's checks: handles are live, ranges lie inside their
/// resources, and a draw or dispatch has bound all that its pipeline uses.
struct Replay<'a> {
    encoder: Encoder<'a>,
    device: &'a ash::Device,
    objects: &'a Objects,
    commands: &'a Commands,
    uniforms_at: u32,
    bind_point: vk::PipelineBindPoint,
    stages: vk::ShaderStageFlags,
    /// Where indirect work takes its numbers from, if they need a check.
    validated: Option<ValidatedArguments>,
    /// Where the next indirect draw's records start in that buffer.
    validated_offset: u64,
    /// The pipeline and the viewport's range, which together decide what is bound.
    last_set: Option<&'a VkPipeline>,
    depth_range: DepthRange,
    /// What a compute pass has bound, to bind again after a check.
    pipeline: vk::Pipeline,
    groups: [Option<(Group, u32)>; MAX_GROUPS],
    layout: vk::PipelineLayout,
    immediate_size: usize,
    /// Where the push constants last came from.
    pushed: u32,
    has_dispatched: bool,
}

impl<'a> Replay<'a> {
    fn begin_render_pass(&self, targets: &Targets, framebuffer: Framebuffer) {
        fn clear_value<T: Default>(load: Load<T>) -> T {
            if let Load::Clear(value) = load { value } else { T::default() }
        }
        let mut clears = [vk::ClearValue::default(); MAX_ATTACHMENTS];
        let mut count = 0;
        for color in targets.colors.iter().flatten() {
            let format = self.objects.textures[color.slice.texture].desc.format;
            clears[count] = convert::clear_color(clear_value(color.load), format);
            count += 1;
        }
        if let Some(depth) = targets.depth {
            let (depth, stencil) = (clear_value(depth.load), clear_value(depth.load_stencil).into());
            clears[count] = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil } };
            count += 1;
        }
        let whole = Rect::new(0, 0, targets.size[0], targets.size[1]);
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(framebuffer.pass)
            .framebuffer(framebuffer.raw)
            .render_area(convert::rect(whole))
            .clear_values(&clears[..count]);
        let (device, raw) = (self.device, self.encoder.raw);
        // SAFETY: the framebuffer was made for these targets, which are at rest.
        unsafe {
            device.cmd_begin_render_pass(raw, &info, vk::SubpassContents::INLINE);
            device.cmd_set_viewport(raw, 0, &[convert::viewport(Viewport::new(whole))]);
            device.cmd_set_scissor(raw, 0, &[convert::rect(whole)]);
            device.cmd_set_stencil_reference(raw, vk::StencilFaceFlags::FRONT_AND_BACK, 0);
            device.cmd_set_blend_constants(raw, &[0.0; 4]);
        }
    }

    fn run(&mut self) {
        let (device, raw, objects) = (self.device, self.encoder.raw, self.objects);
        let buffer_of = |buffer: Buffer| objects.buffers[buffer].memory.raw();
        for command in &self.commands.commands {
            // SAFETY: see `Replay`.
            unsafe {
                match *command {
                    Command::SetPipeline(pipeline) => self.set_pipeline(&objects.pipelines[pipeline]),
                    Command::SetComputePipeline(pipeline) => {
                        self.set_compute_pipeline(&objects.compute_pipelines[pipeline])
                    }
                    Command::SetGroup { index, group, offsets } => {
                        if self.bind_point == vk::PipelineBindPoint::COMPUTE {
                            self.groups[usize::from(index)] = Some((group, offsets));
                        }
                        self.set_group(index.into(), group, offsets);
                    }
                    Command::SetVertices { stream, buffer, offset } => {
                        device.cmd_bind_vertex_buffers(raw, stream.into(), &[buffer_of(buffer)], &[offset.into()]);
                    }
                    Command::SetIndices { buffer, format } => {
                        device.cmd_bind_index_buffer(raw, buffer_of(buffer), 0, convert::index_type(format));
                    }
                    Command::SetScissor(rect) => device.cmd_set_scissor(raw, 0, &[convert::rect(rect.into())]),
                    Command::Draws(ref draws) => self.each_draw(draws, |draw| {
                        device.cmd_draw(raw, draw.count, draw.instances, draw.first, draw.first_instance);
                    }),
                    Command::IndexedDraws(ref draws) => self.each_draw(draws, |draw| {
                        let &Draw { first, count, base_vertex, first_instance, instances, .. } = draw;
                        device.cmd_draw_indexed(raw, count, instances, first, base_vertex, first_instance);
                    }),
                    Command::Cold(at) => self.cold(self.commands.cold[at as usize]),
                    Command::PushDebugGroup(index) => {
                        self.encoder.push_label(&self.commands.debug_groups[index as usize])
                    }
                    Command::PopDebugGroup => self.encoder.pop_label(),
                }
            }
        }
    }

    fn cold(&mut self, command: ColdCommand) {
        let (device, raw, objects) = (self.device, self.encoder.raw, self.objects);
        let buffer_of = |buffer: Buffer| objects.buffers[buffer].memory.raw();
        // SAFETY: see `Replay`.
        unsafe {
            match command {
                ColdCommand::SetViewport(viewport) => {
                    device.cmd_set_viewport(raw, 0, &[convert::viewport(viewport)]);
                    self.depth_range = viewport.depth;
                    if let Some(pipeline) = self.last_set.filter(|pipeline| pipeline.narrowed.is_some()) {
                        self.set_pipeline(pipeline);
                    }
                }
                ColdCommand::SetStencilReference(value) => {
                    device.cmd_set_stencil_reference(raw, vk::StencilFaceFlags::FRONT_AND_BACK, value.into());
                }
                ColdCommand::SetBlendConstant(color) => device.cmd_set_blend_constants(raw, &color.to_array()),
                ColdCommand::DrawIndirect { buffer, offset, count, indexed, immediates, .. } => {
                    self.push_constants(immediates);
                    let (buffer, offset) = match self.validated {
                        Some(validated) => (validated.buffer, self.validated_offset),
                        None => (buffer_of(buffer), offset),
                    };
                    self.validated_offset += u64::from(count) * u64::from(indirect::draw_stride(indexed));
                    self.draw_indirect(buffer, offset, count, indexed);
                }
                ColdCommand::Dispatch { workgroups: [x, y, z], immediates } => {
                    self.dispatch(immediates, || device.cmd_dispatch(raw, x, y, z));
                }
                ColdCommand::DispatchIndirect { immediates, .. } => {
                    let validated = self.validated.expect("a pass with an indirect dispatch is prepared with a check");
                    validated.validate(self.encoder, objects, &[command]);
                    // The check has waited for the dispatch before.
                    self.has_dispatched = false;
                    self.rebind();
                    self.dispatch(immediates, || device.cmd_dispatch_indirect(raw, validated.buffer, 0));
                }
            }
        }
    }

    #[inline]
    fn set_pipeline(&mut self, pipeline: &'a VkPipeline) {
        self.last_set = Some(pipeline);
        self.layout = pipeline.layout;
        self.immediate_size = pipeline.immediate_size as usize;
        self.pushed = NOTHING_PUSHED;
        // SAFETY: see `Replay`.
        unsafe {
            self.device.cmd_bind_pipeline(self.encoder.raw, self.bind_point, pipeline.for_range(self.depth_range))
        };
    }

    fn set_compute_pipeline(&mut self, pipeline: &'a VkPipeline) {
        if pipeline.layout != self.layout {
            self.groups = [None; MAX_GROUPS];
        }
        self.pipeline = pipeline.pipeline.raw;
        self.set_pipeline(pipeline);
    }

    /// Restores the compute state that a check has replaced.
    fn rebind(&mut self) {
        // SAFETY: see `Replay`.
        unsafe { self.device.cmd_bind_pipeline(self.encoder.raw, self.bind_point, self.pipeline) };
        for (index, bound) in (0..).zip(self.groups) {
            if let Some((group, offsets)) = bound {
                self.set_group(index, group, offsets);
            }
        }
        self.pushed = NOTHING_PUSHED;
    }

    #[inline(always)]
    fn set_group(&self, index: u32, group: Group, mut next_offset: u32) {
        let group = &self.objects.groups[group];
        let mut offsets = [0; MAX_UNIFORM_BLOCKS];
        // A uniform in a buffer keeps the offset 0. Each set bit is one whose bytes are in the ring.
        let mut recorded = group.recorded;
        while recorded != 0 {
            offsets[recorded.trailing_zeros() as usize] =
                self.uniforms_at + self.commands.offsets[next_offset as usize];
            next_offset += 1;
            recorded &= recorded - 1;
        }
        let (raw, offsets) = (self.encoder.raw, &offsets[..group.uniforms.into()]);
        // SAFETY: see `Replay`. There is one aligned offset inside its buffer for each uniform.
        unsafe {
            self.device.cmd_bind_descriptor_sets(raw, self.bind_point, self.layout, index, &[group.set], offsets)
        };
    }

    #[inline(always)]
    fn push_constants(&mut self, immediates: u32) {
        if self.immediate_size != 0 && self.pushed != immediates {
            self.pushed = immediates;
            let bytes = &self.commands.immediates[immediates as usize..][..self.immediate_size];
            // SAFETY: the stages and the size are those of the layout's one range.
            unsafe { self.device.cmd_push_constants(self.encoder.raw, self.layout, self.stages, 0, bytes) };
        }
    }

    #[inline(always)]
    fn each_draw(&mut self, draws: &Range<u32>, issue: impl Fn(&'a Draw)) {
        for draw in &self.commands.draws[draws.start as usize..draws.end as usize] {
            self.push_constants(draw.immediates);
            issue(draw);
        }
    }

    fn draw_indirect(&self, buffer: vk::Buffer, offset: u64, count: u32, indexed: bool) {
        let device = self.device;
        let raw = self.encoder.raw;
        let stride = indirect::draw_stride(indexed);
        // This is 1 on a device without `multiDrawIndirect`.
        let max = self.encoder.gpu.limits().max_draw_indirect_count.max(1);
        for first in (0..count).step_by(max as usize) {
            let offset = offset + u64::from(first) * u64::from(stride);
            let count = max.min(count - first);
            // SAFETY: see `Replay`. Robust access covers the vertices that the records name, and with
            // `robustBufferAccess2` their indices too. Without it, the records have been validated.
            unsafe {
                match indexed {
                    true => device.cmd_draw_indexed_indirect(raw, buffer, offset, count, stride),
                    false => device.cmd_draw_indirect(raw, buffer, offset, count, stride),
                }
            }
        }
    }

    /// Each dispatch waits for the one before.
    fn dispatch(&mut self, immediates: u32, issue: impl FnOnce()) {
        if self.has_dispatched {
            self.encoder.barrier(Scope::DISPATCH, Scope::REST);
        }
        self.has_dispatched = true;
        self.push_constants(immediates);
        issue();
    }
}
