//! Older and poorer EGLs.

use crate::forward::{Pointer, acts, lasting, overrides, text};
use std::ffi::c_char;
use std::sync::Mutex;
use std::time::Duration;

const EXTENSIONS: i32 = 0x3055;

/// Makes or destroys a context.
pub(crate) fn alone<T>(call: impl FnOnce() -> T) -> T {
    static BUSY: Mutex<()> = Mutex::new(());
    let _busy = acts("one_at_a_time").then(|| {
        let busy = BUSY.try_lock().expect("one thread at a time makes or destroys a context");
        // Long enough for another thread to arrive.
        std::thread::sleep(Duration::from_millis(20));
        busy
    });
    call()
}

overrides! {
    fn eglInitialize(display: Pointer, major: *mut i32, minor: *mut i32) -> u32 {
        let result = forward!();
        if acts("egl14") && !minor.is_null() {
            // SAFETY: the program gave it for this.
            unsafe { *minor = 4 };
        }
        result
    }

    fn eglQueryString(display: Pointer, name: i32) -> *const c_char {
        let answer = forward!();
        if name != EXTENSIONS {
            return answer;
        }
        let is_hidden = |extension: &str| {
            acts("no_devices") && extension.contains("device")
                || acts("egl14") && (!display.is_null() || extension.contains("get_all_proc_addresses"))
        };
        lasting(text(answer).split(' ').filter(|extension| !is_hidden(extension)).collect::<Vec<_>>().join(" "))
    }
}
