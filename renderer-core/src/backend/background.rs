//! Compiles pipelines on another thread, for the backends whose drivers allow it.

use super::{BackendResult, Table};
use crate::Pipeline;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};
use std::thread::{self, JoinHandle};

/// Whichever thread needs the result first does the work, so a draw never waits behind other pipelines.
type Task<T> = LazyLock<Mutex<Option<T>>, Box<dyn FnOnce() -> Mutex<Option<T>> + Send>>;

struct Worker<T> {
    tasks: Sender<Weak<Task<T>>>,
    thread: JoinHandle<()>,
}

/// Dropping it waits for the task under way, so declare it before what its tasks use.
pub struct Background<T> {
    pending: Table<Pipeline, Arc<Task<BackendResult<T>>>>,
    worker: Option<Worker<BackendResult<T>>>,
}

impl<T> Default for Background<T> {
    fn default() -> Self {
        Self { pending: Table::default(), worker: None }
    }
}

impl<T: Send + 'static> Worker<T> {
    fn start() -> Option<Self> {
        let (tasks, queue) = channel::<Weak<Task<T>>>();
        let work = move || {
            for task in queue.iter().filter_map(|task| task.upgrade()) {
                LazyLock::force(&task);
            }
        };
        let thread = thread::Builder::new().name("tercet compile".into()).spawn(work).ok()?;
        Some(Self { tasks, thread })
    }
}

impl<T: Send + 'static> Background<T> {
    pub fn start(&mut self, pipeline: Pipeline, compile: impl FnOnce() -> BackendResult<T> + Send + 'static) {
        let task: Arc<Task<_>> = Arc::new(LazyLock::new(Box::new(|| Mutex::new(Some(compile())))));
        self.worker = self.worker.take().or_else(Worker::start);
        let is_queued = self.worker.as_ref().is_some_and(|worker| worker.tasks.send(Arc::downgrade(&task)).is_ok());
        if !is_queued {
            LazyLock::force(&task);
        }
        self.pending.insert(pipeline, task);
    }

    /// The result for a pipeline that was started, once it is there, which with `wait` it will be.
    pub fn finish(&mut self, pipeline: Pipeline, wait: bool) -> BackendResult<Option<T>> {
        let task = &self.pending[pipeline];
        if wait {
            LazyLock::force(task);
        }
        let Some(result) = LazyLock::get(task) else { return Ok(None) };
        let result = result.lock().unwrap_or_else(PoisonError::into_inner).take();
        self.pending.remove(pipeline);
        result.transpose()
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.pending = Table::default();
        if let Some(Worker { tasks, thread }) = self.worker.take() {
            drop(tasks);
            let _ = thread.join();
        }
    }
}
