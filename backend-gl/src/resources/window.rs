//! Windows. Passes draw straight into one whose surface can stand in for their targets. Otherwise their texture is
//! copied to it, and turned over on the way: GL's windows have row 0 at the bottom.

use crate::api::context::{Context, Surface};
use crate::api::{Gl, WEB};
use crate::emulation::window_flip;
use crate::objects::{Image, Linking, TexParams};
use crate::transfer::blit::{Blit, Blitter, Shader};
use glow::{HasContext, PixelPackData};
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, Table, WindowConfig};
use tercet_renderer_core::{self as core, FormatKind, Rect, WindowHandle, Workaround};

const UPSIDE_DOWN: [f32; 4] = [0.0, 1.0, 1.0, -1.0];

/// What the probe's grey of 0.5 is stored as.
const LINEAR_GREY: u8 = 128;
const SRGB_GREY: u8 = 188;

pub(crate) type Windows = Table<core::Window, Window>;

/// What a surface has beside 8 bits each of red, green and blue.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Buffers {
    /// Whether GL encodes what is written.
    pub is_srgb: bool,
    pub depth_bits: u32,
    pub has_stencil: bool,
}

/// Whether a surface can stand in for the window's textures.
#[derive(Clone, Copy, PartialEq)]
enum Fitness {
    Untried,
    Fit(Buffers),
    Unfit,
}

pub(crate) struct Window {
    /// None after it was lost, until it can be made again. It comes before `handle`, so that it is dropped first.
    surface: Option<Surface>,
    handle: Arc<dyn WindowHandle>,
    config: WindowConfig,
    fitness: Fitness,
    /// Whether this submission's passes draw to the surface.
    pub is_direct: bool,
}

/// The shader that presents `image` on a surface that does not encode.
pub(crate) fn shader(image: &Image) -> Shader {
    shader_for(image, false)
}

fn shader_for(image: &Image, surface_encodes: bool) -> Shader {
    // A window takes the texture's own bytes, so something must undo the decoding that comes with sampling.
    let is_decoded = image.storage.format.kind() == FormatKind::Srgb && !image.storage.is_raw_srgb();
    Shader::Copy { level_bias: 0.0, encode_srgb: is_decoded && !surface_encodes, opaque: true }
}

impl Window {
    pub fn new(context: &Context, handle: Arc<dyn WindowHandle>, config: WindowConfig) -> BackendResult<Self> {
        let mut window = Self { surface: None, handle, config, fitness: Fitness::Untried, is_direct: false };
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

    /// Whether the surface can take the place of targets with these `buffers`, which never change, and this `size`.
    pub fn can_stand_in(&mut self, gl: &mut Gl, blitter: &mut Blitter, buffers: Buffers, size: [u32; 2]) -> bool {
        if self.fitness == Fitness::Untried
            && let Err(error) = self.try_buffers(gl, blitter, buffers)
        {
            log::debug!("the window's pictures are copied: {error}");
            // Presenting makes a plain one.
            self.lose_surface();
            self.fitness = Fitness::Unfit;
        }
        self.fitness == Fitness::Fit(buffers) && self.bind(gl) == Ok(size)
    }

    /// Shows what the passes drew, to the surface or to `image`. Makes the surface again if it has gone.
    pub fn present(&mut self, gl: &mut Gl, blitter: &mut Blitter, context: &Context, image: &Image) -> BackendResult {
        if !WEB && self.is_direct {
            return match self.bind(gl).and_then(|_| self.surface()?.swap()) {
                // The picture has gone with it.
                Err(BackendError::SurfaceLost) => self.renew(context),
                result => result,
            };
        }
        match self.copy(gl, blitter, image) {
            Err(BackendError::SurfaceLost) => self.renew(context).and_then(|()| self.copy(gl, blitter, image)),
            result => result,
        }
    }

    pub fn lose_surface(&mut self) {
        self.surface = None;
        if self.fitness != Fitness::Unfit {
            self.fitness = Fitness::Untried;
        }
    }

    /// Makes the surface the bound framebuffer, and gives its size.
    pub fn bind(&self, gl: &mut Gl) -> BackendResult<[u32; 2]> {
        gl.bindings.prepare_for_context_switch();
        let size = self.surface()?.make_current()?.unwrap_or(self.config.size);
        gl.bindings.bind_framebuffer(None);
        if gl.abilities.needs(Workaround::ResetScissorForWindow) {
            gl.raster.forget_scissor();
        }
        if gl.abilities.draw_buffers() {
            // A context that was first made current without a surface may draw to none.
            gl.calls.draw_buffers(&[back_buffer(gl)]);
        }
        Ok(size)
    }

    /// Sets the state that a pass needs to draw to the surface, or sets it back for textures.
    pub fn set_drawing(&self, gl: &Gl, is_drawing: bool) {
        window_flip::set_origin(gl, is_drawing);
        self.set_encoding(gl, is_drawing);
    }

    /// Desktop GL may encode for a surface that has not asked for it.
    fn set_encoding(&self, gl: &Gl, is_drawing: bool) {
        if gl.abilities.srgb_write_control() && !self.encodes() {
            gl.calls.set_enabled(glow::FRAMEBUFFER_SRGB, !is_drawing);
        }
    }

    fn encodes(&self) -> bool {
        !WEB && matches!(self.fitness, Fitness::Fit(Buffers { is_srgb: true, .. }))
    }

    fn surface(&self) -> BackendResult<&Surface> {
        self.surface.as_ref().ok_or(BackendError::SurfaceLost)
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

    /// Settles the fitness of a new surface. One that is unfit is left plain.
    fn try_buffers(&mut self, gl: &mut Gl, blitter: &mut Blitter, buffers: Buffers) -> BackendResult {
        let Some(surface) = &self.surface else { return Ok(()) };
        gl.bindings.prepare_for_context_switch();
        // A context's first surface may have set the viewport and the scissor, unknown to the cache.
        gl.raster.reset_to(Rect::default());
        if !request_buffers(surface, buffers)? {
            self.fitness = Fitness::Unfit;
            return Ok(());
        }
        self.fitness = Fitness::Fit(buffers);
        if !self.draws_like_a_texture(gl, blitter)? {
            self.fitness = Fitness::Unfit;
            if !request_buffers(self.surface()?, Buffers::default())? {
                self.lose_surface();
            }
        }
        Ok(())
    }

    /// Draws a grey triangle whose top edge runs through the centre of a pixel, which WebGPU's fill rule gives to it.
    /// GL leaves the rule open, and some drivers keep to one in window coordinates, which is then upside down.
    fn draws_like_a_texture(&self, gl: &mut Gl, blitter: &mut Blitter) -> BackendResult<bool> {
        let (vertex_head, fragment_head, color) = match gl.abilities.glsl_100() {
            true => ("attribute", "", "gl_FragColor"),
            false => ("#version 330 core\nin", "#version 330 core\nout vec4 color;", "color"),
        };
        let down = if gl.abilities.clip_control() { "0.5" } else { "-0.5" };
        let position = format!("vec4(corner.x + 0.5 * corner.y - 1.0, {down} * corner.y, 0.5, 1.0)");
        let vertex = format!("{vertex_head} vec2 corner;\nvoid main() {{ gl_Position = {position}; }}\n");
        let fragment = format!("{fragment_head}\nvoid main() {{ {color} = vec4(0.5); }}\n");
        let program = Linking::start(gl, [&vertex, &fragment], &["corner"])?.finish(gl)?;
        let drawn = self.bind(gl).and_then(|_| {
            gl.raster.reset_to(Rect::new(0, 0, 1, 1));
            blitter.fill(gl, [0.0; 4])?;
            gl.bindings.use_program(program);
            self.set_drawing(gl, true);
            let drawn = blitter.cover_viewport(gl);
            self.set_drawing(gl, false);
            drawn
        });
        gl.bindings.delete_program(program);
        drawn?;

        if gl.abilities.read_buffer() {
            gl.calls.read_buffer(back_buffer(gl));
        }
        let mut pixel = [0; 4];
        let to = PixelPackData::Slice(Some(&mut pixel));
        // SAFETY: one pixel of four bytes is written.
        unsafe { gl.calls.raw.read_pixels(0, 0, 1, 1, glow::RGBA, glow::UNSIGNED_BYTE, to) };
        Ok(pixel[0].abs_diff(if self.encodes() { SRGB_GREY } else { LINEAR_GREY }) <= 1)
    }

    fn copy(&self, gl: &mut Gl, blitter: &mut Blitter, image: &Image) -> BackendResult {
        let [width, height] = self.bind(gl)?;
        let whole = Rect::new(0, 0, width, height);
        // Spares a tiling GPU from loading an earlier frame.
        if !gl.abilities.needs(Workaround::ClearByDrawing) {
            gl.raster.reset_to(whole);
            gl.calls.clear(glow::COLOR_BUFFER_BIT);
        }
        let shader = shader_for(image, self.encodes());
        let blit = Blit { shader, sources: &[(image, TexParams::NEAREST)], uv_rect: UPSIDE_DOWN };
        self.set_encoding(gl, true);
        let drawn = blitter.draw(gl, whole, &blit);
        self.set_encoding(gl, false);
        drawn.and_then(|()| self.surface()?.swap())
    }
}

fn back_buffer(gl: &Gl) -> u32 {
    if gl.abilities.stereo_buffers() { glow::BACK_LEFT } else { glow::BACK }
}

#[cfg(not(target_family = "wasm"))]
fn request_buffers(surface: &Surface, buffers: Buffers) -> BackendResult<bool> {
    surface.request_buffers(buffers.is_srgb, buffers.depth_bits, buffers.has_stencil)
}

/// A canvas gets its buffers with its context.
#[cfg(target_family = "wasm")]
fn request_buffers(_: &Surface, _: Buffers) -> BackendResult<bool> {
    Ok(false)
}
