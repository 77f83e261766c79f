//! A `libEGL.so.1` that forwards to the real one, and acts as the specifications let a driver act.
//!
//! Link to it under that name from a folder in `LD_LIBRARY_PATH`. `STAND_IN_REAL_EGL` is the real library's path, and
//! `STAND_IN` lists behaviours, with commas between:
//!
//! | Behaviour | The driver |
//! |---|---|
//! | `egl14` | has EGL 1.4 with no display extension, and gives a trap for any core function |
//! | `no_devices` | lists no devices |
//! | `one_at_a_time` | crashes when two threads make or destroy a context at once, as NVIDIA's can |
//! | `old_version` | gives OpenGL 2.1 or ES 2.0, whatever is asked for |
//! | `resets` | loses a robust context at a viewport 77 wide, and makes no other until that is destroyed |
//! | `needs_color` | takes no framebuffer without a colour attachment |
//! | `no_depth_with_color` | takes no framebuffer that has both colour and depth |
//! | `no_atlases` | compiles no fragment shader that is switched to read a mip atlas |
//! | `depth16` | gives 16 bits to every texture of plain depth |
//! | `few_units` | has 8 texture units in all |
//! | `ext_srgb` | has `EXT_sRGB`, and as that says copies into none of its textures |
//! | `raw_blits` | decodes no sRGB in a blit, and gives an error where OpenGL 4.2 would encode it twice |
//! | `refuses` | gives an error for a texture or a viewport 48 wide |
//! | `short_of_memory` | frees a buffer of 4800 bytes and fails, at its second and third allocation |
//! | `draws_nothing` | ignores draws without indices |
//! | `fp16` | computes `highp` as `mediump` in GLSL ES 100 fragment shaders, and still reports 23 bits |
//! | `coarse_frag_coord` | keeps 11 bits of `gl_FragCoord` there |
//! | `coarse_output` | keeps 11 bits of `gl_FragColor` |
//! | `coarse_functions` | has `exp2` and `log2` off by one part in ten thousand |
//! | `float_targets` | lets ES 2 draw to 32-bit floats |
//! | `wide_packed` | keeps RGB565 and RGBA4444 with eight bits a channel |
//! | `whole_etc1` | takes no part of a level of ETC1 |
//! | `counts` | counts draw calls, and the bytes written to buffers |
//! | `hazards` | prints `hazard: NAME` at each call that the workaround of that name is there to avoid |
#![allow(non_snake_case, reason = "the functions have EGL's and GL's names")]

mod counts;
mod egl;
mod forward;
mod gl;
mod hazards;
mod shaders;

use forward::{Pointer, acts, real_address, text};
use std::ffi::c_char;

extern "system" fn trap() {
    panic!("a core function came from `eglGetProcAddress`");
}

/// # Safety
/// `name` ends in a zero.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn eglGetProcAddress(name: *const c_char) -> Pointer {
    let name = text(name);
    let is_extension = ["ANGLE", "ARB", "EXT", "KHR", "NV", "OES"].iter().any(|suffix| name.ends_with(suffix));
    if acts("egl14") && name.starts_with("gl") && !is_extension {
        return trap as Pointer;
    }
    let hazard = hazards::address(&name).filter(|_| acts("hazards"));
    let hazard = hazard.or_else(|| counts::address(&name).filter(|_| acts("counts")));
    let own = hazard.or_else(|| egl::address(&name)).or_else(|| gl::address(&name)).or_else(|| shaders::address(&name));
    own.unwrap_or_else(|| real_address(&name))
}
