//! Edits that give every pipeline WebGPU's depth: clip z from 0 to w, and `frag_depth` within the viewport's range.
//!
//! They are made at link time, so that compiled GLSL stands alone under GL's own conventions.

use crate::api::Abilities;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_shader_types::glsl::TO_GL_CLIP_SPACE;

/// Takes out the step from 0..w to -w..w, which rounds z to 24 bits of w.
pub(crate) fn keep_clip_z(vertex: &mut String) -> BackendResult {
    if !vertex.contains(TO_GL_CLIP_SPACE) {
        let why = "its vertex stage's GLSL is not as the compiler wrote it; compile the material again";
        return Err(BackendError::Unsupported(why.into()));
    }
    *vertex = vertex.replace(TO_GL_CLIP_SPACE, "gl_Position.y = -gl_Position.y;");
    Ok(())
}

/// For a stage that writes `frag_depth`. GL clamps that to 0..1 at most.
pub(crate) fn clamp_frag_depth(abilities: &Abilities, fragment: &mut String) {
    let depth = if abilities.declared_outputs() { "gl_FragDepth" } else { "gl_FragDepthEXT" };
    append_to_main(fragment, &format!("    {depth} = clamp({depth}, gl_DepthRange.near, gl_DepthRange.far);\n"));
}

/// `main` comes last, and has no `return`.
pub(super) fn append_to_main(source: &mut String, statements: &str) {
    let end = source.rfind('}').unwrap_or(source.len());
    source.insert_str(end, statements);
}
