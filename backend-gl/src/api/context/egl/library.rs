//! libEGL, loaded at run time, and its errors.

use glutin_egl_sys::egl::{self, types::EGLDisplay};
use libloading::Library;
use std::collections::HashSet;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;
use tercet_renderer_core::BackendKind;
use tercet_renderer_core::backend::{BackendError, BackendResult, Overrides};

/// EGL's functions.
pub(super) struct Egl(egl::Egl);

// SAFETY: it holds only the addresses of functions, which any thread may call.
unsafe impl Sync for Egl {}
// SAFETY: as above.
unsafe impl Send for Egl {}

impl std::ops::Deref for Egl {
    type Target = egl::Egl;
    fn deref(&self) -> &egl::Egl {
        &self.0
    }
}

/// The first of these system libraries that loads. Drivers leave threads running, so keep it in a static.
pub(super) fn load_first(names: &[&str]) -> Option<Library> {
    // SAFETY: the system's graphics libraries may be loaded at any time.
    names.iter().find_map(|name| unsafe { Library::new(name) }.ok())
}

/// A library's function, as the pointer type `F`.
///
/// # Safety
/// `F` is the function's type.
pub(super) unsafe fn function<F: Copy>(library: &Library, name: &str) -> Option<F> {
    // SAFETY: by the caller.
    unsafe { library.get::<F>(name.as_bytes()) }.ok().map(|symbol| *symbol)
}

/// The library that exports the core functions of `kind`, which before EGL 1.5 `eglGetProcAddress` need not know.
pub(super) fn client_library(kind: BackendKind) -> Option<&'static Library> {
    static GL: LazyLock<Option<Library>> = LazyLock::new(|| load_first(&["libOpenGL.so.0", "libGL.so.1"]));
    static ES: LazyLock<Option<Library>> = LazyLock::new(|| {
        load_first(if cfg!(windows) { &["libGLESv2.dll"] } else { &["libGLESv2.so.2", "libGLESv2.so"] })
    });
    if kind == BackendKind::Gl3 { GL.as_ref() } else { ES.as_ref() }
}

impl Egl {
    pub fn get() -> BackendResult<&'static Self> {
        static LIBRARY: LazyLock<Option<Library>> =
            LazyLock::new(|| load_first(if cfg!(windows) { &["libEGL.dll"] } else { &["libEGL.so.1", "libEGL.so"] }));
        static EGL: LazyLock<Option<Egl>> = LazyLock::new(|| Egl::load(LIBRARY.as_ref()?));
        EGL.as_ref().ok_or_else(|| BackendError::Driver("the GL library (libEGL) was not found".into()))
    }

    fn load(library: &'static Library) -> Option<Self> {
        type GetProcAddress = unsafe extern "system" fn(*const c_char) -> *const c_void;
        // SAFETY: that is its type.
        let get_proc_address = unsafe { function::<GetProcAddress>(library, "eglGetProcAddress") }?;
        // Core functions are exported, and those of extensions need not be.
        // SAFETY: the addresses are only kept, and the name ends in a zero.
        let functions = egl::Egl::load_with(|name| unsafe {
            function(library, name).unwrap_or_else(|| get_proc_address(format!("{name}\0").as_ptr().cast()))
        });
        // The newest function that is used without a test.
        functions.GetCurrentContext.is_loaded().then_some(Self(functions))
    }

    /// The extensions of a display, or with `NO_DISPLAY` those of the library, which may list none.
    pub fn extensions(&self, display: EGLDisplay, overrides: &Overrides) -> HashSet<String> {
        // SAFETY: the answer is null, or static text that ends in a zero.
        let text = unsafe { self.QueryString(display, egl::EXTENSIONS as i32).as_ref().map(|at| CStr::from_ptr(at)) };
        let names = text.unwrap_or_default().to_string_lossy();
        names.split_whitespace().filter(|name| !overrides.hides(name)).map(str::to_owned).collect()
    }

    /// Why the last call, to `function`, has failed.
    pub fn failure(&self, function: &str) -> BackendError {
        // SAFETY: it takes no arguments.
        let name = match unsafe { self.GetError() } as u32 {
            egl::BAD_ALLOC => return BackendError::OutOfMemory,
            egl::CONTEXT_LOST => return BackendError::DeviceLost,
            egl::BAD_SURFACE | egl::BAD_CURRENT_SURFACE | egl::BAD_NATIVE_WINDOW => return BackendError::SurfaceLost,
            egl::NOT_INITIALIZED => "EGL_NOT_INITIALIZED",
            egl::BAD_ACCESS => "EGL_BAD_ACCESS",
            egl::BAD_ATTRIBUTE => "EGL_BAD_ATTRIBUTE",
            egl::BAD_CONFIG => "EGL_BAD_CONFIG",
            egl::BAD_CONTEXT => "EGL_BAD_CONTEXT",
            egl::BAD_DISPLAY => "EGL_BAD_DISPLAY",
            egl::BAD_MATCH => "EGL_BAD_MATCH",
            egl::BAD_PARAMETER => "EGL_BAD_PARAMETER",
            _ => "no reason",
        };
        BackendError::Driver(format!("`{function}` failed with {name}"))
    }

    /// The result of a call that gives `EGL_TRUE` or `EGL_FALSE`.
    pub fn succeeded(&self, function: &str, result: egl::types::EGLBoolean) -> BackendResult {
        if result == egl::FALSE { Err(self.failure(function)) } else { Ok(()) }
    }

    /// The result of a call that gives a handle or null.
    pub fn created(&self, function: &str, handle: *const c_void) -> BackendResult<*const c_void> {
        if handle.is_null() { Err(self.failure(function)) } else { Ok(handle) }
    }
}

/// Pairs of a name and a value, as EGL takes them.
pub(super) fn attribute_list(pairs: &[[u32; 2]]) -> Vec<i32> {
    pairs.iter().flatten().chain(&[egl::NONE]).map(|&number| number as i32).collect()
}
