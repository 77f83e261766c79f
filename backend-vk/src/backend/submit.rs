//! One submission from start to end: make what the steps need, record them, send them, present.
//!
//! A submission of several long steps is recorded on several threads. One step is never split.

use super::Vulkan;
use crate::objects::UniformRing;
use crate::queue::{Encoder, MAX_RECORDING_THREADS, Semaphores};
use crate::replay::{self, IndirectValidator, PreparedStep, bytes_to_validate};
use ash::vk;
use tercet_renderer_core::backend::{BackendResult, Command, Commands, Present, Step, Submission};

/// Fewer commands than this take less time than waking a thread.
const COMMANDS_PER_THREAD: usize = 2000;

/// Lists that keep their capacity from one submission to the next.
#[derive(Default)]
pub struct Scratch {
    steps: Vec<PreparedStep>,
    semaphores: Semaphores,
}

fn weight(step: &Step) -> usize {
    step.commands().map_or(1, |commands| 1 + commands.commands.len() + commands.draws.len())
}

/// The recording thread of each step. Each gets a run of steps, of about equal weight. They are numbered without gaps.
fn assign_threads(weights: impl Iterator<Item = usize> + Clone, max_threads: usize) -> impl Iterator<Item = usize> {
    let total: usize = weights.clone().sum();
    let parts = (total / COMMANDS_PER_THREAD).clamp(1, max_threads);
    let mut thread = 0;
    let mut thread_weight = 0;
    let mut weight_before = 0;
    let mut previous_part = 0;
    weights.map(move |weight| {
        // Cut the total weight into equal parts. A step belongs to the one that holds its middle.
        let part = (weight_before + weight / 2) * parts / total;
        let remaining = total - weight_before;
        let is_worth_a_thread = thread_weight.min(remaining) >= COMMANDS_PER_THREAD / 2;
        if part != previous_part && is_worth_a_thread {
            thread += 1;
            thread_weight = 0;
        }
        thread_weight += weight;
        weight_before += weight;
        previous_part = part;
        thread
    })
}

impl Vulkan {
    pub(super) fn replay_and_present(&mut self, Submission { steps, presents }: Submission<'_>) -> BackendResult {
        self.queue.check()?;
        self.prepare(steps)?;
        self.replay(steps)?;
        // The steps are recorded, so they are sent even if a window fails.
        let mut outcome = self.draw_to_windows(presents);
        self.queue.flush(&self.scratch.semaphores)?;
        for present in presents {
            outcome = outcome.and(self.windows[present.window].present(self.queue.newest()));
        }
        self.pipeline_factory.cache.count_submission();
        outcome
    }

    /// Does all that can fail or be refused, before anything is recorded.
    fn prepare(&mut self, steps: &[Step]) -> BackendResult {
        let passes = || steps.iter().filter_map(Step::commands);
        self.queue.open()?;
        self.pipeline_factory.prepare_depth_ranges(
            steps,
            &mut self.objects,
            &mut self.render_passes,
            &mut self.queue,
        )?;
        self.reserve_uniforms(passes().map(|pass| pass.uniforms.len()).sum())?;
        self.queue.timers().reserve(&self.gpu, passes().filter(|pass| pass.timer.is_some()).count())?;
        let gpu = &*self.gpu;
        let indirect_bytes = passes().map(|pass| bytes_to_validate(gpu, &pass.cold)).max().unwrap_or(0);
        let validated = match indirect_bytes {
            0 => None,
            bytes => {
                let validator = IndirectValidator::get_or_create(&mut self.indirect, &self.gpu)?;
                Some(validator.reserve(&mut self.queue, bytes)?)
            }
        };

        self.scratch.steps.clear();
        let (textures, pipelines) = (&mut self.objects.textures, &self.objects.pipelines);
        let mut uniforms_at = self.queue.slot_index() as u32 * self.uniforms.segment_size;
        let threads = assign_threads(steps.iter().map(weight), self.workers.cores.min(MAX_RECORDING_THREADS));
        for (step, thread) in steps.iter().zip(threads) {
            let mut prepared = PreparedStep { uniforms_at, thread, ..PreparedStep::default() };
            match step {
                Step::Render(targets, commands) => {
                    prepared.framebuffer = self.render_passes.framebuffer(&self.gpu, targets, textures)?;
                    let reads = |command: &Command| matches!(*command, Command::SetPipeline(it) if pipelines[it].has_vertex_textures);
                    prepared.has_vertex_textures =
                        self.pipeline_factory.has_vertex_textures && commands.commands.iter().any(reads);
                }
                Step::CopyTexture { from, to } => textures[from.texture].check_copy(&textures[to.texture])?,
                Step::GenerateMipmaps(texture) => textures[*texture].check_mipmaps()?,
                Step::Compute(_) | Step::CopyBuffer { .. } => {}
            }
            let needs_validation = |pass: &Commands| bytes_to_validate(gpu, &pass.cold) > 0;
            prepared.validated = validated.filter(|_| step.commands().is_some_and(needs_validation));
            uniforms_at += step.commands().map_or(0, |pass| pass.uniforms.len() as u32);
            self.scratch.steps.push(prepared);
        }
        Ok(())
    }

    /// Makes room for a submission's recorded uniforms. On failure the old ring stays.
    fn reserve_uniforms(&mut self, needed: usize) -> BackendResult {
        if needed > self.uniforms.segment_size as usize {
            let ring = UniformRing::new(&self.gpu, needed)?;
            self.objects.move_to_ring(&self.gpu, &mut self.queue, ring.memory.raw())?;
            self.queue.retire([std::mem::replace(&mut self.uniforms, ring)]);
        }
        Ok(())
    }

    fn replay(&mut self, steps: &[Step]) -> BackendResult {
        let count = self.scratch.steps.last().map_or(1, |last| last.thread + 1);
        let mut buffers = [self.queue.encoder()?.raw; MAX_RECORDING_THREADS];
        for buffer in &mut buffers[1..count] {
            *buffer = self.queue.add_command_buffer()?;
        }
        for (step, prepared) in steps.iter().zip(&mut self.scratch.steps) {
            prepared.timer = step.commands().and_then(|pass| self.queue.timers().add(pass.timer?));
        }
        let gpu = &*self.gpu;
        let objects = &self.objects;
        let ring = &self.uniforms.memory;
        let prepared_steps = &self.scratch.steps;
        self.workers.run(count, &|thread| {
            for (step, prepared) in steps.iter().zip(prepared_steps).filter(|(_, prepared)| prepared.thread == thread) {
                if let Some(pass) = step.commands() {
                    // SAFETY: this slot's segment of the ring is free again, and each step has its own part of it.
                    unsafe { ring.write(prepared.uniforms_at.into(), &pass.uniforms) };
                }
                replay::step(Encoder { gpu, raw: buffers[thread] }, objects, step, prepared);
            }
        });
        Ok(())
    }

    /// Draws each picture to an image of its window, in a last command buffer. One window's failure spares the others.
    fn draw_to_windows(&mut self, presents: &[Present]) -> BackendResult {
        let Semaphores { acquired, stages, drawn } = &mut self.scratch.semaphores;
        acquired.clear();
        stages.clear();
        drawn.clear();
        let Some(presenter) = self.presenter.as_mut().filter(|_| !presents.is_empty()) else { return Ok(()) };
        let encoder = Encoder { gpu: &self.gpu, raw: self.queue.add_command_buffer()? };
        let mut outcome = Ok(());
        for present in presents {
            let window = &mut self.windows[present.window];
            let source = presenter.source(&mut self.objects.textures[present.texture]);
            match source.and_then(|source| Ok((source, window.acquire(&mut self.queue, presenter)?))) {
                Ok((source, Some(image))) => {
                    presenter.draw(encoder, source, image.target);
                    acquired.push(image.acquired);
                    stages.push(vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT);
                    drawn.push(image.drawn);
                }
                Ok((_, None)) => {}
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::assign_threads;

    #[test]
    fn only_long_steps_get_threads() {
        let split = |weights: &[usize], max| assign_threads(weights.iter().copied(), max).collect::<Vec<_>>();
        assert_eq!(split(&[5000; 4], 8), [0, 1, 2, 3]);
        assert_eq!(split(&[5000; 4], 2), [0, 0, 1, 1]);
        assert_eq!(split(&[5000; 4], 1), [0; 4]);
        assert_eq!(split(&[100; 4], 8), [0; 4]);
        assert_eq!(split(&[1, 50_000, 1, 3], 8), [0; 4]);
        assert_eq!(split(&[], 8), []);
    }
}
