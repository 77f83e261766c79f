//! A turning triangle in a window, with nothing hidden: `cargo run --example triangle`.

use anyhow::Result;
use std::sync::Arc;
use std::time::Instant;
use tercet::glam::{Vec3, vec2};
use tercet::{Buffer, Color, Device, DeviceDesc, PassDesc, Pipeline, PipelineDesc, WindowDesc};
use wgsl::flat;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

mod wgsl {
    tercet::include_shaders!();
}

struct Triangle {
    device: Device,
    window: Arc<Window>,
    pipeline: Pipeline,
    corners: Buffer,
    start: Instant,
}

impl Triangle {
    fn new(events: &ActiveEventLoop) -> Result<Self> {
        let window = Arc::new(events.create_window(Window::default_attributes().with_title("Triangle"))?);
        let size = window.inner_size();
        let desc = WindowDesc::new(window.clone(), size.width, size.height).srgb();
        let mut device = tercet::open(DeviceDesc::new().window(desc))?;

        let pipeline = device.create_pipeline(PipelineDesc::new(flat::shader()).target(device.window_format()))?;
        let corners = device.create_vertices(
            "corners",
            &[
                flat::Vertex { position: vec2(0.0, 0.7), color: Vec3::X },
                flat::Vertex { position: vec2(-0.6, -0.35), color: Vec3::Y },
                flat::Vertex { position: vec2(0.6, -0.35), color: Vec3::Z },
            ],
        )?;
        Ok(Self { device, window, pipeline, corners, start: Instant::now() })
    }

    fn draw(&mut self) -> Result<()> {
        let size = self.window.inner_size();
        self.device.resize_window(self.device.window()?, size.width, size.height)?;

        let mut pass = self.device.pass(PassDesc::window().clear(Color::BLACK))?;
        pass.set_pipeline(self.pipeline);
        pass.set_vertices(0, self.corners);
        pass.set_uniforms(&flat::Draw { angle: self.start.elapsed().as_secs_f32() });
        pass.draw(0..3);
        self.device.submit([pass])?;

        self.window.request_redraw();
        Ok(())
    }
}

struct App(Option<Triangle>);

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.0 = Some(Triangle::new(events).expect("cannot start"));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.0) {
            (WindowEvent::RedrawRequested, Some(triangle)) => triangle.draw().expect("cannot draw"),
            (WindowEvent::CloseRequested, _) => {
                self.0 = None;
                events.exit();
            }
            _ => {}
        }
    }
}

fn main() -> Result<()> {
    Ok(EventLoop::new()?.run_app(&mut App(None))?)
}
