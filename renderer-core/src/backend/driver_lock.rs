//! One thread at a time lists adapters, or opens or closes a backend.
//!
//! NVIDIA's Linux driver crashes or hangs when two do so at once, even through different APIs, and the Vulkan loader
//! has a race of its own (<https://github.com/KhronosGroup/Vulkan-Loader/issues/2018>). Only on Linux: on Windows and
//! macOS a driver may wait for the window's thread, which could be waiting for the lock.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

static LOCK: Mutex<()> = Mutex::new(());

thread_local! {
    static IS_HELD: Cell<bool> = const { Cell::new(false) };
}

/// Keeps other threads waiting while it lives.
#[must_use]
pub struct DriverLock(Option<MutexGuard<'static, ()>>);

impl DriverLock {
    /// It is re-entrant, because closing a backend can drop a window, and with it another device.
    pub fn acquire() -> Self {
        if !cfg!(target_os = "linux") || IS_HELD.get() {
            return Self(None);
        }
        IS_HELD.set(true);
        Self(Some(LOCK.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl Drop for DriverLock {
    fn drop(&mut self) {
        if self.0.is_some() {
            IS_HELD.set(false);
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn an_inner_lock_neither_waits_nor_releases_the_outer() {
        let outer = DriverLock::acquire();
        drop(DriverLock::acquire());
        assert!(LOCK.try_lock().is_err());
        drop(outer);
        assert!(DriverLock::acquire().0.is_some());
    }
}
