//! Reports the calls that some driver is known to get wrong, each under the name of its workaround.

use crate::forward::{Pointer, overrides, real};
use crate::gl::number;
use crate::shaders;
use glow as gl;
use std::cell::Cell;
use std::ffi::c_char;

thread_local! {
    static HAS_SCISSOR: Cell<bool> = const { Cell::new(false) };
    /// Of the last shader. Mesa gives a later version than ES 2 to those who ask for that.
    static IS_GLSL_100: Cell<bool> = const { Cell::new(false) };
    static IS_FLUSHED: Cell<bool> = const { Cell::new(true) };
}

fn report(is_met: bool, workaround: &str) {
    if is_met {
        eprintln!("hazard: {workaround}");
    }
}

fn bound_framebuffer() -> u32 {
    let has_context = !real!(eglGetCurrentContext() -> Pointer).is_null();
    if has_context { number(gl::FRAMEBUFFER_BINDING) as u32 } else { 0 }
}

fn writes_color(source: &str) -> bool {
    let declares_output = |line: &str| line.starts_with("out ") || line.starts_with("layout") && line.contains(" out ");
    let mut statements = source.split([';', '\n']).map(str::trim_start);
    source.contains("gl_FragColor") || source.contains("gl_FragData") || statements.any(declares_output)
}

overrides! {
    fn eglMakeCurrent(display: Pointer, draw: Pointer, read: Pointer, context: Pointer) -> u32 {
        report(bound_framebuffer() != 0, "unbind_before_switching");
        forward!()
    }

    fn glScissor(x: i32, y: i32, width: i32, height: i32) {
        HAS_SCISSOR.set(true);
        forward!();
    }

    fn glFlush() {
        IS_FLUSHED.set(true);
        forward!();
    }

    fn glBindFramebuffer(target: u32, framebuffer: u32) {
        HAS_SCISSOR.set(false);
        report(!IS_FLUSHED.get(), "flush_on_framebuffer_change");
        forward!();
    }

    fn glDrawArrays(mode: u32, first: i32, count: i32) {
        IS_FLUSHED.set(false);
        report(bound_framebuffer() == 0 && !HAS_SCISSOR.get(), "reset_scissor_for_window");
        forward!();
    }

    fn glDrawElements(mode: u32, count: i32, number: u32, offset: Pointer) {
        report(number == gl::UNSIGNED_INT && IS_GLSL_100.get(), "no_32_bit_indices");
        forward!();
    }

    fn glDeleteFramebuffers(count: i32, framebuffers: *const u32) {
        // SAFETY: glow deletes one at a time.
        report(unsafe { *framebuffers } == bound_framebuffer(), "unbind_before_deleting");
        forward!();
    }

    fn glClear(mask: u32) {
        report(true, "clear_by_drawing");
        forward!();
    }

    fn glInvalidateFramebuffer(target: u32, count: i32, points: Pointer) {
        report(true, "no_invalidation");
        forward!();
    }

    fn glRenderbufferStorageMultisample(target: u32, samples: i32, internal: u32, width: i32, height: i32) {
        report(true, "no_multisampling");
        forward!();
    }

    fn glGetProgramBinary(program: u32, room: i32, length: Pointer, format: Pointer, binary: Pointer) {
        report(true, "no_program_cache");
        forward!();
    }

    fn glBeginQuery(target: u32, query: u32) {
        report(true, "no_timers");
        forward!();
    }

    fn glTexStorage2D(target: u32, levels: i32, internal: u32, width: i32, height: i32) {
        report(true, "no_texture_storage");
        forward!();
    }

    fn glDrawElementsBaseVertex(mode: u32, count: i32, number: u32, offset: Pointer, base: i32) {
        report(true, "no_base_vertex");
        forward!();
    }

    fn glTexImage2D(
        target: u32, level: i32, internal: u32, width: i32, height: i32, border: i32, layout: u32, number: u32,
        texels: Pointer
    ) {
        report(internal == gl::SRGB_ALPHA, "no_unsized_srgb");
        report(matches!(internal, gl::DEPTH_COMPONENT | gl::DEPTH_STENCIL), "no_depth_textures");
        crate::gl::glTexImage2D(target, level, internal, width, height, border, layout, number, texels);
    }

    fn glTexSubImage2D(
        target: u32, level: i32, x: i32, y: i32, width: i32, height: i32, layout: u32, number: u32, texels: Pointer
    ) {
        let is_rgba8 = (layout, number) == (gl::RGBA, gl::UNSIGNED_BYTE);
        report(is_rgba8 && height > 1 && 4 * width * height >= 120 * 1024, "upload_in_chunks");
        crate::gl::glTexSubImage2D(target, level, x, y, width, height, layout, number, texels);
    }

    fn glShaderSource(shader: u32, count: i32, parts: *const *const c_char, lengths: *const i32) {
        let source = shaders::source(parts, lengths);
        report(shaders::is_fragment(shader) && !writes_color(&source), "always_write_color");
        IS_GLSL_100.set(source.starts_with("#version 100"));
        report(source.contains("gl_FragDepthEXT") && IS_GLSL_100.get(), "no_frag_depth");
        report(source.contains("#define TC_DERIVATIVES"), "no_derivatives");
        forward!();
    }
}
