//! One submission from start to end: encode its steps into one command buffer, send that, present.

use super::WgpuBackend;
use crate::device::ErrorScopes;
use crate::replay::Replay;
use tercet_renderer_core::backend::{BackendResult, Commands, Present, Step, Submission};

impl WgpuBackend {
    pub(super) fn check_and_run(&mut self, submission: Submission<'_>) -> BackendResult {
        self.check_earlier_calls()?;
        self.verdicts.check_steps(submission.steps)?;
        let scopes = ErrorScopes::push(&self.gpu.device);
        let result = self.replay_and_present(submission);
        self.unjudged.add_submission(scopes);
        result
    }

    fn replay_and_present(&mut self, Submission { steps, presents }: Submission<'_>) -> BackendResult {
        let passes = || steps.iter().filter_map(Step::commands);
        let page_bytes = passes().map(|pass| self.page_bytes(pass)).sum();
        self.objects.reserve_page(&self.gpu, page_bytes)?;
        self.objects.prepare_depth_ranges(&self.gpu, steps)?;
        let timed = self.timers.begin(&self.gpu, passes().filter_map(|pass| pass.timer));

        let (gpu, objects) = (&self.gpu, &self.objects);
        let mut encoder = gpu.encoder();
        let mut page_start = 0;
        for step in steps {
            let timestamps = step.commands().and_then(|pass| timed.as_ref()?.queries(pass.timer?));
            let replay = |commands| Replay { gpu, objects, commands, page_start: page_start as u32, timestamps };
            match step {
                Step::Render(targets, commands) => {
                    replay(commands).render_pass(&mut encoder, targets, &mut self.scratch)
                }
                Step::Compute(commands) => replay(commands).compute_pass(&mut encoder, &mut self.scratch),
                &Step::CopyTexture { from, to } => {
                    objects.textures[from.texture].copy(&mut encoder, from, &objects.textures[to.texture], to);
                }
                &Step::CopyBuffer { from, from_offset, to, to_offset, size } => {
                    let (from, to) = (&objects.buffers[from], &objects.buffers[to]);
                    encoder.copy_buffer_to_buffer(from, from_offset, to, to_offset, size);
                }
                &Step::GenerateMipmaps(texture) => {
                    self.blitter.generate_mipmaps(gpu, &mut encoder, &objects.textures[texture]);
                }
            }
            page_start += step.commands().map_or(0, |pass| self.page_bytes(pass));
        }

        if let Some(batch) = &timed {
            batch.resolve(&mut encoder);
        }
        let submitted = self.submit_and_present(encoder, presents);
        if let Some(batch) = timed {
            self.timers.end(batch, submitted.is_ok());
        }
        submitted
    }

    /// A pass's part of the page: its uniforms, then room for emulated immediates.
    fn page_bytes(&self, pass: &Commands) -> u64 {
        let mut bytes = pass.uniforms.len() as u64;
        if !self.gpu.has_immediates() && !pass.immediates.is_empty() {
            let max_changes = (pass.draws.len() + pass.commands.len()) as u64;
            bytes += max_changes * self.objects.page.immediates_stride() as u64;
        }
        bytes
    }

    /// A window that fails stops neither the submission nor the other windows.
    fn submit_and_present(&mut self, mut encoder: wgpu::CommandEncoder, presents: &[Present]) -> BackendResult {
        let mut acquired = Ok(());
        for present in presents {
            let window = &mut self.windows[present.window];
            acquired = acquired.and(window.acquire(&self.gpu));
            if let Some(frame) = &window.frame {
                self.blitter.show(&self.gpu, &mut encoder, &self.objects.textures[present.texture], &frame.texture);
            }
        }
        let submitted = self.gpu.submit(encoder);
        for present in presents {
            self.windows[present.window].present(&self.gpu, submitted.is_ok());
        }
        submitted.and(acquired).and(self.gpu.check())
    }
}
