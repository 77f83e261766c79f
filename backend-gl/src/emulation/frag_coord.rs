//! Replaces `gl_FragCoord` where it is as coarse as GLSL ES 100 allows: `mediump` has no half pixels past column 1024.
//!
//! The vertex stage applies the viewport itself, and passes the result on in a `highp` varying. It is done here, when
//! two stages are paired, so that compiled GLSL stands alone and other GPUs pay nothing.

use crate::api::Gl;
use tercet_renderer_core::backend::{BackendError, BackendResult, PipelineInfo};
use tercet_renderer_core::{Format, Topology, Viewport};
use tercet_shader_types::glsl::{Glsl, TO_GL_CLIP_SPACE, extension};

/// The vertex stage's uniform, whose value is [`viewport_rows`].
pub(crate) const VIEWPORT_UNIFORM: &str = "tc_viewport[0]";

pub(super) const BUILT_IN: &str = "gl_FragCoord";
pub(super) const MAIN: &str = "void main() {\n";
const VIEWPORT_ROWS: u32 = 2;

/// Both stages have this. A point or a line on the edge between two pixels belongs to the first, by the top-left rule.
const SHARED: &str = "varying vec4 tc_window;

vec2 tc_pixel_center(vec2 point) {
    return ceil(point - 1.0 / 512.0) - 0.5;
}

";
const VIEWPORT: &str = "uniform vec4 tc_viewport[2];\n";
/// The division by w is left to each fragment, since varyings are corrected for perspective.
const PASS_ON: &str = "    tc_window = gl_Position * tc_viewport[0] + gl_Position.w * tc_viewport[1];\n";
/// A point has one varying for all of it, so the rasterizer is left no choice of pixel.
const CENTER_POINT: &str = "    vec2 tc_point = gl_Position.xy / gl_Position.w * tc_viewport[0].xy + tc_viewport[1].xy;
    gl_Position.xy = (tc_pixel_center(tc_point) - tc_viewport[1].xy) / tc_viewport[0].xy * gl_Position.w;\n";
const RECEIVE: &str = "    vec4 tc_position = vec4(tc_window.xyz, 1.0) / tc_window.w;
    tc_position.xy = tc_pixel_center(tc_position.xy);\n";
/// A line may run along the edge of the pixel that it was given. The driver's word is better, as far as it is exact.
const SETTLE_LINE: &str =
    "    tc_position.xy = mix(floor(gl_FragCoord.xy) + 0.5, tc_position.xy, step(512.0, tc_position.xy));\n";

/// Edits the vertex and fragment source of a pipeline, if its fragment stage reads `gl_FragCoord`.
pub(crate) fn replace(gl: &Gl, info: &PipelineInfo, glsl: [&Glsl; 2], sources: [&mut String; 2]) -> BackendResult {
    let [vertex, fragment] = sources;
    // Only `main` reads the stage's inputs, and it comes last.
    let Some((vertex_head, vertex_main)) = vertex.rsplit_once(MAIN) else { return Ok(()) };
    let Some((fragment_head, fragment_main)) = fragment.rsplit_once(MAIN) else { return Ok(()) };
    let Some(fragment_main) = with_position(fragment_main) else { return Ok(()) };
    check_room(gl, "varying", glsl[1].varying_rows + 1, glow::MAX_VARYING_VECTORS)?;
    check_room(gl, "vertex uniform", glsl[0].uniform_rows + VIEWPORT_ROWS, glow::MAX_VERTEX_UNIFORM_VECTORS)?;

    let center = if info.topology == Topology::Points { CENTER_POINT } else { "" };
    let vertex_main = vertex_main.replace(TO_GL_CLIP_SPACE, &format!("\n{center}{PASS_ON}    {TO_GL_CLIP_SPACE}"));
    *vertex = format!("{vertex_head}{VIEWPORT}{SHARED}{MAIN}{vertex_main}");

    let settle = if matches!(info.topology, Topology::Lines | Topology::LineStrip) { SETTLE_LINE } else { "" };
    let bias = depth_bias(gl, info);
    let mut head = fragment_head.to_owned();
    if bias.contains("dFdx") {
        head = head.replacen('\n', &format!("\n#extension {} : enable\n", extension::DERIVATIVES), 1);
    }
    *fragment = format!("{head}{SHARED}{MAIN}{RECEIVE}{settle}{bias}{fragment_main}");
    Ok(())
}

/// `main` with the replacement in place of the built-in, or `None` if it has none. An author's name may end in it.
pub(super) fn with_position(main: &str) -> Option<String> {
    let mut replaced = String::new();
    for word in main.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        match word.strip_prefix(BUILT_IN) {
            Some(rest) => replaced.extend(["tc_position", rest]),
            None => replaced.push_str(word),
        }
    }
    (replaced != main).then_some(replaced)
}

fn check_room(gl: &Gl, kind: &str, needed: u32, limit: u32) -> BackendResult {
    let available = gl.calls.get_u32(limit);
    if needed <= available {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "with an exact `@builtin(position)` it needs {needed} {kind} rows, and this GPU has {available}; use fewer"
    )))
}

/// The statement that adds the pipeline's depth bias, which the rasterizer would have added to the built-in.
pub(super) fn depth_bias(gl: &Gl, info: &PipelineInfo) -> String {
    let Some(depth) = info.depth.filter(|depth| depth.bias != 0 || depth.slope_bias != 0.0) else {
        return String::new();
    };
    let bits = if depth.format == Format::Depth16 { 16 } else { 24 };
    let mut bias = format!("{}.0 / {}.0", depth.bias, 1u32 << bits);
    if depth.slope_bias != 0.0 {
        if !gl.abilities.derivatives() {
            return "    tc_position.z = gl_FragCoord.z;\n".to_owned();
        }
        bias += &format!(" + {} * max(abs(dFdx(tc_position.z)), abs(dFdy(tc_position.z)))", literal(depth.slope_bias));
    }
    if depth.bias_clamp != 0.0 {
        let limit = if depth.bias_clamp > 0.0 { "min" } else { "max" };
        bias = format!("{limit}({bias}, {})", literal(depth.bias_clamp));
    }
    format!("    tc_position.z += {bias};\n")
}

/// A GLSL float, to 15 decimal places. Rust's own formatting of floats would add 10 KB to a gzipped WebGL program.
fn literal(value: f32) -> String {
    format!("({}.0 + {}e-15)", value as i32, (f64::from(value.fract()) * 1e15) as i64)
}

/// The scale and then the offset from WebGPU's normalised device coordinates to the framebuffer's.
pub(crate) fn viewport_rows(Viewport { rect, depth: [near, far], .. }: Viewport) -> [f32; 8] {
    let [x, y] = [rect.width, rect.height].map(|size| size as f32 / 2.0);
    [x, -y, far - near, 1.0, rect.x as f32 + x, rect.y as f32 + y, near, 0.0]
}

#[cfg(test)]
mod tests {
    use super::with_position;

    #[test]
    fn only_the_built_in_itself_is_replaced() {
        assert_eq!(
            with_position("x_gl_FragCoord = f(a * gl_FragCoord.w);").unwrap(),
            "x_gl_FragCoord = f(a * tc_position.w);"
        );
        assert_eq!(with_position("x_gl_FragCoord = 1.0;"), None);
    }
}
