//! A context from the system's driver, through whichever of EGL, WGL and CGL gives one.

#[cfg(all(feature = "kms", target_os = "linux"))]
use super::egl::kms;
use super::{CurrentGuard, Driver, ExtraCalls, loader};
use raw_window_handle::RawWindowHandle;
use std::ffi::{CStr, c_void};
use tercet_renderer_core::backend::{BackendError, BackendResult, OpenOptions, WindowConfig};
use tercet_renderer_core::{BackendKind, WindowHandle};

/// A context of one of the three.
pub(super) trait NativeContext {
    /// Null for a function that the driver lacks.
    fn address(&self, name: &CStr) -> *const c_void;
    /// Another device, or another library, may have made its own context current since the last call.
    fn enter(&self) -> BackendResult<CurrentGuard>;
    /// The context is current.
    ///
    /// # Safety
    /// The window outlives the surface.
    unsafe fn create_surface(&self, window: RawWindowHandle, size: [u32; 2]) -> BackendResult<Box<dyn NativeSurface>>;
}

/// A window's default framebuffer. It keeps its context alive, and that is current in every call but `drop`.
pub(crate) trait NativeSurface {
    /// Sets the size and the present mode, in time for the next frame.
    fn configure(&self, config: WindowConfig) -> BackendResult;
    /// Makes it opaque RGB8 with these buffers, so that passes can draw to it, or gives false and leaves it as it is.
    /// After an error it is of no use.
    fn request_buffers(&self, _is_srgb: bool, _depth_bits: u32, _has_stencil: bool) -> BackendResult<bool> {
        Ok(false)
    }
    /// Makes it the default framebuffer, and gives its size if it knows it.
    fn make_current(&self) -> BackendResult<Option<[u32; 2]>>;
    fn swap(&self) -> BackendResult;
}

pub(crate) struct Context {
    native: Box<dyn NativeContext>,
    has_window: bool,
}

pub(crate) type Surface = Box<dyn NativeSurface>;

/// A context on each GPU and driver that the options allow, made as the iterator advances.
pub(crate) fn candidates(kind: BackendKind, options: &OpenOptions) -> impl Iterator<Item = BackendResult<Context>> {
    let contexts = std::iter::empty();
    #[cfg(any(windows, target_os = "macos"))]
    let contexts = contexts.chain(super::wgl_cgl::contexts(kind, options));
    // On Windows this is ANGLE, which has ES where the GPU's driver lacks it, or is Microsoft's OpenGL 1.1.
    #[cfg(not(target_os = "macos"))]
    let contexts = contexts.chain(super::egl::contexts(kind, options));
    contexts.map(|native| Ok(Context { native: native?, has_window: options.window.is_some() }))
}

impl Context {
    /// Loads the functions of the context, which is current.
    pub fn load(&self, kind: BackendKind, options: &OpenOptions) -> BackendResult<(glow::Context, ExtraCalls, Driver)> {
        let is_allowed = |extension: &str| !options.no_extensions && !options.overrides.hides(extension);
        // SAFETY: the addresses are this context's.
        unsafe { loader::load(kind, is_allowed, |name| self.native.address(name)) }
    }

    /// Makes the context current.
    pub fn enter(&self) -> BackendResult<CurrentGuard> {
        self.native.enter()
    }

    /// # Safety
    /// The window outlives the surface.
    pub unsafe fn create_surface(&self, window: &dyn WindowHandle, size: [u32; 2]) -> BackendResult<Surface> {
        if !self.has_window {
            let why = "a GL device opened without a window cannot present; open the device with its first window";
            return Err(BackendError::Unsupported(why.into()));
        }
        // SAFETY: by the caller.
        let create = |size| unsafe { self.native.create_surface(raw_window(window)?, size) };
        #[cfg(all(feature = "kms", target_os = "linux"))]
        if let Some(screen) = kms::Shared::of(window) {
            // SAFETY: by the caller.
            return Ok(Box::new(unsafe { kms::Scanout::new(screen, create) }?));
        }
        create(size)
    }
}

pub(super) fn raw_window(window: &dyn WindowHandle) -> BackendResult<RawWindowHandle> {
    let handle = window.window_handle().map_err(|error| BackendError::Driver(error.to_string()))?;
    Ok(handle.as_raw())
}

#[cfg(not(target_os = "macos"))]
pub(super) fn raw_display(window: &dyn WindowHandle) -> BackendResult<raw_window_handle::RawDisplayHandle> {
    let handle = window.display_handle().map_err(|error| BackendError::Driver(error.to_string()))?;
    Ok(handle.as_raw())
}
