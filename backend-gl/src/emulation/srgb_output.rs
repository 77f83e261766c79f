//! sRGB targets without `EXT_sRGB`. They are plain RGBA8, and the fragment shader applies the curve.

use crate::api::{Formats, Packing};
use crate::transfer::blit::ENCODE_SRGB;
use tercet_renderer_core::ColorTarget;
use tercet_shader_types::glsl::{Glsl, extension};

/// A `main` that runs the statements `first`, and then encodes. None if no target needs that.
pub(crate) fn encoding_main(formats: &Formats, targets: &[ColorTarget], glsl: &Glsl, first: &str) -> Option<String> {
    let has_several = glsl.extensions.iter().any(|name| name == extension::DRAW_BUFFERS);
    let mut statements = String::new();
    for (index, target) in targets.iter().enumerate() {
        if formats.packing(target.format) == Packing::RawSrgb && target.write_mask != [false; 4] {
            let output = if has_several { &format!("gl_FragData[{index}]") } else { "gl_FragColor" };
            statements += &format!("    {output} = tc_encode_srgb({output});\n");
        }
    }
    (!statements.is_empty()).then(|| format!("{ENCODE_SRGB}\nvoid main() {{\n    {first}\n{statements}}}\n"))
}
