//! Older and poorer EGLs.

use crate::{Pointer, acts, lasting, overrides, text};
use std::ffi::c_char;

const EXTENSIONS: i32 = 0x3055;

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
