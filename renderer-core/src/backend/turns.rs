//! Threads take turns to list adapters, and to open and close backends.
//!
//! NVIDIA's Linux driver crashes or hangs when two do so at once, even through different APIs, and the Vulkan loader
//! has a race of its own (<https://github.com/KhronosGroup/Vulkan-Loader/issues/2018>). Only on Linux: on Windows and
//! macOS a driver may wait for the window's thread, which could be waiting for its turn.

use super::Backend;
use crate::Caps;
use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

static TURN: Mutex<()> = Mutex::new(());

thread_local! {
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

/// Keeps other threads waiting while it lives.
#[must_use]
pub struct Turn(Option<MutexGuard<'static, ()>>);

impl Turn {
    /// Waits for it, unless this thread has it already: closing a backend can drop a window, and with it another device.
    pub fn take() -> Self {
        let must_wait = cfg!(target_os = "linux") && !HAS_TURN.replace(true);
        Self(must_wait.then(|| TURN.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if cfg!(target_os = "linux") && self.0.is_some() {
            HAS_TURN.set(false);
        }
    }
}

/// A backend that only the core can call, and that closes in its turn.
pub struct OpenBackend {
    backend: Box<dyn Backend>,
    /// Declared last, so that it outlasts the backend.
    closing: Option<Turn>,
}

impl OpenBackend {
    pub fn new(backend: impl Backend + 'static) -> Self {
        Self { backend: Box::new(backend), closing: None }
    }

    pub fn caps(&self) -> &Caps {
        self.backend.caps()
    }

    pub(crate) fn get(&mut self) -> &mut dyn Backend {
        &mut *self.backend
    }
}

impl Drop for OpenBackend {
    fn drop(&mut self) {
        self.closing = Some(Turn::take());
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_turn_within_a_turn_neither_waits_nor_ends_it() {
        let outer = Turn::take();
        drop(Turn::take());
        assert!(TURN.try_lock().is_err());
        drop(outer);
        assert!(Turn::take().0.is_some());
    }
}
