//! Opening passes, and submitting them: all of a submission is validated before the backend gets any of it.

use super::Device;
use crate::backend::{BackendError, Present, Refusal, Step, Submission, Targets, TimerId};
use crate::error::{CallSite, Checked};
use crate::record::{CommandList, WorkKind};
use crate::resources::WindowRecord;
use crate::validate::Checker;
use crate::validate::commands::{self, Context, Discards, Scratch, transfer};
use crate::validate::desc::attachments::{self, PassTargets};
use crate::{Color, ComputePass, Error, ErrorKind, Feature, Label, Load, Pass, PassDesc, Stats, Timing, Window, Work};
use std::collections::HashMap;
use std::panic::Location;

/// The submission that is being put together, and what earlier ones have left.
#[derive(Default)]
#[expect(clippy::vec_box, reason = "passes hold these boxes, so unboxing would allocate in every frame")]
pub(super) struct Queue {
    steps: Vec<Step>,
    /// The line that made each step.
    step_sites: Vec<CallSite>,
    /// The list of each step that is a pass.
    lists: Vec<Box<CommandList>>,
    /// The windows that the steps draw to.
    windows: Vec<Window>,
    presents: Vec<Present>,
    /// The device's discards as they will be if the submission succeeds.
    pub discards: Discards,

    /// The label of each timed pass whose time has not been taken.
    pub timers: HashMap<TimerId, Label>,
    next_timer: TimerId,
    spare_lists: Vec<Box<CommandList>>,
    scratch: Scratch,
}

impl Queue {
    /// Empties the submission, and keeps its memory.
    fn recycle(&mut self) {
        // From the last, so that each pass of the next frame gets the memory that has already grown to fit it.
        for step in self.steps.drain(..).rev() {
            if let Step::Render(_, pass) | Step::Compute(pass) = step
                && let Some(mut list) = self.lists.pop()
            {
                commands::recycle(pass, &mut list, &mut self.scratch);
                self.spare_lists.push(list);
            }
        }
        self.step_sites.clear();
        self.windows.clear();
        self.presents.clear();
    }
}

impl Device {
    /// Opens a pass. Any number can be open at once.
    #[track_caller]
    pub fn pass(&mut self, desc: PassDesc) -> Result<Pass, Error> {
        let size = attachments::validate(&desc, &self.resources, self.caps())?.targets.size;
        let mut list = self.open_list(desc.label.clone());
        list.timed = desc.timed;
        list.desc = Some(desc);
        Ok(Pass { list, opened_at: Location::caller(), size })
    }

    /// Opens a compute pass.
    #[track_caller]
    pub fn compute_pass(&mut self, label: impl Into<Label>) -> Result<ComputePass, Error> {
        let label = label.into();
        Checker::new(&label, self.caps()).feature(Feature::Compute)?;
        Ok(ComputePass { list: self.open_list(label), opened_at: Location::caller() })
    }

    fn open_list(&mut self, label: Label) -> Box<CommandList> {
        let mut list = self.queue.spare_lists.pop().unwrap_or_default();
        list.reset(label, self.driver.backend.get().uniform_alignment());
        list
    }

    /// Runs passes and other [`Work`] in order, then presents each window that was drawn to.
    ///
    /// If any of it has a mistake, none of it runs, and the error has the line that recorded the mistake.
    #[track_caller]
    pub fn submit<W: Into<Work>>(&mut self, work: impl IntoIterator<Item = W>) -> Result<(), Error> {
        // The caller's iterator may have panicked in the last submission.
        self.queue.recycle();
        self.queue.discards.copy_from(&mut self.discards);
        let stats_before = self.stats;
        let mut result = work.into_iter().try_for_each(|work| self.add_step(work.into()));
        if result.is_ok() {
            result = self.send();
        }
        if result.is_err() {
            self.stats = stats_before;
        }
        self.queue.recycle();
        result
    }

    /// What the device has done since the last call. Call it once a frame for figures per frame.
    pub fn take_stats(&mut self) -> Stats {
        std::mem::take(&mut self.stats)
    }

    /// The timed passes that have ended since the last call. It does not wait, so they come a few frames late.
    pub fn take_timings(&mut self) -> Vec<Timing> {
        let mut finished = Vec::new();
        self.driver.backend.get().take_timers(&mut finished);
        finished.sort_unstable();
        let mut timings = Vec::new();
        for (timer, duration) in finished {
            if let (Some(label), Some(duration)) = (self.queue.timers.remove(&timer), duration) {
                timings.push(Timing { label, duration });
            }
        }
        timings
    }

    /// Validates `work`, and adds it to the submission.
    fn add_step(&mut self, Work(work, site): Work) -> Result<(), Error> {
        let (resources, caps, discards) = (&self.resources, &self.driver.caps, &mut self.queue.discards);
        let step = match work {
            WorkKind::Pass(list) => Ok(Some(self.validate_pass(list, site)?)),
            WorkKind::CopyTexture { from, to } => transfer::copy_texture(from, to, resources, caps, discards).map(Some),
            WorkKind::CopyBuffer { from, to } => transfer::copy_buffer(from, to, resources).map(Some),
            WorkKind::GenerateMipmaps(texture) => transfer::mipmaps(texture, resources, caps, discards),
        };
        if let Some(step) = step.map_err(|kind| Error::at(kind, site))? {
            // Now, for the passes that follow. If the submission fails, those bytes only go unchecked.
            if let Step::CopyBuffer { to, to_offset, size, .. } = step
                && let Some(blocks) = &mut self.resources.buffers.get_mut(to)?.blocks
            {
                blocks.write(to_offset as u32..(to_offset + size) as u32, &|_| {});
            }
            self.queue.steps.push(step);
            self.queue.step_sites.push(site);
        }
        Ok(())
    }

    fn validate_pass(&mut self, mut list: Box<CommandList>, opened_at: CallSite) -> Result<Step, Error> {
        let render = self.begin_pass(&list).map_err(|kind| Error::at(kind, opened_at))?;
        let Self { queue, resources, driver, .. } = self;
        let check_reads = driver.held.map(|held| held.check_reads);
        let cx =
            Context { resources, caps: &driver.caps, discards: &queue.discards, check_reads, render: render.as_ref() };
        let mut commands = commands::pass(&mut list, cx, &mut queue.scratch, &mut self.stats)?;
        if list.timed {
            queue.next_timer += 1;
            commands.timer = Some(queue.next_timer);
        }
        queue.lists.push(list);
        let Some(PassTargets { targets, .. }) = render else { return Ok(Step::Compute(commands)) };
        queue.discards.end_pass(&targets);
        Ok(Step::Render(targets, commands))
    }

    /// Checks the pass as a whole, and returns its targets unless it is a compute pass.
    ///
    /// While it was recorded, its targets may have been destroyed or resized, and the device may have changed backend.
    fn begin_pass(&mut self, list: &CommandList) -> Checked<Option<PassTargets>> {
        let check = Checker::new(&list.label, &self.driver.caps);
        let is_ours = list.uniform_alignment == self.driver.backend.get().uniform_alignment() as usize;
        check.require(is_ours, "it was opened on another device or backend; record it again")?;
        if list.is_out_of_memory {
            return Err(self.driver.error(&list.label, BackendError::OutOfMemory));
        }
        let bytes = list.uniforms.len().max(list.immediates.len());
        check.limit("a pass's uniform bytes", bytes as u64, 1u32 << 30)?;
        check.feature_if(list.timed, Feature::Timers)?;
        let Some(desc) = &list.desc else {
            check.feature(Feature::Compute)?;
            return Ok(None);
        };

        let mut pass = attachments::validate(desc, &self.resources, check.caps)?;
        if let Some(window) = pass.window.filter(|window| !self.queue.windows.contains(window)) {
            self.queue.windows.push(window);
            clear_what_is_kept(&mut pass.targets);
            let record = self.resources.windows.get(window)?;
            if record.attached && !record.desc.size.contains(&0) {
                self.queue.presents.push(Present { window, texture: record.textures.color });
            }
        }
        self.queue.discards.begin_pass(&pass.targets, &self.resources)?;
        Ok(Some(pass))
    }

    /// Hands the submission to the backend.
    #[track_caller]
    fn send(&mut self) -> Result<(), Error> {
        if self.queue.steps.is_empty() {
            return Ok(());
        }
        for &window in &self.queue.windows {
            let record = self.resources.windows.get(window)?;
            store_only_what_is_kept(&mut self.queue.steps, record);
        }
        let queue = &self.queue;
        self.driver.finish_pipelines_of(&queue.steps)?;
        let submission = Submission { steps: &queue.steps, presents: &queue.presents };
        let sent = match self.driver.backend.get().submit(submission) {
            Err(BackendError::Refused(refusal)) => return Err(self.explain(*refusal)?),
            sent => sent.map_err(|error| error.into_kind("the submission", self.driver.caps.backend())),
        };
        // Any step may have run before a failure, and all have if only presenting failed.
        for step in &queue.steps {
            if let Step::CopyTexture { to, .. } = step {
                self.resources.textures.get_mut(to.texture)?.retained = None;
            }
        }
        if matches!(sent, Ok(()) | Err(ErrorKind::SurfaceLost)) {
            self.commit()?;
        }
        Ok(sent?)
    }

    /// Takes note of what the submission has changed, once all of it has run.
    fn commit(&mut self) -> Checked {
        let queue = &mut self.queue;
        self.discards.copy_from(&mut queue.discards);
        for present in &queue.presents {
            self.stats.window_copies += u64::from(!self.driver.backend.get().drew_directly(present.window));
        }
        for step in &queue.steps {
            if let Some(pass) = step.commands()
                && let Some(timer) = pass.timer
            {
                queue.timers.insert(timer, pass.label.clone());
            }
            if let Step::GenerateMipmaps(texture) = *step
                && let Some(retained) = &mut self.resources.textures.get_mut(texture)?.retained
            {
                retained.note_mipmaps();
            }
        }
        Ok(())
    }

    /// Gives a backend's refusal the line and label of what it refused.
    #[cold]
    fn explain(&self, Refusal { step, draw, cause }: Refusal) -> Checked<Error> {
        let mut site = self.queue.step_sites[step];
        let label = match (&self.queue.steps[step], draw) {
            (Step::Render(_, pass) | Step::Compute(pass), Some((pipeline, draw))) => {
                site = pass.draws[draw as usize].site;
                &self.resources.pipelines.get(pipeline)?.desc.label
            }
            (Step::Render(_, pass) | Step::Compute(pass), None) => &pass.label,
            (Step::CopyTexture { to, .. }, _) => &self.resources.textures.get(to.texture)?.desc.label,
            (Step::GenerateMipmaps(texture), _) => &self.resources.textures.get(*texture)?.desc.label,
            (Step::CopyBuffer { to, .. }, _) => &self.resources.buffers.get(*to)?.desc.label,
        };
        Ok(Error::at(cause.into_kind(label, self.caps().backend()), site))
    }
}

/// Has each pass to a window discard what the next does not keep, and only the last resolve.
///
/// Nothing else can read a window's textures, and no later submission does: it starts by clearing them.
fn store_only_what_is_kept(steps: &mut [Step], window: &WindowRecord) {
    let drawn = window.textures.multisampled.unwrap_or(window.textures.color);
    let has_stencil = window.desc.depth.is_some_and(|format| format.has_stencil());
    let mut is_last = true;
    // What comes after the last pass is the present.
    let mut is_color_read = window.textures.multisampled.is_none();
    let mut is_depth_read = false;
    for step in steps.iter_mut().rev() {
        let Step::Render(Targets { colors: [Some(color), ..], depth, .. }, _) = step else { continue };
        if color.slice.texture != drawn {
            continue;
        }
        color.discard = !is_color_read;
        color.resolve = color.resolve.filter(|_| is_last);
        is_color_read = color.load == Load::Keep;
        if let Some(depth) = depth {
            depth.discard = !is_depth_read;
            is_depth_read = depth.load == Load::Keep || has_stencil && depth.load_stencil == Load::Keep;
        }
        is_last = false;
    }
}

/// For a submission's first pass to a window: as with a swapchain's image, nothing is left of the last frame.
fn clear_what_is_kept(targets: &mut Targets) {
    for color in targets.colors.iter_mut().flatten().filter(|color| color.load == Load::Keep) {
        color.load = Load::Clear(Color::TRANSPARENT);
    }
    if let Some(depth) = targets.depth.as_mut().filter(|depth| depth.load_stencil == Load::Keep) {
        depth.load_stencil = Load::Clear(0);
        if depth.load == Load::Keep {
            depth.load = Load::Clear(1.0);
        }
    }
}
