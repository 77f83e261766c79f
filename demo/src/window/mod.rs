//! The window: its events, and the device that presents to it.

mod difference;
mod orbit;
mod panel;
mod viewer;
mod wording;

pub use wording::{api_name, explain};

use crate::Entry;
use anyhow::{Error, Result};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use tercet::{BackendKind, Device, DeviceDesc, ErrorKind, OpenError, PassDesc, Setting, WindowDesc};
use tercet_ui::Painter;
use viewer::{Gpu, Request, Viewer};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::window::{Window, WindowAttributes, WindowId};

/// What the window first shows.
pub struct Start {
    /// How to open a device. It names no backend and no window.
    pub device: DeviceDesc,
    pub backend: Option<BackendKind>,
    pub scene: &'static Entry,
    /// In pixels.
    pub size: [u32; 2],
    /// A moment at which to start paused.
    pub time: Option<f64>,
    pub preset: Option<String>,
    pub settings: Vec<Setting>,
}

/// What the panel is set to: enough to start another window that shows the same.
#[derive(PartialEq)]
pub struct Choices {
    pub scene: &'static str,
    /// None while the user has left the choice to Tercet.
    pub backend: Option<BackendKind>,
    pub compared: Option<BackendKind>,
    /// The moment at which it is paused.
    pub time: Option<f64>,
    /// The parameters that differ from the scene's own.
    pub settings: Vec<Setting>,
}

/// What differs between a desktop and a browser.
pub trait Host {
    /// Whether a window can pass from one backend to another. If not, each device gets a new one.
    fn reuses_windows(&self) -> bool {
        !cfg!(any(windows, target_family = "wasm"))
    }

    fn window_attributes(&self, attributes: WindowAttributes) -> WindowAttributes {
        attributes
    }

    /// Each device gets its own.
    fn new_context(&self) -> egui::Context {
        egui::Context::default()
    }

    /// Called when the user has changed something in the panel.
    fn follow(&mut self, _choices: &Choices) {}

    /// Swaps in shaders that were saved. For each, it gives the material's name or the compiler's message.
    fn reload_shaders(&mut self, _device: &mut Device) -> Vec<Result<String, String>> {
        Vec::new()
    }

    /// Gives another device all the shaders that have been reloaded so far.
    fn catch_up(&mut self, _device: &mut Device) -> Result<()> {
        Ok(())
    }
}

/// A device that is being opened. It is asked once a frame, so it needs no executor.
struct Opening(Pin<Box<dyn Future<Output = Result<Device, OpenError>>>>);

impl Opening {
    fn new(desc: DeviceDesc) -> Self {
        Self(Box::pin(tercet::open_async(desc)))
    }

    fn poll(&mut self) -> Poll<Result<Device, OpenError>> {
        self.0.as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }
}

enum DeviceState {
    Closed,
    Opening(Opening),
    Open(Box<Screen>),
}

/// Everything that lasts only as long as one device.
struct Screen {
    gpu: Gpu,
    painter: Painter,
    input: egui_winit::State,
}

/// The demo, for winit's event loop to run.
pub struct App<H> {
    host: H,
    size: [u32; 2],
    viewer: Viewer,
    state: DeviceState,
    window: Option<Arc<Window>>,
    title: String,
    /// The backend that the user last asked for, which may not work.
    wanted: Option<BackendKind>,
    /// As of the last frame.
    choices: Option<Choices>,
    /// The backend that last drew, to go back to if another fails.
    working: Option<BackendKind>,
    /// Which groups are open and where the panel is scrolled, kept while the device changes.
    layout: Option<egui::Memory>,
    failure: Option<Error>,
}

impl<H: Host> App<H> {
    pub fn new(start: Start, host: H) -> Self {
        Self {
            host,
            size: start.size,
            wanted: start.backend,
            choices: None,
            viewer: Viewer::new(start),
            state: DeviceState::Closed,
            window: None,
            title: String::new(),
            working: None,
            layout: None,
            failure: None,
        }
    }

    /// Shows this backend's picture beside the window's own.
    pub fn compare_with(&mut self, backend: Option<BackendKind>) {
        self.viewer.compare_with(backend);
    }

    /// Why it closed, if the user did not ask it to.
    pub fn outcome(self) -> Result<()> {
        self.failure.map_or(Ok(()), Err)
    }

    fn open(&mut self, events: &ActiveEventLoop, backend: Option<BackendKind>) -> Result<()> {
        // A window has one surface at a time, so the old device goes first.
        if let DeviceState::Open(screen) = std::mem::replace(&mut self.state, DeviceState::Closed) {
            self.layout = Some(screen.input.egui_ctx().memory(Clone::clone));
        }
        let window = match self.window.take().filter(|_| self.host.reuses_windows()) {
            Some(window) => window,
            None => {
                let attributes = Window::default_attributes().with_inner_size(PhysicalSize::<u32>::from(self.size));
                self.title.clear();
                Arc::new(events.create_window(self.host.window_attributes(attributes.with_title("Tercet")))?)
            }
        };
        let PhysicalSize { width, height } = window.inner_size();
        let desc = self.viewer.device_desc(backend).window(WindowDesc::new(window.clone(), width, height));
        self.state = DeviceState::Opening(Opening::new(desc));
        window.request_redraw();
        self.window = Some(window);
        Ok(())
    }

    fn screen(&mut self, mut device: Device, window: &Window) -> Result<Screen> {
        self.host.catch_up(&mut device)?;
        let context = self.host.new_context();
        context.set_theme(egui::Theme::Dark);
        // egui times a press by the frames that see it, so where they are slow a tap would be too long for a click.
        context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
        if let Some(layout) = &self.layout {
            context.memory_mut(|memory| memory.data = layout.data.clone());
        }
        let scale = window.scale_factor() as f32;
        let largest = device.caps().limits.texture_size as usize;
        let input = egui_winit::State::new(context, egui::ViewportId::ROOT, window, Some(scale), None, Some(largest));
        let format = device.window_format();
        Ok(Screen { painter: Painter::new(&mut device, format)?, gpu: Gpu::new(device)?, input })
    }

    fn redraw(&mut self, events: &ActiveEventLoop, window: &Window) -> Result<()> {
        window.request_redraw();
        if let DeviceState::Opening(opening) = &mut self.state {
            let Poll::Ready(opened) = opening.poll() else { return Ok(()) };
            match opened.map_err(Error::from).and_then(|device| self.screen(device, window)) {
                Ok(screen) => self.state = DeviceState::Open(Box::new(screen)),
                Err(error) => return self.replace_missing(events, error),
            }
        }
        // A new canvas has no size until the browser has laid it out. egui would take it for 10,000 points each way, and
        // the scene would be drawn at the GPU's largest size.
        let PhysicalSize { width, height } = window.inner_size();
        if width == 0 || height == 0 {
            return Ok(());
        }
        let DeviceState::Open(screen) = &mut self.state else { return Ok(()) };
        let backend = screen.gpu.device.caps().backend();
        let request = match screen.draw(window, &mut self.viewer, &mut self.host) {
            Ok(request) => request,
            Err(error) if self.working != Some(backend) || is_loss(&error) => return self.fall_back(events, error),
            Err(error) => return Err(error),
        };
        self.working = Some(backend);
        self.tell_host(backend);
        let title = self.viewer.title(backend);
        if title != self.title {
            window.set_title(&title);
            self.title = title;
        }
        match request {
            Some(Request::Backend(backend)) => {
                self.wanted = Some(backend);
                self.open(events, Some(backend))?;
            }
            // A page has nothing to quit to.
            Some(Request::Quit) if !cfg!(target_family = "wasm") => events.exit(),
            _ => {}
        }
        Ok(())
    }

    fn tell_host(&mut self, backend: BackendKind) {
        let earlier = self.choices.take();
        let chosen = self.wanted.filter(|&wanted| wanted == backend);
        let choices = self.viewer.choices(chosen.or_else(|| earlier.as_ref()?.backend));
        if earlier.is_some_and(|earlier| earlier != choices) {
            self.host.follow(&choices);
        }
        self.choices = Some(choices);
    }

    /// Goes on without a backend that did not open.
    fn replace_missing(&mut self, events: &ActiveEventLoop, error: Error) -> Result<()> {
        let missing = self.wanted.take();
        self.viewer.missing.extend(missing);
        // A link may come from a browser that has more APIs than this one.
        if cfg!(target_family = "wasm") && missing.is_some() && self.working.is_none() {
            self.viewer.report(&error);
            return self.open(events, None);
        }
        self.fall_back(events, error)
    }

    /// Opens the backend that last worked, and shows `error` there.
    fn fall_back(&mut self, events: &ActiveEventLoop, error: Error) -> Result<()> {
        let Some(backend) = self.working.take() else { return Err(error) };
        self.viewer.report(&error);
        self.open(events, Some(backend))
    }

    fn check(&mut self, events: &ActiveEventLoop, result: Result<()>) {
        if let Err(error) = result {
            self.failure.get_or_insert(error);
            events.exit();
        }
    }
}

fn is_loss(error: &Error) -> bool {
    let kind = error.downcast_ref::<tercet::Error>().map(tercet::Error::kind);
    matches!(kind, Some(ErrorKind::DeviceLost | ErrorKind::SurfaceLost))
}

impl Screen {
    fn draw(&mut self, window: &Window, viewer: &mut Viewer, host: &mut dyn Host) -> Result<Option<Request>> {
        let PhysicalSize { width, height } = window.inner_size();
        let device = &mut self.gpu.device;
        device.resize_window(device.window()?, width, height)?;

        let context = self.input.egui_ctx().clone();
        let mut shown = Ok(None);
        let mut output = context.run_ui(self.input.take_egui_input(window), |ui| {
            // egui may lay a frame out twice, and then gives the input only to the first.
            let again = viewer.show(ui, &mut self.gpu, &mut self.painter, host);
            if matches!(shown, Ok(None)) {
                shown = again;
            }
        });
        self.input.handle_platform_output(window, std::mem::take(&mut output.platform_output));

        let device = &mut self.gpu.device;
        let presented = device.pass(PassDesc::window()).and_then(|mut pass| {
            self.painter.paint(device, &mut pass, &context, &mut output)?;
            device.submit([pass])
        });
        output.textures_delta.clear();
        presented?;
        shown
    }
}

impl<H: Host> ApplicationHandler for App<H> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if matches!(self.state, DeviceState::Closed) {
            let opened = self.open(events, self.working.or(self.wanted));
            self.check(events, opened);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let Some(window) = self.window.clone().filter(|window| window.id() == id) else { return };
        let is_repeat = matches!(&event, WindowEvent::KeyboardInput { event, .. } if event.repeat);
        // A key that is held repeats in the panel's fields, but is one shortcut.
        if let DeviceState::Open(screen) = &mut self.state
            && (!is_repeat || screen.input.egui_ctx().egui_wants_keyboard_input())
        {
            _ = screen.input.on_window_event(&window, &event);
        }
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::Resized(size) if size.width > 0 && size.height > 0 => self.size = size.into(),
            WindowEvent::RedrawRequested if !events.exiting() => {
                let drawn = self.redraw(events, &window);
                self.check(events, drawn);
            }
            _ => {}
        }
    }

    /// Devices must go while the display is still open.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.viewer.stop_comparing();
        self.state = DeviceState::Closed;
        self.window = None;
    }
}
