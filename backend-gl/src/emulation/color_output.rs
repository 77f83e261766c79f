//! Colours that a fragment shader must write beyond the author's. A second `main` around the first writes them.

use crate::api::{Abilities, Formats, Packing};
use crate::transfer::blit::ENCODE_SRGB;
use tercet_renderer_core::ColorTarget;
use tercet_renderer_core::backend::PipelineInfo;
use tercet_shader_types::Scalar;
use tercet_shader_types::glsl::{Glsl, extension};

/// A `main` that runs the statements `first`, and then writes a black that no target takes. Some drivers need every
/// fragment shader to write a colour.
pub(crate) fn black_main(abilities: &Abilities, info: &PipelineInfo, first: &str) -> String {
    if !abilities.declared_outputs() {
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

/// What a stage in GLSL ES 100 calls its colour of this index.
pub(super) fn name(glsl: &Glsl, index: usize) -> String {
    let has_several = glsl.extensions.iter().any(|name| name == extension::DRAW_BUFFERS);
    if has_several { format!("gl_FragData[{index}]") } else { "gl_FragColor".into() }
}

/// A `main` that runs the statements `first`, and then encodes. None if no target needs that. Without `EXT_sRGB`
/// an sRGB target is plain RGBA8, so the shader applies the curve.
pub(crate) fn encoding_main(formats: &Formats, targets: &[ColorTarget], glsl: &Glsl, first: &str) -> Option<String> {
    let mut statements = String::new();
    for (index, target) in targets.iter().enumerate() {
        if formats.packing(target.format) == Packing::RawSrgb && target.write_mask != [false; 4] {
            let output = name(glsl, index);
            statements += &format!("    {output} = tc_encode_srgb({output});\n");
        }
    }
    (!statements.is_empty()).then(|| format!("{ENCODE_SRGB}\nvoid main() {{\n    {first}\n{statements}}}\n"))
}
