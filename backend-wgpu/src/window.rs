//! Surfaces, and presenting to them.

use crate::device::{Gpu, vulkan};
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, Fault, WindowConfig, Workarounds};
use tercet_renderer_core::{PresentMode, WindowHandle, Workaround};
use wgpu::PresentMode::{Fifo, Immediate, Mailbox};
use wgpu::{CurrentSurfaceTexture as Acquired, TextureFormat};

/// The formats that we present in, most faithful first.
const FORMATS: [TextureFormat; 5] = [
    TextureFormat::Bgra8Unorm,
    TextureFormat::Rgba8Unorm,
    TextureFormat::Bgra8UnormSrgb,
    TextureFormat::Rgba8UnormSrgb,
    TextureFormat::Rgb10a2Unorm,
];

/// A window that is dragged can outdate a surface as soon as it is configured. After this many tries the frame is skipped.
const ACQUIRE_TRIES: usize = 3;

pub(crate) struct Window {
    /// `None` after a loss, until a new one can be made.
    surface: Option<wgpu::Surface<'static>>,
    handle: Arc<dyn WindowHandle>,
    config: WindowConfig,
    /// Whether the surface must be configured before the next frame. That waits for the GPU, so resizes are batched.
    stale: bool,
    /// What the surface was last configured with, which is the window's own size where that must be taken.
    size: [u32; 2],
    /// What to draw this frame to, if `acquire` got it.
    pub frame: Option<wgpu::SurfaceTexture>,
}

impl Window {
    pub fn new(gpu: &Gpu, handle: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult<Self> {
        let surface = gpu.instance.create_surface(handle.clone()).map_err(|e| BackendError::Driver(e.to_string()))?;
        if let Some(why) = why_cannot_present(&gpu.adapter, &surface, gpu.workarounds) {
            return Err(BackendError::Unsupported(format!("{why}; open the device with this window")));
        }
        let size = fitting_size(gpu, &surface, config);
        let stale = !configure_surface(gpu, &surface, size, config.present_mode)?;
        Ok(Self { surface: Some(surface), handle, config, stale, size, frame: None })
    }

    pub fn configure(&mut self, config: WindowConfig) {
        self.stale |= config != self.config;
        self.config = config;
    }

    /// Shows the acquired frame, or drops it if the submission that was to draw it has failed.
    pub fn present(&mut self, gpu: &Gpu, is_drawn: bool) {
        let Some(frame) = self.frame.take() else { return };
        if is_drawn {
            gpu.queue.present(frame);
            // Only injected faults show here. Real ones show at the next acquire: wgpu's `present` returns nothing.
            self.stale |= gpu.take_fault(Fault::OutOfDateAtPresent) || gpu.take_fault(Fault::SuboptimalAtPresent);
        }
    }

    /// Gets no frame if this one cannot be shown, as when the window is hidden or still changing size.
    pub fn acquire(&mut self, gpu: &Gpu) -> BackendResult {
        let mut outcome = Ok(());
        for _ in 0..ACQUIRE_TRIES {
            outcome = self.try_acquire(gpu);
            match outcome {
                Err(BackendError::SurfaceLost) => {
                    self.surface = None;
                    self.stale = true;
                }
                Ok(()) if self.stale && self.frame.is_none() => {}
                _ => break,
            }
        }
        outcome
    }

    fn try_acquire(&mut self, gpu: &Gpu) -> BackendResult {
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => lost.insert(gpu.instance.create_surface(self.handle.clone()).or(Err(BackendError::SurfaceLost))?),
        };
        // A window changes size before or after that is reported, and drivers say so a frame late or never.
        let size = fitting_size(gpu, surface, self.config);
        self.stale |= size != self.size;
        self.size = size;
        if self.stale && !configure_surface(gpu, surface, self.size, self.config.present_mode)? {
            return Ok(());
        }
        self.stale = false;
        match next_texture(gpu, surface) {
            Acquired::Success(frame) => self.frame = Some(frame),
            Acquired::Suboptimal(frame) => {
                self.frame = Some(frame);
                self.stale = true;
            }
            Acquired::Timeout | Acquired::Occluded => {}
            Acquired::Validation => return gpu.check(),
            Acquired::Outdated => self.stale = true,
            Acquired::Lost => return Err(BackendError::SurfaceLost),
        }
        Ok(())
    }
}

fn next_texture(gpu: &Gpu, surface: &wgpu::Surface<'_>) -> Acquired {
    if gpu.take_fault(Fault::OutOfDateAtAcquire) {
        return Acquired::Outdated;
    }
    if gpu.take_fault(Fault::SurfaceLost) {
        return Acquired::Lost;
    }
    match surface.get_current_texture() {
        Acquired::Success(frame) if gpu.take_fault(Fault::SuboptimalAtAcquire) => Acquired::Suboptimal(frame),
        acquired => acquired,
    }
}

/// Why `adapter` cannot present to `surface`, if it cannot.
pub(crate) fn why_cannot_present(
    adapter: &wgpu::Adapter,
    surface: &wgpu::Surface<'_>,
    workarounds: Workarounds,
) -> Option<String> {
    let (info, offered) = (adapter.get_info(), surface.get_capabilities(adapter));
    if surface_format(&offered).is_none() {
        return Some(format!("`{}` offers no colour format for the window that wgpu has", info.name));
    }
    // Only a window with an alpha channel cannot be opaque.
    let is_32_bits = !offered.alpha_modes.contains(&wgpu::CompositeAlphaMode::Opaque);
    (is_32_bits && workarounds.has(Workaround::NoDeepWindows))
        .then(|| format!("`{}`: this driver shows nothing in a window of this depth", info.name))
}

fn surface_format(offered: &wgpu::SurfaceCapabilities) -> Option<TextureFormat> {
    // `FORMATS` has equally faithful ones in pairs. Of a pair, the surface lists its favourite first.
    let rank = |format: &TextureFormat| FORMATS.iter().position(|ours| ours == format).map(|index| index / 2);
    offered.formats.iter().copied().filter(|format| rank(format).is_some()).min_by_key(rank)
}

/// Other APIs stretch a frame over the window. Vulkan needs one of the window's size.
fn fitting_size(gpu: &Gpu, surface: &wgpu::Surface<'_>, config: WindowConfig) -> [u32; 2] {
    let size = vulkan::window_size(&gpu.adapter, surface).unwrap_or(config.size);
    size.map(|edge| edge.min(gpu.limits.max_texture_dimension_2d))
}

/// Returns whether it could be configured, which it cannot while it has no area.
fn configure_surface(
    gpu: &Gpu,
    surface: &wgpu::Surface<'_>,
    [width, height]: [u32; 2],
    present_mode: PresentMode,
) -> BackendResult<bool> {
    if width == 0 || height == 0 {
        return Ok(false);
    }
    // The window has had a format before. wgpu answers for a lost surface with empty lists.
    let offered = surface.get_capabilities(&gpu.adapter);
    let format = surface_format(&offered).ok_or(BackendError::SurfaceLost)?;
    let present_mode = match present_mode {
        PresentMode::Mailbox if offered.present_modes.contains(&Mailbox) => Mailbox,
        PresentMode::Immediate if offered.present_modes.contains(&Immediate) => Immediate,
        _ => Fifo,
    };
    let config = wgpu::SurfaceConfiguration {
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        format,
        color_space: wgpu::SurfaceColorSpace::Auto,
        width,
        height,
        present_mode,
        desired_maximum_frame_latency: 2,
        alpha_mode: wgpu::CompositeAlphaMode::Auto,
        view_formats: Vec::new(),
    };
    surface.configure(&gpu.device, &config);
    gpu.checked(true)
}
