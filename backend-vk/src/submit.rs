//! One submission from start to end: make what the steps need, replay them, on several threads if they are long, present.

use crate::encoder::Encoder;
use crate::indirect::{self, CheckedArguments, Checker};
use crate::queue::{MAX_LANES, Semaphores};
use crate::targets::Framebuffer;
use crate::timer::Timer;
use crate::{Vulkan, replay};
use ash::vk;
use tercet_renderer_core::backend::{BackendResult, Commands, Present, Step, Submission};

/// Fewer commands than this take less time than waking a thread.
const COMMANDS_PER_LANE: usize = 2000;

#[derive(Clone, Copy, Default)]
pub struct PreparedStep {
    pub framebuffer: Framebuffer,
    /// Where its recorded uniforms start in the ring.
    pub uniforms_at: u32,
    pub timer: Option<Timer>,
    /// Where its indirect work's numbers are checked, if they need it.
    pub checked: Option<CheckedArguments>,
    /// Which command buffer it goes into.
    lane: usize,
}

/// Lists that keep their capacity from one submission to the next.
#[derive(Default)]
pub struct Plan {
    steps: Vec<PreparedStep>,
    semaphores: Semaphores,
}

fn commands_of(step: &Step) -> Option<&Commands> {
    match step {
        Step::Render(_, commands) | Step::Compute(commands) => Some(commands),
        _ => None,
    }
}

fn weight(step: &Step) -> usize {
    commands_of(step).map_or(1, |commands| 1 + commands.commands.len() + commands.draws.len())
}

/// The lane of each step: runs of steps in order, of about equal weight, numbered without gaps.
fn lanes(weights: impl Iterator<Item = usize> + Clone, most: usize) -> impl Iterator<Item = usize> {
    let total: usize = weights.clone().sum();
    let shares = (total / COMMANDS_PER_LANE).clamp(1, most);
    let (mut before, mut lane, mut lane_weight, mut lane_share) = (0, 0, 0, 0);
    weights.map(move |weight| {
        let share = (before + weight / 2) * shares / total;
        let is_worth_a_thread = lane_weight.min(total - before) >= COMMANDS_PER_LANE / 2;
        if share != lane_share && is_worth_a_thread {
            (lane, lane_weight) = (lane + 1, 0);
        }
        (before, lane_weight, lane_share) = (before + weight, lane_weight + weight, share);
        lane
    })
}

impl Vulkan {
    pub(crate) fn replay_and_present(&mut self, Submission { steps, presents }: Submission<'_>) -> BackendResult {
        self.queue.check()?;
        self.prepare(steps)?;
        self.replay(steps)?;
        // The steps are recorded, so they are sent even if a window fails.
        let acquired = self.draw_to_windows(presents);
        self.queue.flush(&self.plan.semaphores)?;
        let mut outcome = acquired;
        for present in presents {
            outcome = outcome.and(self.windows[present.window].present(self.queue.newest()));
        }
        self.cache.count_submission();
        outcome
    }

    /// Does all that can fail or be refused, before anything is recorded.
    fn prepare(&mut self, steps: &[Step]) -> BackendResult {
        let passes = || steps.iter().filter_map(commands_of);
        self.queue.open()?;
        self.reserve_uniforms(passes().map(|pass| pass.uniforms.len()).sum())?;
        self.queue.timers().reserve(&self.gpu, passes().filter(|pass| pass.timer.is_some()).count())?;
        let gpu = &*self.gpu;
        let most_unchecked = passes().map(|pass| indirect::bytes_to_check(gpu, &pass.cold)).max().unwrap_or(0);
        let checked = match most_unchecked {
            0 => None,
            bytes => Some(Checker::in_slot(&mut self.indirect, &self.gpu)?.reserve(&mut self.queue, bytes)?),
        };

        self.plan.steps.clear();
        let textures = &mut self.objects.textures;
        let mut uniforms_at = self.queue.slot_index() as u32 * self.uniforms.share;
        for (step, lane) in steps.iter().zip(lanes(steps.iter().map(weight), self.workers.threads().min(MAX_LANES))) {
            let mut prepared = PreparedStep { uniforms_at, lane, ..PreparedStep::default() };
            match step {
                Step::Render(targets, _) => {
                    prepared.framebuffer = self.targets.framebuffer(&self.gpu, targets, textures)?
                }
                Step::CopyTexture { from, to } => textures[from.texture].check_copy(&textures[to.texture])?,
                Step::GenerateMipmaps(texture) => textures[*texture].check_mipmaps()?,
                Step::Compute(_) | Step::CopyBuffer { .. } => {}
            }
            let needs_check = |pass: &Commands| indirect::bytes_to_check(gpu, &pass.cold) > 0;
            prepared.checked = checked.filter(|_| commands_of(step).is_some_and(needs_check));
            uniforms_at += commands_of(step).map_or(0, |pass| pass.uniforms.len() as u32);
            self.plan.steps.push(prepared);
        }
        Ok(())
    }

    fn replay(&mut self, steps: &[Step]) -> BackendResult {
        let count = self.plan.steps.last().map_or(1, |last| last.lane + 1);
        let mut buffers = [self.queue.encoder()?.raw; MAX_LANES];
        for buffer in &mut buffers[1..count] {
            *buffer = self.queue.add_lane()?;
        }
        for (step, prepared) in steps.iter().zip(&mut self.plan.steps) {
            prepared.timer = commands_of(step).and_then(|pass| self.queue.timers().add(pass.timer?));
        }
        let (gpu, objects, ring, plan) = (&*self.gpu, &self.objects, &self.uniforms.memory, &self.plan.steps);
        self.workers.run(count, &|lane| {
            for (step, prepared) in steps.iter().zip(plan).filter(|(_, prepared)| prepared.lane == lane) {
                if let Some(pass) = commands_of(step) {
                    // SAFETY: this slot's share of the ring is free again, and each step has its own part of it.
                    unsafe { ring.write(prepared.uniforms_at.into(), &pass.uniforms) };
                }
                replay::step(Encoder { gpu, raw: buffers[lane] }, objects, step, prepared);
            }
        });
        Ok(())
    }

    /// Draws each picture to an image of its window, in a last command buffer. One window's failure spares the others.
    fn draw_to_windows(&mut self, presents: &[Present]) -> BackendResult {
        let Semaphores { acquired, stages, drawn } = &mut self.plan.semaphores;
        acquired.clear();
        stages.clear();
        drawn.clear();
        let Some(presenter) = self.presenter.as_mut().filter(|_| !presents.is_empty()) else { return Ok(()) };
        let encoder = Encoder { gpu: &self.gpu, raw: self.queue.add_lane()? };
        let mut outcome = Ok(());
        for present in presents {
            let window = &mut self.windows[present.window];
            let picture = presenter.picture(&mut self.objects.textures[present.texture]);
            match picture.and_then(|picture| Ok((picture, window.acquire(&mut self.queue, presenter)?))) {
                Ok((picture, Some(image))) => {
                    presenter.draw(encoder, picture, image.target);
                    acquired.push(image.acquired);
                    stages.push(vk::PipelineStageFlags::ALL_COMMANDS);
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
    use super::lanes;

    #[test]
    fn only_long_steps_get_threads() {
        let split = |weights: &[usize], most| lanes(weights.iter().copied(), most).collect::<Vec<_>>();
        assert_eq!(split(&[5000; 4], 8), [0, 1, 2, 3]);
        assert_eq!(split(&[5000; 4], 2), [0, 0, 1, 1]);
        assert_eq!(split(&[5000; 4], 1), [0; 4]);
        assert_eq!(split(&[100; 4], 8), [0; 4]);
        assert_eq!(split(&[1, 50_000, 1, 3], 8), [0; 4]);
        assert_eq!(split(&[], 8), []);
    }
}
