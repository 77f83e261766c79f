//! A window for programs that use no windowing library.

use raw_window_handle::{DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WebWindowHandle, WindowHandle};

/// The page's `<canvas>` whose `data-raw-handle` attribute is this number.
pub struct Canvas(pub u32);

impl HasWindowHandle for Canvas {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        // SAFETY: the handle holds a number and no pointer.
        Ok(unsafe { WindowHandle::borrow_raw(WebWindowHandle::new(self.0).into()) })
    }
}

impl HasDisplayHandle for Canvas {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        Ok(DisplayHandle::web())
    }
}
