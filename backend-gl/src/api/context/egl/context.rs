//! An EGL context, and making it current.

use super::display::Display;
use super::library::{attribute_list, client_library, function};
use super::surface::Surface;
use super::{GlxGuard, config};
use crate::api::context::CurrentGuard;
use crate::api::context::native::{NativeContext, NativeSurface, raw_window};
use glutin_egl_sys::egl::{
    self,
    types::{EGLConfig, EGLContext, EGLSurface},
};
use libloading::Library;
use raw_window_handle::RawWindowHandle;
use std::ffi::{CStr, c_void};
use std::rc::Rc;
use tercet_renderer_core::BackendKind;
use tercet_renderer_core::backend::BackendResult;

pub(super) struct Context {
    raw: EGLContext,
    kind: BackendKind,
    /// What its windows must all use. Null if each may have its own.
    config: EGLConfig,
    /// A pbuffer, for drivers that cannot be current without a surface.
    idle_surface: EGLSurface,
    /// Where the core functions are, if `eglGetProcAddress` does not know them.
    core: Option<&'static Library>,
    pub display: Display,
}

impl Context {
    pub fn new(kind: BackendKind, display: Display, debug: bool) -> BackendResult<Self> {
        let egl = display.egl;
        let _glx = GlxGuard::new(egl);
        let window = display.window.as_deref().map(raw_window).transpose()?;
        let chosen = config::choose(&display, kind, window)?;
        let has_free_windows = window.is_some() && display.has("EGL_KHR_no_config_context");
        let config = if has_free_windows { std::ptr::null() } else { chosen };

        // SAFETY: it takes a constant.
        egl.succeeded("eglBindAPI", unsafe { egl.BindAPI(api(kind)) })?;
        let create = |attributes: Vec<[u32; 2]>| {
            // SAFETY: the config is null or this display's.
            unsafe { egl.CreateContext(display.raw, config, egl::NO_CONTEXT, attribute_list(&attributes).as_ptr()) }
        };
        let raw = attempts(&display, kind, debug).map(create).find(|raw| !raw.is_null());
        let raw = raw.ok_or_else(|| egl.failure("eglCreateContext"))?;
        let mut context = Self { raw, kind, config, idle_surface: egl::NO_SURFACE, core: None, display };

        // Even with the extension, an ES 2 driver may refuse.
        if !context.display.has("EGL_KHR_surfaceless_context") || context.leave_surface().is_err() {
            let size = attribute_list(&[[egl::WIDTH, 1], [egl::HEIGHT, 1]]);
            // SAFETY: the config is this display's.
            let pbuffer = unsafe { egl.CreatePbufferSurface(context.display.raw, chosen, size.as_ptr()) };
            context.idle_surface = egl.created("eglCreatePbufferSurface", pbuffer)?;
        }
        if !context.knows_core_functions() {
            context.core = client_library(kind);
        }
        Ok(context)
    }

    /// Before EGL 1.5, `eglGetProcAddress` may give anything for a core function (EGL 1.4, section 3.10).
    fn knows_core_functions(&self) -> bool {
        let extensions = ["EGL_KHR_get_all_proc_addresses", "EGL_KHR_client_get_all_proc_addresses"];
        let is_promised = self.display.version >= (1, 5) || extensions.iter().any(|name| self.display.has(name));
        is_promised && !self.ask_egl(c"glGetString").is_null()
    }

    fn ask_egl(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name ends in a zero.
        unsafe { self.display.egl.GetProcAddress(name.as_ptr()) }.cast()
    }

    fn is_current(&self) -> bool {
        // SAFETY: neither touches memory. EGL 1.4 has a current context for each API.
        unsafe {
            self.display.egl.BindAPI(api(self.kind));
            self.display.egl.GetCurrentContext() == self.raw
        }
    }

    pub fn draws_to(&self, surface: EGLSurface) -> bool {
        // SAFETY: it takes a constant.
        self.is_current() && unsafe { self.display.egl.GetCurrentSurface(egl::DRAW as i32) } == surface
    }

    pub fn make_current(&self, surface: EGLSurface) -> BackendResult {
        let egl = self.display.egl;
        // SAFETY: EGL checks the handles.
        egl.succeeded("eglMakeCurrent", unsafe { egl.MakeCurrent(self.display.raw, surface, surface, self.raw) })
    }

    /// Makes the context current with no window.
    pub fn leave_surface(&self) -> BackendResult {
        self.make_current(self.idle_surface)
    }

    /// Leaves the thread with no context.
    pub fn release(&self) {
        // SAFETY: EGL checks the display.
        unsafe { self.display.egl.MakeCurrent(self.display.raw, egl::NO_SURFACE, egl::NO_SURFACE, egl::NO_CONTEXT) };
    }
}

impl NativeContext for Rc<Context> {
    fn address(&self, name: &CStr) -> *const c_void {
        // SAFETY: the address is only passed on.
        let exported = self.core.and_then(|library| unsafe { function(library, name.to_str().ok()?) });
        exported.unwrap_or_else(|| self.ask_egl(name))
    }

    fn enter(&self) -> BackendResult<CurrentGuard> {
        if self.is_current() {
            return Ok(CurrentGuard::default());
        }
        let guard = CurrentGuard { _glx: GlxGuard::new(self.display.egl) };
        self.leave_surface()?;
        Ok(guard)
    }

    unsafe fn create_surface(&self, window: RawWindowHandle, size: [u32; 2]) -> BackendResult<Box<dyn NativeSurface>> {
        let own_config = config::choose(&self.display, self.kind, Some(window))?;
        let config = if self.config.is_null() { own_config } else { self.config };
        // SAFETY: by the caller.
        Ok(Box::new(unsafe { Surface::new(self.clone(), config, window, size) }?))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // A context that is current outlives its deletion, and with it all its objects.
        if self.is_current() {
            self.release();
        }
        let Display { egl, raw: display, .. } = self.display;
        let _glx = GlxGuard::new(egl);
        // SAFETY: both are this context's own, and are not used again.
        unsafe {
            if !self.idle_surface.is_null() {
                egl.DestroySurface(display, self.idle_surface);
            }
            egl.DestroyContext(display, self.raw);
        }
    }
}

fn api(kind: BackendKind) -> u32 {
    if kind == BackendKind::Gl3 { egl::OPENGL_API } else { egl::OPENGL_ES_API }
}

/// The attributes to try, best first. Only a robust context says when it is lost, but not every driver has one.
fn attempts(display: &Display, kind: BackendKind, debug: bool) -> impl Iterator<Item = Vec<[u32; 2]>> {
    let is_desktop = kind == BackendKind::Gl3;
    let mut always = Vec::new();
    let mut robustness = Vec::new();
    if !is_desktop {
        always.push([egl::CONTEXT_CLIENT_VERSION, if kind == BackendKind::Gles2 { 2 } else { 3 }]);
        // `EGL_KHR_create_context` has attributes for this too, but forbids them for ES.
        if display.has("EGL_EXT_create_context_robustness") {
            robustness.push([egl::CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT, egl::LOSE_CONTEXT_ON_RESET]);
            robustness.push([egl::CONTEXT_OPENGL_ROBUST_ACCESS_EXT, egl::TRUE]);
        }
    } else if display.takes_context_attributes() {
        always.extend([[egl::CONTEXT_MAJOR_VERSION, 3], [egl::CONTEXT_MINOR_VERSION, 3]]);
        always.push([egl::CONTEXT_OPENGL_PROFILE_MASK, egl::CONTEXT_OPENGL_CORE_PROFILE_BIT]);
        robustness.push([egl::CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, egl::LOSE_CONTEXT_ON_RESET]);
        robustness.push([egl::CONTEXT_FLAGS_KHR, egl::CONTEXT_OPENGL_ROBUST_ACCESS_BIT_KHR]);
    }
    let debug = (debug && display.version >= (1, 5)).then_some([egl::CONTEXT_OPENGL_DEBUG, egl::TRUE]);
    (0..=robustness.len()).rev().map(move |count| [&always, &robustness[..count], debug.as_slice()].concat())
}
