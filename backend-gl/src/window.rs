//! Shows a texture in a window, turning it over on the way: GL's windows have row 0 at the bottom.

use crate::blit::{Blit, Shader};
use crate::context::{Context, Surface};
use crate::format::Packing;
use crate::gpu::Gpu;
use crate::image::{Image, Params};
use glow as gl;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, WindowConfig};
use tercet_renderer_core::{BackendKind, FormatKind, Rect, WindowHandle, Workaround};

pub(crate) struct Window {
    /// None after it was lost, until it can be made again.
    surface: Option<Surface>,
    handle: Arc<dyn WindowHandle>,
    config: WindowConfig,
}

impl Window {
    pub fn new(context: &Context, handle: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult<Self> {
        Ok(Self { surface: Some(context.create_surface(handle.clone(), config)?), handle, config })
    }

    pub fn configure(&mut self, context: &Context, config: WindowConfig) -> BackendResult {
        self.config = config;
        match self.surface.as_ref().map(|surface| context.configure(surface, config)) {
            None | Some(Err(BackendError::SurfaceLost)) => self.renew(context),
            Some(result) => result,
        }
    }

    /// With `lost`, acts as though the surface had gone.
    pub fn present(&mut self, gpu: &mut Gpu, context: &Context, image: &Image, lost: bool) -> BackendResult {
        match if lost { Err(BackendError::SurfaceLost) } else { self.show(gpu, context, image) } {
            Err(BackendError::SurfaceLost) => self.renew(context).and_then(|()| self.show(gpu, context, image)),
            result => result,
        }
    }

    fn renew(&mut self, context: &Context) -> BackendResult {
        // A window takes one surface at a time.
        self.surface = None;
        self.surface =
            context.create_surface(self.handle.clone(), self.config).inspect_err(|error| log::warn!("{error}")).ok();
        self.surface.as_ref().map(drop).ok_or(BackendError::SurfaceLost)
    }

    fn show(&self, gpu: &mut Gpu, context: &Context, image: &Image) -> BackendResult {
        let surface = self.surface.as_ref().ok_or(BackendError::SurfaceLost)?;
        gpu.prepare_for_context_switch();
        let [width, height] = context.draw_to(surface)?.unwrap_or(self.config.size);
        let desktop = gpu.has.kind == BackendKind::Gl3;
        gpu.bind_framebuffer(None);
        if gpu.has.needs(Workaround::ResetScissorForWindow) {
            gpu.forget_scissor();
        }
        if gpu.has.draw_buffers {
            // A context that was first made current without a surface may draw to none.
            gpu.gl.draw_buffers(&[if desktop { gl::BACK_LEFT } else { gl::BACK }]);
        }
        // Sampling decodes sRGB, which the shader undoes. The window must not do so as well.
        let decoded = image.storage.format.kind() == FormatKind::Srgb && image.storage.packing != Packing::RawSrgb;
        let blit = Blit {
            shader: Shader::Flat,
            sources: &[(image, Params::nearest(0, 1))],
            window: [0.0, 1.0, 1.0, -1.0],
            options: [0.0, f32::from(decoded), 1.0, 0.0],
        };
        if desktop {
            gpu.gl.disable(gl::FRAMEBUFFER_SRGB);
        }
        let drawn = gpu.blit(Rect::new(0, 0, width, height), blit);
        if desktop {
            gpu.gl.enable(gl::FRAMEBUFFER_SRGB);
        }
        drawn.and_then(|()| context.swap(surface))
    }
}
