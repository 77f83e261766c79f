//! Counts each thread's draw calls, and the bytes that it writes to buffers.

use crate::forward::{Pointer, overrides};
use std::cell::Cell;

thread_local! {
    static DRAWS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

/// Since it was last called.
#[unsafe(no_mangle)]
pub extern "C" fn take_draw_count() -> usize {
    DRAWS.take()
}

/// Since it was last called.
#[unsafe(no_mangle)]
pub extern "C" fn take_byte_count() -> usize {
    BYTES.take()
}

overrides! {
    fn glDrawArrays(mode: u32, first: i32, count: i32) {
        DRAWS.set(DRAWS.get() + 1);
        forward!()
    }

    fn glDrawElements(mode: u32, count: i32, number: u32, offset: Pointer) {
        DRAWS.set(DRAWS.get() + 1);
        forward!()
    }

    fn glBufferData(target: u32, size: isize, bytes: Pointer, usage: u32) {
        BYTES.set(BYTES.get() + if bytes.is_null() { 0 } else { size as usize });
        forward!()
    }

    fn glBufferSubData(target: u32, offset: isize, size: isize, bytes: Pointer) {
        BYTES.set(BYTES.get() + size as usize);
        forward!()
    }
}
