//! Draws with a program that [blends in its fragment stage](crate::emulation::srgb_blending).
//!
//! A stage cannot read its own target, so a draw is cut into parts that touch no pixel twice, and each is drawn twice:
//! to a copy, to bring the pixels under it up to date, and then to the target. No step costs more than its own pixels.
//!
//! A part is one primitive. A long draw that needs neither depth nor stencil is peeled instead: a stencil buffer counts
//! the fragments at each pixel, and part `n` is the `n`th of every pixel.

use crate::api::{Gl, Output, RasterState, Storage, WEB};
use crate::emulation::primitives::{Primitives, list_of};
use crate::emulation::srgb_blending::{Mode, Uniforms, shader_blend};
use crate::objects::{Attachments, DEPTH, Image, RESTART, Shape, Subimage};
use crate::resources::Resources;
use crate::transfer::Transfer;
use tercet_renderer_core::backend::{BackendError, BackendResult, Command, Commands, Draw};
use tercet_renderer_core::{
    Blend, BlendEquation, BlendFactor, Compare, Format, Rect, StencilFace, StencilOp, StencilState, Workaround,
};

/// Up to so many primitives, drawing them one by one costs less than waiting for a count.
const SHORT_DRAW: u64 = 16;

/// What a pass blends with.
pub(super) struct Images<'a> {
    pub target: &'a Image,
    pub copy: &'a Image,
    /// Kept from one pass to the next, at the size of the last target that was peeled.
    pub stencil: &'a mut Option<Image>,
}

/// Whether any of a pass's pipelines blends into `target` in this way.
pub(super) fn is_used(target: &Subimage, commands: &Commands, resources: &Resources) -> bool {
    let blends = |command: &Command| match *command {
        Command::SetPipeline(pipeline) => shader_blend(resources.pipelines[pipeline].raster.outputs[0]).is_some(),
        _ => false,
    };
    target.image.storage.is_raw_srgb() && commands.commands.iter().any(blends)
}

/// One draw. It leaves the framebuffer, the fixed-function state and the stencil reference for the caller to set again.
pub(super) struct BlendedDraw<'a, 'b> {
    pub transfer: Transfer<'a>,
    pub images: &'a mut Images<'b>,
    pub framebuffer: glow::Framebuffer,
    pub uniforms: &'a Uniforms,
    pub raster: RasterState,
    pub constant: [f32; 4],
    pub scissor: Rect,
    /// Makes the GL calls of the draw, or of a part of it.
    pub call: &'a mut dyn FnMut(&mut Gl, &Draw) -> BackendResult,
}

impl BlendedDraw<'_, '_> {
    pub fn run(mut self, primitives: Primitives) -> BackendResult {
        if self.scissor.width == 0 || self.scissor.height == 0 {
            return Ok(());
        }
        self.raster.outputs = self.raster.outputs.map(|output| Output { blend: None, ..output });
        let per_instance = primitives.longest_list() / list_of(primitives.topology).1 as u64;
        let count = per_instance * u64::from(primitives.draw.instances);
        // A browser's read-back would wait for another process.
        if !WEB && count > SHORT_DRAW && self.try_peeling(primitives.draw, count)? {
            return Ok(());
        }
        (0..primitives.draw.instances).try_for_each(|instance| self.each_primitive(primitives, instance))
    }

    fn each_primitive(
        &mut self,
        Primitives { draw, indices, topology, .. }: Primitives,
        instance: u32,
    ) -> BackendResult {
        let corners = list_of(topology).1 as u32;
        let mut part = *draw;
        (part.count, part.first_instance, part.instances) = (corners, draw.first_instance + instance, 1);
        let mut start = draw.first;
        for last in draw.first..draw.first + draw.count {
            let index = indices.map(|(buffer, format)| buffer.index(format, last));
            if index == Some(RESTART) {
                start = last + 1;
            } else if last + 1 - start >= corners {
                part.first = last + 1 - corners;
                // Every second triangle of a strip runs the other way round.
                let is_reversed = corners == 3 && (part.first - start) % 2 == 1;
                let raster = if is_reversed { self.raster.mirrored() } else { self.raster };
                self.draw_to_copy(Mode::Copy, &raster, &part)?;
                self.transfer.gl.bindings.bind_framebuffer(Some(self.framebuffer));
                self.draw(Mode::Blend, &raster, &part)?;
                if !topology.is_strip() {
                    start = last + 1;
                }
            }
        }
        Ok(())
    }

    /// Draws all `primitives` of the draw and gives true, or changes nothing in the target and gives false.
    fn try_peeling(&mut self, draw: &Draw, primitives: u64) -> BackendResult<bool> {
        let RasterState { depth_test, depth_write, stencil, .. } = self.raster;
        let uses_depth = depth_test.is_some_and(|test| depth_write || test != Compare::Always);
        if uses_depth || stencil.is_some() || self.transfer.gl.abilities.needs(Workaround::ClearByDrawing) {
            return Ok(false);
        }
        let framebuffer = match self.framebuffer_with_stencil() {
            Err(BackendError::Unsupported(_)) => return Ok(false),
            framebuffer => framebuffer?,
        };
        let layers = self.count_layers(draw)?;
        // The count stops at 255.
        if layers == u8::MAX || u64::from(layers) > primitives / 2 {
            return Ok(false);
        }
        let count = StencilOp::IncrementClamp;
        let face = StencilFace::new(Compare::Equal).fail(count).pass(count);
        let raster = RasterState { stencil: Some(StencilState::new(face)), ..self.raster };
        for layer in 0..layers {
            self.draw_to_copy(Mode::Copy, &raster, draw)?;
            let gl = &mut *self.transfer.gl;
            gl.bindings.bind_framebuffer(Some(framebuffer));
            gl.calls.clear_stencil(0);
            gl.calls.clear(glow::STENCIL_BUFFER_BIT);
            gl.raster.set_stencil_reference(layer);
            self.draw(Mode::Blend, &raster, draw)?;
        }
        Ok(true)
    }

    fn framebuffer_with_stencil(&mut self) -> BackendResult<glow::Framebuffer> {
        let Images { target, stencil, .. } = self.images;
        if let Some(old) = stencil.take_if(|stencil| stencil.extent != target.extent) {
            self.transfer.delete_image(old);
        }
        if stencil.is_none() {
            let storage = Storage::new(Format::Depth24Stencil8, glow::STENCIL_INDEX8, glow::STENCIL_INDEX, 0);
            let storage = Storage { sample: false, ..storage };
            **stencil = Some(Image::new(self.transfer.gl, storage, Shape::plain_2d(target.extent))?);
        }
        let mut attachments = Attachments::default();
        attachments[0] = Some(target.whole());
        attachments[DEPTH] = stencil.as_ref().map(Image::whole);
        self.transfer.attach(&attachments)
    }

    /// The most fragments that the draw has at any pixel. This waits for the GPU.
    fn count_layers(&mut self, draw: &Draw) -> BackendResult<u8> {
        let Rect { x, y, width, height } = self.scissor;
        let (copy, raster) = (self.images.copy, self.raster);
        let counts = copy.whole().part([x, y], [width, height]);
        self.transfer.attach_one(counts)?;
        let gl = &mut *self.transfer.gl;
        gl.raster.set_state(&RasterState::WRITE_ALL);
        gl.calls.clear_color(0.0, 0.0, 0.0, 0.0);
        gl.calls.clear(glow::COLOR_BUFFER_BIT);
        self.draw_to_copy(Mode::Count, &raster, draw)?;
        Ok(self.transfer.read(counts)?.into_iter().step_by(4).max().unwrap_or(0))
    }

    /// Reaches every pixel that the draw may reach under `raster`.
    fn draw_to_copy(&mut self, mode: Mode, raster: &RasterState, draw: &Draw) -> BackendResult {
        let sum = Blend::both(BlendEquation::add(BlendFactor::One, BlendFactor::One));
        let output = Output { blend: (mode == Mode::Count).then_some(sum), mask: [true; 4] };
        let untested =
            RasterState { depth_test: None, stencil: None, outputs: raster.outputs.map(|_| output), ..*raster };
        self.transfer.attach_one(self.images.copy.whole())?;
        self.draw(mode, &untested, draw)
    }

    fn draw(&mut self, mode: Mode, raster: &RasterState, draw: &Draw) -> BackendResult {
        let destination = if mode == Mode::Blend { self.images.copy } else { self.images.target };
        let gl = &mut *self.transfer.gl;
        self.uniforms.set(gl, mode, destination, self.constant);
        gl.raster.set_state(raster);
        (self.call)(gl, draw)
    }
}
