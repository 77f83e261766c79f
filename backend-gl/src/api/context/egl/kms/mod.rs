//! A screen with no window system. The kernel's KMS shows buffers, and GBM makes buffers that EGL can draw to.

mod card;
mod error;
mod gbm;
mod output;
mod scanout;

pub use error::ScreenError;
pub(in crate::api::context) use scanout::Scanout;

use super::x11::Visual;
use output::Output;
use raw_window_handle::{
    DisplayHandle, GbmDisplayHandle, GbmWindowHandle, HandleError, HasDisplayHandle, HasWindowHandle, RawDisplayHandle,
    RawWindowHandle,
};
use std::any::Any;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use tercet_renderer_core::{WindowDesc, WindowHandle};

/// Which [`Screen`] to open.
#[derive(Clone, Debug, Default)]
pub struct ScreenDesc {
    card: Option<PathBuf>,
    connector: Option<String>,
    size: Option<[u32; 2]>,
}

impl ScreenDesc {
    /// The first screen that is connected, in the mode that it prefers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Looks only at this card, such as `/dev/dri/card1`.
    #[must_use]
    pub fn card(mut self, path: impl Into<PathBuf>) -> Self {
        self.card = Some(path.into());
        self
    }

    /// Takes only the connector that the kernel names so, such as `HDMI-A-1` or `DSI-1`, in any case.
    #[must_use]
    pub fn connector(mut self, name: impl Into<String>) -> Self {
        self.connector = Some(name.into());
        self
    }

    /// Takes a mode of this size. A small GPU draws 1280 by 720 pixels much sooner than 1920 by 1080.
    #[must_use]
    pub fn size(mut self, width: u32, height: u32) -> Self {
        self.size = Some([width, height]);
        self
    }
}

/// A whole screen on Linux, for a program that runs with no X or Wayland. Only the GL backends present to it.
///
/// It shows the console until the first picture, and again once the device is dropped or its window suspended. Pictures
/// change at the screen's refresh, whatever the `PresentMode`, and a submission waits while an earlier picture is due.
#[derive(Clone)]
pub struct Screen(Arc<Shared>);

/// What devices hold as the window. The fields are dropped in order, and GBM needs the card until its end.
pub(in crate::api::context) struct Shared {
    gbm: gbm::Surface,
    output: Output,
    /// Whether a device presents to it.
    is_taken: AtomicBool,
}

impl Screen {
    /// Finds the screen, and keeps other programs from its card until it and its devices are dropped.
    pub fn open(desc: ScreenDesc) -> Result<Self, ScreenError> {
        let output = Output::find(&desc)?;
        // SAFETY: `Shared` drops the surface before the card.
        let gbm = unsafe { gbm::Surface::new(&output.card, output.size()) }?;
        Ok(Self(Arc::new(Shared { gbm, output, is_taken: AtomicBool::new(false) })))
    }

    /// A window that fills it, for `DeviceDesc::window`.
    pub fn window(&self) -> WindowDesc {
        let [width, height] = self.size();
        WindowDesc::new(self.0.clone(), width, height)
    }

    /// Its width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.0.output.size()
    }

    /// Its refreshes in a second, to the nearest whole number.
    pub fn refresh_rate(&self) -> u32 {
        self.0.output.mode.vrefresh()
    }

    /// The kernel's name for its connector, such as `HDMI-A-1`.
    pub fn connector(&self) -> &str {
        &self.0.output.name
    }

    #[doc(hidden)]
    pub fn is(window: &dyn WindowHandle) -> bool {
        Shared::of(window).is_some()
    }
}

impl fmt::Debug for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Screen");
        fields.field("connector", &self.connector()).field("size", &self.size()).finish_non_exhaustive()
    }
}

impl Shared {
    /// None for any other window.
    pub fn of(window: &dyn WindowHandle) -> Option<&Self> {
        (window as &dyn Any).downcast_ref()
    }
}

impl HasWindowHandle for Shared {
    fn window_handle(&self) -> Result<raw_window_handle::WindowHandle<'_>, HandleError> {
        let raw = RawWindowHandle::Gbm(GbmWindowHandle::new(self.gbm.raw));
        // SAFETY: the surface lives as long as `self`.
        Ok(unsafe { raw_window_handle::WindowHandle::borrow_raw(raw) })
    }
}

impl HasDisplayHandle for Shared {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        let raw = RawDisplayHandle::Gbm(GbmDisplayHandle::new(self.gbm.device));
        // SAFETY: the device lives as long as `self`.
        Ok(unsafe { DisplayHandle::borrow_raw(raw) })
    }
}

/// On GBM, a config's native visual is the format of its buffers, and must be the surface's. None for another window.
pub(super) fn visual(window: &dyn WindowHandle) -> Option<Visual> {
    Shared::of(window).map(|_| Visual { id: gbm::FORMAT as u32, depth: gbm::DEPTH })
}
