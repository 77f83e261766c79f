//! Threads that replay passes. They start when first needed and then stay, so that a frame allocates nothing for them.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

type Job<'a> = &'a (dyn Fn(usize) + Sync);

struct Worker {
    jobs: SyncSender<Job<'static>>,
    outcomes: Receiver<thread::Result<()>>,
    thread: JoinHandle<()>,
}

impl Worker {
    fn start(index: usize) -> std::io::Result<Self> {
        let (jobs, next_job) = sync_channel::<Job<'static>>(1);
        let (report, outcomes) = sync_channel(1);
        let thread = thread::Builder::new().name(format!("tercet replay {index}")).spawn(move || {
            for job in next_job {
                let _ = report.send(catch_unwind(AssertUnwindSafe(|| job(index))));
            }
        })?;
        Ok(Self { jobs, outcomes, thread })
    }
}

pub struct Workers {
    /// How many jobs can run at once.
    pub cores: usize,
    started: Vec<Worker>,
}

impl Default for Workers {
    fn default() -> Self {
        Self { cores: thread::available_parallelism().map_or(1, usize::from), started: Vec::new() }
    }
}

impl Workers {
    /// Calls `job` with each number below `count`, in parallel, and waits for all.
    pub fn run(&mut self, count: usize, job: Job<'_>) {
        while self.started.len() + 1 < count {
            let Ok(worker) = Worker::start(self.started.len() + 1) else { break };
            self.started.push(worker);
        }
        let workers = &self.started[..self.started.len().min(count - 1)];
        // SAFETY: nothing below returns or unwinds before each worker has reported that it is done with the job.
        let lent = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) };
        for worker in workers {
            let _ = worker.jobs.send(lent);
        }
        // This thread also does the jobs of workers that could not be started.
        let own_jobs = [0].into_iter().chain(workers.len() + 1..count);
        let mut outcome = catch_unwind(AssertUnwindSafe(|| own_jobs.for_each(job)));
        for worker in workers {
            outcome = outcome.and(worker.outcomes.recv().unwrap_or(Ok(())));
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        for Worker { jobs, thread, .. } in self.started.drain(..) {
            drop(jobs);
            let _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Workers;
    use std::sync::{Barrier, Mutex};

    #[test]
    fn every_job_runs_once_and_at_the_same_time() {
        let mut workers = Workers::default();
        for count in [3, 1, 4, 2] {
            let (all_started, ran) = (Barrier::new(count), Mutex::new(vec![0; count]));
            workers.run(count, &|index| {
                all_started.wait();
                ran.lock().unwrap()[index] += 1;
            });
            assert_eq!(ran.into_inner().unwrap(), vec![1; count]);
        }
    }
}
