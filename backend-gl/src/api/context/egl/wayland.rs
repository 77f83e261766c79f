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

fn functions() -> Option<(Create, Resize, Destroy)> {
    static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| load_first(&["libwayland-egl.so.1"]));
    let library = LIBRARY.as_ref()?;
    // SAFETY: those are their types.
    unsafe {
        Some((
            function(library, "wl_egl_window_create")?,
            function(library, "wl_egl_window_resize")?,
            function(library, "wl_egl_window_destroy")?,
        ))
    }
}

impl Window {
    /// # Safety
    /// `surface` is a `wl_surface` that outlives the window.
    pub unsafe fn new(surface: *mut c_void, [width, height]: [u32; 2]) -> BackendResult<Self> {
        let missing = || BackendError::Driver("the library libwayland-egl was not found".into());
        let (create, resize, destroy) = functions().ok_or_else(missing)?;
        // SAFETY: by the caller.
        let raw = unsafe { create(surface, width as c_int, height as c_int) };
        if raw.is_null() { Err(BackendError::OutOfMemory) } else { Ok(Self { raw, resize, destroy }) }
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
