//! What differs between EGL, WGL and CGL.

use glutin::context::PossiblyCurrentContext;
use glutin::display::{Display, DisplayApiPreference};
use glutin::error::Result;
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};

/// # Safety
/// The handles outlive the display.
pub(super) unsafe fn display(handle: RawDisplayHandle, _window: Option<RawWindowHandle>) -> Result<Display> {
    #[cfg(target_os = "macos")]
    let preference = DisplayApiPreference::Cgl;
    #[cfg(windows)]
    let preference = _window.map_or(DisplayApiPreference::Egl, |window| DisplayApiPreference::WglThenEgl(Some(window)));
    #[cfg(not(any(windows, target_os = "macos")))]
    let preference = DisplayApiPreference::Egl;
    // SAFETY: by the caller.
    unsafe { Display::new(handle, preference) }
}

/// One display for each GPU that can be had without a window.
#[cfg(not(any(windows, target_os = "macos", target_os = "android")))]
pub(super) fn headless_displays() -> Vec<Result<Display>> {
    use glutin::api::egl;
    // SAFETY: no native display is involved.
    let open = |device| unsafe { egl::display::Display::with_device(&device, None) }.map(Display::Egl);
    match egl::device::Device::query_devices() {
        Ok(devices) => devices.map(open).collect(),
        Err(error) => vec![Err(error)],
    }
}

/// The default display, which on these systems needs no connection.
#[cfg(any(windows, target_os = "macos", target_os = "android"))]
pub(super) fn headless_displays() -> Vec<Result<Display>> {
    #[cfg(windows)]
    let handle = raw_window_handle::WindowsDisplayHandle::new();
    #[cfg(target_os = "macos")]
    let handle = raw_window_handle::AppKitDisplayHandle::new();
    #[cfg(target_os = "android")]
    let handle = raw_window_handle::AndroidDisplayHandle::new();
    // SAFETY: the handle is empty.
    vec![unsafe { display(handle.into(), None) }]
}

pub(super) fn make_current_surfaceless(context: &PossiblyCurrentContext) -> Result<()> {
    match context {
        #[cfg(target_os = "macos")]
        PossiblyCurrentContext::Cgl(context) => context.make_current_surfaceless(),
        #[cfg(not(target_os = "macos"))]
        PossiblyCurrentContext::Egl(context) => context.make_current_surfaceless(),
        #[cfg(windows)]
        PossiblyCurrentContext::Wgl(context) => context.make_current_surfaceless(),
    }
}

/// Identifies an EGL display, which is one object for all who open it on the same connection.
pub(super) fn shared_identity(_display: &Display) -> Option<usize> {
    #[cfg(not(target_os = "macos"))]
    {
        use glutin::display::{AsRawDisplay, RawDisplay};
        #[allow(irrefutable_let_patterns, reason = "most systems have only EGL")]
        if let RawDisplay::Egl(raw) = _display.raw_display() {
            return Some(raw as usize);
        }
    }
    None
}

/// # Safety
/// Nothing uses the display any more.
pub(super) unsafe fn terminate(_display: Display) {
    #[cfg(not(target_os = "macos"))]
    #[allow(irrefutable_let_patterns, reason = "most systems have only EGL")]
    if let Display::Egl(display) = _display {
        // SAFETY: by the caller.
        unsafe { display.terminate() }
    }
}
