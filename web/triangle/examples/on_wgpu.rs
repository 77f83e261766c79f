//! The same triangle on wgpu's WebGL 2 path, for `scripts/web-size` to weigh.

#![cfg(target_family = "wasm")]

#[path = "../src/canvas.rs"]
mod canvas;

use wasm_bindgen::prelude::*;
use wgpu::util::DeviceExt;

const CORNERS: [[f32; 5]; 3] = [[0.0, 0.8, 1.0, 0.0, 0.0], [-0.8, -0.8, 0.0, 1.0, 0.0], [0.8, -0.8, 0.0, 0.0, 1.0]];
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

#[wasm_bindgen]
pub struct Triangle {
    device: wgpu::Device,
    queue: wgpu::Queue,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    pipeline: wgpu::RenderPipeline,
    corners: wgpu::Buffer,
}

#[wasm_bindgen]
impl Triangle {
    pub async fn open() -> Result<Triangle, JsError> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let surface = instance.create_surface(canvas::Canvas(1))?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = instance.request_adapter(&options).await?;
        let required_limits = wgpu::Limits::downlevel_webgl2_defaults().using_resolution(adapter.limits());
        let wanted = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = adapter.request_device(&wanted).await?;
        let config = surface.get_default_config(&adapter, 0, 0).ok_or_else(|| JsError::new("cannot present"))?;

        let module = &device.create_shader_module(wgpu::include_wgsl!("../shaders/plain.wgsl"));
        let layout = wgpu::VertexBufferLayout {
            array_stride: size_of_val(&CORNERS[0]) as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x3],
        };
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[Some(layout)],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(FORMAT.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let corners = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::bytes_of(&CORNERS),
            usage: wgpu::BufferUsages::VERTEX,
        });
        let config = wgpu::SurfaceConfiguration { format: FORMAT, ..config };
        Ok(Self { device, queue, surface, config, pipeline, corners })
    }

    pub fn draw(&mut self, width: u32, height: u32) -> Result<(), JsError> {
        if (width, height) != (self.config.width, self.config.height) {
            (self.config.width, self.config.height) = (width, height);
            self.surface.configure(&self.device, &self.config);
        }
        let wgpu::CurrentSurfaceTexture::Success(frame) = self.surface.get_current_texture() else {
            return Err(JsError::new("the canvas gave no frame"));
        };
        let target = wgpu::RenderPassColorAttachment {
            view: &frame.texture.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store },
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let desc = wgpu::RenderPassDescriptor { color_attachments: &[Some(target)], ..Default::default() };
        let mut pass = encoder.begin_render_pass(&desc);
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, self.corners.slice(..));
        pass.draw(0..3, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
        Ok(())
    }
}
