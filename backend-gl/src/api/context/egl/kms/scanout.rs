//! Puts each picture that EGL has finished on the screen: the first by setting the mode, the rest by page flips.
//!
//! One buffer is shown, one may be due at the next refresh, and the next is drawn meanwhile.

use super::{Shared, gbm};
use crate::api::context::native::{NativeSurface, Surface};
use drm::control::{Device, Event, PageFlipFlags, framebuffer};
use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering;
use tercet_renderer_core::backend::{BackendError, BackendResult, WindowConfig};

/// A screen's EGL surface, and its buffers that the card holds.
pub(in crate::api::context) struct Scanout {
    egl: Surface,
    shown: Cell<Option<Picture>>,
    due: Cell<Option<Picture>>,
    /// It comes last, so that the screen is taken until the EGL surface has gone.
    screen: Claim,
}

/// A buffer, and the card's name for it. GBM may free a released buffer at any time, so the name is made for each use.
struct Picture {
    buffer: gbm::Buffer,
    framebuffer: framebuffer::Handle,
}

/// The sole right to present to a screen.
struct Claim(NonNull<Shared>);

impl std::ops::Deref for Claim {
    type Target = Shared;
    fn deref(&self) -> &Shared {
        // SAFETY: by the caller of `Scanout::new`.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.is_taken.store(false, Ordering::Release);
    }
}

impl Scanout {
    /// `create` makes the EGL surface, of the size that it is given.
    ///
    /// # Safety
    /// The screen outlives the result.
    pub unsafe fn new(screen: &Shared, create: impl FnOnce([u32; 2]) -> BackendResult<Surface>) -> BackendResult<Self> {
        if screen.is_taken.swap(true, Ordering::Acquire) {
            let why = "the screen already shows a window; drop its device, or suspend that window";
            return Err(BackendError::Unsupported(why.into()));
        }
        let screen = Claim(screen.into());
        Ok(Self { egl: create(screen.output.size())?, shown: Cell::new(None), due: Cell::new(None), screen })
    }

    /// Takes the picture of the swap that has just been made.
    fn front_picture(&self) -> Result<Picture, String> {
        // SAFETY: this is the screen's only EGL surface, and each swap is followed by one call.
        let buffer = unsafe { self.screen.gbm.lock_front_buffer() }.ok_or("libgbm has no finished picture")?;
        let card = &self.screen.output.card;
        match card.call("take a picture", |card| card.add_framebuffer(&buffer, gbm::DEPTH, gbm::BITS_PER_PIXEL)) {
            Ok(framebuffer) => Ok(Picture { buffer, framebuffer }),
            Err(error) => {
                // SAFETY: it is this surface's.
                unsafe { self.screen.gbm.release(buffer) };
                Err(error)
            }
        }
    }

    fn release(&self, picture: Option<Picture>) {
        let Some(Picture { buffer, framebuffer }) = picture else { return };
        // If this fails, the kernel removes it when the card is closed.
        _ = self.screen.output.card.destroy_framebuffer(framebuffer);
        // SAFETY: it is this surface's.
        unsafe { self.screen.gbm.release(buffer) };
    }

    /// Waits until the picture that is due, if any, is shown, and gives the one before it back to EGL.
    fn finish_flip(&self) -> Result<(), String> {
        let Some(due) = self.due.take() else { return Ok(()) };
        let card = &self.screen.output.card;
        let waited = loop {
            let events = card.call("wait for a refresh", Device::receive_events);
            match events.map(|mut events| events.any(|event| matches!(event, Event::PageFlip(_)))) {
                Ok(false) => {}
                outcome => break outcome.map(drop),
            }
        };
        self.release(self.shown.replace(Some(due)));
        waited
    }

    fn has_set_mode(&self) -> bool {
        let shown = self.shown.take();
        let is_some = shown.is_some();
        self.shown.set(shown);
        is_some
    }

    fn set_mode(&self, framebuffer: framebuffer::Handle) -> BackendResult {
        let output = &self.screen.output;
        let set = output.card.call(&format!("set the mode of {}", output.name), |card| {
            card.set_crtc(output.crtc.handle(), Some(framebuffer), (0, 0), &[output.connector], Some(output.mode))
        });
        set.map_err(BackendError::Driver)
    }

    fn flip(&self, framebuffer: framebuffer::Handle) -> BackendResult {
        self.finish_flip().map_err(BackendError::Driver)?;
        let output = &self.screen.output;
        let crtc = output.crtc.handle();
        let flipped = output.card.call("flip", |card| card.page_flip(crtc, framebuffer, PageFlipFlags::EVENT, None));
        // A CRTC that has been turned off refuses. The window's next surface sets the mode again.
        flipped.inspect_err(|error| log::info!("{error}")).or(Err(BackendError::SurfaceLost))
    }
}

impl NativeSurface for Scanout {
    /// The mode decides the size, and a picture of another is stretched.
    fn configure(&self, config: WindowConfig) -> BackendResult {
        self.egl.configure(WindowConfig { size: self.screen.output.size(), ..config })
    }

    fn request_buffers(&self, is_srgb: bool, depth_bits: u32, has_stencil: bool) -> BackendResult<bool> {
        // A new EGL surface would free the picture that is on the screen.
        if self.has_set_mode() { Ok(false) } else { self.egl.request_buffers(is_srgb, depth_bits, has_stencil) }
    }

    fn make_current(&self) -> BackendResult<Option<[u32; 2]>> {
        self.egl.make_current()
    }

    fn swap(&self) -> BackendResult {
        self.egl.swap()?;
        let picture = self.front_picture().map_err(BackendError::Driver)?;
        let (sent, place) = match self.has_set_mode() {
            true => (self.flip(picture.framebuffer), &self.due),
            false => (self.set_mode(picture.framebuffer), &self.shown),
        };
        if sent.is_err() {
            self.release(Some(picture));
            return sent;
        }
        place.set(Some(picture));
        // A surface of two buffers has none to draw to until the flip.
        // SAFETY: this is its EGL surface.
        if unsafe { self.screen.gbm.has_free_buffers() } {
            Ok(())
        } else {
            self.finish_flip().map_err(BackendError::Driver)
        }
    }
}

impl Drop for Scanout {
    fn drop(&mut self) {
        let flipped = self.finish_flip();
        let Some(shown) = self.shown.take() else { return };
        // The console comes first: removing the buffer that is shown would turn the screen off.
        if let Err(error) = self.screen.output.restore_console().and(flipped) {
            log::warn!("{error}");
        }
        self.release(Some(shown));
    }
}
