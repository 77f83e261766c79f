//! The work through wgpu itself, with immediates and with its debugging off.

use crate::race::Contender;
use crate::work::{self, Work, Workload};
use anyhow::Result;
use bytemuck::cast_slice;
use wgpu::BufferUsages as Usage;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

struct OnWgpu {
    adapter: String,
    device: wgpu::Device,
    queue: wgpu::Queue,
    target: wgpu::TextureView,
    pipelines: Vec<wgpu::RenderPipeline>,
    meshes: Vec<(wgpu::Buffer, wgpu::Buffer)>,
    materials: Vec<wgpu::BindGroup>,
    ui: (wgpu::Buffer, wgpu::Buffer),
}

pub fn open(backends: wgpu::Backends, work: &Work) -> Result<Box<dyn Contender>> {
    let headless = wgpu::InstanceDescriptor::new_without_display_handle();
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor { backends, flags: wgpu::InstanceFlags::empty(), ..headless });
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    let adapter = pollster::block_on(instance.request_adapter(&options))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: wgpu::Features::IMMEDIATES,
        required_limits: adapter.limits(),
        ..Default::default()
    }))?;

    let buffer =
        |contents: &[u8], usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
    let layout = material_layout(&device);
    let nearest = device.create_sampler(&Default::default());
    let material = |index| {
        let desc = texture(2, wgpu::TextureUsages::TEXTURE_BINDING);
        let pattern = device.create_texture_with_data(&queue, &desc, Default::default(), &work::pattern(index));
        let (tint, view) =
            (buffer(cast_slice(&work::tint(index)), Usage::UNIFORM), pattern.create_view(&Default::default()));
        let entries = [
            wgpu::BindGroupEntry { binding: 0, resource: tint.as_entire_binding() },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::TextureView(&view) },
            wgpu::BindGroupEntry { binding: 2, resource: wgpu::BindingResource::Sampler(&nearest) },
        ];
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: &entries })
    };
    let mesh =
        |index| (buffer(cast_slice(&work::mesh(index)), Usage::VERTEX), buffer(cast_slice(&work::QUAD), Usage::INDEX));
    let target = texture(work::SIZE, wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC);
    Ok(Box::new(OnWgpu {
        adapter: adapter.get_info().name,
        target: device.create_texture(&target).create_view(&Default::default()),
        pipelines: pipelines(&device, &layout),
        meshes: (0..work::MESHES).map(mesh).collect(),
        materials: (0..work::MATERIALS).map(material).collect(),
        ui: (
            buffer(cast_slice(&work.ui_vertices), Usage::VERTEX | Usage::COPY_DST),
            buffer(cast_slice(&work.ui_indices), Usage::INDEX | Usage::COPY_DST),
        ),
        device,
        queue,
    }))
}

fn texture(edge: u32, usage: wgpu::TextureUsages) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: edge, height: edge, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

fn material_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    use wgpu::BindingType::{Buffer, Sampler, Texture};
    let entry =
        |binding, ty| wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::FRAGMENT, ty, count: None };
    let min_binding_size = wgpu::BufferSize::new(16);
    let entries = [
        entry(0, Buffer { ty: Default::default(), has_dynamic_offset: false, min_binding_size }),
        entry(1, Texture { sample_type: Default::default(), view_dimension: Default::default(), multisampled: false }),
        entry(2, Sampler(wgpu::SamplerBindingType::Filtering)),
    ];
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

fn pipelines(device: &wgpu::Device, material: &wgpu::BindGroupLayout) -> Vec<wgpu::RenderPipeline> {
    let module = &device.create_shader_module(wgpu::include_wgsl!("../shaders/bench.wgsl"));
    let stream = wgpu::VertexBufferLayout {
        array_stride: work::STRIDE.into(),
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
    };
    let buffers = &[Some(stream)];
    let pipeline = |(entry, blends): (&str, bool)| {
        let bind_group_layouts = &[Some(material)][..usize::from(entry != "plain")];
        let layout = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size: 32 };
        let blend = blends.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let targets = &[Some(wgpu::ColorTargetState { blend, ..FORMAT.into() })];
        let entry_point = Some(entry);
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point,
                compilation_options: Default::default(),
                targets,
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    };
    work::PIPELINES.map(pipeline).into()
}

impl OnWgpu {
    fn record(&self, pass: &mut wgpu::RenderPass<'_>, work: &Work) {
        let set_mesh = |pass: &mut wgpu::RenderPass<'_>, (vertices, indices): &(wgpu::Buffer, wgpu::Buffer), format| {
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(indices.slice(..), format);
        };
        match work.workload {
            Workload::Uniforms => {
                pass.set_pipeline(&self.pipelines[work::PLAIN_PIPELINE]);
                set_mesh(pass, &self.meshes[0], wgpu::IndexFormat::Uint16);
                for draw in &work.draws {
                    pass.set_immediates(0, cast_slice(&draw.uniforms));
                    pass.draw_indexed(0..6, 0, 0..1);
                }
            }
            Workload::Scene => {
                for (pipeline, draws) in Work::batches(&work.draws) {
                    pass.set_pipeline(&self.pipelines[pipeline]);
                    for draw in draws {
                        pass.set_bind_group(0, &self.materials[usize::from(draw.material)], &[]);
                        set_mesh(pass, &self.meshes[usize::from(draw.mesh)], wgpu::IndexFormat::Uint16);
                        pass.set_immediates(0, cast_slice(&draw.uniforms));
                        pass.draw_indexed(0..6, 0, 0..1);
                    }
                }
            }
            Workload::Ui => {
                self.queue.write_buffer(&self.ui.0, 0, cast_slice(&work.ui_vertices));
                self.queue.write_buffer(&self.ui.1, 0, cast_slice(&work.ui_indices));
                pass.set_pipeline(&self.pipelines[work::UI_PIPELINE]);
                pass.set_bind_group(0, &self.materials[0], &[]);
                set_mesh(pass, &self.ui, wgpu::IndexFormat::Uint32);
                pass.set_immediates(0, cast_slice(&work::UI_UNIFORMS));
                for (&[x, y, width, height], first) in work.scissors.iter().zip((0..).step_by(6)) {
                    pass.set_scissor_rect(x, y, width, height);
                    pass.draw_indexed(first..first + 6, 0, 0..1);
                }
            }
        }
    }
}

impl Contender for OnWgpu {
    fn adapter(&self) -> String {
        self.adapter.clone()
    }

    fn frame(&mut self, work: &Work) -> Result<()> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store };
        let color =
            wgpu::RenderPassColorAttachment { view: &self.target, depth_slice: None, resolve_target: None, ops };
        let desc = wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() };
        self.record(&mut encoder.begin_render_pass(&desc), work);
        self.queue.submit([encoder.finish()]);
        Ok(())
    }

    fn wait_for_gpu(&mut self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        let (size, usage) = (u64::from(4 * work::SIZE * work::SIZE), Usage::COPY_DST | Usage::MAP_READ);
        let buffer =
            &self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * work::SIZE), ..Default::default() };
        let (mut encoder, target) = (self.device.create_command_encoder(&Default::default()), self.target.texture());
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            target.size(),
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.wait_for_gpu()?;
        Ok(buffer.get_mapped_range(..)?.to_vec())
    }
}
