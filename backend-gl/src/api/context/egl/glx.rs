//! Shares a thread with a GLX context, such as SDL makes by default.
//!
//! GLVND lets only one of EGL and GLX have a context current, and refuses the other until that one lets go.

use super::library::{Egl, function};
use glutin_egl_sys::egl;
use libloading::Library;
use std::ffi::{c_int, c_ulong, c_void};

type Pointer = *mut c_void;
type MakeCurrent = unsafe extern "C" fn(Pointer, c_ulong, c_ulong, Pointer) -> c_int;

/// While this lives, EGL has the thread. Dropping it releases EGL's context, and brings back any of GLX's.
pub(crate) struct GlxGuard {
    egl: &'static Egl,
    glx: Option<Current>,
}

/// A GLX context that was current.
struct Current {
    make_current: MakeCurrent,
    display: Pointer,
    draw: c_ulong,
    read: c_ulong,
    context: Pointer,
    _library: Library,
}

impl GlxGuard {
    /// Releases any current GLX context. None in a process without GLX; any other may use it between two calls.
    pub(super) fn new(egl: &'static Egl) -> Option<Self> {
        let glx = Current::find(["libGLX.so.0", "libGL.so.1"].into_iter().find_map(already_loaded)?);
        if let Some(glx) = &glx {
            // SAFETY: the display is that of the current context.
            unsafe { (glx.make_current)(glx.display, 0, 0, std::ptr::null_mut()) };
        }
        Some(Self { egl, glx })
    }
}

impl Drop for GlxGuard {
    fn drop(&mut self) {
        // SAFETY: EGL checks the display. GLX gets back what it had before this call into the backend.
        unsafe {
            self.egl.MakeCurrent(self.egl.GetCurrentDisplay(), egl::NO_SURFACE, egl::NO_SURFACE, egl::NO_CONTEXT);
            if let Some(glx) = &self.glx {
                (glx.make_current)(glx.display, glx.draw, glx.read, glx.context);
            }
        }
    }
}

impl Current {
    fn find(library: Library) -> Option<Self> {
        // SAFETY: these are the functions' types in GLX 1.3, and the queries take no arguments.
        unsafe {
            let pointer = |name| Some(function::<unsafe extern "C" fn() -> Pointer>(&library, name)?());
            let drawable = |name| Some(function::<unsafe extern "C" fn() -> c_ulong>(&library, name)?());
            Some(Self {
                context: pointer("glXGetCurrentContext").filter(|context| !context.is_null())?,
                display: pointer("glXGetCurrentDisplay")?,
                draw: drawable("glXGetCurrentDrawable")?,
                read: drawable("glXGetCurrentReadDrawable")?,
                make_current: function(&library, "glXMakeContextCurrent")?,
                _library: library,
            })
        }
    }
}

#[cfg(target_os = "linux")]
fn already_loaded(name: &str) -> Option<Library> {
    // SAFETY: nothing is loaded, so nothing runs.
    let library = unsafe { libloading::os::unix::Library::open(Some(name), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    library.ok().map(Library::from)
}

#[cfg(not(target_os = "linux"))]
fn already_loaded(_: &str) -> Option<Library> {
    None
}
