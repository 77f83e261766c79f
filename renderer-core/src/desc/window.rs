//! Windows.

use crate::Format;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// A window of any library that implements `raw-window-handle`.
///
/// wgpu needs it to be `Send` and `Sync`. Wrap one that is not, such as SDL's, and keep the device on its thread.
pub trait WindowHandle: HasWindowHandle + HasDisplayHandle + Send + Sync + Any {}

impl<T: HasWindowHandle + HasDisplayHandle + Send + Sync + 'static> WindowHandle for T {}

/// When a finished picture is shown. A mode that the window lacks falls back to `Vsync`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PresentMode {
    /// At the next refresh, in order.
    #[default]
    Vsync,
    /// At the next refresh, replacing any that waits.
    Mailbox,
    /// At once, which may tear.
    Immediate,
}

/// A window to present to, and the textures that passes to it get.
#[derive(Clone)]
pub struct WindowDesc {
    pub(crate) handle: Arc<dyn WindowHandle>,
    pub(crate) size: [u32; 2],
    pub(crate) srgb: bool,
    pub(crate) depth: Option<Format>,
    pub(crate) samples: u32,
    pub(crate) present_mode: PresentMode,
}

impl WindowDesc {
    /// A window whose inside measures `width` by `height` physical pixels. It shows what shaders write unchanged.
    pub fn new(handle: Arc<dyn WindowHandle>, width: u32, height: u32) -> Self {
        Self { handle, size: [width, height], srgb: false, depth: None, samples: 1, present_mode: PresentMode::Vsync }
    }

    setters! {
        /// Gives it a depth texture that follows its size.
        depth: Format,
        /// Sets its samples per pixel: 1 or 4.
        samples: u32,
        /// Sets when pictures are shown.
        present_mode: PresentMode,
    }

    flags! {
        /// Takes what shaders write as linear light, and encodes it as sRGB after blending.
        srgb,
    }

    /// The format that pipelines drawing to it must target.
    pub fn format(&self) -> Format {
        if self.srgb { Format::Rgba8Srgb } else { Format::Rgba8Unorm }
    }

    #[doc(hidden)]
    pub fn handle(&self) -> &Arc<dyn WindowHandle> {
        &self.handle
    }
}

impl fmt::Debug for WindowDesc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WindowDesc").field("size", &self.size).field("format", &self.format()).finish_non_exhaustive()
    }
}
