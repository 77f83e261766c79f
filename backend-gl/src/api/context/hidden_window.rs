//! A window that is never shown. WGL needs one to find its driver, and for a context to be current.

use raw_window_handle::{RawWindowHandle, Win32WindowHandle};
use std::num::NonZeroIsize;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::UI::WindowsAndMessaging::{
    CS_OWNDC, CreateWindowExW, DefWindowProcW, DestroyWindow, RegisterClassW, WNDCLASSW, WS_CLIPCHILDREN,
    WS_CLIPSIBLINGS, WS_POPUP,
};

pub(super) struct HiddenWindow(Win32WindowHandle);

impl HiddenWindow {
    pub fn new() -> BackendResult<Self> {
        let (name, style) = (windows_sys::w!("Tercet WGL"), WS_POPUP | WS_CLIPCHILDREN | WS_CLIPSIBLINGS);
        // SAFETY: the name is static, and zeros stand for none in a class. Registering it again fails harmlessly.
        let (instance, window) = unsafe {
            let instance = GetModuleHandleW(std::ptr::null());
            RegisterClassW(&WNDCLASSW {
                style: CS_OWNDC,
                lpfnWndProc: Some(DefWindowProcW),
                hInstance: instance,
                lpszClassName: name,
                ..std::mem::zeroed()
            });
            (instance, CreateWindowExW(0, name, name, style, 0, 0, 1, 1, 0, 0, instance, std::ptr::null()))
        };
        let failure = || BackendError::Driver(format!("WGL needs a window: {}", std::io::Error::last_os_error()));
        let mut handle = Win32WindowHandle::new(NonZeroIsize::new(window).ok_or_else(failure)?);
        handle.hinstance = NonZeroIsize::new(instance);
        Ok(Self(handle))
    }

    pub fn handle(&self) -> RawWindowHandle {
        self.0.into()
    }
}

impl Drop for HiddenWindow {
    fn drop(&mut self) {
        // SAFETY: it is ours, and a device stays on the thread that made it.
        unsafe { DestroyWindow(self.0.hwnd.get()) };
    }
}
