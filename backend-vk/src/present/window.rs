//! Windows: keeping a swapchain that fits through resizes and losses.

use super::presenter::Presenter;
use super::surface::Surface;
use super::swapchain::{Image, Swapchain};
use crate::convert;
use crate::device::Gpu;
use crate::queue::{Queue, Serial};
use ash::vk;
use std::sync::Arc;
use tercet_renderer_core::WindowHandle;
use tercet_renderer_core::backend::{BackendError, BackendResult, Fault, WindowConfig};

/// A window that is dragged can outdate a swapchain as soon as it is made. After this many tries the frame is skipped.
const ACQUIRE_TRIES: usize = 3;

pub struct VkWindow {
    gpu: Arc<Gpu>,
    handle: Arc<dyn WindowHandle>,
    config: WindowConfig,
    /// `None` after a loss.
    surface: Option<Arc<Surface>>,
    /// `None` while the window has no area, and after a loss.
    swapchain: Option<Swapchain>,
    is_stale: bool,
    /// The submissions of the last two presents, the older first.
    presented: [Serial; 2],
}

impl VkWindow {
    /// Makes the swapchain at once, so that a window that cannot be served fails here and not in a frame.
    pub fn new(
        gpu: &Arc<Gpu>,
        presenter: &mut Presenter,
        handle: Arc<dyn WindowHandle>,
        config: WindowConfig,
    ) -> BackendResult<Self> {
        let surface = Arc::new(Surface::new(&gpu.instance, handle.clone())?);
        let swapchain = Swapchain::new(gpu, presenter, &surface, config, None)?;
        let surface = Some(surface);
        Ok(Self { gpu: gpu.clone(), handle, config, surface, swapchain, is_stale: false, presented: [0; 2] })
    }

    /// Wayland never reports a resize by itself, so any change makes a new swapchain.
    pub fn configure(&mut self, config: WindowConfig) {
        self.is_stale |= config != self.config;
        self.config = config;
    }

    /// The image to draw the open submission's picture to, or `None` if the window cannot show one now.
    pub fn acquire(&mut self, queue: &mut Queue, presenter: &mut Presenter) -> BackendResult<Option<Image>> {
        queue.reclaim(self.presented[0])?;
        let mut outcome = Ok(None);
        for _ in 0..ACQUIRE_TRIES {
            outcome = match self.try_acquire(queue.slot_index(), presenter) {
                Err(BackendError::SurfaceLost) => {
                    self.lose_surface();
                    Err(BackendError::SurfaceLost)
                }
                Ok(None) if self.is_stale => Ok(None),
                done => return done,
            };
        }
        outcome
    }

    fn try_acquire(&mut self, slot: usize, presenter: &mut Presenter) -> BackendResult<Option<Image>> {
        let surface = match &self.surface {
            Some(surface) => surface,
            None => {
                let surface =
                    Surface::new(&self.gpu.instance, self.handle.clone()).or(Err(BackendError::SurfaceLost))?;
                self.surface.insert(Arc::new(surface))
            }
        };
        // A window changes size before or after that is reported, and drivers say so a frame late or never.
        if let Some(swapchain) = self.swapchain.as_ref().filter(|_| !self.is_stale) {
            self.is_stale = !swapchain.fits_window(self.config)?;
        }
        if std::mem::take(&mut self.is_stale) || self.swapchain.is_none() {
            self.swapchain = Swapchain::new(&self.gpu, presenter, surface, self.config, self.swapchain.take())?;
        }
        let Some(swapchain) = &mut self.swapchain else { return Ok(None) };
        let faults = &self.gpu.faults;
        let acquired = if faults.take(Fault::OutOfDateAtAcquire) {
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR)
        } else if faults.take(Fault::SurfaceLost) {
            Err(vk::Result::ERROR_SURFACE_LOST_KHR)
        } else {
            swapchain.acquire(slot)
        };
        match acquired {
            Ok((image, is_suboptimal)) => {
                self.is_stale |= is_suboptimal | faults.take(Fault::SuboptimalAtAcquire);
                Ok(Some(image))
            }
            Err(error) => self.handle_error(error).map(|()| None),
        }
    }

    /// Shows the image that `acquire` gave, if it gave one, once submission `serial` has drawn it.
    pub fn present(&mut self, serial: Serial) -> BackendResult {
        let Some(mut presented) = self.swapchain.as_mut().and_then(Swapchain::present) else { return Ok(()) };
        self.presented = [self.presented[1], serial];
        if self.gpu.faults.take(Fault::OutOfDateAtPresent) {
            presented = Err(vk::Result::ERROR_OUT_OF_DATE_KHR);
        } else if self.gpu.faults.take(Fault::SuboptimalAtPresent) {
            presented = Ok(true);
        }
        match presented {
            Ok(is_suboptimal) => self.is_stale |= is_suboptimal,
            Err(vk::Result::ERROR_SURFACE_LOST_KHR) => self.lose_surface(),
            Err(error) => self.handle_error(error)?,
        }
        Ok(())
    }

    fn handle_error(&mut self, error: vk::Result) -> BackendResult {
        match error {
            vk::Result::ERROR_OUT_OF_DATE_KHR => self.is_stale = true,
            // A compositor gives a hidden window no image.
            vk::Result::TIMEOUT | vk::Result::NOT_READY => {}
            other => return Err(convert::error(other)),
        }
        Ok(())
    }

    fn lose_surface(&mut self) {
        self.swapchain = None;
        self.surface = None;
    }
}
