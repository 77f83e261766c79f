//! Keeps reversed `Depth32Float` exact without clip control, where the rasterizer's depth has steps of 2^-25 near 0.
//!
//! The vertex stage passes z and w on in a varying, and the fragment stage writes their quotient. That costs the early
//! depth test, and differs from the rasterizer's depth in the last bits. So it is done only in passes over reversed
//! depth, but there by every pipeline: an `Equal` test must meet the very bits that the pre-pass wrote.

use super::depth::append_to_main;
use super::frag_coord::{self, BUILT_IN, MAIN};
use crate::api::{Abilities, Gl};
use std::collections::VecDeque;
use tercet_renderer_core::backend::{BackendError, BackendResult, PipelineInfo, SliceMap};
use tercet_renderer_core::{Compare, Format};
use tercet_shader_types::glsl::TO_GL_CLIP_SPACE;

const RECEIVE: &str = "    tc_position.z = gl_DepthRange.near + tc_clip_zw.x / tc_clip_zw.y * gl_DepthRange.diff;\n";
const WRITE: &str = "    gl_FragDepth = tc_position.z;\n";
/// z reaches GL unchanged, so GL clips exactly at w, and leaves -w..0 to this. It comes last, to spare derivatives.
const CLIP: &str = "    if (tc_clip_zw.x < 0.0) discard;\n";

/// Whether reversed depth in this format needs the emulation.
pub(crate) fn is_needed(abilities: &Abilities, format: Format) -> bool {
    format == Format::Depth32Float && abilities.sized_formats() && !abilities.clip_control()
}

/// Whether a pipeline tests, writes or reads its fragments' depth, in a format that may need the emulation.
pub(crate) fn affects(abilities: &Abilities, info: &PipelineInfo, fragment: Option<&str>) -> bool {
    let Some(depth) = info.depth.filter(|depth| is_needed(abilities, depth.format)) else { return false };
    depth.write || depth.compare != Compare::Always || fragment.is_some_and(|source| source.contains(BUILT_IN))
}

/// Refuses a pipeline whose depth a fragment stage cannot work out. `varying_rows` are those that it reads.
pub(crate) fn check(abilities: &Abilities, info: &PipelineInfo, varying_rows: u32) -> BackendResult {
    let (obstacle, way_out) = if info.samples > 1 {
        ("has one depth for all samples", "one sample")
    } else if info.depth.is_some_and(|depth| depth.bias != 0) {
        // A float's step is that of the triangle's largest depth.
        ("cannot know the step of a constant `bias`", "only `slope_bias`")
    } else if varying_rows >= abilities.varying_rows {
        ("has no row of varyings left for it", "fewer varyings")
    } else {
        return Ok(());
    };
    Err(BackendError::Unsupported(format!(
        "without clip control the fragment stage writes reversed `Depth32Float`, and {obstacle}; use {way_out}, or \
         `Depth24`"
    )))
}

/// Makes the vertex stage pass z and w on. Its clip z must then be kept.
pub(crate) fn edit_vertex(vertex: &mut String) {
    let pass_on = format!("tc_clip_zw = gl_Position.zw;\n    {TO_GL_CLIP_SPACE}");
    *vertex = vertex.replace(MAIN, &format!("out vec2 tc_clip_zw;\n\n{MAIN}")).replace(TO_GL_CLIP_SPACE, &pass_on);
}

/// Makes the fragment stage read the exact depth, and write it unless it writes one of its own. The clamp to the
/// viewport's range must follow.
pub(crate) fn edit_fragment(gl: &Gl, info: &PipelineInfo, fragment: &mut String) {
    let Some((head, main)) = fragment.rsplit_once(MAIN) else { return };
    let replaced = frag_coord::with_position(main);
    // GLSL ES counts any mention of the built-in as a varying.
    let (position, main) = replaced.as_deref().map_or(("vec4(0.0)", main), |main| (BUILT_IN, main));
    let declare = format!("    vec4 tc_position = {position};\n");
    let bias = frag_coord::depth_bias(gl, info);
    *fragment = format!("{head}in vec2 tc_clip_zw;\n\n{MAIN}{declare}{RECEIVE}{bias}{WRITE}{main}");
    append_to_main(fragment, CLIP);
}

/// Which way depth grows in an attachment.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Forward,
    Reversed,
}

/// The direction of each attachment's contents, where it is known.
pub(crate) type Directions = SliceMap<Direction>;

/// What is kept from preparing a submission to replaying it, and from one submission to the next.
#[derive(Default)]
pub(crate) struct ReversedDepth {
    /// As the last submission that was not refused leaves them.
    pub directions: Directions,
    /// As the steps that have been prepared so far leave them.
    pub planned: Directions,
    /// For each render pass that is yet to be replayed, whether its fragment stages write its depth.
    pub passes: VecDeque<bool>,
}
