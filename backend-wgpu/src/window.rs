//! Surfaces, and presenting to them.

use crate::WgpuBackend;
use crate::gpu::Gpu;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, Fault, Present, WindowConfig};
use tercet_renderer_core::{PresentMode, WindowHandle};
use wgpu::{CurrentSurfaceTexture as Acquired, TextureFormat};

/// Any other could change the bytes that are shown.
const FORMATS: [TextureFormat; 4] = [
    TextureFormat::Bgra8Unorm,
    TextureFormat::Rgba8Unorm,
    TextureFormat::Bgra8UnormSrgb,
    TextureFormat::Rgba8UnormSrgb,
];

pub(crate) struct Window {
    /// `None` after a loss, until a new one can be made.
    surface: Option<wgpu::Surface<'static>>,
    handle: Arc<dyn WindowHandle>,
    config: WindowConfig,
    /// Whether the surface must be configured before the next frame. That waits for the GPU, so resizes are batched.
    stale: bool,
    frame: Option<wgpu::SurfaceTexture>,
}

impl Window {
    pub fn new(gpu: &Gpu, handle: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult<Self> {
        let surface = gpu.instance.create_surface(handle.clone()).map_err(|e| BackendError::Driver(e.to_string()))?;
        configure_surface(gpu, &surface, config)?;
        Ok(Self { surface: Some(surface), handle, config, stale: false, frame: None })
    }

    pub fn configure(&mut self, config: WindowConfig) {
        self.stale |= config != self.config;
        self.config = config;
    }

    /// Leaves `frame` empty if this frame cannot be shown, as when the window is hidden or still changing size.
    fn acquire(&mut self, gpu: &Gpu) -> BackendResult {
        for _attempt in 0..2 {
            let surface = match &mut self.surface {
                Some(surface) => surface,
                lost => {
                    self.stale = true;
                    lost.insert(gpu.instance.create_surface(self.handle.clone()).or(Err(BackendError::SurfaceLost))?)
                }
            };
            if self.stale {
                configure_surface(gpu, surface, self.config)?;
                self.stale = false;
            }
            match next_texture(gpu, surface) {
                Acquired::Success(frame) => self.frame = Some(frame),
                Acquired::Suboptimal(frame) => (self.frame, self.stale) = (Some(frame), true),
                Acquired::Timeout | Acquired::Occluded => {}
                Acquired::Validation => return gpu.checked(()),
                Acquired::Outdated => {
                    self.stale = true;
                    continue;
                }
                Acquired::Lost => {
                    self.surface = None;
                    continue;
                }
            }
            return Ok(());
        }
        if self.surface.is_some() { Ok(()) } else { Err(BackendError::SurfaceLost) }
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

fn configure_surface(gpu: &Gpu, surface: &wgpu::Surface<'_>, config: WindowConfig) -> BackendResult {
    let offered = surface.get_capabilities(&gpu.adapter);
    // The surface lists its favourite first.
    let usable = offered.formats.iter().copied().filter(|format| FORMATS.contains(format));
    let Some(format) = usable.min_by_key(TextureFormat::has_srgb_suffix) else {
        return Err(BackendError::Unsupported(format!(
            "`{}` cannot present 8-bit colour to the window; open the device with this window",
            gpu.adapter.get_info().name
        )));
    };
    let present_mode = match config.present_mode {
        PresentMode::Mailbox => wgpu::PresentMode::Mailbox,
        PresentMode::Immediate => wgpu::PresentMode::Immediate,
        _ => wgpu::PresentMode::Fifo,
    };
    let [width, height] = config.size.map(|edge| edge.min(gpu.limits.max_texture_dimension_2d));
    let config = wgpu::SurfaceConfiguration {
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        format,
        color_space: wgpu::SurfaceColorSpace::Auto,
        width,
        height,
        present_mode: if offered.present_modes.contains(&present_mode) {
            present_mode
        } else {
            wgpu::PresentMode::Fifo
        },
        desired_maximum_frame_latency: 2,
        alpha_mode: wgpu::CompositeAlphaMode::Auto,
        view_formats: Vec::new(),
    };
    surface.configure(&gpu.device, &config);
    gpu.checked(())
}

impl WgpuBackend {
    /// A window that fails stops neither the submission nor the other windows.
    pub(crate) fn submit_and_present(
        &mut self,
        mut encoder: wgpu::CommandEncoder,
        presents: &[Present],
    ) -> BackendResult {
        let mut acquired = Ok(());
        for present in presents {
            let window = &mut self.windows[present.window];
            acquired = acquired.and(window.acquire(&self.gpu));
            if let Some(frame) = &window.frame {
                self.blitter.show(&self.gpu, &mut encoder, &self.textures[present.texture], &frame.texture);
            }
        }
        let submitted = self.gpu.submit(encoder);
        for present in presents {
            let window = &mut self.windows[present.window];
            if let Some(frame) = window.frame.take().filter(|_| submitted.is_ok()) {
                self.gpu.queue.present(frame);
                // wgpu keeps these to itself until the next acquire.
                window.stale |=
                    self.gpu.take_fault(Fault::OutOfDateAtPresent) || self.gpu.take_fault(Fault::SuboptimalAtPresent);
            }
        }
        submitted.and(acquired).and(self.gpu.checked(()))
    }
}
