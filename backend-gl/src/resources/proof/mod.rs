//! Proves that a driver draws with a program. vc4, etnaviv and lima link anything, run their own compiler at the first
//! draw, and skip every draw for which that fails, with no GL error.
//!
//! The program itself may rightly leave no mark, so its [`twin`] is drawn. That marks the stencil of one pixel, which
//! leaves it free to blend and mask as the pipeline does: vc4 compiles those into the shader. Two plain draws then
//! turn the stencil into a colour, and show whether the GPU has run at all.

mod twin;

use crate::api::{Gl, Pointer, PointerLayout, RasterState, Storage, created};
use crate::objects::{Attachments, DEPTH, Image, Linking, Shape, TexParams};
use crate::transfer::{Transfer, TransferCache};
use glow::HasContext;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{Compare, Cull, Format, FormatKind, Rect, StencilFace, StencilOp, StencilState, Workaround};
use tercet_shader_types::Dimension;

const CORNER: &str = "tc_proof_corner";
const PLAIN_VERTEX: &str = "#version 100\nvoid main() {}";
const PLAIN_FRAGMENT: &str = "uniform mediump vec4 color;\nvoid main() { gl_FragColor = color; }";
const DRAWN: [u8; 4] = [0, 255, 0, 255];
const SKIPPED: [u8; 4] = [255, 0, 255, 255];
/// etnaviv keeps no failed variant, so only then does it say this of a second draw.
const COMPILED_AGAIN: &str = "recompiling at draw time";

/// A program, and what else the drivers' compilers are given.
pub(super) struct Subject<'a> {
    /// Its samplers have their units.
    pub program: glow::Program,
    pub sources: [String; 2],
    pub attributes: Vec<&'a str>,
    pub raster: RasterState,
    pub has_srgb_target: bool,
    /// A bit for each texture unit whose sRGB the driver decodes, which vc4 and lima do in the shader.
    pub srgb_units: u32,
}

/// What one proof makes, so that it is deleted however that ends.
#[derive(Default)]
struct Made {
    programs: Vec<glow::Program>,
    images: Vec<Image>,
    corners: Option<glow::Buffer>,
}

/// Refuses a program whose draws the driver would skip. It waits for the GPU, and changes what is bound.
#[cold]
pub(super) fn prove(gl: &mut Gl, subject: Subject) -> BackendResult {
    let (mut cache, mut made) = (TransferCache::default(), Made::default());
    let transfer = &mut cache.with(gl);
    let is_drawn = draw_twin(transfer, &mut made, &subject);
    made.images.into_iter().for_each(|image| transfer.delete_image(image));
    made.programs.into_iter().for_each(|program| gl.bindings.delete_program(program));
    if let Some(corners) = made.corners {
        gl.bindings.delete_buffer(corners);
    }
    gl.errors.check()?;
    if is_drawn? {
        return Ok(());
    }
    let when = if subject.srgb_units == 0 { "" } else { " with sRGB textures, which it decodes in the shader" };
    Err(BackendError::Unsupported(format!(
        "the driver links its shaders but would skip every draw{when}: they need more instructions or registers than \
         this GPU has, or a loop or an index that it lacks; make them simpler. `tercet compile --profile` with \
         `videocore4`, `gc2000` or `mali400` names the lines that cost most"
    )))
}

fn draw_twin(transfer: &mut Transfer, made: &mut Made, subject: &Subject) -> BackendResult<bool> {
    let gl = &mut *transfer.gl;
    let plain = made.link(gl, [PLAIN_VERTEX, PLAIN_FRAGMENT], &[])?;
    let [vertex, fragment] = &subject.sources;
    let twin = made.link(gl, [vertex, &twin::fragment(fragment)], &subject.attributes)?;

    let depth_stencil =
        Storage::new(Format::Depth24Stencil8, glow::DEPTH24_STENCIL8, glow::DEPTH_STENCIL, glow::UNSIGNED_INT_24_8);
    for storage in [color_storage(gl, subject.has_srgb_target), Storage { sample: false, ..depth_stencil }] {
        made.images.push(Image::new(gl, storage, Shape::plain_2d([1, 1]))?);
    }
    made.bind_textures(gl, subject, twin)?;
    made.bind_corners(gl)?;
    let color = made.images[0].whole();
    let mut attachments = Attachments::default();
    (attachments[0], attachments[DEPTH]) = (Some(color), Some(made.images[1].whole()));
    transfer.attach(&attachments)?;

    let gl = &mut *transfer.gl;
    gl.raster.reset_to(Rect::new(0, 0, 1, 1));
    gl.raster.set_stencil_reference(1);
    let always = StencilFace::new(Compare::Always);
    paint(gl, plain, always.pass(StencilOp::Zero), SKIPPED);
    let as_pipeline = RasterState { cull: Cull::None, depth_test: None, alpha_to_coverage: false, ..subject.raster };
    gl.bindings.use_program(twin);
    draw(gl, as_pipeline, always.pass(StencilOp::Replace));
    if gl.abilities.needs(Workaround::NoGpu) {
        return Ok(!compiles_again(gl, |gl| draw(gl, as_pipeline, always.pass(StencilOp::Replace)))?);
    }
    paint(gl, plain, always, SKIPPED);
    paint(gl, plain, StencilFace::new(Compare::Equal), DRAWN);
    match transfer.read(color)? {
        texel if texel == DRAWN => Ok(true),
        texel if texel == SKIPPED => Ok(false),
        _ => Err(BackendError::Driver(
            "the GPU drew nothing when its shaders were tried, so it has hung or is out of memory; make them simpler, \
             or free some textures and create the pipeline again"
                .into(),
        )),
    }
}

impl Made {
    /// Links the twin of the vertex stage with the fragment stage as it is.
    fn link(
        &mut self,
        gl: &mut Gl,
        [vertex, fragment]: [&str; 2],
        attributes: &[&str],
    ) -> BackendResult<glow::Program> {
        // The program may have every attribute that there is, so the corners come by its first.
        let (vertex, attributes) = match attributes.first() {
            Some(first) => (twin::vertex(vertex, first), attributes),
            None => (twin::vertex(&format!("{vertex}\nattribute float {CORNER};"), CORNER), &[CORNER][..]),
        };
        let program = Linking::start(gl, [&vertex, fragment], attributes)?.finish(gl)?;
        Ok(*self.programs.push_mut(program))
    }

    /// Gives `twin`, which is in use, the program's texture units, and each of those a texel of the right kind.
    fn bind_textures(&mut self, gl: &mut Gl, subject: &Subject, twin: glow::Program) -> BackendResult {
        let (first, mut units) = (self.images.len(), Vec::new());
        for (name, kind, unit) in samplers(gl, subject.program) {
            gl.calls.uniform_1_i32(gl.calls.get_uniform_location(twin, &name).as_ref(), unit as i32);
            let (dimension, layers) = match kind {
                glow::SAMPLER_2D => (Dimension::D2, 1),
                glow::SAMPLER_CUBE => (Dimension::Cube, 6),
                _ => (Dimension::D3, 1),
            };
            let shape = Shape::new(dimension, [1, 1, layers], 1);
            let storage = color_storage(gl, subject.srgb_units.unbounded_shr(unit) & 1 == 1);
            self.images.push(Image::new(gl, storage, shape)?);
            units.push(unit as usize);
        }
        // Only when all are made, since making one binds it.
        for (image, unit) in self.images[first..].iter().zip(units) {
            image.bind(gl, unit, TexParams::NEAREST);
        }
        Ok(())
    }

    fn bind_corners(&mut self, gl: &mut Gl) -> BackendResult {
        let buffer = *self.corners.insert(created(gl.calls.create_buffer())?);
        gl.bindings.fill_vertex_buffer(buffer, &[0.0, 1.0, 2.0], glow::STATIC_DRAW);
        gl.errors.check()?;
        gl.bindings.enable_attributes(1);
        gl.bindings.set_pointer(0, Pointer { buffer, offset: 0, layout: PointerLayout::floats(1, false) });
        Ok(())
    }
}

/// Whether the driver, and not Tercet's own GLSL, converts the sRGB of this storage.
pub(crate) fn driver_converts(storage: &Storage) -> bool {
    storage.format.kind() == FormatKind::Srgb && !storage.is_raw_srgb()
}

fn color_storage(gl: &Gl, is_srgb: bool) -> Storage {
    gl.formats.get(Format::Rgba8Srgb).filter(|_| is_srgb).unwrap_or(Storage::rgba8(&gl.abilities))
}

/// Each one's name, type and unit.
fn samplers(gl: &Gl, program: glow::Program) -> Vec<(String, u32, u32)> {
    let raw = &gl.calls.raw;
    // SAFETY: the context is current, and a sampler's value is one number.
    unsafe {
        let uniforms = (0..raw.get_active_uniforms(program)).filter_map(|index| raw.get_active_uniform(program, index));
        let samplers =
            uniforms.filter(|it| matches!(it.utype, glow::SAMPLER_2D | glow::SAMPLER_3D | glow::SAMPLER_CUBE));
        let with_unit = |sampler: glow::ActiveUniform| {
            let mut unit = [0];
            raw.get_uniform_i32(program, &raw.get_uniform_location(program, &sampler.name)?, &mut unit);
            Some((sampler.name, sampler.utype, unit[0] as u32))
        };
        samplers.filter_map(with_unit).collect()
    }
}

fn paint(gl: &mut Gl, plain: glow::Program, stencil: StencilFace, color: [u8; 4]) {
    gl.bindings.use_program(plain);
    let location = gl.calls.get_uniform_location(plain, "color");
    gl.calls.uniform_4_f32_slice(location.as_ref(), &color.map(|channel| f32::from(channel) / 255.0));
    draw(gl, RasterState::WRITE_ALL, stencil);
}

fn draw(gl: &mut Gl, raster: RasterState, stencil: StencilFace) {
    gl.raster.set_state(&RasterState { stencil: Some(StencilState::new(stencil)), ..raster });
    // SAFETY: the one enabled array holds the three corners.
    unsafe { gl.calls.draw_arrays(glow::TRIANGLES, 0, 3, 1) };
}

/// All that can be learnt with no GPU. vc4 and lima tell of a failure only on the standard error.
fn compiles_again(gl: &mut Gl, draw_again: impl FnOnce(&mut Gl)) -> BackendResult<bool> {
    if !gl.abilities.debug() {
        return Ok(false);
    }
    // With validation, this takes the messages so far out of the log.
    gl.errors.check()?;
    let listen = |gl: &Gl, is_on: bool| {
        let (source, kind) = (glow::DEBUG_SOURCE_SHADER_COMPILER, glow::DEBUG_TYPE_OTHER);
        gl.calls.debug_message_control(source, kind, glow::DONT_CARE, &[], is_on);
        gl.calls.set_enabled(glow::DEBUG_OUTPUT, is_on || gl.errors.messages.is_some());
    };
    listen(gl, true);
    draw_again(gl);
    listen(gl, false);
    Ok(gl.calls.get_debug_message_log(16).iter().any(|entry| format!("{entry:?}").contains(COMPILED_AGAIN)))
}
