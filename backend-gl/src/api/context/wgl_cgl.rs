//! The system's own way to GL, from glutin: WGL on Windows and CGL on macOS.

use super::CurrentGuard;
#[cfg(windows)]
use super::hidden_window::HiddenWindow;
use super::native::{NativeContext, NativeSurface, raw_window};
use glutin::config::{Api, ColorBufferType, Config, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, GlProfile, PossiblyCurrentContext, Robustness, Version};
use glutin::display::{Display, DisplayApiPreference, GetGlDisplay};
use glutin::error::ErrorKind;
use glutin::prelude::*;
use glutin::surface::{SurfaceAttributesBuilder, SwapInterval, WindowSurface};
use raw_window_handle::RawWindowHandle;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::num::NonZeroU32;
use std::rc::Rc;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, OpenOptions, WindowConfig};
use tercet_renderer_core::{BackendKind, PresentMode, WindowHandle};

/// There is one driver.
pub(super) fn contexts(
    kind: BackendKind,
    options: &OpenOptions,
) -> impl Iterator<Item = BackendResult<Box<dyn NativeContext>>> {
    std::iter::once_with(move || Ok(Box::new(Rc::new(Context::new(kind, options)?)) as Box<dyn NativeContext>))
}

struct Context {
    context: PossiblyCurrentContext,
    config: Config,
    /// The surface that the context draws to. glutin's own answer panics on macOS when there is none.
    surface: Cell<*const Surface>,
    /// What the context draws to when it shows no window.
    #[cfg(windows)]
    idle: (glutin::surface::Surface<WindowSurface>, HiddenWindow),
    /// The window that its config was chosen for.
    #[cfg_attr(windows, expect(dead_code, reason = "it only keeps the window alive"))]
    window: Option<Arc<dyn WindowHandle>>,
}

struct Surface {
    surface: glutin::surface::Surface<WindowSurface>,
    context: Rc<Context>,
}

impl Context {
    fn new(kind: BackendKind, options: &OpenOptions) -> BackendResult<Self> {
        let window = options.window.as_deref().map(raw_window).transpose()?;
        #[cfg(windows)]
        let hidden = HiddenWindow::new()?;
        #[cfg(windows)]
        let (handle, preference, window) = (
            raw_window_handle::WindowsDisplayHandle::new(),
            DisplayApiPreference::Wgl(Some(hidden.handle())),
            window.or(Some(hidden.handle())),
        );
        #[cfg(target_os = "macos")]
        let (handle, preference) = (raw_window_handle::AppKitDisplayHandle::new(), DisplayApiPreference::Cgl);
        // SAFETY: the handle is empty, and the hidden window is alive.
        let display = unsafe { Display::new(handle.into(), preference) }.map_err(failure)?;

        let (api, version) = match kind {
            BackendKind::Gles2 => (Api::GLES2, ContextApi::Gles(Some(Version::new(2, 0)))),
            BackendKind::Gles3 => (Api::GLES3, ContextApi::Gles(Some(Version::new(3, 0)))),
            _ => (Api::OPENGL, ContextApi::OpenGl(Some(Version::new(3, 3)))),
        };
        let template = ConfigTemplateBuilder::new().with_api(api).with_alpha_size(0);
        let template = template.with_depth_size(0).with_stencil_size(0);
        let template = match window {
            Some(window) => template.compatible_with_native_window(window),
            None => template.with_surface_type(ConfigSurfaceTypes::PBUFFER),
        };
        // SAFETY: the window, if any, is alive.
        let configs = unsafe { display.find_configs(template.build()) }.map_err(failure)?;
        let plainest = |config: &Config| {
            let is_deep = config.color_buffer_type() != Some(ColorBufferType::Rgb { r_size: 8, g_size: 8, b_size: 8 });
            (is_deep, config.num_samples(), config.alpha_size(), config.depth_size())
        };
        let config =
            configs.min_by_key(plainest).ok_or_else(|| BackendError::Driver(format!("the driver has no {kind}")))?;

        let attributes = ContextAttributesBuilder::new().with_context_api(version).with_debug(options.validation);
        let attributes = if kind == BackendKind::Gl3 { attributes.with_profile(GlProfile::Core) } else { attributes };
        // SAFETY: as above.
        let create = |robustness| unsafe {
            display.create_context(&config, &attributes.clone().with_robustness(robustness).build(window))
        };
        // Only a robust context says when it is lost, but not every driver has one.
        let context =
            create(Robustness::RobustLoseContextOnReset).or_else(|_| create(Robustness::NotRobust)).map_err(failure)?;
        Ok(Self {
            context: context.treat_as_possibly_current(),
            surface: Cell::new(std::ptr::null()),
            // SAFETY: the surface is dropped before the window.
            #[cfg(windows)]
            idle: (unsafe { window_surface(&config, hidden.handle(), [1, 1]) }?, hidden),
            config,
            window: options.window.clone(),
        })
    }

    #[cfg(windows)]
    fn make_current_without_surface(&self) -> BackendResult {
        self.surface.set(std::ptr::null());
        self.context.make_current(&self.idle.0).map_err(failure)
    }

    /// glutin's call waits for the main thread's event loop, which a program without a window need not have.
    #[cfg(target_os = "macos")]
    fn make_current_without_surface(&self) -> BackendResult {
        use glutin::context::{AsRawContext, RawContext};
        let PossiblyCurrentContext::Cgl(context) = &self.context;
        if !self.surface.replace(std::ptr::null()).is_null() {
            return context.make_current_surfaceless().map_err(failure);
        }
        let RawContext::Cgl(raw) = context.raw_context();
        // SAFETY: it is a live `NSOpenGLContext`, which any thread may make current.
        unsafe { objc2::msg_send![raw.cast::<objc2::runtime::AnyObject>(), makeCurrentContext] }
        Ok(())
    }
}

impl NativeContext for Rc<Context> {
    fn address(&self, name: &CStr) -> *const c_void {
        self.config.display().get_proc_address(name)
    }

    fn enter(&self) -> BackendResult<CurrentGuard> {
        if !self.context.is_current() {
            self.make_current_without_surface()?;
        }
        Ok(CurrentGuard::default())
    }

    unsafe fn create_surface(&self, window: RawWindowHandle, size: [u32; 2]) -> BackendResult<Box<dyn NativeSurface>> {
        // SAFETY: by the caller.
        let surface = unsafe { window_surface(&self.config, window, size) }?;
        Ok(Box::new(Surface { surface, context: self.clone() }))
    }
}

/// # Safety
/// The window outlives the surface.
unsafe fn window_surface(
    config: &Config,
    window: RawWindowHandle,
    size: [u32; 2],
) -> BackendResult<glutin::surface::Surface<WindowSurface>> {
    let [width, height] = non_zero(size);
    let attributes = SurfaceAttributesBuilder::<WindowSurface>::new().with_srgb(Some(false));
    // SAFETY: by the caller.
    unsafe { config.display().create_window_surface(config, &attributes.build(window, width, height)) }.map_err(failure)
}

impl Drop for Context {
    /// A context that is current outlives its deletion, and with it all its objects.
    fn drop(&mut self) {
        if !self.context.is_current() {
            return;
        }
        #[cfg(target_os = "macos")]
        if self.window.is_none() {
            // SAFETY: it takes no arguments, and unlike glutin's call does not wait for the main thread.
            return unsafe { objc2::msg_send![objc2::class!(NSOpenGLContext), clearCurrentContext] };
        }
        let _ = self.context.make_not_current_in_place();
    }
}

impl NativeSurface for Surface {
    fn configure(&self, config: WindowConfig) -> BackendResult {
        self.make_current()?;
        let (context, [width, height]) = (&self.context.context, non_zero(config.size));
        self.surface.resize(context, width, height);
        let is_immediate = config.present_mode == PresentMode::Immediate;
        let interval = if is_immediate { SwapInterval::DontWait } else { SwapInterval::Wait(NonZeroU32::MIN) };
        if let Err(error) = self.surface.set_swap_interval(context, interval) {
            log::debug!("the window keeps its present mode: {error}");
        }
        Ok(())
    }

    fn make_current(&self) -> BackendResult<Option<[u32; 2]>> {
        if !std::ptr::eq(self.context.surface.get(), self) {
            self.context.context.make_current(&self.surface).map_err(failure)?;
            self.context.surface.set(self);
        }
        Ok(self.surface.width().zip(self.surface.height()).map(Into::into))
    }

    fn swap(&self) -> BackendResult {
        self.surface.swap_buffers(&self.context.context).map_err(failure)
    }
}

impl Drop for Surface {
    /// A surface that is current would outlive its window.
    fn drop(&mut self) {
        if std::ptr::eq(self.context.surface.get(), self) {
            let _ = self.context.make_current_without_surface();
        }
    }
}

fn non_zero(size: [u32; 2]) -> [NonZeroU32; 2] {
    size.map(|edge| NonZeroU32::new(edge).unwrap_or(NonZeroU32::MIN))
}

fn failure(error: glutin::error::Error) -> BackendError {
    match error.error_kind() {
        ErrorKind::OutOfMemory => BackendError::OutOfMemory,
        ErrorKind::ContextLost => BackendError::DeviceLost,
        ErrorKind::BadSurface | ErrorKind::BadCurrentSurface | ErrorKind::BadNativeWindow => BackendError::SurfaceLost,
        _ => BackendError::Driver(error.to_string()),
    }
}
