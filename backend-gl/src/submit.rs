//! One submission: its steps, its presents, and holding the CPU back from running far ahead.

use crate::gpu::{Gpu, named};
use crate::{GlBackend, no_storage, targets};
use glow::{self as gl, HasContext};

use tercet_renderer_core::backend::{BackendError, BackendResult, Fault, Step, Submission, TexelBox};

const IN_FLIGHT: usize = 3;

/// Marks a point in GL's commands. ES 2 has none.
pub(crate) struct Fence(glow::Fence);

impl Fence {
    pub fn new(gpu: &Gpu) -> BackendResult<Self> {
        let fence = named(gpu.gl.fence_sync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0))?;
        gpu.gl.flush();
        Ok(Self(fence))
    }

    /// Whether the GPU has come this far. A browser cannot wait.
    pub fn is_passed(&self, gpu: &Gpu, wait: bool) -> BackendResult<bool> {
        let nanoseconds = if wait && !crate::WEB { i32::MAX } else { 0 };
        loop {
            // SAFETY: the fence exists until `delete` takes it.
            match unsafe { gpu.gl.raw.client_wait_sync(self.0, 0, nanoseconds) } {
                gl::ALREADY_SIGNALED | gl::CONDITION_SATISFIED => return Ok(true),
                gl::TIMEOUT_EXPIRED if nanoseconds == 0 => return Ok(false),
                gl::TIMEOUT_EXPIRED if !gpu.gl.is_lost() => {}
                _ => return Err(BackendError::DeviceLost),
            }
        }
    }

    pub fn delete(self, gpu: &Gpu) {
        // SAFETY: it exists, and is not used again.
        unsafe { gpu.gl.raw.delete_sync(self.0) }
    }
}

impl GlBackend {
    pub(crate) fn run(&mut self, submission: Submission) -> BackendResult {
        if self.meets(Fault::DeviceLost) || self.gpu.gl.is_lost() {
            return Err(BackendError::DeviceLost);
        }

        self.objects.buffers.restore_storage(&mut self.gpu)?;
        self.gpu.submissions += 1;
        let replayed = submission.steps.iter().try_for_each(|step| self.step(step));
        // Before presenting, so that a picture with a draw missing is not shown.
        replayed.and(self.gpu.check_natively())?;
        for present in submission.presents {
            let lost = self.meets(Fault::SurfaceLost);
            let image = &self.objects.textures[present.texture].home;
            self.windows[present.window].present(&mut self.gpu, &self.context, image, lost)?;
        }
        self.gpu.trim_scratch();
        self.pace()?;
        if submission.presents.is_empty() { Ok(()) } else { self.gpu.check_natively() }
    }

    /// Has every copy that a frame makes made again, since one of them may be what ran out of memory.
    pub(crate) fn forget_copies(&mut self) {
        self.gpu.rewrites.forget();
        for mirror in self.objects.textures.values_mut().flat_map(|texture| &mut texture.mirrors) {
            mirror.version = 0;
        }
    }

    fn step(&mut self, step: &Step) -> BackendResult {
        match step {
            Step::Render(targets, pass) => {
                self.gpu.push_debug_group(&pass.label);
                let result = targets::render(&mut self.gpu, &mut self.objects, &mut self.timers, targets, pass);
                self.timers.end(&self.gpu);
                self.gpu.close_debug_groups();
                result
            }
            Step::CopyTexture { from, to } => self.copy_texture(*from, *to),
            Step::GenerateMipmaps(texture) => self.objects.textures[*texture].generate_mipmaps(&mut self.gpu),
            Step::Compute(_) | Step::CopyBuffer { .. } => Err(no_storage()),
        }
    }

    fn copy_texture(&mut self, from: TexelBox, to: TexelBox) -> BackendResult {
        let (gpu, textures) = (&mut self.gpu, &mut self.objects.textures);
        if let Some(texels) = textures[from.texture].shadowed(from) {
            textures[to.texture].write(gpu, to, &texels);
            return Ok(());
        }
        textures[to.texture].touch(to.level);
        let mut pairs = textures[from.texture].pictures(from).zip(textures[to.texture].pictures(to));
        pairs.try_for_each(|(from, to)| gpu.copy(from, to))
    }

    /// Sends the commands on their way. ES 2 has no fences, and a browser paces frames by itself.
    fn pace(&mut self) -> BackendResult {
        if !self.gpu.has.v3() || crate::WEB {
            self.gpu.gl.flush();
            return Ok(());
        }
        let in_flight = &mut self.in_flight;
        in_flight.push_back(Fence::new(&self.gpu)?);
        if in_flight.len() > IN_FLIGHT
            && let Some(oldest) = in_flight.pop_front()
        {
            oldest.is_passed(&self.gpu, true)?;
            oldest.delete(&self.gpu);
        }
        Ok(())
    }
}
