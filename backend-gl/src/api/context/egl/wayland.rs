//! The `wl_egl_window` that EGL takes in place of a Wayland surface. Wayland leaves a window's size to its client.

use super::library::{function, load_first};
use libloading::Library;
use std::ffi::{c_int, c_void};
use std::sync::LazyLock;
use tercet_renderer_core::backend::{BackendError, BackendResult};

type Create = unsafe extern "C" fn(*mut c_void, c_int, c_int) -> *mut c_void;
type Resize = unsafe extern "C" fn(*mut c_void, c_int, c_int, c_int, c_int);
type Destroy = unsafe extern "C" fn(*mut c_void);

pub(super) struct Window {
    raw: *mut c_void,
    resize: Resize,
    destroy: Destroy,
}

static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| load_first(&["libwayland-egl.so.1"]));

impl Window {
    /// # Safety
    /// `surface` is a `wl_surface` that outlives the window.
    pub unsafe fn new(surface: *mut c_void, [width, height]: [u32; 2]) -> BackendResult<Self> {
        let missing = || BackendError::Driver("the library libwayland-egl was not found".into());
        let library = LIBRARY.as_ref().ok_or_else(missing)?;
        // SAFETY: those are the functions' types, and the caller answers for the surface.
        unsafe {
            let create: Create = function(library, "wl_egl_window_create").ok_or_else(missing)?;
            let resize: Resize = function(library, "wl_egl_window_resize").ok_or_else(missing)?;
            let destroy: Destroy = function(library, "wl_egl_window_destroy").ok_or_else(missing)?;
            let raw = create(surface, width as c_int, height as c_int);
            if raw.is_null() { Err(BackendError::OutOfMemory) } else { Ok(Self { raw, resize, destroy }) }
        }
    }

    pub fn native(&self) -> *const c_void {
        self.raw
    }

    pub fn resize(&self, [width, height]: [u32; 2]) {
        // SAFETY: the window is alive.
        unsafe { (self.resize)(self.raw, width as c_int, height as c_int, 0, 0) }
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // SAFETY: its EGL surface is gone, and it is not used again.
        unsafe { (self.destroy)(self.raw) }
    }
}
