//! Draws one picture over another, to make mip levels and to present.

use crate::device::Gpu;
use crate::objects::Texture;
use std::collections::HashMap;

const OVERWRITE: wgpu::Operations<wgpu::Color> =
    wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store };

/// Makes its objects on first use.
#[derive(Default)]
pub(crate) struct Blitter {
    shared: Option<(wgpu::ShaderModule, wgpu::Sampler)>,
    pipelines: HashMap<(&'static str, wgpu::TextureFormat), wgpu::RenderPipeline>,
}

impl Blitter {
    pub fn generate_mipmaps(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, texture: &Texture) {
        let entry_point = if texture.is_volume() { "shrink_volume" } else { "shrink" };
        for level in 1..texture.raw.mip_level_count() {
            for layer in 0..texture.raw.size().mip_level_size(level, texture.raw.dimension()).depth_or_array_layers {
                let from = texture.slice_view(level - 1, layer);
                self.draw(gpu, encoder, entry_point, from, texture.attachment(level, layer, OVERWRITE));
            }
        }
    }

    /// Leaves the texture's bytes on the surface, whichever of the two is sRGB.
    pub fn show(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, texture: &Texture, surface: &wgpu::Texture) {
        let entry_point = match (texture.raw.format().has_srgb_suffix(), surface.format().has_srgb_suffix()) {
            (true, false) => "show_encoded",
            (false, true) => "show_decoded",
            _ => "show",
        };
        let view = &surface.create_view(&wgpu::TextureViewDescriptor::default());
        let to = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: OVERWRITE };
        self.draw(gpu, encoder, entry_point, texture.slice_view(0, 0), to);
    }

    fn draw(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        entry_point: &'static str,
        from: &wgpu::TextureView,
        to: wgpu::RenderPassColorAttachment<'_>,
    ) {
        let (module, sampler) = self.shared.get_or_insert_with(|| {
            let linear = wgpu::FilterMode::Linear;
            let sampler = wgpu::SamplerDescriptor { mag_filter: linear, min_filter: linear, ..Default::default() };
            (gpu.shader_module("blit", include_str!("blit.wgsl").into()), gpu.device.create_sampler(&sampler))
        });
        let format = to.view.texture().format();
        let pipeline =
            self.pipelines.entry((entry_point, format)).or_insert_with(|| pipeline(gpu, module, entry_point, format));
        let source_binding = if to.depth_slice.is_some() { 2 } else { 1 };
        let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(entry_point),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::Sampler(sampler) },
                wgpu::BindGroupEntry { binding: source_binding, resource: wgpu::BindingResource::TextureView(from) },
            ],
        });
        let slice = to.depth_slice.unwrap_or(0);
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(entry_point),
            color_attachments: &[Some(to)],
            ..Default::default()
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, slice..slice + 1);
    }
}

fn pipeline(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    entry_point: &str,
    format: wgpu::TextureFormat,
) -> wgpu::RenderPipeline {
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(entry_point),
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: wgpu::PrimitiveState::default(),
        depth_stencil: None,
        multisample: wgpu::MultisampleState::default(),
        multiview_mask: None,
        cache: None,
    })
}
