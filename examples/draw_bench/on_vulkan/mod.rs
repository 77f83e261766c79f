//! The work in raw Vulkan, with push constants, mapped vertices for the UI, and two frames in turn.
//!
//! Every `unsafe` block rests on objects that are never destroyed, and on the GPU being idle when a frame begins.

mod gpu;
mod pipelines;

use crate::race::Contender;
use crate::work::{self, Work, Workload};
use anyhow::Result;
use ash::vk;
use bytemuck::cast_slice;
use gpu::{Gpu, Mapped};
use pipelines::Pipelines;

const WHOLE: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: work::SIZE, height: work::SIZE } };
const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

struct Frame {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    ui: (Mapped, Mapped),
}

struct OnVulkan {
    gpu: Gpu,
    pipelines: Pipelines,
    target: vk::Image,
    framebuffer: vk::Framebuffer,
    meshes: Vec<(vk::Buffer, vk::Buffer)>,
    materials: Vec<vk::DescriptorSet>,
    frames: [Frame; 2],
}

pub fn open(work: &Work) -> Result<Box<dyn Contender>> {
    let gpu = Gpu::open()?;
    let pipelines = Pipelines::new(&gpu.device)?;
    let (target, view) =
        gpu.image(work::SIZE, vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC)?;
    let views = [view];
    let framebuffer = vk::FramebufferCreateInfo::default().render_pass(pipelines.render_pass).attachments(&views);
    let frame = || -> Result<_> {
        let (pool, commands) = gpu.commands()?;
        let ui = (gpu.mapped(cast_slice(&work.ui_vertices))?, gpu.mapped(cast_slice(&work.ui_indices))?);
        Ok(Frame { pool, commands, ui })
    };
    let mesh = |index| Ok((gpu.resident(cast_slice(&work::mesh(index)))?, gpu.resident(cast_slice(&work::QUAD))?));
    Ok(Box::new(OnVulkan {
        // SAFETY: see the module.
        framebuffer: unsafe {
            gpu.device.create_framebuffer(&framebuffer.width(work::SIZE).height(work::SIZE).layers(1), None)?
        },
        meshes: (0..work::MESHES).map(mesh).collect::<Result<_>>()?,
        materials: pipelines.materials(&gpu)?,
        frames: [frame()?, frame()?],
        target,
        pipelines,
        gpu,
    }))
}

impl OnVulkan {
    fn record(&self, Frame { commands, ui, .. }: &Frame, work: &Work) {
        let (device, commands, layout) = (&self.gpu.device, *commands, self.pipelines.layout);
        // SAFETY: see the module.
        unsafe {
            let set_pipeline = |index: usize| device.cmd_bind_pipeline(commands, GRAPHICS, self.pipelines.raw[index]);
            let set_material = |set| device.cmd_bind_descriptor_sets(commands, GRAPHICS, layout, 0, &[set], &[]);
            let set_mesh = |(vertices, indices), kind| {
                device.cmd_bind_vertex_buffers(commands, 0, &[vertices], &[0]);
                device.cmd_bind_index_buffer(commands, indices, 0, kind);
            };
            let push = |uniforms: &work::Uniforms| {
                device.cmd_push_constants(commands, layout, vk::ShaderStageFlags::VERTEX, 0, cast_slice(uniforms));
            };
            match work.workload {
                Workload::Uniforms => {
                    set_pipeline(work::PLAIN_PIPELINE);
                    set_mesh(self.meshes[0], vk::IndexType::UINT16);
                    for draw in &work.draws {
                        push(&draw.uniforms);
                        device.cmd_draw_indexed(commands, 6, 1, 0, 0, 0);
                    }
                }
                Workload::Scene => {
                    for (pipeline, draws) in Work::batches(&work.draws) {
                        set_pipeline(pipeline);
                        for draw in draws {
                            set_material(self.materials[usize::from(draw.material)]);
                            set_mesh(self.meshes[usize::from(draw.mesh)], vk::IndexType::UINT16);
                            push(&draw.uniforms);
                            device.cmd_draw_indexed(commands, 6, 1, 0, 0, 0);
                        }
                    }
                }
                Workload::Ui => {
                    ui.0.write(cast_slice(&work.ui_vertices));
                    ui.1.write(cast_slice(&work.ui_indices));
                    set_pipeline(work::UI_PIPELINE);
                    set_material(self.materials[0]);
                    set_mesh((ui.0.raw, ui.1.raw), vk::IndexType::UINT32);
                    push(&work::UI_UNIFORMS);
                    for (&[x, y, width, height], first) in work.scissors.iter().zip((0..).step_by(6)) {
                        let (offset, extent) =
                            (vk::Offset2D { x: x as i32, y: y as i32 }, vk::Extent2D { width, height });
                        device.cmd_set_scissor(commands, 0, &[vk::Rect2D { offset, extent }]);
                        device.cmd_draw_indexed(commands, 6, 1, first, 0, 0);
                    }
                }
            }
        }
    }
}

impl Contender for OnVulkan {
    fn adapter(&self) -> String {
        self.gpu.name.clone()
    }

    fn frame(&mut self, work: &Work) -> Result<()> {
        self.frames.swap(0, 1);
        let (device, frame) = (&self.gpu.device, &self.frames[0]);
        let black = [vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] } }];
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(self.pipelines.render_pass)
            .framebuffer(self.framebuffer)
            .render_area(WHOLE)
            .clear_values(&black);
        // SAFETY: see the module.
        self.gpu.submit((frame.pool, frame.commands), |commands| unsafe {
            device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            device.cmd_set_scissor(commands, 0, &[WHOLE]);
            self.record(frame, work);
            device.cmd_end_render_pass(commands);
        })
    }

    fn wait_for_gpu(&mut self) -> Result<()> {
        self.gpu.wait()
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        self.gpu.read(self.target, work::SIZE)
    }
}
