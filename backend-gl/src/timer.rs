//! How long passes take on the GPU.

use crate::gpu::Gpu;
use glow as gl;
use std::collections::VecDeque;
use std::time::Duration;
use tercet_renderer_core::BackendKind;
use tercet_renderer_core::backend::TimerId;

/// Set when something, such as a change of clock speed, has spoilt the running measurements.
const GPU_DISJOINT: u32 = 0x8FBB;

#[derive(Default)]
pub(crate) struct Timers {
    /// Oldest first. One without a query is a lost measurement.
    waiting: VecDeque<(TimerId, Option<glow::Query>)>,
    spare: Vec<glow::Query>,
    running: bool,
}

impl Timers {
    pub fn begin(&mut self, gpu: &Gpu, timer: TimerId) {
        let query = self.spare.pop().or_else(|| gpu.has.timers.then(|| gpu.gl.create_query().ok())?);
        query.inspect(|&query| gpu.gl.begin_query(gl::TIME_ELAPSED, query));
        self.running = query.is_some();
        self.waiting.push_back((timer, query));
    }

    pub fn end(&mut self, gpu: &Gpu) {
        if std::mem::take(&mut self.running) {
            gpu.gl.end_query(gl::TIME_ELAPSED);
        }
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn collect(&mut self, gpu: &Gpu, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        let api = &gpu.gl;
        let is_over = |query| api.get_query_parameter_u32(query, gl::QUERY_RESULT_AVAILABLE) != 0;
        let over = self.waiting.iter().take_while(|(_, query)| query.is_none_or(is_over)).count();
        if gpu.has.timers && gpu.has.kind != BackendKind::Gl3 && api.get_parameter_bool(GPU_DISJOINT) {
            for (_, query) in &mut self.waiting {
                self.spare.extend(query.take());
            }
        }
        for (timer, query) in std::iter::from_fn(|| self.waiting.pop_front()).take(over) {
            let nanoseconds = query.map(|query| api.get_query_parameter_u64(query, gl::QUERY_RESULT));
            finished.push((timer, nanoseconds.map(Duration::from_nanos)));
            self.spare.extend(query);
        }
    }
}
