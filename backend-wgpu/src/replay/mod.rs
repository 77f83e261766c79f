//! Encodes the core's passes as wgpu's.

mod binder;
mod blit;
mod timer;

pub(crate) use binder::Scratch;
pub(crate) use blit::Blitter;
pub(crate) use timer::Timers;

use crate::convert;
use crate::device::Gpu;
use crate::objects::{Objects, Pipeline, buffer};
use binder::Binder;
use tercet_renderer_core::backend::{ColdCommand, Command, Commands, FULL_DEPTH_RANGE, Targets};
use tercet_renderer_core::{IndexFormat, Rect};

/// One pass, with what encoding it takes.
#[derive(Clone, Copy)]
pub(crate) struct Replay<'a> {
    pub gpu: &'a Gpu,
    pub objects: &'a Objects,
    pub commands: &'a Commands,
    /// Where its part of the page starts.
    pub page_start: u32,
    /// If it is timed: a query set, and the first of its two queries there.
    pub timestamps: Option<(&'a wgpu::QuerySet, u32)>,
}

impl<'a> Replay<'a> {
    fn begin_render<'e>(self, encoder: &'e mut wgpu::CommandEncoder, targets: &Targets) -> wgpu::RenderPass<'e> {
        let textures = &self.objects.textures;
        let colors = targets.colors.map(|color| {
            let color = color?;
            let ops = convert::operations(color.load, color.discard, convert::color);
            let attachment = textures[color.slice.texture].attachment(color.slice.level, color.slice.layer, ops);
            let resolve_target = color.resolve.map(|to| textures[to.texture].slice_view(to.level, to.layer));
            Some(wgpu::RenderPassColorAttachment { resolve_target, ..attachment })
        });
        let depth_stencil_attachment = targets.depth.map(|depth| {
            let texture = &textures[depth.slice.texture];
            let stencil_ops = convert::operations(depth.load_stencil, depth.discard, u32::from);
            wgpu::RenderPassDepthStencilAttachment {
                view: texture.slice_view(depth.slice.level, depth.slice.layer),
                depth_ops: Some(convert::operations(depth.load, depth.discard, |depth| depth)),
                stencil_ops: texture.format.has_stencil().then_some(stencil_ops),
            }
        });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(&self.commands.label),
            color_attachments: &colors[..colors.iter().flatten().count()],
            depth_stencil_attachment,
            timestamp_writes: self.timestamps.map(|(query_set, first)| wgpu::RenderPassTimestampWrites {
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

    pub fn render_pass(self, encoder: &mut wgpu::CommandEncoder, targets: &Targets, scratch: &'a mut Scratch) {
        let mut binder = Binder::new(self, self.begin_render(encoder, targets), scratch);
        let commands = self.commands;
        let draws = |range: &std::ops::Range<u32>| &commands.draws[range.start as usize..range.end as usize];
        let mut pipeline: Option<&Pipeline> = None;
        let mut bound_pipeline: Option<&wgpu::RenderPipeline> = None;
        let mut index_format = IndexFormat::U16;
        let mut depth_range = FULL_DEPTH_RANGE;
        for command in &commands.commands {
            let is_indexed = match *command {
                Command::Cold(at) => {
                    matches!(commands.cold[at as usize], ColdCommand::DrawIndirect { indexed: true, .. })
                }
                ref other => matches!(other, Command::IndexedDraws(_)),
            };
            // A strip has a wgpu pipeline for each index format.
            if is_indexed
                && let Some(wanted) = pipeline.map(|set| set.for_range(depth_range).for_indices(self.gpu, index_format))
                && !bound_pipeline.is_some_and(|bound| std::ptr::eq(bound, wanted))
            {
                binder.pass.set_pipeline(wanted);
                bound_pipeline = Some(wanted);
            }
            match command {
                &Command::SetPipeline(handle) => {
                    let set = &self.objects.pipelines[handle];
                    pipeline = Some(set);
                    bound_pipeline = Some(bind(&mut binder, set.for_range(depth_range)));
                }
                &Command::SetGroup { index, group, offsets } => {
                    binder.set_group(index.into(), &self.objects.groups[group], offsets)
                }
                &Command::SetVertices { stream, buffer, offset } => {
                    let slice = buffer::stream(self.gpu, &self.objects.buffers[buffer], offset);
                    binder.pass.set_vertex_buffer(stream.into(), slice);
                }
                &Command::SetIndices { buffer, format } => {
                    index_format = format;
                    binder.pass.set_index_buffer(self.objects.buffers[buffer].slice(..), convert::index_format(format));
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
                &Command::Cold(at) => {
                    let command = commands.cold[at as usize];
                    self.render_cold(&mut binder, command);
                    let ColdCommand::SetViewport(viewport) = command else { continue };
                    let old_range = std::mem::replace(&mut depth_range, viewport.depth);
                    if let Some(set) = pipeline
                        && !std::ptr::eq(set.for_range(old_range), set.for_range(depth_range))
                    {
                        bound_pipeline = Some(bind(&mut binder, set.for_range(depth_range)));
                    }
                }
                &Command::PushDebugGroup(label) => binder.pass.push_debug_group(&commands.debug_groups[label as usize]),
                Command::PopDebugGroup => binder.pass.pop_debug_group(),
                Command::SetComputePipeline(_) => {
                    unreachable!("the core records no compute work in a render pass")
                }
            }
        }
        binder.upload();
    }

    fn render_cold(self, binder: &mut Binder<'a, wgpu::RenderPass<'_>>, command: ColdCommand) {
        match command {
            ColdCommand::SetViewport(viewport) => {
                let Rect { x, y, width, height } = viewport.rect;
                let [near, far] = viewport.depth;
                binder.pass.set_viewport(x as f32, y as f32, width as f32, height as f32, near, far);
            }
            ColdCommand::SetStencilReference(reference) => binder.pass.set_stencil_reference(reference.into()),
            ColdCommand::SetBlendConstant(color) => binder.pass.set_blend_constant(convert::color(color)),
            ColdCommand::DrawIndirect { buffer, offset, count, indexed, immediates, .. } => {
                binder.set_immediates(immediates);
                if indexed {
                    binder.pass.multi_draw_indexed_indirect(&self.objects.buffers[buffer], offset, count);
                } else {
                    binder.pass.multi_draw_indirect(&self.objects.buffers[buffer], offset, count);
                }
            }
            ColdCommand::Dispatch { .. } | ColdCommand::DispatchIndirect { .. } => {
                unreachable!("the core records no compute work in a render pass")
            }
        }
    }

    pub fn compute_pass(self, encoder: &mut wgpu::CommandEncoder, scratch: &'a mut Scratch) {
        let timestamp_writes = self.timestamps.map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        });
        let desc = wgpu::ComputePassDescriptor { label: Some(&self.commands.label), timestamp_writes };
        let mut binder = Binder::new(self, encoder.begin_compute_pass(&desc), scratch);
        let commands = self.commands;
        for command in &commands.commands {
            match *command {
                Command::SetComputePipeline(handle) => {
                    let pipeline = &self.objects.compute_pipelines[handle];
                    binder.pass.set_pipeline(&pipeline.raw);
                    binder.set_layout(&pipeline.layout);
                }
                Command::SetGroup { index, group, offsets } => {
                    binder.set_group(index.into(), &self.objects.groups[group], offsets)
                }
                Command::Cold(at) => match commands.cold[at as usize] {
                    // An empty dispatch does nothing, and browsers warn of it.
                    ColdCommand::Dispatch { workgroups, .. } if workgroups.contains(&0) => {}
                    ColdCommand::Dispatch { workgroups: [x, y, z], immediates } => {
                        binder.set_immediates(immediates);
                        binder.pass.dispatch_workgroups(x, y, z);
                    }
                    ColdCommand::DispatchIndirect { buffer, offset, immediates } => {
                        binder.set_immediates(immediates);
                        binder.pass.dispatch_workgroups_indirect(&self.objects.buffers[buffer], offset);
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

#[inline]
fn bind<'p>(binder: &mut Binder<'_, wgpu::RenderPass<'_>>, pipeline: &'p Pipeline) -> &'p wgpu::RenderPipeline {
    binder.pass.set_pipeline(&pipeline.raw);
    binder.set_layout(&pipeline.layout);
    &pipeline.raw
}
