//! Asks the X server for a window's depth and visual. A handle need not name them, and EGL need not check them.

use super::library::{function, load_first};
use libloading::Library;
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::LazyLock;
use tercet_renderer_core::backend::{BackendError, BackendResult};

static XCB: LazyLock<Option<Library>> = LazyLock::new(|| load_first(&["libxcb.so.1", "libxcb.so"]));
static XLIB_XCB: LazyLock<Option<Library>> = LazyLock::new(|| load_first(&["libX11-xcb.so.1", "libX11-xcb.so"]));

type Connection = *mut c_void;

unsafe extern "C" {
    fn free(memory: *mut c_void);
}

#[derive(Clone, Copy)]
pub(super) struct Visual {
    pub id: u32,
    pub depth: u32,
}

/// None for a window of another system, and where there is no connection to ask on.
pub(super) fn visual(display: RawDisplayHandle, window: RawWindowHandle) -> BackendResult<Option<Visual>> {
    let window = match window {
        #[allow(clippy::unnecessary_cast, reason = "it is a C long")]
        RawWindowHandle::Xlib(handle) => handle.window as u32,
        RawWindowHandle::Xcb(handle) => handle.window.get(),
        _ => return Ok(None),
    };
    let Some((connection, xcb)) = connection(display).zip(XCB.as_ref()) else { return Ok(None) };
    // SAFETY: the connection is open, and both requests take a window.
    let [geometry, attributes] = ["xcb_get_geometry", "xcb_get_window_attributes"]
        .map(|request| unsafe { ask(xcb, connection, request, window) });
    let (Some([_, depth, ..]), Some([.., a, b, c, d])) = (geometry, attributes) else {
        return Err(BackendError::SurfaceLost);
    };
    Ok(Some(Visual { id: u32::from_ne_bytes([a, b, c, d]), depth: depth.into() }))
}

fn connection(display: RawDisplayHandle) -> Option<Connection> {
    match display {
        RawDisplayHandle::Xcb(handle) => Some(handle.connection?.as_ptr()),
        // SAFETY: that is the function's type, and the display is open.
        RawDisplayHandle::Xlib(handle) => unsafe {
            type GetConnection = unsafe extern "C" fn(*mut c_void) -> Connection;
            Some(function::<GetConnection>(XLIB_XCB.as_ref()?, "XGetXCBConnection")?(handle.display?.as_ptr()))
        },
        _ => None,
    }
}

/// The start of the reply, which has a depth in byte 1 or a visual from byte 8. None if the window is gone.
///
/// # Safety
/// The connection is open, and the request's one argument is a window.
unsafe fn ask(xcb: &Library, connection: Connection, request: &str, window: u32) -> Option<[u8; 12]> {
    #[repr(C)]
    struct Cookie(u32);
    type Request = unsafe extern "C" fn(Connection, u32) -> Cookie;
    type Wait = unsafe extern "C" fn(Connection, Cookie, *mut *mut c_void) -> *mut [u8; 12];
    // SAFETY: those are XCB's types. Every reply has 32 bytes or more, and it and the error are ours to free.
    unsafe {
        let (send, wait) = (function::<Request>(xcb, request)?, function::<Wait>(xcb, &format!("{request}_reply"))?);
        let mut error = null_mut();
        let reply = wait(connection, send(connection, window), &mut error);
        let start = reply.as_ref().copied();
        free(reply.cast());
        free(error);
        start
    }
}
