//! A driver that links any program, and then skips the draws of a large one with no error.

use crate::forward::{Pointer, acts, overrides, real};
use crate::gl::{is_unsized_srgb, number};
use glow as gl;
use std::cell::RefCell;
use std::collections::HashMap;

/// A program's size is its calls to `sin`, which tests can count on and the backend's own shaders lack.
const MOST_SINES: usize = 40;
/// What blending adds, and what an sRGB texture on the first unit does: vc4 compiles both into the shader.
const STATE_SINES: usize = 10;

thread_local! {
    /// By program.
    static SINES: RefCell<HashMap<u32, usize>> = RefCell::default();
}

fn source_of(shader: u32) -> String {
    let mut length = 0;
    real!(glGetShaderiv(shader => u32, gl::SHADER_SOURCE_LENGTH => u32, &raw mut length => *mut i32));
    let mut bytes = vec![0; length as usize];
    real!(glGetShaderSource(shader => u32, length => i32, std::ptr::null() => Pointer, bytes.as_mut_ptr() => *mut u8));
    String::from_utf8_lossy(&bytes).into_owned()
}

fn first_texture() -> i32 {
    let active = number(gl::ACTIVE_TEXTURE) as u32;
    real!(glActiveTexture(gl::TEXTURE0 => u32));
    let texture = number(gl::TEXTURE_BINDING_2D);
    real!(glActiveTexture(active => u32));
    texture
}

/// Whether a draw in the present state is ignored.
fn is_skipped() -> bool {
    if !acts("skips_large") {
        return false;
    }
    let program = number(gl::CURRENT_PROGRAM) as u32;
    let sines = SINES.with_borrow(|sines| sines.get(&program).copied().unwrap_or(0));
    let states = usize::from(number(gl::BLEND) != 0) + usize::from(is_unsized_srgb(first_texture()));
    sines + STATE_SINES * states > MOST_SINES
}

overrides! {
    fn glLinkProgram(program: u32) {
        if acts("skips_large") {
            let mut shaders = [0; 2];
            real!(glGetAttachedShaders(
                program => u32, 2 => i32, std::ptr::null() => Pointer, shaders.as_mut_ptr() => *mut u32
            ));
            let count = shaders.iter().map(|&shader| source_of(shader).matches("sin(").count()).sum();
            SINES.with_borrow_mut(|sines| sines.insert(program, count));
        }
        forward!();
    }

    fn glDrawArrays(mode: u32, first: i32, count: i32) {
        if !acts("draws_nothing") && !is_skipped() {
            forward!();
        }
    }

    fn glDrawElements(mode: u32, count: i32, number: u32, offset: Pointer) {
        if !is_skipped() {
            forward!();
        }
    }
}
