//! Times passes with a pair of timestamps each.

use super::encoder::Encoder;
use crate::device::{Gpu, Owned};
use ash::vk;
use std::sync::Arc;
use std::time::Duration;
use tercet_renderer_core::backend::{BackendResult, TimerId};

/// The timed passes of one submission.
#[derive(Default)]
pub struct Timers {
    pool: Option<Owned<vk::QueryPool>>,
    capacity: usize,
    running: Vec<TimerId>,
}

/// Two queries in a row.
#[derive(Clone, Copy)]
pub struct Timer {
    pool: vk::QueryPool,
    first: u32,
}

impl Timers {
    /// Makes room for `count` timers, before any is added.
    pub fn reserve(&mut self, gpu: &Arc<Gpu>, count: usize) -> BackendResult {
        if count > self.capacity {
            let capacity = count.next_power_of_two().max(16);
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(2 * capacity as u32);
            // SAFETY: the count is not zero. The old pool's submission has finished.
            self.pool = Some(gpu.own(unsafe { gpu.device.create_query_pool(&info, None) })?);
            self.capacity = capacity;
        }
        Ok(())
    }

    pub fn add(&mut self, id: TimerId) -> Option<Timer> {
        let timer = Timer { pool: self.pool.as_ref()?.raw, first: 2 * self.running.len() as u32 };
        self.running.push(id);
        Some(timer)
    }

    /// Reads the times, once the submission has finished.
    pub fn collect(&mut self, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        let Some(pool) = &self.pool else { return };
        let gpu = pool.gpu();
        for (id, first) in self.running.drain(..).zip((0..).step_by(2)) {
            let mut ticks = [0u64; 2];
            // SAFETY: the finished submission reset and wrote both queries.
            let read = unsafe {
                gpu.device.get_query_pool_results(pool.raw, first, &mut ticks, vk::QueryResultFlags::TYPE_64)
            };
            let elapsed = elapsed_ticks(ticks, gpu.physical.timestamp_bits);
            let nanoseconds = elapsed as f64 * f64::from(gpu.limits().timestamp_period);
            finished.push((id, read.ok().map(|()| Duration::from_nanos(nanoseconds as u64))));
        }
    }
}

/// The counter wraps after `valid_bits`.
fn elapsed_ticks([start, end]: [u64; 2], valid_bits: u32) -> u64 {
    end.wrapping_sub(start) & !u64::MAX.unbounded_shl(valid_bits)
}

impl Timer {
    /// Both stamps wait for all earlier work, so that none of it is counted.
    const STAGE: vk::PipelineStageFlags = vk::PipelineStageFlags::BOTTOM_OF_PIPE;

    pub fn start(self, encoder: Encoder<'_>) {
        // SAFETY: we are outside a render pass, and the pool has room for both queries.
        unsafe {
            encoder.gpu.device.cmd_reset_query_pool(encoder.raw, self.pool, self.first, 2);
            encoder.gpu.device.cmd_write_timestamp(encoder.raw, Self::STAGE, self.pool, self.first);
        }
    }

    pub fn stop(self, encoder: Encoder<'_>) {
        // SAFETY: `start` reset the query.
        unsafe { encoder.gpu.device.cmd_write_timestamp(encoder.raw, Self::STAGE, self.pool, self.first + 1) };
    }
}

#[cfg(test)]
mod tests {
    use super::elapsed_ticks;

    #[test]
    fn a_counter_of_any_width_wraps() {
        let elapsed = [0, 36, 64, u32::MAX].map(|bits| elapsed_ticks([(1 << 36) - 2, 3], bits));
        assert_eq!(elapsed, [0, 5, 5u64.wrapping_sub(1 << 36), 5u64.wrapping_sub(1 << 36)]);
    }
}
