//! Submissions in flight: their command buffers, staging memory and fences, and the objects that wait for them.
//!
//! Submissions are numbered from 1 and take turns in a few slots. The next one opens when a call first needs it.

use crate::convert::OrBackend;
use crate::encoder::{Encoder, Scope};
use crate::gpu::{Gpu, Owned};
use crate::group::VkGroup;
use crate::memory::BoundBuffer;
use crate::pipeline::VkPipeline;
use crate::texture::VkTexture;
use crate::timer::Timers;
use ash::vk;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;
use tercet_renderer_core::backend::{BackendError, BackendResult, Fault, TimerId};

pub const SLOTS: usize = 4;
/// The most threads that replay one submission.
pub const MAX_LANES: usize = 8;
/// A program that loads without drawing has its uploads sent whenever they hold this much memory.
const UNSENT_BYTES: u64 = 64 << 20;
/// A slot gives up staging memory that it has hardly used for this many turns.
const IDLE_TURNS: u32 = 64;

pub type Serial = u64;

#[expect(dead_code, reason = "each is held only to be dropped later")]
pub enum Retired {
    Buffer(BoundBuffer),
    Texture(VkTexture),
    Group(VkGroup),
    Pipeline(VkPipeline),
    Framebuffer(Owned<vk::Framebuffer>),
}

/// A command buffer with a pool of its own, so that any one thread can record it.
struct Lane {
    pool: Owned<vk::CommandPool>,
    raw: vk::CommandBuffer,
}

impl Lane {
    fn new(gpu: &Arc<Gpu>) -> BackendResult<Self> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.physical.family);
        // SAFETY: the family is the device's, and the pool is new.
        unsafe {
            let pool =
                gpu.own(gpu.device.create_command_pool(&info.flags(vk::CommandPoolCreateFlags::TRANSIENT), None))?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1);
            Ok(Self { raw: gpu.device.allocate_command_buffers(&info).or_backend()?[0], pool })
        }
    }

    fn begin(&self) -> BackendResult {
        let device = &self.pool.gpu().device;
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: only lanes of the open slot begin, whose last submission has finished.
        unsafe {
            device.reset_command_pool(self.pool.raw, vk::CommandPoolResetFlags::empty()).or_backend()?;
            device.begin_command_buffer(self.raw, &info).or_backend()
        }
    }
}

struct Slot {
    fence: Owned<vk::Fence>,
    lanes: Vec<Lane>,
    staging: Option<BoundBuffer>,
    staged: u64,
    idle_turns: u32,
    timers: Timers,
}

/// The bytes of a buffer that copies have written since the last barrier.
#[derive(Default)]
pub struct Written {
    batch: u64,
    span: Range<u64>,
}

/// What the last command buffer of a submission waits for and signals, so that only it waits for the windows.
#[derive(Default)]
pub struct Semaphores {
    pub acquired: Vec<vk::Semaphore>,
    pub stages: Vec<vk::PipelineStageFlags>,
    pub drawn: Vec<vk::Semaphore>,
}

pub struct Queue {
    gpu: Arc<Gpu>,
    slots: Vec<Slot>,
    submitted: Serial,
    completed: Serial,
    /// How many lanes of the open submission have begun; 0 if none is open.
    open_lanes: usize,
    unsent_bytes: u64,
    /// Buffer writes in a row share their barriers. This numbers such batches.
    batch: u64,
    is_in_batch: bool,
    is_lost: bool,
    retired: VecDeque<(Serial, Retired)>,
    timings: Vec<(TimerId, Option<Duration>)>,
}

impl Queue {
    pub fn new(gpu: &Arc<Gpu>) -> BackendResult<Self> {
        let slot = |_| {
            // SAFETY: the device is live.
            let fence = gpu.own(unsafe { gpu.device.create_fence(&Default::default(), None) })?;
            Ok(Slot { fence, lanes: Vec::new(), staging: None, staged: 0, idle_turns: 0, timers: Timers::default() })
        };
        Ok(Self {
            gpu: gpu.clone(),
            slots: (0..SLOTS).map(slot).collect::<BackendResult<_>>()?,
            submitted: 0,
            completed: 0,
            open_lanes: 0,
            unsent_bytes: 0,
            batch: 0,
            is_in_batch: false,
            is_lost: false,
            retired: VecDeque::new(),
            timings: Vec::new(),
        })
    }

    /// The newest submission that holds any work, open or sent.
    pub fn newest(&self) -> Serial {
        self.submitted + u64::from(self.open_lanes > 0)
    }

    /// The slot of the open submission, or of the next.
    pub fn slot_index(&self) -> usize {
        (self.submitted + 1) as usize % SLOTS
    }

    fn slot(&mut self) -> &mut Slot {
        let index = self.slot_index();
        &mut self.slots[index]
    }

    /// Drops `objects` once all work so far has finished.
    pub fn retire(&mut self, objects: impl IntoIterator<Item = Retired>) {
        let serial = self.newest();
        if serial == self.completed {
            objects.into_iter().for_each(drop);
        } else {
            self.retired.extend(objects.into_iter().map(|object| (serial, object)));
        }
    }

    /// Fails once the device is lost.
    pub fn check(&mut self) -> BackendResult {
        self.is_lost |= self.gpu.faults.strikes(Fault::DeviceLost);
        if self.is_lost { Err(BackendError::DeviceLost) } else { Ok(()) }
    }

    /// Makes sure that a submission is open. This is where a CPU that runs ahead waits.
    pub fn open(&mut self) -> BackendResult {
        if self.is_lost {
            return Err(BackendError::DeviceLost);
        }
        if self.open_lanes == 0 {
            self.reclaim((self.submitted + 1).saturating_sub(SLOTS as u64))?;
            let slot = self.slot();
            let is_idle = slot.staging.as_ref().is_some_and(|staging| staging.size > (8 * slot.staged).max(1 << 20));
            slot.idle_turns = if is_idle { slot.idle_turns + 1 } else { 0 };
            slot.staging.take_if(|_| slot.idle_turns > IDLE_TURNS);
            slot.staged = 0;
            self.add_lane()?;
        }
        Ok(())
    }

    /// Begins one more command buffer, which runs after the others. Only `flush` may follow.
    pub fn add_lane(&mut self) -> BackendResult<vk::CommandBuffer> {
        let begun = self.begin_lane();
        // Later calls record into the first lane, which would then run before work that is older.
        self.is_lost |= begun.is_err() && self.open_lanes > 1;
        begun
    }

    fn begin_lane(&mut self) -> BackendResult<vk::CommandBuffer> {
        let (slot, index) = (self.slot_index(), self.open_lanes);
        let lanes = &mut self.slots[slot].lanes;
        if lanes.len() == index {
            lanes.push(Lane::new(&self.gpu)?);
        }
        lanes[index].begin()?;
        self.open_lanes += 1;
        Ok(lanes[index].raw)
    }

    fn first_lane(&self) -> Encoder<'_> {
        Encoder { gpu: &self.gpu, raw: self.slots[self.slot_index()].lanes[0].raw }
    }

    fn end_batch(&mut self) {
        if std::mem::take(&mut self.is_in_batch) {
            self.first_lane().barrier(Scope::TRANSFER, Scope::REST);
        }
    }

    /// The open command buffer, with every resource at rest.
    pub fn encoder(&mut self) -> BackendResult<Encoder<'_>> {
        self.open()?;
        self.end_batch();
        Ok(self.first_lane())
    }

    /// The open command buffer, ready for a transfer that writes `span` of the buffer that `written` belongs to.
    pub fn buffer_writer(&mut self, written: &mut Written, span: Range<u64>) -> BackendResult<Encoder<'_>> {
        self.open()?;
        let overlaps = written.batch == self.batch && span.start < written.span.end && written.span.start < span.end;
        if !self.is_in_batch || overlaps {
            self.first_lane().barrier(Scope::REST, Scope::TRANSFER);
            self.is_in_batch = true;
            self.batch += 1;
        }
        let earlier = if written.batch == self.batch { written.span.clone() } else { span.clone() };
        *written = Written { batch: self.batch, span: earlier.start.min(span.start)..earlier.end.max(span.end) };
        Ok(self.first_lane())
    }

    /// Notes memory that the next commands will hold until they have run, and first sends those that hold too much.
    pub fn account(&mut self, bytes: u64) -> BackendResult {
        // Even the smallest resource costs the driver some memory of its own.
        let bytes = bytes.max(1 << 10);
        if self.unsent_bytes + bytes > UNSENT_BYTES {
            self.flush(&Semaphores::default())?;
        }
        self.unsent_bytes += bytes;
        Ok(())
    }

    /// Copies `bytes` to where the open submission can read them, at an offset that suits every format.
    pub fn stage(&mut self, bytes: &[u8]) -> BackendResult<(vk::Buffer, u64)> {
        let length = (bytes.len() as u64).next_multiple_of(16);
        self.account(length)?;
        self.open()?;
        let slot = self.slot();
        let capacity = slot.staging.as_ref().map_or(0, |staging| staging.size);
        if slot.staged + length > capacity {
            // Twice what did not fit, so that all of a frame like this one fits next time.
            let size = (2 * (capacity + length)).clamp(1 << 16, UNSENT_BYTES).max(length);
            let larger = BoundBuffer::on_host(&self.gpu, size)?;
            let full = self.slot().staging.replace(larger);
            self.retire(full.map(Retired::Buffer));
            self.slot().staged = 0;
        }
        let slot = self.slot();
        let (staging, offset) = (slot.staging.as_ref().expect("it was just made if missing"), slot.staged);
        // SAFETY: the slot's last submission has finished, and this one has not been given these bytes.
        unsafe { staging.write(offset, bytes) };
        slot.staged += length;
        let raw = staging.raw();
        let oversized = slot.staging.take_if(|staging| staging.size > UNSENT_BYTES);
        self.retire(oversized.map(Retired::Buffer));
        Ok((raw, offset))
    }

    /// The timers of the open submission.
    pub fn timers(&mut self) -> &mut Timers {
        &mut self.slot().timers
    }

    pub fn take_timers(&mut self, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        // A failure here is reported by the next call that can return one.
        let _ = self.reclaim(0);
        finished.append(&mut self.timings);
    }

    /// Sends the open submission, if there is one.
    pub fn flush(&mut self, semaphores: &Semaphores) -> BackendResult {
        self.check()?;
        self.unsent_bytes = 0;
        if self.open_lanes == 0 {
            return Ok(());
        }
        self.end_batch();
        if let Err(error) = self.send(semaphores) {
            // Uploads and changes of layout went with it, so no resource can be trusted any more.
            log::error!("a Vulkan submission failed: {error}");
            self.is_lost = true;
            return Err(BackendError::DeviceLost);
        }
        self.open_lanes = 0;
        self.submitted += 1;
        Ok(())
    }

    fn send(&self, semaphores: &Semaphores) -> BackendResult {
        let (device, slot) = (&self.gpu.device, &self.slots[self.slot_index()]);
        let mut buffers = [vk::CommandBuffer::null(); MAX_LANES + 1];
        for (buffer, lane) in buffers.iter_mut().zip(&slot.lanes[..self.open_lanes]) {
            // SAFETY: it has begun, and its thread has finished with it outside any render pass.
            unsafe { device.end_command_buffer(lane.raw) }.or_backend()?;
            *buffer = lane.raw;
        }
        let presents = usize::from(!semaphores.acquired.is_empty());
        let (work, presenting) = buffers[..self.open_lanes].split_at(self.open_lanes - presents);
        let batches = [
            vk::SubmitInfo::default().command_buffers(work),
            vk::SubmitInfo::default()
                .wait_semaphores(&semaphores.acquired)
                .wait_dst_stage_mask(&semaphores.stages)
                .command_buffers(presenting)
                .signal_semaphores(&semaphores.drawn),
        ];
        // SAFETY: the fence's last submission has finished, and only this thread uses the queue.
        unsafe {
            device.reset_fences(&[slot.fence.raw]).or_backend()?;
            device.queue_submit(self.gpu.queue, &batches[..1 + presents], slot.fence.raw).or_backend()
        }
    }

    /// Waits until submission `serial` has finished.
    pub fn wait(&mut self, serial: Serial) -> BackendResult {
        self.has_finished(serial)?;
        self.reclaim(serial)
    }

    /// Whether submission `serial` has finished. Sends it if it is still open.
    pub fn has_finished(&mut self, serial: Serial) -> BackendResult<bool> {
        self.check()?;
        if serial > self.submitted {
            self.flush(&Semaphores::default())?;
        }
        self.reclaim(0)?;
        Ok(self.completed >= serial)
    }

    /// Waits for the submissions up to `needed`, notes any later ones that have finished, and frees what they held.
    pub fn reclaim(&mut self, needed: Serial) -> BackendResult {
        while self.completed < self.submitted {
            let slot = &mut self.slots[(self.completed + 1) as usize % SLOTS];
            let timeout = if self.completed < needed { u64::MAX } else { 0 };
            // SAFETY: the fence was submitted.
            match unsafe { self.gpu.device.wait_for_fences(&[slot.fence.raw], true, timeout) } {
                Ok(()) => self.completed += 1,
                Err(vk::Result::TIMEOUT) if timeout == 0 => break,
                Err(vk::Result::TIMEOUT) => continue,
                Err(error) => {
                    self.is_lost |= error == vk::Result::ERROR_DEVICE_LOST;
                    return Err(crate::convert::error(error));
                }
            }
            slot.timers.collect(&mut self.timings);
        }
        while self.retired.pop_front_if(|(serial, _)| *serial <= self.completed).is_some() {}
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.gpu.wait_idle();
    }
}
