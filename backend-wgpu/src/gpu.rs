//! The device and its queue, with wgpu's errors turned from panics into values.

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tercet_renderer_core::backend::{BackendError, BackendResult, Fault};

const SUBMISSIONS_IN_FLIGHT: usize = 4;
/// wgpu keeps written bytes in staging memory until the next submission.
const MOST_STAGED_BYTES: usize = 64 << 20;
/// A program that never takes its messages must not grow for ever.
const MOST_MESSAGES: usize = 256;

pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub adapter: wgpu::Adapter,
    pub instance: wgpu::Instance,
    pub features: wgpu::Features,
    pub limits: wgpu::Limits,
    pub downlevel: wgpu::DownlevelFlags,
    reports: Reports,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
    staged_bytes: usize,
    fault: Cell<Option<Fault>>,
}

/// What wgpu's callbacks have said.
#[derive(Clone, Default)]
struct Reports(Arc<Mutex<Reported>>);

#[derive(Default)]
struct Reported {
    lost: bool,
    /// The first error of the call in progress; the rest follow from it.
    error: Option<BackendError>,
    messages: Vec<String>,
}

impl Reports {
    fn lock(&self) -> MutexGuard<'_, Reported> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, error: wgpu::Error) {
        let mut reported = self.lock();
        if let wgpu::Error::OutOfMemory { .. } = error {
            reported.error.get_or_insert(BackendError::OutOfMemory);
        } else if cfg!(target_family = "wasm") {
            // A browser reports later, when an innocent call would take the blame.
            log::error!("{error}");
            if reported.messages.len() < MOST_MESSAGES {
                reported.messages.push(error.to_string());
            }
        } else {
            reported.error.get_or_insert_with(|| BackendError::Driver(error.to_string().trim_end().to_owned()));
        }
    }
}

impl Gpu {
    pub fn new(instance: wgpu::Instance, adapter: wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let reports = Reports::default();
        let (errors, loss) = (reports.clone(), reports.clone());
        device.on_uncaptured_error(Arc::new(move |error| errors.add(error)));
        device.set_device_lost_callback(move |reason, why| {
            if reason != wgpu::DeviceLostReason::Destroyed {
                log::warn!("wgpu lost its device: {why}");
            }
            loss.lock().lost = true;
        });
        Self {
            features: device.features(),
            limits: device.limits(),
            downlevel: adapter.get_downlevel_capabilities().flags,
            device,
            queue,
            adapter,
            instance,
            reports,
            in_flight: VecDeque::new(),
            staged_bytes: 0,
            fault: Cell::new(None),
        }
    }

    pub fn has_immediates(&self) -> bool {
        self.features.contains(wgpu::Features::IMMEDIATES)
    }

    /// Passes `value` on unless wgpu has reported an error since the last check.
    pub fn checked<T>(&self, value: T) -> BackendResult<T> {
        let mut reported = self.reports.lock();
        match reported.error.take() {
            _ if reported.lost => Err(BackendError::DeviceLost),
            Some(error) => Err(error),
            None => Ok(value),
        }
    }

    pub fn take_messages(&self) -> Vec<String> {
        let mut reported = self.reports.lock();
        let unclaimed = reported.error.take().map(|error| error.to_string());
        reported.messages.drain(..).chain(unclaimed).collect()
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default())
    }

    /// Returns what to wait on, which a browser never has.
    pub fn submit(&mut self, encoder: wgpu::CommandEncoder) -> BackendResult<Option<wgpu::SubmissionIndex>> {
        let commands = self.checked(encoder.finish())?;
        let submission = self.queue.submit([commands]);
        self.staged_bytes = 0;
        self.in_flight.extend(submission.clone());
        if self.in_flight.len() > SUBMISSIONS_IN_FLIGHT {
            let oldest = self.in_flight.pop_front();
            self.wait(oldest)?;
        }
        self.checked(submission)
    }

    /// Counts a write to the queue, and sends the writes on their way once they are many.
    pub fn staged(&mut self, bytes: usize) -> BackendResult {
        self.staged_bytes += bytes;
        if self.staged_bytes > MOST_STAGED_BYTES {
            self.submit(self.encoder())?;
        }
        self.checked(())
    }

    pub fn finish(&mut self) -> BackendResult {
        let last = self.submit(self.encoder())?;
        self.in_flight.clear();
        self.wait(last)
    }

    /// Runs the callbacks of finished work, after waiting for `submission` if there is one.
    pub fn wait(&self, submission: Option<wgpu::SubmissionIndex>) -> BackendResult {
        self.checked(())?;
        let poll = match submission {
            Some(_) => wgpu::PollType::Wait { submission_index: submission, timeout: None },
            None => wgpu::PollType::Poll,
        };
        // `poll` panics if it is the first to meet a lost device.
        match catch_unwind(AssertUnwindSafe(|| self.device.poll(poll))) {
            Ok(Ok(_)) => {}
            Ok(Err(error)) => return Err(BackendError::Driver(error.to_string())),
            Err(_) => self.reports.lock().lost = true,
        }
        self.checked(())
    }

    pub fn inject(&self, fault: Fault) {
        if fault == Fault::DeviceLost {
            self.device.destroy();
            self.reports.lock().lost = true;
        } else {
            self.fault.set(Some(fault));
        }
    }

    /// Whether `fault` was injected and has not happened yet.
    pub fn take_fault(&self, fault: Fault) -> bool {
        self.fault.get() == Some(fault) && self.fault.take().is_some()
    }
}

/// A browser would otherwise hold the GPU's memory until its collector comes.
#[cfg(target_family = "wasm")]
impl Drop for Gpu {
    fn drop(&mut self) {
        self.device.destroy();
    }
}
