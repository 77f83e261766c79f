//! How long passes take on the GPU.

use crate::api::Gl;
use std::collections::VecDeque;
use std::time::Duration;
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
    /// The core times no pass on a device without timers.
    pub fn begin(&mut self, gl: &Gl, timer: TimerId) {
        let query = self.spare.pop().or_else(|| gl.calls.create_query().ok());
        if let Some(query) = query {
            gl.calls.begin_query(glow::TIME_ELAPSED, query);
            self.running = true;
        }
        self.waiting.push_back((timer, query));
    }

    pub fn end(&mut self, gl: &Gl) {
        if std::mem::take(&mut self.running) {
            gl.calls.end_query(glow::TIME_ELAPSED);
        }
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn collect(&mut self, gl: &Gl, finished: &mut Vec<(TimerId, Option<Duration>)>) {
        let is_over = |query| gl.calls.get_query_parameter_u32(query, glow::QUERY_RESULT_AVAILABLE) != 0;
        let over = self.waiting.iter().take_while(|(_, query)| query.is_none_or(is_over)).count();
        if gl.abilities.disjoint_query() && gl.calls.get_parameter_bool(GPU_DISJOINT) {
            for (_, query) in &mut self.waiting {
                self.spare.extend(query.take());
            }
        }
        for (timer, query) in self.waiting.drain(..over) {
            let nanoseconds = query.map(|query| gl.calls.get_query_parameter_u64(query, glow::QUERY_RESULT));
            finished.push((timer, nanoseconds.map(Duration::from_nanos)));
            self.spare.extend(query);
        }
    }
}
