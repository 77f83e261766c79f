//! Shows an example in a window, or draws one frame of it to a file.

use anyhow::{Context, Result};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;
use tercet::{Color, Device, DeviceDesc, Format, PassDesc, TextureDesc, WindowDesc};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

/// The format of the screen's colour.
pub const COLOR: Format = Format::Rgba8Srgb;
/// The format of the screen's depth.
pub const DEPTH: Format = Format::Depth24;
const BACKGROUND: Color = Color::new(0.02, 0.025, 0.04, 1.0);

pub trait Example {
    /// Submits one frame, which ends in a pass to `screen`.
    fn draw(&mut self, device: &mut Device, screen: PassDesc, seconds: f32) -> Result<()>;
}

/// A Tercet example. TERCET_BACKEND chooses the backend: gles2, gles3, gl3, wgpu or vulkan.
#[derive(clap::Parser)]
pub struct Options {
    /// Write one frame to this PNG, and open no window.
    #[arg(long)]
    out: Option<PathBuf>,
}

/// Runs the example that `create` makes, until its window is closed.
pub fn show<E: Example>(title: &str, options: Options, create: impl Fn(&mut Device) -> Result<E>) -> Result<()> {
    env_logger::init();
    if let Some(path) = options.out {
        let mut device = tercet::open(DeviceDesc::new())?;
        let target = picture(&mut device, [800, 600], create)?;
        let pixels = device.read_texture(target)?;
        return image::save_buffer(&path, &pixels, 800, 600, image::ColorType::Rgba8)
            .with_context(|| format!("cannot write {}", path.display()));
    }
    let mut app = App { title, create, start: Instant::now(), running: None, outcome: Ok(()) };
    EventLoop::new().context("there is no display; use --out to write a picture")?.run_app(&mut app)?;
    app.outcome
}

/// A new texture that holds the example's frame at one second.
pub fn picture<E: Example>(
    device: &mut Device,
    [width, height]: [u32; 2],
    create: impl Fn(&mut Device) -> Result<E>,
) -> Result<tercet::Texture> {
    let color = device.create_texture(TextureDesc::new("picture", COLOR, width, height).target())?;
    let depth = device.create_texture(TextureDesc::new("depth", DEPTH, width, height).target_only())?;
    create(device)?.draw(device, PassDesc::new("picture").color(color).depth(depth).clear(BACKGROUND), 1.0)?;
    Ok(color)
}

struct App<'a, E, F> {
    title: &'a str,
    create: F,
    start: Instant,
    running: Option<(Device, E, Arc<Window>)>,
    outcome: Result<()>,
}

impl<E: Example, F: Fn(&mut Device) -> Result<E>> App<'_, E, F> {
    fn resume(&mut self, events: &ActiveEventLoop) -> Result<()> {
        if let Some((device, ..)) = &mut self.running {
            return Ok(device.resume(device.window()?)?);
        }
        let window = Arc::new(events.create_window(Window::default_attributes().with_title(self.title))?);
        let size = window.inner_size();
        let desc = WindowDesc::new(window.clone(), size.width, size.height).srgb().depth(DEPTH);
        let mut device = tercet::open(DeviceDesc::new().window(desc))?;
        window.set_title(&format!("{} on {}", self.title, device.caps().backend()));
        let example = (self.create)(&mut device)?;
        self.running = Some((device, example, window));
        Ok(())
    }

    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let Some((device, example, window)) = &mut self.running else { return Ok(()) };
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::Resized(size) => device.resize_window(device.window()?, size.width, size.height)?,
            WindowEvent::RedrawRequested => {
                example.draw(device, PassDesc::window().clear(BACKGROUND), self.start.elapsed().as_secs_f32())?;
                window.request_redraw();
            }
            _ => {}
        }
        Ok(())
    }

    fn stop_on_error(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        if outcome.is_err() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl<E: Example, F: Fn(&mut Device) -> Result<E>> ApplicationHandler for App<'_, E, F> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let outcome = self.resume(events);
        self.stop_on_error(events, outcome);
    }

    fn suspended(&mut self, events: &ActiveEventLoop) {
        let outcome = self.running.as_mut().map_or(Ok(()), |(device, ..)| device.suspend(device.window()?));
        self.stop_on_error(events, outcome.map_err(Into::into));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let outcome = self.handle(events, event);
        self.stop_on_error(events, outcome);
    }

    /// A GL display must be closed while the event loop's connection is open.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.running = None;
    }
}
