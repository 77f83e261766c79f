//! Submissions in flight: their command buffers, staging memory and fences, and the objects that wait for them.
//!
//! Submissions are numbered from 1 and take turns in a few slots. The next one opens when a call first needs it.

mod encoder;
mod timer;

pub use encoder::{Encoder, Scope, Subresources};
pub use timer::Timer;

use crate::convert::OrBackend;
use crate::device::{AllocatedBuffer, Gpu, Owned};
use ash::vk;
use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;
use tercet_renderer_core::backend::{BackendError, BackendResult, Fault, TimerId};
use timer::Timers;

pub const SUBMISSIONS_IN_FLIGHT: usize = 4;
/// The most threads that record one submission, each into a command buffer of its own.
pub const MAX_RECORDING_THREADS: usize = 8;
/// A program that loads without drawing has its uploads sent whenever they hold this much memory.
const MAX_UNSENT_BYTES: u64 = 64 << 20;
/// A slot frees its staging buffer after this many submissions in a row that left most of it empty.
const MAX_UNDERUSED: u32 = 64;

pub type Serial = u64;

/// A command buffer with a pool of its own, so that any one thread can record it.
struct CommandBuffer {
    pool: Owned<vk::CommandPool>,
    raw: vk::CommandBuffer,
}

impl CommandBuffer {
    fn new(gpu: &Arc<Gpu>) -> BackendResult<Self> {
        let info = vk::CommandPoolCreateInfo::default()
            .queue_family_index(gpu.physical.family)
            .flags(vk::CommandPoolCreateFlags::TRANSIENT);
        // SAFETY: the family is the device's, and the pool is new.
        unsafe {
            let pool = gpu.own(gpu.device.create_command_pool(&info, None))?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1);
            Ok(Self { raw: gpu.device.allocate_command_buffers(&info).or_backend()?[0], pool })
        }
    }

    fn begin(&self) -> BackendResult {
        let device = &self.pool.gpu().device;
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: this is the open slot's, whose last submission has finished.
        unsafe {
            device.reset_command_pool(self.pool.raw, vk::CommandPoolResetFlags::empty()).or_backend()?;
            device.begin_command_buffer(self.raw, &info).or_backend()
        }
    }
}

struct Slot {
    fence: Owned<vk::Fence>,
    command_buffers: Vec<CommandBuffer>,
    staging: Staging,
    timers: Timers,
}

#[derive(Default)]
struct Staging {
    buffer: Option<AllocatedBuffer>,
    used: u64,
    underused_for: u32,
}

impl Staging {
    fn capacity(&self) -> u64 {
        self.buffer.as_ref().map_or(0, |buffer| buffer.size)
    }

    /// Empties the buffer, and frees it if it has long been too large.
    fn reset(&mut self) {
        let is_underused = self.capacity() > (8 * self.used).max(1 << 20);
        self.underused_for = if is_underused { self.underused_for + 1 } else { 0 };
        if self.underused_for > MAX_UNDERUSED {
            self.buffer = None;
        }
        self.used = 0;
    }
}

/// The bytes of a buffer that copies have written since the last barrier.
#[derive(Default)]
pub struct WrittenRange {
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
    /// How many command buffers of the open submission have begun; 0 if none is open.
    open_command_buffers: usize,
    unsent_bytes: u64,
    /// Buffer writes in a row share their barriers. This numbers such batches.
    batch: u64,
    is_in_batch: bool,
    is_lost: bool,
    /// Objects that are held only to be dropped once their submission has finished.
    retired: VecDeque<(Serial, Box<dyn Any>)>,
    timings: Vec<(TimerId, Option<Duration>)>,
}

impl Queue {
    pub fn new(gpu: &Arc<Gpu>) -> BackendResult<Self> {
        let slot = |_| {
            // SAFETY: the device is live.
            let fence = gpu.own(unsafe { gpu.device.create_fence(&Default::default(), None) })?;
            Ok(Slot { fence, command_buffers: Vec::new(), staging: Staging::default(), timers: Timers::default() })
        };
        Ok(Self {
            gpu: gpu.clone(),
            slots: (0..SUBMISSIONS_IN_FLIGHT).map(slot).collect::<BackendResult<_>>()?,
            submitted: 0,
            completed: 0,
            open_command_buffers: 0,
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
        self.submitted + u64::from(self.open_command_buffers > 0)
    }

    /// The slot of the open submission, or of the next.
    pub fn slot_index(&self) -> usize {
        (self.submitted + 1) as usize % SUBMISSIONS_IN_FLIGHT
    }

    fn slot(&mut self) -> &mut Slot {
        let index = self.slot_index();
        &mut self.slots[index]
    }

    /// Drops `objects` once all work so far has finished.
    pub fn retire<T: Any>(&mut self, objects: impl IntoIterator<Item = T>) {
        let serial = self.newest();
        for object in objects {
            if serial > self.completed {
                self.retired.push_back((serial, Box::new(object)));
            }
        }
    }

    /// Fails once the device is lost.
    pub fn check(&mut self) -> BackendResult {
        self.is_lost |= self.gpu.faults.take(Fault::DeviceLost);
        if self.is_lost { Err(BackendError::DeviceLost) } else { Ok(()) }
    }

    /// Makes sure that a submission is open. This is where a CPU that runs ahead waits.
    pub fn open(&mut self) -> BackendResult {
        if self.is_lost {
            return Err(BackendError::DeviceLost);
        }
        if self.open_command_buffers == 0 {
            self.reclaim((self.submitted + 1).saturating_sub(SUBMISSIONS_IN_FLIGHT as u64))?;
            self.slot().staging.reset();
            self.add_command_buffer()?;
        }
        Ok(())
    }

    /// Begins one more command buffer, which runs after the others. Only `flush` may follow.
    pub fn add_command_buffer(&mut self) -> BackendResult<vk::CommandBuffer> {
        let begun = self.begin_command_buffer();
        // After a failure, later calls would record into the first command buffer, and so run before older work.
        self.is_lost |= begun.is_err() && self.open_command_buffers > 1;
        begun
    }

    fn begin_command_buffer(&mut self) -> BackendResult<vk::CommandBuffer> {
        let (slot, index) = (self.slot_index(), self.open_command_buffers);
        let command_buffers = &mut self.slots[slot].command_buffers;
        if command_buffers.len() == index {
            command_buffers.push(CommandBuffer::new(&self.gpu)?);
        }
        command_buffers[index].begin()?;
        self.open_command_buffers += 1;
        Ok(command_buffers[index].raw)
    }

    fn first_encoder(&self) -> Encoder<'_> {
        Encoder { gpu: &self.gpu, raw: self.slots[self.slot_index()].command_buffers[0].raw }
    }

    fn end_batch(&mut self) {
        if std::mem::take(&mut self.is_in_batch) {
            self.first_encoder().barrier(Scope::TRANSFER, Scope::REST);
        }
    }

    /// The open command buffer, with every resource at rest.
    pub fn encoder(&mut self) -> BackendResult<Encoder<'_>> {
        self.open()?;
        self.end_batch();
        Ok(self.first_encoder())
    }

    /// The open command buffer, ready for a transfer that writes `span` of the buffer that `written` belongs to.
    pub fn buffer_writer(&mut self, written: &mut WrittenRange, span: Range<u64>) -> BackendResult<Encoder<'_>> {
        self.open()?;
        let overlaps = written.batch == self.batch && span.start < written.span.end && written.span.start < span.end;
        if !self.is_in_batch || overlaps {
            self.first_encoder().barrier(Scope::REST, Scope::TRANSFER);
            self.is_in_batch = true;
            self.batch += 1;
        }
        let earlier = if written.batch == self.batch { written.span.clone() } else { span.clone() };
        *written = WrittenRange { batch: self.batch, span: earlier.start.min(span.start)..earlier.end.max(span.end) };
        Ok(self.first_encoder())
    }

    /// Counts `bytes` as held by the open submission. If that would be too much, the submission is sent first.
    pub fn hold_memory(&mut self, bytes: u64) -> BackendResult {
        // Even the smallest resource costs the driver some memory of its own.
        let bytes = bytes.max(1 << 10);
        if self.unsent_bytes + bytes > MAX_UNSENT_BYTES {
            self.flush(&Semaphores::default())?;
        }
        self.unsent_bytes += bytes;
        Ok(())
    }

    /// Copies `bytes` to where the open submission can read them, at an offset that suits every format.
    pub fn stage(&mut self, bytes: &[u8]) -> BackendResult<(vk::Buffer, u64)> {
        let length = (bytes.len() as u64).next_multiple_of(16);
        self.hold_memory(length)?;
        self.open()?;
        let capacity = self.slot().staging.capacity();
        if self.slot().staging.used + length > capacity {
            // Twice what did not fit, so that all of a frame like this one fits next time.
            let size = (2 * (capacity + length)).clamp(1 << 16, MAX_UNSENT_BYTES).max(length);
            let larger = AllocatedBuffer::on_host(&self.gpu, size)?;
            let full = self.slot().staging.buffer.replace(larger);
            self.retire(full);
            self.slot().staging.used = 0;
        }
        let staging = &mut self.slot().staging;
        let buffer = staging.buffer.as_ref().expect("it was just made if missing");
        let offset = staging.used;
        // SAFETY: the slot's last submission has finished, and this one has not been given these bytes.
        unsafe { buffer.write(offset, bytes) };
        staging.used += length;
        let raw = buffer.raw();
        let oversized = staging.buffer.take_if(|buffer| buffer.size > MAX_UNSENT_BYTES);
        self.retire(oversized);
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
        if self.open_command_buffers == 0 {
            return Ok(());
        }
        self.end_batch();
        if let Err(error) = self.send(semaphores) {
            // Uploads and changes of layout went with it, so no resource can be trusted any more.
            log::error!("a Vulkan submission failed: {error}");
            self.is_lost = true;
            return Err(BackendError::DeviceLost);
        }
        self.open_command_buffers = 0;
        self.submitted += 1;
        Ok(())
    }

    fn send(&self, semaphores: &Semaphores) -> BackendResult {
        let (device, slot) = (&self.gpu.device, &self.slots[self.slot_index()]);
        let mut buffers = [vk::CommandBuffer::null(); MAX_RECORDING_THREADS + 1];
        for (buffer, command_buffer) in buffers.iter_mut().zip(&slot.command_buffers[..self.open_command_buffers]) {
            // SAFETY: it has begun, and its thread has finished with it outside any render pass.
            unsafe { device.end_command_buffer(command_buffer.raw) }.or_backend()?;
            *buffer = command_buffer.raw;
        }
        let presents = usize::from(!semaphores.acquired.is_empty());
        let (work, presenting) = buffers[..self.open_command_buffers].split_at(self.open_command_buffers - presents);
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

    /// Whether submission `serial` has finished, after waiting for it if `wait`. Sends it if it is still open.
    pub fn poll(&mut self, serial: Serial, wait: bool) -> BackendResult<bool> {
        self.check()?;
        if serial > self.submitted {
            self.flush(&Semaphores::default())?;
        }
        self.reclaim(if wait { serial } else { 0 })?;
        Ok(self.completed >= serial)
    }

    /// Waits for the submissions up to `needed`, notes any later ones that have finished, and frees what they held.
    pub fn reclaim(&mut self, needed: Serial) -> BackendResult {
        while self.completed < self.submitted {
            let slot = &mut self.slots[(self.completed + 1) as usize % SUBMISSIONS_IN_FLIGHT];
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
