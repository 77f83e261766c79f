//! One submission's steps, and holding the CPU back from running far ahead.

use super::commands::{self, Pass, Target};
use super::{Layers, direct, srgb_blending, targets};
use crate::api::{Gl, WEB};
use crate::objects::{Attachments, Fence, Image, Timers};
use crate::resources::window::{Window, Windows};
use crate::transfer::{Transfer, clear, copy, mipmaps};
use std::collections::VecDeque;
use tercet_renderer_core::backend::{BackendError, BackendResult, Commands, Step, Submission, Targets};

const MAX_IN_FLIGHT: usize = 3;

/// What submissions keep from one to the next.
#[derive(Default)]
pub(crate) struct Queue {
    pub timers: Timers,
    /// Holds the recorded uniforms of the pass being drawn.
    uniform_buffer: Option<glow::Buffer>,
    /// The stencil buffer with which blended draws are peeled.
    peeling_stencil: Option<Image>,
    in_flight: VecDeque<Fence>,
}

impl Queue {
    /// Runs the steps of a submission that has been prepared. The caller then presents, and calls [`end`](Self::end).
    pub fn run(&mut self, layers: &mut Layers, windows: &mut Windows, submission: Submission) -> BackendResult {
        direct::choose(layers, windows, submission);
        let replayed = submission
            .steps
            .iter()
            .try_for_each(|step| self.step(layers, step, direct::window_of(step, windows, submission.presents)));
        // Checked before presenting, so that a picture with a draw missing is not shown.
        match replayed.and(layers.gl.errors.check_unless_web()) {
            // The driver has gone back on what it allowed when preparing, and steps have run, so it is no refusal.
            Err(BackendError::Unsupported(why)) => Err(BackendError::Driver(why)),
            result => result,
        }
    }

    /// Sends the commands on their way.
    pub fn end(&mut self, Layers { gl, transfers, .. }: &mut Layers) -> BackendResult {
        transfers.scratch.end_submission(gl, &mut transfers.framebuffers);
        // A browser paces frames by itself.
        if WEB || !gl.abilities.fences() {
            gl.calls.flush();
            return Ok(());
        }
        self.in_flight.push_back(Fence::new(gl)?);
        if self.in_flight.len() > MAX_IN_FLIGHT
            && let Some(oldest) = self.in_flight.pop_front()
        {
            oldest.is_signaled(gl, true)?;
            oldest.delete(gl);
        }
        Ok(())
    }

    /// `window` is the one that the step draws straight into.
    fn step(&mut self, layers: &mut Layers, step: &Step, window: Option<&Window>) -> BackendResult {
        let Layers { gl, transfers, resources, .. } = layers;
        let textures = &mut resources.textures;
        match *step {
            Step::Render(ref targets, ref commands) => {
                gl.labels.push_group(&commands.label);
                let result = self.render(layers, targets, commands, window);
                targets::mark_changed(&mut layers.resources.textures, targets);
                self.timers.end(&layers.gl);
                layers.gl.labels.pop_all_groups();
                result
            }
            Step::CopyTexture { from, to } => {
                if let Some(texels) = textures[from.texture].read_cpu_copy(from)? {
                    return textures[to.texture].write(gl, to, &texels);
                }
                textures[to.texture].mark_changed(to.level);
                copy::copy_box(&mut transfers.with(gl), textures, from, to)
            }
            Step::GenerateMipmaps(texture) => {
                let texture = &mut textures[texture];
                (1..texture.primary.shape.levels).for_each(|level| texture.mark_changed(level));
                mipmaps::generate(&mut transfers.with(gl), &texture.primary)
            }
            Step::Compute(_) | Step::CopyBuffer { .. } => unreachable!("`Caps` has no compute or storage"),
        }
    }

    fn render(
        &mut self,
        layers: &mut Layers,
        targets: &Targets,
        commands: &Commands,
        window: Option<&Window>,
    ) -> BackendResult {
        let Layers { gl, vertex_arrays, transfers, emulations, resources } = layers;
        let uniforms_id = resources.buffers.next_content_id();
        let (transfer, resources) = (&mut transfers.with(gl), &*resources);
        let mut draw = |transfer: &mut Transfer, target: Target, attachments: &Attachments| {
            // Mali needs a complete framebuffer when a query begins (ANGLE's `bindCompleteFramebufferForTimerQueries`).
            if let Some(timer) = commands.timer {
                self.timers.begin(transfer.gl, timer);
            }
            clear::pass(transfer, attachments, targets)?;
            let uniform_buffer = self.upload_uniforms(transfer.gl, &commands.uniforms)?;
            let blended = attachments[0].filter(|color| srgb_blending::is_used(color, commands, resources));
            let copy = blended.map(|color| transfer.cache.scratch.borrow(transfer.gl, &color)).transpose()?;
            let stencil = &mut self.peeling_stencil;
            let blending = blended.zip(copy.as_ref()).map(|(color, copy)| srgb_blending::Images {
                target: color.image,
                copy,
                stencil,
            });
            let pass = Pass { commands, targets, target, blending, uniform_buffer, uniforms_id, resources };
            let result = commands::run(transfer, emulations, vertex_arrays, pass);
            transfer.cache.scratch.give_back(copy);
            result
        };
        let textures = &resources.textures;
        match window {
            Some(window) => targets::with_window(transfer, textures, targets, window, |transfer, attachments| {
                draw(transfer, Target::Window(window), attachments)
            }),
            None => targets::with_framebuffer(transfer, textures, targets, |transfer, framebuffer, attachments| {
                draw(transfer, Target::Framebuffer(framebuffer), attachments)
            }),
        }
    }

    fn upload_uniforms(&mut self, gl: &mut Gl, bytes: &[u8]) -> BackendResult<Option<glow::Buffer>> {
        if !gl.abilities.uniform_buffers() || bytes.is_empty() {
            return Ok(None);
        }
        let buffer = gl.calls.get_or_create_buffer(&mut self.uniform_buffer)?;
        gl.calls.bind_buffer(glow::UNIFORM_BUFFER, Some(buffer));
        gl.calls.buffer_data_u8_slice(glow::UNIFORM_BUFFER, bytes, glow::STREAM_DRAW);
        gl.errors.check_unless_web()?;
        Ok(Some(buffer))
    }
}
