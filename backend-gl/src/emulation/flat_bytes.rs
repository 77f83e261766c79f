//! Has GLSL 100 send flat varyings a byte in each component, where the GPU has rows to spare.
//!
//! That form is exact whatever the rasterizer rounds, and takes twice the rows of the one that a stage is counted with.

use crate::api::Gl;
use tercet_renderer_core::backend::PipelineInfo;
use tercet_shader_types::glsl::{FLAT_BYTES, Glsl};

/// GLSL ES counts `gl_FragCoord` and `gl_FrontFacing` as varyings, and another emulation may have added one.
const RESERVED_ROWS: u32 = 3;

/// Edits the vertex and fragment source of a pipeline. `vertex` describes the first.
pub(crate) fn enable_if_room(gl: &Gl, info: &PipelineInfo, vertex: &Glsl, sources: [&mut String; 2]) {
    if !sources.iter().all(|source| source.contains(FLAT_BYTES)) {
        return;
    }
    let flat = info.vertex.entry_point().outputs.iter().filter(|port| port.interpolation.starts_with("flat"));
    let more_rows = flat.map(|port| port.components).sum::<u32>().div_ceil(2);
    if vertex.varying_rows + more_rows + RESERVED_ROWS <= gl.abilities.varying_rows {
        for source in sources {
            *source = source.replacen('\n', &format!("\n#define {FLAT_BYTES}\n"), 1);
        }
    }
}
