//! Turns one submission's steps into one command buffer.

use crate::binder::Binder;
use crate::group::Group;
use crate::pipeline::Pipeline;
use crate::{WgpuBackend, buffer, convert};
use tercet_renderer_core::backend::{BackendResult, ColdCommand, Command, Commands, Step, Submission, Targets};
use tercet_renderer_core::{IndexFormat, MAX_IMMEDIATE_SIZE, Rect};

impl WgpuBackend {
    pub(crate) fn replay(&mut self, submission: Submission<'_>) -> BackendResult {
        self.gpu.checked(())?;
        let passes = || submission.steps.iter().filter_map(commands_of);
        if self.page.reserve(&self.gpu, passes().map(|pass| self.page_bytes(pass)).sum())? {
            self.groups.values_mut().chain([&mut self.empty_group]).for_each(Group::forget_page);
        }
        let timed = self.timers.begin(&self.gpu, passes().filter_map(|pass| pass.timer));

        let mut encoder = self.gpu.encoder();
        let mut page_start = 0;
        for step in submission.steps {
            let timestamps = commands_of(step).and_then(|pass| timed.as_ref()?.queries(pass.timer?));
            match step {
                Step::Render(targets, commands) => {
                    let pass = self.begin_render(&mut encoder, targets, commands, timestamps);
                    self.render(Binder::new(self, pass, commands, page_start as u32));
                }
                Step::Compute(commands) => {
                    let timestamp_writes = timestamps.map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: Some(first),
                        end_of_pass_write_index: Some(first + 1),
                    });
                    let desc = wgpu::ComputePassDescriptor { label: Some(&commands.label), timestamp_writes };
                    self.compute(Binder::new(self, encoder.begin_compute_pass(&desc), commands, page_start as u32));
                }
                &Step::CopyTexture { from, to } => {
                    self.textures[from.texture].copy(&mut encoder, from, &self.textures[to.texture], to);
                }
                &Step::CopyBuffer { from, from_offset, to, to_offset, size } => {
                    encoder.copy_buffer_to_buffer(&self.buffers[from], from_offset, &self.buffers[to], to_offset, size);
                }
                &Step::GenerateMipmaps(texture) => {
                    self.blitter.generate_mipmaps(&self.gpu, &mut encoder, &self.textures[texture]);
                }
            }
            page_start += commands_of(step).map_or(0, |pass| self.page_bytes(pass));
        }

        let timed = timed.map(|batch| batch.resolve(&mut encoder));
        let submitted = self.submit_and_present(encoder, submission.presents);
        self.timers.end(timed, submitted.is_ok());
        submitted
    }

    /// A pass's part of the page: its uniforms, then room for emulated immediates.
    fn page_bytes(&self, pass: &Commands) -> u64 {
        let mut bytes = pass.uniforms.len() as u64;
        if !self.gpu.has_immediates() && !pass.immediates.is_empty() {
            let most_changes = (pass.draws.len() + pass.commands.len()) as u64;
            bytes += most_changes * self.immediates_stride() as u64;
        }
        bytes
    }

    pub(crate) fn immediates_stride(&self) -> usize {
        MAX_IMMEDIATE_SIZE.max(self.page.alignment as usize)
    }

    fn begin_render<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        targets: &Targets,
        commands: &Commands,
        timestamps: Option<(&wgpu::QuerySet, u32)>,
    ) -> wgpu::RenderPass<'a> {
        let colors = targets.colors.map(|color| {
            let color = color?;
            let ops = convert::operations(color.load, color.discard, convert::color);
            Some(wgpu::RenderPassColorAttachment {
                resolve_target: color.resolve.map(|to| self.textures[to.texture].picture(to.level, to.layer)),
                ..self.textures[color.slice.texture].attachment(color.slice.level, color.slice.layer, ops)
            })
        });
        let depth_stencil_attachment = targets.depth.map(|depth| {
            let texture = &self.textures[depth.slice.texture];
            let stencil_ops = convert::operations(depth.load_stencil, depth.discard, u32::from);
            wgpu::RenderPassDepthStencilAttachment {
                view: texture.picture(depth.slice.level, depth.slice.layer),
                depth_ops: Some(convert::operations(depth.load, depth.discard, |depth| depth)),
                stencil_ops: texture.format.has_stencil().then_some(stencil_ops),
            }
        });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(&commands.label),
            color_attachments: &colors[..colors.iter().flatten().count()],
            depth_stencil_attachment,
            timestamp_writes: timestamps.map(|(query_set, first)| wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            }),
            ..Default::default()
        });
        // WebGPU starts with zero, but wgpu refuses a draw that relies on that.
        pass.set_blend_constant(wgpu::Color::TRANSPARENT);
        pass
    }

    fn render<'a>(&'a self, mut binder: Binder<'a, wgpu::RenderPass<'_>>) {
        let commands = binder.commands;
        let draws = |range: &std::ops::Range<u32>| &commands.draws[range.start as usize..range.end as usize];
        let mut pipeline: Option<&Pipeline> = None;
        let mut bound_pipeline: Option<&wgpu::RenderPipeline> = None;
        let mut index_format = IndexFormat::U16;
        for command in &commands.commands {
            let is_indexed = match *command {
                Command::Cold(at) => {
                    matches!(commands.cold[at as usize], ColdCommand::DrawIndirect { indexed: true, .. })
                }
                ref other => matches!(other, Command::IndexedDraws(_)),
            };
            if is_indexed
                && let Some(wanted) = pipeline.map(|set| set.for_indices(&self.gpu, index_format))
                && !bound_pipeline.is_some_and(|bound| std::ptr::eq(bound, wanted))
            {
                binder.pass.set_pipeline(bound_pipeline.insert(wanted));
            }
            match command {
                &Command::SetPipeline(handle) => {
                    let set = *pipeline.insert(&self.pipelines[handle]);
                    binder.pass.set_pipeline(bound_pipeline.insert(&set.raw));
                    binder.set_layout(&set.layout);
                }
                &Command::SetGroup { index, group, offsets } => {
                    binder.set_group(index.into(), &self.groups[group], offsets)
                }
                &Command::SetVertices { stream, buffer, offset } => {
                    binder
                        .pass
                        .set_vertex_buffer(stream.into(), buffer::stream(&self.gpu, &self.buffers[buffer], offset));
                }
                &Command::SetIndices { buffer, format } => {
                    index_format = format;
                    binder.pass.set_index_buffer(self.buffers[buffer].slice(..), convert::index_format(format));
                }
                &Command::SetScissor(rect) => {
                    let Rect { x, y, width, height } = rect.into();
                    binder.pass.set_scissor_rect(x, y, width, height);
                }
                Command::Draws(range) => {
                    for draw in draws(range) {
                        binder.set_immediates(draw.immediates);
                        let instances = draw.first_instance..draw.first_instance + draw.instances;
                        binder.pass.draw(draw.first..draw.first + draw.count, instances);
                    }
                }
                Command::IndexedDraws(range) => {
                    for draw in draws(range) {
                        binder.set_immediates(draw.immediates);
                        let instances = draw.first_instance..draw.first_instance + draw.instances;
                        binder.pass.draw_indexed(draw.first..draw.first + draw.count, draw.base_vertex, instances);
                    }
                }
                &Command::Cold(at) => self.render_cold(&mut binder, commands.cold[at as usize]),
                &Command::PushDebugGroup(label) => binder.pass.push_debug_group(&commands.debug_groups[label as usize]),
                Command::PopDebugGroup => binder.pass.pop_debug_group(),
                Command::SetComputePipeline(_) => {
                    unreachable!("the core records no compute work in a render pass")
                }
            }
        }
        binder.upload();
    }

    fn render_cold<'a>(&'a self, binder: &mut Binder<'a, wgpu::RenderPass<'_>>, command: ColdCommand) {
        match command {
            ColdCommand::SetViewport(viewport) => {
                let (Rect { x, y, width, height }, [near, far]) = (viewport.rect, viewport.depth);
                binder.pass.set_viewport(x as f32, y as f32, width as f32, height as f32, near, far);
            }
            ColdCommand::SetStencilReference(reference) => binder.pass.set_stencil_reference(reference.into()),
            ColdCommand::SetBlendConstant(color) => binder.pass.set_blend_constant(convert::color(color)),
            ColdCommand::DrawIndirect { buffer, offset, count, indexed, immediates, .. } => {
                binder.set_immediates(immediates);
                if indexed {
                    binder.pass.multi_draw_indexed_indirect(&self.buffers[buffer], offset, count);
                } else {
                    binder.pass.multi_draw_indirect(&self.buffers[buffer], offset, count);
                }
            }
            ColdCommand::Dispatch { .. } | ColdCommand::DispatchIndirect { .. } => {
                unreachable!("the core records no compute work in a render pass")
            }
        }
    }

    fn compute<'a>(&'a self, mut binder: Binder<'a, wgpu::ComputePass<'_>>) {
        let commands = binder.commands;
        for command in &commands.commands {
            match *command {
                Command::SetComputePipeline(handle) => {
                    let pipeline = &self.compute_pipelines[handle];
                    binder.pass.set_pipeline(&pipeline.raw);
                    binder.set_layout(&pipeline.layout);
                }
                Command::SetGroup { index, group, offsets } => {
                    binder.set_group(index.into(), &self.groups[group], offsets)
                }
                Command::Cold(at) => match commands.cold[at as usize] {
                    // Browsers would warn of it.
                    ColdCommand::Dispatch { workgroups, .. } if workgroups.contains(&0) => {}
                    ColdCommand::Dispatch { workgroups: [x, y, z], immediates } => {
                        binder.set_immediates(immediates);
                        binder.pass.dispatch_workgroups(x, y, z);
                    }
                    ColdCommand::DispatchIndirect { buffer, offset, immediates } => {
                        binder.set_immediates(immediates);
                        binder.pass.dispatch_workgroups_indirect(&self.buffers[buffer], offset);
                    }
                    _ => unreachable!("the core records no drawing in a compute pass"),
                },
                Command::PushDebugGroup(label) => binder.pass.push_debug_group(&commands.debug_groups[label as usize]),
                Command::PopDebugGroup => binder.pass.pop_debug_group(),
                _ => unreachable!("the core records no drawing in a compute pass"),
            }
        }
        binder.upload();
    }
}

fn commands_of(step: &Step) -> Option<&Commands> {
    match step {
        Step::Render(_, commands) | Step::Compute(commands) => Some(commands),
        _ => None,
    }
}
