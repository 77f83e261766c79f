//! Fragment shaders for pipelines without colour. GL needs one even so, and some drivers need it to write a colour.

use tercet_renderer_core::backend::PipelineInfo;
use tercet_shader_types::{Scalar, Target};

/// A `main` that runs the statements `first`, and then writes a black that no target takes.
pub(crate) fn black_main(info: &PipelineInfo, first: &str) -> String {
    if info.vertex.target == Target::Glsl100 {
        return format!("void main() {{ {first}gl_FragColor = vec4(0.0); }}\n");
    }
    // Any target is masked, but WebGL 2 still wants its type.
    let ty = match info.targets.first().map(|target| target.format.scalar()) {
        Some(Scalar::U32) => "uvec4",
        Some(Scalar::I32) => "ivec4",
        _ => "vec4",
    };
    format!("layout(location = 0) out highp {ty} tc_color;\nvoid main() {{ {first}tc_color = {ty}(0); }}\n")
}
