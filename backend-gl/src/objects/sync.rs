//! Fences and timer queries, which tell how far the GPU has come, and how long it took.

use crate::api::{Gl, WEB, created};
use glow::HasContext;
use std::collections::VecDeque;
use std::time::Duration;
use tercet_renderer_core::backend::{BackendError, BackendResult, TimerId};

/// Set when something, such as a change of clock speed, has spoilt the running measurements.
const GPU_DISJOINT: u32 = 0x8FBB;

pub(crate) struct Fence(glow::Fence);

impl Fence {
    /// Also sends the commands so far on their way.
    pub fn new(gl: &Gl) -> BackendResult<Self> {
        let fence = created(gl.calls.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0))?;
        gl.calls.flush();
        Ok(Self(fence))
    }

    /// Whether the GPU has come this far. A browser cannot wait.
    pub fn is_signaled(&self, gl: &Gl, wait: bool) -> BackendResult<bool> {
        let nanoseconds = if wait && !WEB { i32::MAX } else { 0 };
        loop {
            // SAFETY: the fence exists until `delete` takes it.
            match unsafe { gl.calls.raw.client_wait_sync(self.0, 0, nanoseconds) } {
                glow::ALREADY_SIGNALED | glow::CONDITION_SATISFIED => return Ok(true),
                glow::TIMEOUT_EXPIRED if nanoseconds == 0 => return Ok(false),
                glow::TIMEOUT_EXPIRED if !gl.calls.is_lost() => {}
                _ => return Err(BackendError::DeviceLost),
            }
        }
    }

    pub fn delete(self, gl: &Gl) {
        // SAFETY: it exists, and is not used again.
        unsafe { gl.calls.raw.delete_sync(self.0) }
    }
}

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
