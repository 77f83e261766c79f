//! Puts a context into the state that the rest of the backend assumes.

use super::abilities::Abilities;
use super::calls::Calls;
use super::version::{WEB, is_desktop, is_es3};
use glow as gl;

pub(super) fn set(calls: &Calls, abilities: &Abilities) {
    if WEB {
        reset(calls, abilities);
    }
    calls.disable(gl::DITHER);
    calls.enable(gl::SCISSOR_TEST);
    calls.pixel_store_i32(gl::UNPACK_ALIGNMENT, 1);
    calls.pixel_store_i32(gl::PACK_ALIGNMENT, 1);
    if abilities.first_provoking_vertex() {
        calls.provoking_vertex(gl::FIRST_VERTEX_CONVENTION);
    }
    if abilities.clip_control() {
        calls.clip_control(gl::LOWER_LEFT, gl::ZERO_TO_ONE);
    }
    // ES has both always on.
    if is_desktop(abilities.kind) {
        calls.enable(gl::FRAMEBUFFER_SRGB);
        calls.enable(gl::TEXTURE_CUBE_MAP_SEAMLESS);
    }
    // WebGL 2 has it always on, and refuses to be told so.
    if is_es3(abilities.kind) && !WEB {
        calls.enable(gl::PRIMITIVE_RESTART_FIXED_INDEX);
    }
}

/// A canvas keeps its context for good, so an earlier device may have left its state there.
fn reset(calls: &Calls, abilities: &Abilities) {
    let tests = [gl::CULL_FACE, gl::DEPTH_TEST, gl::STENCIL_TEST];
    for capability in tests.into_iter().chain([gl::BLEND, gl::POLYGON_OFFSET_FILL, gl::SAMPLE_ALPHA_TO_COVERAGE]) {
        calls.disable(capability);
    }
    calls.front_face(gl::CCW);
    calls.color_mask(true, true, true, true);
    calls.depth_mask(true);
    calls.stencil_mask(0xff);
    calls.depth_range(0.0, 1.0);
    calls.clip_control(gl::LOWER_LEFT, gl::NEGATIVE_ONE_TO_ONE);
    calls.blend_color(0.0, 0.0, 0.0, 0.0);
    calls.active_texture(gl::TEXTURE0);
    calls.bind_framebuffer(gl::FRAMEBUFFER, None);
    if abilities.vertex_arrays() {
        calls.bind_vertex_array(None);
    }
    for index in 0..calls.get_u32(gl::MAX_VERTEX_ATTRIBS) {
        calls.disable_vertex_attrib_array(index);
        if abilities.instancing() {
            calls.vertex_attrib_divisor(index, 0);
        }
    }
    if abilities.sampler_objects() {
        for unit in 0..calls.get_u32(gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS) {
            calls.bind_sampler(unit, None);
        }
    }
}
