//! A backend on a thread of its own, for a test, which has no program to start workers from.
//!
//! A thread that hangs is left behind. A driver that crashes ends the test.

use super::local::Local;
use super::painter::{Painted, Painter};
use super::worker::{TIME_TO_OPEN, timed_out};
use super::{Job, Program, Reading};
use crate::Verdict;
use crate::case::Failure;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;
use tercet::{BackendKind, DeviceDesc};

/// Drivers compile on the calling thread, and some recurse deeply.
const STACK_BYTES: usize = 16 << 20;

/// Opens its device when first needed, and again after a failure.
pub struct Thread {
    desc: DeviceDesc,
    backend: BackendKind,
    running: Option<Result<Running, Failure>>,
    adapter: String,
}

struct Running {
    requests: Sender<(Program, Job, Reading)>,
    replies: Receiver<Painted>,
    thread: JoinHandle<()>,
}

impl Thread {
    pub fn new(desc: DeviceDesc, backend: BackendKind) -> Self {
        Self { desc, backend, running: None, adapter: String::new() }
    }

    fn start(&mut self) -> Result<Running, Failure> {
        let (desc, backend) = (self.desc.clone(), self.backend);
        let ((requests, received), (reply, replies), (opened, adapter)) = (channel(), channel(), channel());
        let serve = move || {
            let local = Local::open(&desc, backend);
            let _ = opened.send(local.as_ref().map(Local::adapter).map_err(Clone::clone));
            let Ok(mut local) = local else { return };
            for (program, job, reading) in received {
                let _ = reply.send(local.paint(&program, &job, reading));
            }
        };
        let thread = std::thread::Builder::new().name(backend.name().into()).stack_size(STACK_BYTES).spawn(serve);
        let thread = thread.map_err(|error| (Verdict::Missing, format!("cannot start a thread: {error}")))?;
        self.adapter = wait(&adapter, TIME_TO_OPEN).map_err(|(_, why)| (Verdict::Missing, why))??;
        Ok(Running { requests, replies, thread })
    }
}

fn wait<T>(receiver: &Receiver<T>, limit: Duration) -> Result<T, Failure> {
    receiver.recv_timeout(limit).map_err(|error| match error {
        RecvTimeoutError::Timeout => timed_out(limit),
        RecvTimeoutError::Disconnected => (Verdict::Crashed, "the thread that drew it panicked".into()),
    })
}

impl Painter for Thread {
    fn paint(&mut self, program: &Program, job: &Job, reading: Reading) -> Painted {
        let started = self.running.take().unwrap_or_else(|| self.start());
        let running = self.running.insert(started).as_ref().map_err(Clone::clone)?;
        // If the thread is gone, waiting for its reply says so.
        let _ = running.requests.send((program.clone(), job.clone(), reading));
        let painted = wait(&running.replies, job.time_limit).flatten();
        if matches!(painted, Err((Verdict::Crashed | Verdict::Timeout, _))) {
            self.running = None;
        }
        painted
    }

    fn adapter(&self) -> String {
        self.adapter.clone()
    }
}

/// A device that is still closing when the process ends can crash it.
impl Drop for Thread {
    fn drop(&mut self) {
        if let Some(Ok(Running { requests, thread, .. })) = self.running.take() {
            drop(requests);
            let _ = thread.join();
        }
    }
}
