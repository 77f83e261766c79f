//! GPUs with as little precision as GLSL ES 100 allows, made by rewriting fragment shaders.

use crate::forward::{acts, overrides, real};
use std::ffi::c_char;

/// `coarse` rounds to 11 bits, as a half float does.
const FUNCTIONS: &str = "
highp vec4 coarse(highp vec4 v) {
    highp vec4 unit = exp2(floor(log2(max(abs(v), 1e-4)) + 1e-6) - 10.0);
    return floor(v / unit + 0.5) * unit;
}
#define coarse_exp2(x) (exp2(x) * 1.0001)
#define coarse_log2(x) (log2(x) * 1.0001)
";

/// The shader of a call to `glShaderSource` with one part, as glow makes it.
pub(crate) fn source(parts: *const *const c_char, lengths: *const i32) -> String {
    // SAFETY: there is one part, of that length.
    let bytes = unsafe { std::slice::from_raw_parts((*parts).cast(), *lengths as usize) };
    String::from_utf8_lossy(bytes).into_owned()
}

pub(crate) fn is_fragment(shader: u32) -> bool {
    let mut stage = 0;
    real!(glGetShaderiv(shader => u32, glow::SHADER_TYPE => u32, &raw mut stage => *mut u32));
    stage == glow::FRAGMENT_SHADER
}

fn rewrite(mut source: String) -> String {
    if acts("no_atlases") && source.contains("#define TC_ATLASES") {
        source += "\n#error too long for this GPU\n";
    }
    if acts("fp16") {
        source = source.replace("highp ", "mediump ");
    }
    if acts("coarse_frag_coord") {
        source = source.replace("gl_FragCoord", "coarse(gl_FragCoord)");
    }
    if acts("coarse_functions") {
        source = source.replace("exp2(", "coarse_exp2(").replace("log2(", "coarse_log2(");
    }
    if acts("coarse_output") {
        source = source.replace("void main(", "void exact_main(");
        source += "\nvoid main() { exact_main(); gl_FragColor = coarse(gl_FragColor); }\n";
    }
    source.replacen("precision highp float;", &format!("precision highp float;{FUNCTIONS}"), 1)
}

overrides! {
    fn glShaderSource(shader: u32, count: i32, parts: *const *const c_char, lengths: *const i32) {
        let source = source(parts, lengths);
        if !is_fragment(shader) || source.starts_with("#version 3") {
            return forward!();
        }
        let source = rewrite(source);
        let (part, length) = (source.as_ptr(), source.len() as i32);
        real!(glShaderSource(
            shader => u32, count => i32, &raw const part => *const *const u8, &raw const length => *const i32
        ));
    }
}
