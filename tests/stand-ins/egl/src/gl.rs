//! Limits, refusals and failures that GL allows a driver.

use crate::egl::alone;
use crate::forward::{Pointer, acts, lasting, overrides, real, text};
use glow as gl;
use std::cell::{Cell, RefCell};
use std::ffi::c_char;

thread_local! {
    /// An error of ours, for `glGetError`.
    static ERROR: Cell<u32> = const { Cell::new(gl::NO_ERROR) };
    static IS_RESET: Cell<bool> = const { Cell::new(false) };
    static LARGE_ALLOCATIONS: Cell<u32> = const { Cell::new(0) };
    /// The 2D textures whose format is `EXT_sRGB`'s.
    static UNSIZED_SRGB: RefCell<Vec<i32>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn number(name: u32) -> i32 {
    let mut value = 0;
    real!(glGetIntegerv(name => u32, &raw mut value => *mut i32));
    value
}

fn texture_at(target: u32) -> i32 {
    number(if target == gl::TEXTURE_2D { gl::TEXTURE_BINDING_2D } else { gl::TEXTURE_BINDING_CUBE_MAP })
}

fn color_attachment(name: u32) -> u32 {
    attachment(gl::COLOR_ATTACHMENT0, name)
}

fn attachment(point: u32, name: u32) -> u32 {
    let mut value = 0;
    real!(glGetFramebufferAttachmentParameteriv(
        gl::FRAMEBUFFER => u32, point => u32, name => u32, &raw mut value => *mut u32
    ));
    value
}

fn reset_status() -> u32 {
    if IS_RESET.get() { gl::UNKNOWN_CONTEXT_RESET } else { gl::NO_ERROR }
}

overrides! {
    fn glGetError() -> u32 {
        match ERROR.take() {
            gl::NO_ERROR => forward!(),
            error => error,
        }
    }

    fn glGetString(name: u32) -> *const c_char {
        let answer = forward!();
        let is_es = text(answer).starts_with("OpenGL ES");
        match name {
            gl::VERSION if acts("old_version") => if is_es { c"OpenGL ES 2.0" } else { c"2.1" }.as_ptr(),
            gl::EXTENSIONS if acts("float_targets") => lasting(text(answer) + " GL_WEBGL_color_buffer_float"),
            gl::EXTENSIONS if acts("ext_srgb") => lasting(text(answer) + " GL_EXT_sRGB"),
            _ => answer,
        }
    }

    fn glGetIntegerv(name: u32, value: *mut i32) {
        forward!();
        if acts("few_units") && name == gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS {
            // SAFETY: the program gave it for this.
            unsafe { *value = 8 };
        }
    }

    fn glCheckFramebufferStatus(target: u32) -> u32 {
        let has_color = color_attachment(gl::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) != gl::NONE;
        let has_depth = attachment(gl::DEPTH_ATTACHMENT, gl::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) != gl::NONE;
        let is_refused = if has_color { has_depth && acts("no_depth_with_color") } else { acts("needs_color") };
        if is_refused { gl::FRAMEBUFFER_UNSUPPORTED } else { forward!() }
    }

    fn glTexImage2D(
        target: u32, level: i32, internal: u32, width: i32, height: i32, border: i32, layout: u32, number: u32,
        texels: Pointer
    ) {
        if acts("refuses") && width == 48 {
            return ERROR.set(gl::INVALID_OPERATION);
        }
        UNSIZED_SRGB.with_borrow_mut(|textures| {
            let texture = texture_at(target);
            textures.retain(|&known| known != texture);
            textures.extend((internal == gl::SRGB_ALPHA).then_some(texture));
        });
        let number = if acts("depth16") && layout == gl::DEPTH_COMPONENT { gl::UNSIGNED_SHORT } else { number };
        let (internal, layout) = match (internal, number) {
            (gl::RGBA, gl::FLOAT) if acts("float_targets") => (gl::RGBA32F, layout),
            (gl::SRGB_ALPHA, _) if acts("ext_srgb") => (gl::SRGB8_ALPHA8, gl::RGBA),
            _ => (internal, layout),
        };
        real!(glTexImage2D(
            target => u32, level => i32, internal => u32, width => i32, height => i32, border => i32, layout => u32,
            number => u32, texels => Pointer
        ));
    }

    fn glTexSubImage2D(
        target: u32, level: i32, x: i32, y: i32, width: i32, height: i32, layout: u32, number: u32, texels: Pointer
    ) {
        let layout = if acts("ext_srgb") && layout == gl::SRGB_ALPHA { gl::RGBA } else { layout };
        real!(glTexSubImage2D(
            target => u32, level => i32, x => i32, y => i32, width => i32, height => i32, layout => u32, number => u32,
            texels => Pointer
        ));
    }

    fn glTexStorage2D(target: u32, levels: i32, internal: u32, width: i32, height: i32) {
        if acts("wide_packed") && matches!(internal, gl::RGB565 | gl::RGBA4) {
            return glTexStorage2D(target, levels, if internal == gl::RGB565 { gl::RGB8 } else { gl::RGBA8 }, width, height);
        }
        if acts("refuses") && width == 48 { ERROR.set(gl::INVALID_OPERATION) } else { forward!() }
    }

    fn glCopyTexSubImage2D(target: u32, level: i32, to_x: i32, to_y: i32, x: i32, y: i32, width: i32, height: i32) {
        let is_srgb = UNSIZED_SRGB.with_borrow(|textures| textures.contains(&texture_at(target)));
        if acts("ext_srgb") && is_srgb { ERROR.set(gl::INVALID_OPERATION) } else { forward!() }
    }

    fn glBlitFramebuffer(
        x0: i32, y0: i32, x1: i32, y1: i32, to_x0: i32, to_y0: i32, to_x1: i32, to_y1: i32, mask: u32, filter: u32
    ) {
        let is_desktop = !text(real!(glGetString(gl::VERSION => u32) -> *const c_char)).starts_with("OpenGL ES");
        let converts = || real!(glIsEnabled(gl::FRAMEBUFFER_SRGB => u32) -> u8) == 1;
        let is_srgb = || color_attachment(gl::FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) == gl::SRGB;
        if !(acts("raw_blits") && is_desktop && mask == gl::COLOR_BUFFER_BIT && converts() && is_srgb()) {
            return forward!();
        }
        if filter == gl::NEAREST {
            return ERROR.set(gl::INVALID_OPERATION);
        }
        real!(glDisable(gl::FRAMEBUFFER_SRGB => u32));
        forward!();
        real!(glEnable(gl::FRAMEBUFFER_SRGB => u32));
    }

    fn glBufferData(target: u32, size: isize, bytes: Pointer, usage: u32) {
        let count = LARGE_ALLOCATIONS.replace(LARGE_ALLOCATIONS.get() + u32::from(size == 4800));
        if !(acts("short_of_memory") && size == 4800 && matches!(count, 1 | 2)) {
            return forward!();
        }
        real!(glBufferData(target => u32, 0 => isize, std::ptr::null() => Pointer, usage => u32));
        ERROR.set(gl::OUT_OF_MEMORY);
    }

    fn glCompressedTexSubImage2D(
        target: u32, level: i32, x: i32, y: i32, width: i32, height: i32, format: u32, size: i32, bytes: Pointer
    ) {
        const ETC1_RGB8_OES: u32 = 0x8D64;
        if acts("whole_etc1") && format == ETC1_RGB8_OES { ERROR.set(gl::INVALID_OPERATION) } else { forward!() }
    }

    fn glViewport(x: i32, y: i32, width: i32, height: i32) {
        if acts("resets") && width == 77 {
            IS_RESET.set(number(gl::RESET_NOTIFICATION_STRATEGY) == gl::LOSE_CONTEXT_ON_RESET as i32);
        }
        if acts("refuses") && width == 48 { ERROR.set(gl::INVALID_VALUE) } else { forward!() }
    }

    fn glDrawArrays(mode: u32, first: i32, count: i32) {
        if !acts("draws_nothing") {
            forward!();
        }
    }

    fn glGetGraphicsResetStatus() -> u32 {
        reset_status()
    }

    fn glGetGraphicsResetStatusKHR() -> u32 {
        reset_status()
    }

    fn eglCreateContext(display: Pointer, config: Pointer, shared: Pointer, attributes: Pointer) -> Pointer {
        LARGE_ALLOCATIONS.set(0);
        if IS_RESET.get() { std::ptr::null() } else { alone(|| forward!()) }
    }

    fn eglDestroyContext(display: Pointer, context: Pointer) -> u32 {
        IS_RESET.set(false);
        alone(|| forward!())
    }
}
