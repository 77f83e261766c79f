//! Times passes with timestamp queries, one batch per submission.

use crate::device::Gpu;
use crate::objects::buffer::{self, ReadbackBuffer};
use std::collections::VecDeque;
use std::time::Duration;
use tercet_renderer_core::backend::TimerId;
use wgpu::BufferUsages as Usages;

/// Passes of one submission beyond these lose their measurement.
const MAX_PASSES: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 2;
const BYTES_PER_PASS: usize = 2 * wgpu::QUERY_SIZE as usize;

#[derive(Default)]
pub(crate) struct Timers {
    running: VecDeque<Batch>,
    spare: Vec<Batch>,
    finished: Vec<(TimerId, Option<Duration>)>,
}

pub(crate) struct Batch {
    passes: Vec<TimerId>,
    capacity: usize,
    set: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    staging: ReadbackBuffer,
}

impl Timers {
    /// Finds queries for a submission's timed passes, if it has any.
    pub fn begin(&mut self, gpu: &Gpu, passes: impl Iterator<Item = TimerId> + Clone) -> Option<Batch> {
        let count = passes.clone().count().min(MAX_PASSES);
        if count == 0 {
            return None;
        }
        self.read_finished(gpu);
        let mut batch =
            self.spare.pop().filter(|batch| batch.capacity >= count).unwrap_or_else(|| Batch::new(gpu, count));
        batch.passes.extend(passes);
        Some(batch)
    }

    pub fn end(&mut self, mut batch: Batch, submitted: bool) {
        if submitted {
            batch.staging.request();
            self.running.push_back(batch);
        } else {
            self.finished.extend(batch.passes.into_iter().map(|pass| (pass, None)));
        }
    }

    pub fn collect(&mut self, gpu: &Gpu, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        if !self.running.is_empty() && gpu.wait(None).is_ok() {
            self.read_finished(gpu);
        }
        finished.append(&mut self.finished);
    }

    fn read_finished(&mut self, gpu: &Gpu) {
        let tick_nanoseconds = f64::from(gpu.queue.get_timestamp_period());
        while let Some(mut batch) = self.running.pop_front_if(|batch| batch.staging.has_arrived()) {
            let first = self.finished.len();
            self.finished.extend(batch.passes.drain(..).map(|pass| (pass, None)));
            let read = batch.staging.read(|bytes| {
                for ((_, time), stamps) in self.finished[first..].iter_mut().zip(bytes.chunks_exact(BYTES_PER_PASS)) {
                    let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(stamps);
                    let ticks = end.checked_sub(start);
                    *time = ticks.map(|ticks| Duration::from_nanos((ticks as f64 * tick_nanoseconds) as u64));
                }
            });
            if read.is_ok() {
                self.spare.push(batch);
            }
        }
    }
}

impl Batch {
    fn new(gpu: &Gpu, count: usize) -> Self {
        const LABEL: &str = "timers";
        let capacity = count.next_power_of_two();
        let size = (capacity * BYTES_PER_PASS) as u64;
        let set =
            wgpu::QuerySetDescriptor { label: Some(LABEL), ty: wgpu::QueryType::Timestamp, count: 2 * capacity as u32 };
        Self {
            passes: Vec::new(),
            capacity,
            set: gpu.device.create_query_set(&set),
            resolved: buffer::create_raw(gpu, LABEL, size, Usages::QUERY_RESOLVE | Usages::COPY_SRC),
            staging: ReadbackBuffer::new(gpu, LABEL, size),
        }
    }

    /// The set, and the first of the pass's two queries in it.
    pub fn queries(&self, pass: TimerId) -> Option<(&wgpu::QuerySet, u32)> {
        let index = self.passes.iter().take(self.capacity).position(|&timed| timed == pass)?;
        Some((&self.set, 2 * index as u32))
    }

    pub fn resolve(&self, encoder: &mut wgpu::CommandEncoder) {
        let count = self.passes.len().min(self.capacity);
        encoder.resolve_query_set(&self.set, 0..2 * count as u32, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.staging.raw, 0, (count * BYTES_PER_PASS) as u64);
    }
}
