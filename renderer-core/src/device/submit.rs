//! Opening passes and submitting them.

use super::Device;
use crate::backend::{BackendError, Present, Refusal, Step, Submission, TexelBox, TimerId};
use crate::check::Subject;
use crate::check::targets::{self, PassTargets};
use crate::error::{Checked, Site};
use crate::record::{Job, Tape};
use crate::resolve::{self, Context, Discards, Scratch, transfer};
use crate::resources::TargetFormats;
use crate::retained::Retained;
use crate::{Color, ComputePass, Error, ErrorKind, Feature, Label, Load, Pass, PassDesc, Window, Work};
use std::time::Duration;

/// What the device did between two calls of [`Device::take_stats`]. State that was already set does not count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Render and compute passes.
    pub passes: u64,
    /// Draws, direct and indirect.
    pub draws: u64,
    /// Vertices or indices of direct draws, times their instances.
    pub vertices: u64,
    /// Compute dispatches.
    pub dispatches: u64,
    /// Pipelines bound.
    pub pipeline_changes: u64,
    /// Groups bound, a new offset of a recorded uniform included.
    pub group_changes: u64,
    /// Bytes of recorded uniforms and immediates, with their padding.
    pub uniform_bytes: u64,
    /// Bytes written to buffers and textures.
    pub uploaded_bytes: u64,
}

/// How long a timed pass took on the GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The pass's label.
    pub label: Label,
    /// From its start to its end.
    pub duration: Duration,
}

/// What submissions reuse and what they leave behind.
#[derive(Default)]
#[expect(clippy::vec_box, reason = "passes hold these boxes, so unboxing would allocate in every frame")]
pub(super) struct Queue {
    pub stats: Stats,
    pub odd_indices: Vec<u8>,
    pub timers: Vec<(TimerId, Label)>,
    next_timer: TimerId,
    spare_tapes: Vec<Box<Tape>>,
    tapes: Vec<Box<Tape>>,
    steps: Vec<Step>,
    /// The line that opened or asked for each step.
    step_sites: Vec<Site>,
    windows: Vec<Window>,
    presents: Vec<Present>,
    /// The device's discards as they will be if the submission succeeds.
    discards: Discards,
    scratch: Scratch,
}

impl Device {
    /// Opens a pass. Any number can be open at once.
    #[track_caller]
    pub fn pass(&mut self, desc: PassDesc) -> Result<Pass, Error> {
        let size = targets::pass(&desc, &self.resources, self.caps())?.targets.size;
        let mut tape = self.tape(desc.label.clone());
        (tape.timed, tape.desc) = (desc.timed, Some(desc));
        Ok(Pass { tape, size })
    }

    /// Opens a compute pass.
    #[track_caller]
    pub fn compute_pass(&mut self, label: impl Into<Label>) -> Result<ComputePass, Error> {
        let label = label.into();
        Subject::new(&label, self.caps()).feature_if(true, Feature::Compute)?;
        Ok(ComputePass { tape: self.tape(label) })
    }

    #[track_caller]
    fn tape(&mut self, label: Label) -> Box<Tape> {
        Tape::open(self.queue.spare_tapes.pop(), label, self.driver.backend.get().uniform_alignment())
    }

    /// Runs passes and other [`Work`] in order, then presents each window that was drawn to.
    ///
    /// If any of it has a mistake, none of it runs, and the error has the line that recorded the mistake.
    #[track_caller]
    pub fn submit<W: Into<Work>>(&mut self, work: impl IntoIterator<Item = W>) -> Result<(), Error> {
        let stats = self.queue.stats;
        self.begin_submission();
        let mut result = work.into_iter().try_for_each(|work| self.add(work.into().0));
        if result.is_ok() {
            result = self.send();
        }
        if result.is_err() {
            self.queue.stats = stats;
        }
        self.recycle();
        result
    }

    /// What the device has done since the last call. Call it once a frame for figures per frame.
    pub fn take_stats(&mut self) -> Stats {
        std::mem::take(&mut self.queue.stats)
    }

    /// The timed passes that have ended since the last call. It does not wait, so they come a few frames late.
    pub fn take_timings(&mut self) -> Vec<Timing> {
        let mut finished = Vec::new();
        self.driver.backend.get().take_timers(&mut finished);
        finished.sort_unstable();
        let timers = &mut self.queue.timers;
        let timing = |(id, duration): (TimerId, Option<Duration>)| {
            let (_, label) = timers.remove(timers.iter().position(|(pending, _)| *pending == id)?);
            Some(Timing { label, duration: duration? })
        };
        finished.into_iter().filter_map(timing).collect()
    }

    fn begin_submission(&mut self) {
        // The caller's iterator may have panicked in the last one.
        self.recycle();
        self.queue.discards.copy_from(&self.discards);
    }

    fn add(&mut self, job: Job) -> Result<(), Error> {
        match job {
            Job::Transfer(transfer, site) => {
                let step = transfer::step(&transfer, &self.resources, &self.driver.caps, &mut self.queue.discards);
                if let Some(step) = step.map_err(|kind| Error::at(kind, site))? {
                    self.queue.steps.push(step);
                    self.queue.step_sites.push(site);
                }
                Ok(())
            }
            Job::Pass(mut tape) => {
                let added = self.add_pass(&mut tape);
                self.queue.tapes.push(tape);
                added
            }
        }
    }

    fn add_pass(&mut self, tape: &mut Tape) -> Result<(), Error> {
        let targets = self.begin_pass(tape).map_err(|kind| Error::at(kind, tape.opened_at))?;
        let queue = &mut self.queue;
        let cx = Context {
            resources: &self.resources,
            caps: &self.driver.caps,
            discards: &queue.discards,
            targets: targets.as_ref().map(|pass| &pass.targets),
            formats: targets.as_ref().map_or_else(TargetFormats::default, |pass| pass.formats),
        };
        resolve::pass(tape, cx, &mut queue.scratch, &mut queue.stats)?;
        let mut commands = std::mem::take(&mut tape.commands);
        if tape.timed {
            queue.next_timer += 1;
            commands.timer = Some(queue.next_timer);
        }
        queue.stats.passes += 1;
        queue.stats.uniform_bytes += (commands.uniforms.len() + commands.immediates.len()) as u64;
        queue.step_sites.push(tape.opened_at);
        queue.steps.push(match targets {
            Some(PassTargets { targets, .. }) => {
                queue.discards.end_pass(&targets);
                Step::Render(targets, commands)
            }
            None => Step::Compute(commands),
        });
        Ok(())
    }

    /// Checks the targets again, since they may have been destroyed or resized while the pass was recorded.
    fn begin_pass(&mut self, tape: &Tape) -> Checked<Option<PassTargets>> {
        let subject = Subject::new(&tape.commands.label, &self.driver.caps);
        let is_ours = tape.uniform_alignment == self.driver.backend.get().uniform_alignment() as usize;
        subject.require(is_ours, "it was opened on another device or backend; record it again")?;
        let bytes = tape.commands.uniforms.len().max(tape.commands.immediates.len());
        subject.limit("a pass's uniform bytes", bytes as u64, 1u32 << 30)?;
        subject.feature_if(tape.timed, Feature::Timers)?;
        let Some(desc) = &tape.desc else { return subject.feature_if(true, Feature::Compute).map(|()| None) };

        let mut pass = targets::pass(desc, &self.resources, subject.caps)?;
        if let Some(window) = pass.window.filter(|window| !self.queue.windows.contains(window)) {
            self.queue.windows.push(window);
            // As with a swapchain's image, nothing is left of the last frame.
            for color in pass.targets.colors.iter_mut().flatten().filter(|color| color.load == Load::Keep) {
                color.load = Load::Clear(Color::TRANSPARENT);
            }
            if let Some(depth) = pass.targets.depth.as_mut().filter(|depth| depth.load_stencil == Load::Keep) {
                depth.load_stencil = Load::Clear(0);
                if depth.load == Load::Keep {
                    depth.load = Load::Clear(1.0);
                }
            }
        }
        self.queue.discards.begin_pass(&pass.targets, &self.resources)?;
        Ok(Some(pass))
    }

    #[track_caller]
    fn send(&mut self) -> Result<(), Error> {
        let queue = &mut self.queue;
        for &window in &queue.windows {
            let record = self.resources.windows.get(window)?;
            if record.is_visible() {
                queue.presents.push(Present { window, texture: record.textures.color });
            }
        }
        if queue.steps.is_empty() {
            return Ok(());
        }
        self.unready.finish_those_in(&mut self.driver, &queue.steps)?;
        let submission = Submission { steps: &queue.steps, presents: &queue.presents };
        let sent = match self.driver.backend.get().submit(submission) {
            Err(BackendError::Refused(refusal)) => return Err(self.explain(*refusal)),
            sent => sent.map_err(|error| ErrorKind::from_backend(error, "the submission", self.driver.caps.backend())),
        };
        // Any step may have run before a failure, and all have if only presenting failed.
        for step in &queue.steps {
            if let Step::CopyTexture { to, .. } = step {
                self.resources.textures.get_mut(to.texture)?.retained = None;
            }
        }
        if !matches!(sent, Ok(()) | Err(ErrorKind::SurfaceLost)) {
            return Ok(sent?);
        }
        self.discards.copy_from(&queue.discards);
        for step in &queue.steps {
            match step {
                Step::Render(_, commands) | Step::Compute(commands) => {
                    queue.timers.extend(commands.timer.map(|timer| (timer, commands.label.clone())));
                }
                Step::GenerateMipmaps(texture) => {
                    self.resources.textures.get_mut(*texture)?.retained.iter_mut().for_each(Retained::note_mipmaps);
                }
                Step::CopyTexture { .. } | Step::CopyBuffer { .. } => {}
            }
        }
        Ok(sent?)
    }

    /// Gives a backend's refusal the line and label of what it refused.
    #[cold]
    fn explain(&self, Refusal { step, draw, cause }: Refusal) -> Error {
        let resources = &self.resources;
        let step_site = self.queue.step_sites[step];
        let (label, site) = match (&self.queue.steps[step], draw) {
            (Step::Render(_, commands) | Step::Compute(commands), Some((pipeline, draw))) => {
                (resources.pipelines.get(pipeline).map(|of| &of.desc.label), commands.draws[draw as usize].site)
            }
            (Step::Render(_, commands) | Step::Compute(commands), None) => (Ok(&commands.label), step_site),
            (&Step::CopyTexture { to: TexelBox { texture, .. }, .. } | &Step::GenerateMipmaps(texture), _) => {
                (resources.textures.get(texture).map(|of| &of.desc.label), step_site)
            }
            (&Step::CopyBuffer { to, .. }, _) => (resources.buffers.get(to).map(|of| &of.desc.label), step_site),
        };
        let kind =
            label.map_or_else(|stale| stale, |label| ErrorKind::from_backend(cause, label, self.caps().backend()));
        Error::at(kind, site)
    }

    fn recycle(&mut self) {
        let queue = &mut self.queue;
        let mut tapes = queue.tapes.iter_mut();
        for step in queue.steps.drain(..) {
            if let Step::Render(_, commands) | Step::Compute(commands) = step
                && let Some(tape) = tapes.next()
            {
                tape.commands = commands;
            }
        }
        // Reversed, so that each pass of the next frame gets the tape that has already grown to fit it.
        queue.spare_tapes.extend(queue.tapes.drain(..).rev());
        queue.step_sites.clear();
        queue.windows.clear();
        queue.presents.clear();
    }
}
