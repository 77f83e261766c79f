//! Contexts and window surfaces from glutin.

use super::{Driver, Extras, loader, platform};
use glutin::config::{Api, Config, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, GlProfile, PossiblyCurrentContext, Robustness, Version};
use glutin::display::Display;
use glutin::error::ErrorKind;
use glutin::prelude::*;
use glutin::surface::{PbufferSurface, SurfaceAttributesBuilder, SwapInterval, WindowSurface};
use raw_window_handle::{RawWindowHandle, XcbWindowHandle};
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};
use tercet_renderer_core::backend::{BackendError, BackendResult, OpenOptions, WindowConfig};
use tercet_renderer_core::{BackendKind, PresentMode, WindowHandle};

/// The EGL display of each open connection, once for each of its users. Holding the lock also keeps two threads from
/// starting a driver at once.
static CONNECTIONS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// A display, and the window whose connection it borrows.
///
/// `eglTerminate` ends a display for everyone, so one without a window is never ended. One with a window must be, by
/// its last user, because its connection may close and another open at the same address.
struct Connection {
    display: Display,
    window: Option<Arc<dyn WindowHandle>>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        let Some(identity) = platform::shared_identity(&self.display) else { return };
        let mut users = CONNECTIONS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(position) = users.iter().position(|&user| user == identity) {
            users.swap_remove(position);
        }
        if self.window.is_some() && !users.contains(&identity) {
            // SAFETY: this was its last user, whose context and surfaces are gone.
            unsafe { platform::terminate(self.display.clone()) }
        }
    }
}

fn connections(window: Option<&Arc<dyn WindowHandle>>) -> Vec<BackendResult<Connection>> {
    let mut users = CONNECTIONS.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(window) = window else {
        let displays = platform::headless_displays();
        // On Android and Windows this is also the display of every window.
        users.extend(displays.iter().flatten().filter_map(platform::shared_identity));
        let connect = |display| Connection { display, window: None };
        return displays.into_iter().map(|display| display.map(connect).map_err(failure)).collect();
    };
    let mut connect = || {
        let handle = window.display_handle().map_err(|error| BackendError::Driver(error.to_string()))?;
        // SAFETY: the connection keeps the window alive, and the window its display.
        let display = unsafe { platform::display(handle.as_raw(), Some(raw(&**window)?)) }.map_err(failure)?;
        users.extend(platform::shared_identity(&display));
        Ok(Connection { display, window: Some(window.clone()) })
    };
    vec![connect()]
}

/// A context on each GPU that the options allow, made as the iterator advances.
pub(crate) fn candidates(kind: BackendKind, options: &OpenOptions) -> impl Iterator<Item = BackendResult<Context>> {
    let connections = connections(options.window.as_ref()).into_iter();
    connections.map(move |connection| Context::new(kind, connection?, options.validation))
}

pub(crate) struct Context {
    context: PossiblyCurrentContext,
    /// For drivers that cannot be current without a surface.
    pbuffer: Option<glutin::surface::Surface<PbufferSurface>>,
    config: Config,
    connection: Connection,
}

pub(crate) struct Surface {
    surface: glutin::surface::Surface<WindowSurface>,
    _window: Arc<dyn WindowHandle>,
}

impl Context {
    fn new(kind: BackendKind, connection: Connection, debug: bool) -> BackendResult<Self> {
        let (api, version) = match kind {
            BackendKind::Gles2 => (Api::GLES2, ContextApi::Gles(Some(Version::new(2, 0)))),
            BackendKind::Gles3 => (Api::GLES3, ContextApi::Gles(Some(Version::new(3, 0)))),
            _ => (Api::OPENGL, ContextApi::OpenGl(Some(Version::new(3, 3)))),
        };
        let display = &connection.display;
        let window = connection.window.as_deref().map(raw).transpose()?;
        let template = ConfigTemplateBuilder::new().with_api(api).with_alpha_size(0);
        let template = template.with_depth_size(0).with_stencil_size(0);
        let template = match window {
            // An XCB handle need not name its visual, and glutin would then find nothing compatible.
            Some(RawWindowHandle::Xcb(XcbWindowHandle { visual_id: None, .. })) => template,
            Some(window) => template.compatible_with_native_window(window),
            None => template.with_surface_type(ConfigSurfaceTypes::PBUFFER),
        };
        // SAFETY: the window, if any, is alive.
        let configs = unsafe { display.find_configs(template.build()) }.map_err(failure)?;
        let plainest = |config: &Config| {
            let deep = config.color_buffer_type()
                != Some(glutin::config::ColorBufferType::Rgb { r_size: 8, g_size: 8, b_size: 8 });
            (deep, config.num_samples(), config.alpha_size(), config.depth_size())
        };
        let config =
            configs.min_by_key(plainest).ok_or_else(|| BackendError::Driver(format!("the driver has no {kind}")))?;

        let attributes = ContextAttributesBuilder::new().with_context_api(version).with_debug(debug);
        let attributes = if kind == BackendKind::Gl3 { attributes.with_profile(GlProfile::Core) } else { attributes };
        // SAFETY: as above.
        let create = |robustness| unsafe {
            display.create_context(&config, &attributes.clone().with_robustness(robustness).build(window))
        };
        // Only a robust context says when it is lost, but not every driver has one.
        let context =
            create(Robustness::RobustLoseContextOnReset).or_else(|_| create(Robustness::NotRobust)).map_err(failure)?;
        let context = context.treat_as_possibly_current();
        let mut pbuffer = None;
        if platform::make_current_surfaceless(&context).is_err() {
            let attributes = SurfaceAttributesBuilder::<PbufferSurface>::new().build(NonZeroU32::MIN, NonZeroU32::MIN);
            // SAFETY: a pbuffer borrows nothing.
            pbuffer = Some(unsafe { display.create_pbuffer_surface(&config, &attributes) }.map_err(failure)?);
        }
        Ok(Self { context, pbuffer, config, connection })
    }

    /// Makes the context current and loads its functions.
    pub fn load(&self, kind: BackendKind, no_extensions: bool) -> BackendResult<(glow::Context, Extras, Driver)> {
        self.enter()?;
        // SAFETY: the context is current, and is this display's.
        unsafe { loader::load(kind, no_extensions, |name| self.connection.display.get_proc_address(name)) }
    }

    /// Another device, or another library, may have made its own context current since the last call.
    pub fn enter(&self) -> BackendResult {
        if self.context.is_current() { Ok(()) } else { self.leave_surface() }
    }

    /// Makes the context current with no window, so that any surface can go.
    pub fn leave_surface(&self) -> BackendResult {
        match &self.pbuffer {
            Some(pbuffer) => self.context.make_current(pbuffer),
            None => platform::make_current_surfaceless(&self.context),
        }
        .map_err(failure)
    }

    pub fn create_surface(&self, window: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult<Surface> {
        if self.connection.window.is_none() {
            let why = "a GL device opened without a window cannot present; open the device with its first window";
            return Err(BackendError::Unsupported(why.into()));
        }
        let [width, height] = non_zero(config.size);
        let attributes = SurfaceAttributesBuilder::<WindowSurface>::new().with_srgb(Some(false));
        let attributes = attributes.build(raw(&*window)?, width, height);
        // SAFETY: the surface keeps the window alive.
        let surface = unsafe { self.connection.display.create_window_surface(&self.config, &attributes) };
        let surface = Surface { surface: surface.map_err(failure)?, _window: window };
        self.configure(&surface, config)?;
        Ok(surface)
    }

    pub fn configure(&self, surface: &Surface, config: WindowConfig) -> BackendResult {
        self.draw_to(surface)?;
        let [width, height] = non_zero(config.size);
        surface.surface.resize(&self.context, width, height);
        let immediate = config.present_mode == PresentMode::Immediate;
        let interval = if immediate { SwapInterval::DontWait } else { SwapInterval::Wait(NonZeroU32::MIN) };
        if let Err(error) = surface.surface.set_swap_interval(&self.context, interval) {
            log::debug!("the window keeps its present mode: {error}");
        }
        Ok(())
    }

    /// Makes the surface the default framebuffer, and gives its size if it knows it.
    pub fn draw_to(&self, Surface { surface, .. }: &Surface) -> BackendResult<Option<[u32; 2]>> {
        if !self.context.is_current() || !surface.is_current(&self.context) {
            self.context.make_current(surface).map_err(failure)?;
        }
        Ok(surface.width().zip(surface.height()).map(Into::into))
    }

    pub fn swap(&self, surface: &Surface) -> BackendResult {
        surface.surface.swap_buffers(&self.context).map_err(failure)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // A context that is current outlives its deletion, and with it all its objects.
        if self.context.is_current() {
            let _ = self.context.make_not_current_in_place();
        }
    }
}

fn raw(window: &dyn WindowHandle) -> BackendResult<RawWindowHandle> {
    let handle = window.window_handle().map_err(|error| BackendError::Driver(error.to_string()))?;
    Ok(handle.as_raw())
}

fn non_zero(size: [u32; 2]) -> [NonZeroU32; 2] {
    size.map(|edge| NonZeroU32::new(edge).unwrap_or(NonZeroU32::MIN))
}

fn failure(error: glutin::error::Error) -> BackendError {
    match error.error_kind() {
        ErrorKind::OutOfMemory => BackendError::OutOfMemory,
        ErrorKind::ContextLost => BackendError::DeviceLost,
        ErrorKind::BadSurface | ErrorKind::BadCurrentSurface | ErrorKind::BadNativeWindow => BackendError::SurfaceLost,
        ErrorKind::NotFound => BackendError::Driver("the GL library (libEGL) was not found".into()),
        _ => BackendError::Driver(error.to_string()),
    }
}
