//! Windows: their surfaces, and keeping a swapchain that fits through resizes and losses.

use crate::convert::{self, OrBackend};
use crate::gpu::{Gpu, Physical};
use crate::instance::{Instance, offers};
use crate::queue::{Queue, Serial};
use crate::swapchain::{Image, Swapchain};
use ash::{khr, vk};
use std::ffi::CStr;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, Fault, WindowConfig};
use tercet_renderer_core::{Format, WindowHandle};

/// A window that is dragged can outdate a swapchain as soon as it is made. After this many tries the frame is skipped.
const ACQUIRE_TRIES: usize = 3;

pub struct Surface {
    pub raw: vk::SurfaceKHR,
    instance: Arc<Instance>,
    _window: Arc<dyn WindowHandle>,
}

impl Surface {
    pub fn new(instance: &Arc<Instance>, window: Arc<dyn WindowHandle>) -> BackendResult<Self> {
        let unavailable = |error| BackendError::Unsupported(format!("the window has no handle: {error}"));
        let display = window.display_handle().map_err(unavailable)?.as_raw();
        let handle = window.window_handle().map_err(unavailable)?.as_raw();
        // SAFETY: the names are ash's own static C strings.
        let is_enabled = |&name| instance.has(unsafe { CStr::from_ptr(name) });
        if !ash_window::enumerate_required_extensions(display).is_ok_and(|names| names.iter().all(is_enabled)) {
            return Err(BackendError::Unsupported("no Vulkan driver here presents to this kind of window".into()));
        }
        // SAFETY: the extensions are enabled, and we keep the window alive for as long as the surface.
        let raw = unsafe { ash_window::create_surface(instance.entry, &instance.raw, display, handle, None) };
        Ok(Self { raw: raw.or_backend()?, instance: instance.clone(), _window: window })
    }

    pub fn is_supported_by(&self, physical: &Physical) -> bool {
        let surfaces = &self.instance.surfaces;
        // SAFETY: the device and the surface are of this instance, and the family is the device's.
        let presents =
            || unsafe { surfaces.get_physical_device_surface_support(physical.raw, physical.family, self.raw) };
        offers(&physical.extensions, khr::swapchain::NAME) && presents() == Ok(true)
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: a swapchain keeps its surface alive, so none is left.
        unsafe { self.instance.surfaces.destroy_surface(self.raw, None) };
    }
}

pub struct VkWindow {
    gpu: Arc<Gpu>,
    handle: Arc<dyn WindowHandle>,
    config: WindowConfig,
    /// `None` after a loss.
    surface: Option<Arc<Surface>>,
    /// Made by the first present, which tells whether the pictures are sRGB.
    swapchain: Option<Swapchain>,
    is_stale: bool,
    /// The submissions of the last two presents, the older first.
    presented: [Serial; 2],
}

impl VkWindow {
    pub fn new(gpu: &Arc<Gpu>, handle: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult<Self> {
        let surface = Some(supported_surface(gpu, &handle)?);
        Ok(Self { gpu: gpu.clone(), handle, config, surface, swapchain: None, is_stale: false, presented: [0; 2] })
    }

    /// Wayland never reports a resize by itself, so any change makes a new swapchain.
    pub fn configure(&mut self, config: WindowConfig) {
        self.is_stale |= config != self.config;
        self.config = config;
    }

    /// The image to draw the open submission's picture to, or `None` if the window cannot show one now.
    pub fn acquire(&mut self, queue: &mut Queue, format: Format) -> BackendResult<Option<Image>> {
        queue.reclaim(self.presented[0])?;
        let mut outcome = Ok(None);
        for _ in 0..ACQUIRE_TRIES {
            outcome = match self.try_acquire(queue.slot_index(), format) {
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

    fn try_acquire(&mut self, slot: usize, format: Format) -> BackendResult<Option<Image>> {
        let surface = match &self.surface {
            Some(surface) => surface,
            None => self.surface.insert(supported_surface(&self.gpu, &self.handle).or(Err(BackendError::SurfaceLost))?),
        };
        if std::mem::take(&mut self.is_stale) || self.swapchain.as_ref().is_none_or(|it| it.shows != format) {
            self.swapchain = Swapchain::new(&self.gpu, surface, self.config, format, self.swapchain.take())?;
        }
        let Some(swapchain) = &mut self.swapchain else { return Ok(None) };
        let faults = &self.gpu.faults;
        let acquired = if faults.strikes(Fault::OutOfDateAtAcquire) {
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR)
        } else if faults.strikes(Fault::SurfaceLost) {
            Err(vk::Result::ERROR_SURFACE_LOST_KHR)
        } else {
            swapchain.acquire(slot)
        };
        match acquired {
            Ok((image, is_suboptimal)) => {
                let is_suboptimal = is_suboptimal | faults.strikes(Fault::SuboptimalAtAcquire);
                self.note_fit(is_suboptimal);
                Ok(Some(image))
            }
            Err(error) => self.handle_error(error).map(|()| None),
        }
    }

    /// Shows the image that `acquire` gave, if it gave one, once submission `serial` has drawn it.
    pub fn present(&mut self, serial: Serial) -> BackendResult {
        let Some(mut presented) = self.swapchain.as_mut().and_then(Swapchain::present) else { return Ok(()) };
        self.presented = [self.presented[1], serial];
        if self.gpu.faults.strikes(Fault::OutOfDateAtPresent) {
            presented = Err(vk::Result::ERROR_OUT_OF_DATE_KHR);
        } else if self.gpu.faults.strikes(Fault::SuboptimalAtPresent) {
            presented = Ok(true);
        }
        match presented {
            Ok(is_suboptimal) => self.note_fit(is_suboptimal),
            Err(vk::Result::ERROR_SURFACE_LOST_KHR) => self.lose_surface(),
            Err(error) => self.handle_error(error)?,
        }
        Ok(())
    }

    fn note_fit(&mut self, is_suboptimal: bool) {
        // Android calls a swapchain suboptimal for as long as it leaves rotation to the compositor, as ours do.
        self.is_stale |= is_suboptimal && !cfg!(target_os = "android");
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

fn supported_surface(gpu: &Gpu, handle: &Arc<dyn WindowHandle>) -> BackendResult<Arc<Surface>> {
    let surface = Surface::new(&gpu.instance, handle.clone())?;
    if !surface.is_supported_by(&gpu.physical) {
        let why = "this adapter cannot present to the window; open the device with the window, to get one that can";
        return Err(BackendError::Unsupported(why.into()));
    }
    Ok(Arc::new(surface))
}
