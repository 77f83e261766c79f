//! What wgpu's callbacks and the validation layer have said, kept for the call that is to return it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tercet_renderer_core::backend::{BackendError, BackendResult};

/// A program that never takes its messages must not grow for ever.
const MAX_MESSAGES: usize = 256;

#[derive(Clone, Default)]
pub(crate) struct ErrorSink(Arc<Mutex<Collected>>);

#[derive(Default)]
struct Collected {
    lost: bool,
    /// The first error of the call in progress; the rest follow from it.
    error: Option<BackendError>,
    /// The first that a browser has reported since it was last asked for, of calls that had already returned.
    late: Option<BackendError>,
    messages: Vec<String>,
}

impl ErrorSink {
    fn lock(&self) -> MutexGuard<'_, Collected> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn listen_to(&self, device: &wgpu::Device) {
        let (errors, loss) = (self.clone(), self.clone());
        device.on_uncaptured_error(Arc::new(move |error| errors.add(error)));
        device.set_device_lost_callback(move |reason, why| {
            if reason != wgpu::DeviceLostReason::Destroyed {
                log::warn!("wgpu lost its device: {why}");
            }
            loss.lose_device();
        });
    }

    pub(super) fn add(&self, error: wgpu::Error) {
        if cfg!(target_family = "wasm") && !matches!(error, wgpu::Error::OutOfMemory { .. }) {
            log::error!("{error}");
            self.add_message(error.to_string());
            let why =
                format!("the browser refused an earlier call, and dropped any submission that relied on it: {error}");
            self.lock().late.get_or_insert(BackendError::Driver(why));
        } else {
            self.fail(backend_error(&error));
        }
    }

    /// Fails the call in progress, unless it has failed already.
    pub fn fail(&self, error: BackendError) {
        self.lock().error.get_or_insert(error);
    }

    pub fn lose_device(&self) {
        self.lock().lost = true;
    }

    pub fn add_message(&self, message: String) {
        let mut collected = self.lock();
        if collected.messages.len() < MAX_MESSAGES {
            collected.messages.push(message);
        }
    }

    /// Takes the error since the last check, if there was one. A lost device fails every check.
    pub fn check(&self) -> BackendResult {
        let mut collected = self.lock();
        match collected.error.take() {
            _ if collected.lost => Err(BackendError::DeviceLost),
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Takes the error of an earlier call. Only submissions and read-backs ask, since their results depend on those.
    pub fn check_late(&self) -> BackendResult {
        self.lock().late.take().map_or(Ok(()), Err)
    }

    pub fn take_messages(&self) -> Vec<String> {
        let mut collected = self.lock();
        let unclaimed = collected.error.take().map(|error| error.to_string());
        collected.messages.drain(..).chain(unclaimed).collect()
    }
}

pub(crate) fn backend_error(error: &wgpu::Error) -> BackendError {
    match error {
        wgpu::Error::OutOfMemory { .. } => BackendError::OutOfMemory,
        #[cfg(not(target_family = "wasm"))]
        _ if is_surface_loss(error) => BackendError::SurfaceLost,
        _ => BackendError::Driver(error.to_string().trim_end().to_owned()),
    }
}

/// wgpu reports a surface that is lost while it is configured as a validation error.
#[cfg(not(target_family = "wasm"))]
fn is_surface_loss(error: &wgpu::Error) -> bool {
    use std::error::Error;
    use wgpu::wgc::present::ConfigureSurfaceError::{InvalidSurface, UnsupportedQueueFamily};
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.any(|cause| matches!(cause.downcast_ref(), Some(InvalidSurface | UnsupportedQueueFamily)))
}
