//! Shows a texture in a window, turning it over on the way: GL's windows have row 0 at the bottom.

use crate::api::Gl;
use crate::api::context::{Context, Surface};
use crate::objects::{Image, TexParams};
use crate::transfer::blit::{Blit, Blitter, Shader};
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, WindowConfig};
use tercet_renderer_core::{FormatKind, Rect, WindowHandle, Workaround};

const UPSIDE_DOWN: [f32; 4] = [0.0, 1.0, 1.0, -1.0];

pub(crate) struct Window {
    /// None after it was lost, until it can be made again. It comes before `handle`, so that it is dropped first.
    surface: Option<Surface>,
    handle: Arc<dyn WindowHandle>,
    config: WindowConfig,
}

/// The shader that presents `image`.
pub(crate) fn shader(image: &Image) -> Shader {
    // A window takes the texture's own bytes, so the shader undoes the decoding that comes with sampling.
    let encode_srgb = image.storage.format.kind() == FormatKind::Srgb && !image.storage.is_raw_srgb();
    Shader::Copy { level_bias: 0.0, encode_srgb, opaque: true }
}

impl Window {
    pub fn new(context: &Context, handle: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult<Self> {
        let mut window = Self { surface: None, handle, config };
        window.create_surface(context)?;
        Ok(window)
    }

    pub fn configure(&mut self, context: &Context, config: WindowConfig) -> BackendResult {
        self.config = config;
        match self.surface.as_ref().map(|surface| surface.configure(config)) {
            None | Some(Err(BackendError::SurfaceLost)) => self.renew(context),
            Some(result) => result,
        }
    }

    /// Makes the surface again if it has gone.
    pub fn present(&mut self, gl: &mut Gl, blitter: &mut Blitter, context: &Context, image: &Image) -> BackendResult {
        match self.show(gl, blitter, image) {
            Err(BackendError::SurfaceLost) => self.renew(context).and_then(|()| self.show(gl, blitter, image)),
            result => result,
        }
    }

    pub fn lose_surface(&mut self) {
        self.surface = None;
    }

    fn create_surface(&mut self, context: &Context) -> BackendResult {
        // A window takes one surface at a time.
        self.lose_surface();
        // SAFETY: the handle keeps the window alive, and is dropped after the surface.
        let surface = unsafe { context.create_surface(&*self.handle, self.config.size) }?;
        surface.configure(self.config)?;
        self.surface = Some(surface);
        Ok(())
    }

    fn renew(&mut self, context: &Context) -> BackendResult {
        self.create_surface(context).inspect_err(|error| log::warn!("{error}")).or(Err(BackendError::SurfaceLost))
    }

    fn show(&self, gl: &mut Gl, blitter: &mut Blitter, image: &Image) -> BackendResult {
        let surface = self.surface.as_ref().ok_or(BackendError::SurfaceLost)?;
        gl.bindings.prepare_for_context_switch();
        let [width, height] = surface.make_current()?.unwrap_or(self.config.size);
        gl.bindings.bind_framebuffer(None);
        if gl.abilities.needs(Workaround::ResetScissorForWindow) {
            gl.raster.forget_scissor();
        }
        if gl.abilities.draw_buffers() {
            // A context that was first made current without a surface may draw to none.
            gl.calls.draw_buffers(&[if gl.abilities.stereo_buffers() { glow::BACK_LEFT } else { glow::BACK }]);
        }
        let blit = Blit { shader: shader(image), sources: &[(image, TexParams::NEAREST)], uv_rect: UPSIDE_DOWN };
        // The window must not encode a second time.
        if gl.abilities.srgb_write_control() {
            gl.calls.disable(glow::FRAMEBUFFER_SRGB);
        }
        let drawn = blitter.draw(gl, Rect::new(0, 0, width, height), &blit);
        if gl.abilities.srgb_write_control() {
            gl.calls.enable(glow::FRAMEBUFFER_SRGB);
        }
        drawn.and_then(|()| surface.swap())
    }
}
