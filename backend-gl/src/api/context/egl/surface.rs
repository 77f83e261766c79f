//! An EGL window surface.

use super::context::Context;
use super::library::attribute_list;
use super::{config, wayland};
use crate::api::context::native::NativeSurface;
use glutin_egl_sys::egl::{
    self,
    types::{EGLConfig, EGLSurface},
};
use raw_window_handle::RawWindowHandle;
use std::cell::Cell;
use std::ffi::c_void;
use std::rc::Rc;
use tercet_renderer_core::PresentMode;
use tercet_renderer_core::backend::{BackendError, BackendResult, WindowConfig};

pub(super) struct Surface {
    /// Null if it could not be made again after a resize.
    raw: Cell<EGLSurface>,
    size: Cell<[u32; 2]>,
    swap_interval: Cell<i32>,
    /// Its config, and whether it encodes as sRGB.
    buffers: Cell<(EGLConfig, bool)>,
    window: RawWindowHandle,
    wayland: Option<wayland::Window>,
    context: Rc<Context>,
}

impl Surface {
    /// # Safety
    /// The window outlives the surface.
    pub unsafe fn new(
        context: Rc<Context>,
        config: EGLConfig,
        window: RawWindowHandle,
        size: [u32; 2],
    ) -> BackendResult<Self> {
        let wayland = match window {
            // SAFETY: by the caller.
            RawWindowHandle::Wayland(handle) => Some(unsafe { wayland::Window::new(handle.surface.as_ptr(), size) }?),
            _ => None,
        };
        let surface = Self {
            raw: Cell::new(egl::NO_SURFACE),
            size: Cell::new(size),
            swap_interval: Cell::new(1),
            buffers: Cell::new((config, false)),
            window,
            wayland,
            context,
        };
        surface.create()?;
        Ok(surface)
    }

    fn create(&self) -> BackendResult {
        let display = &self.context.display;
        let (egl, (config, is_srgb)) = (display.egl, self.buffers.get());
        let attributes = attribute_list(is_srgb.then_some([egl::GL_COLORSPACE, egl::GL_COLORSPACE_SRGB]).as_slice());
        // The platform call takes an X window by the address of its id, and the plain call by the id itself.
        let by_id = |id: usize, address: *const c_void| if display.is_platform { address } else { id as *const c_void };
        let native = match &self.window {
            RawWindowHandle::Xlib(handle) => by_id(handle.window as usize, (&raw const handle.window).cast()),
            RawWindowHandle::Xcb(handle) => by_id(handle.window.get() as usize, (&raw const handle.window).cast()),
            RawWindowHandle::Gbm(handle) => handle.gbm_surface.as_ptr(),
            RawWindowHandle::AndroidNdk(handle) => handle.a_native_window.as_ptr(),
            RawWindowHandle::OhosNdk(handle) => handle.native_window.as_ptr(),
            RawWindowHandle::Win32(handle) => handle.hwnd.get() as *const c_void,
            other => self
                .wayland
                .as_ref()
                .map(wayland::Window::native)
                .ok_or_else(|| BackendError::Unsupported(format!("EGL cannot draw to a window like {other:?}")))?,
        };
        // SAFETY: the window is alive, and the config is this display's.
        let raw = unsafe {
            if display.is_platform {
                egl.CreatePlatformWindowSurfaceEXT(display.raw, config, native.cast_mut(), attributes.as_ptr())
            } else {
                egl.CreateWindowSurface(display.raw, config, native as _, attributes.as_ptr())
            }
        };
        self.raw.set(egl.created("eglCreateWindowSurface", raw)?);
        Ok(())
    }

    fn destroy(&self) {
        let (context, raw) = (&self.context, self.raw.replace(egl::NO_SURFACE));
        if raw.is_null() {
            return;
        }
        // A surface that is current outlives its deletion, and keeps the window from taking another.
        if context.draws_to(raw) && context.leave_surface().is_err() {
            context.release();
        }
        // SAFETY: it is not used again.
        unsafe { context.display.egl.DestroySurface(context.display.raw, raw) };
    }

    /// It also makes the surface current.
    fn send_swap_interval(&self) -> BackendResult {
        self.make_current()?;
        let display = &self.context.display;
        // SAFETY: it takes no pointer.
        let result = unsafe { display.egl.SwapInterval(display.raw, self.swap_interval.get()) };
        if let Err(error) = display.egl.succeeded("eglSwapInterval", result) {
            log::debug!("the window keeps its present mode: {error}");
        }
        Ok(())
    }

    fn query(&self, name: u32) -> Option<u32> {
        let (display, mut value) = (&self.context.display, 0);
        // SAFETY: EGL checks the surface, and writes one number.
        unsafe { display.egl.QuerySurface(display.raw, self.raw.get(), name as i32, &mut value) };
        (value > 0).then_some(value as u32)
    }
}

impl NativeSurface for Surface {
    fn configure(&self, config: WindowConfig) -> BackendResult {
        // A surface need not follow its window before the next swap (EGL 1.5, section 3.10.1.1). A new one has to.
        if self.size.replace(config.size) != config.size {
            self.destroy();
            if let Some(wayland) = &self.wayland {
                wayland.resize(config.size);
            }
            self.create()?;
        }
        self.swap_interval.set(i32::from(config.present_mode != PresentMode::Immediate));
        self.send_swap_interval()
    }

    fn request_buffers(&self, is_srgb: bool, depth_bits: u32, has_stencil: bool) -> BackendResult<bool> {
        let (display, old) = (&self.context.display, self.buffers.get());
        let Some(config) = config::with_depth(display, old.0, depth_bits, has_stencil)? else { return Ok(false) };
        if is_srgb && !display.has("EGL_KHR_gl_colorspace") {
            return Ok(false);
        }
        if (config, is_srgb) != old {
            self.destroy();
            self.buffers.set((config, is_srgb));
            self.create()?;
            self.send_swap_interval()?;
        }
        Ok(true)
    }

    fn make_current(&self) -> BackendResult<Option<[u32; 2]>> {
        let raw = self.raw.get();
        if raw.is_null() {
            return Err(BackendError::SurfaceLost);
        }
        if !self.context.draws_to(raw) {
            self.context.make_current(raw)?;
        }
        Ok(self.query(egl::WIDTH).zip(self.query(egl::HEIGHT)).map(Into::into))
    }

    fn swap(&self) -> BackendResult {
        let display = &self.context.display;
        // SAFETY: EGL checks the surface.
        display.egl.succeeded("eglSwapBuffers", unsafe { display.egl.SwapBuffers(display.raw, self.raw.get()) })
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        self.destroy();
    }
}
