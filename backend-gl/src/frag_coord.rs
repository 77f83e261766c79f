//! Replaces `gl_FragCoord` where it is as coarse as GLSL ES 100 allows: `mediump` has no half pixels past column 1024.
//!
//! The vertex stage applies the viewport itself, and passes the result on in a `highp` varying. It is done here, when
//! two stages are paired, so that compiled GLSL stands alone and other GPUs pay nothing.

use crate::format::Storage;
use crate::gpu::Gpu;
use crate::image::Picture;
use crate::program::Stage;
use glow as gl;
use std::cell::Cell;
use tercet_renderer_core::backend::{BackendError, BackendResult, Overrides, PipelineInfo};
use tercet_renderer_core::{Format, Rect, Topology, Viewport, Workaround};

const BUILT_IN: &str = "gl_FragCoord";
const MAIN: &str = "void main() {\n";
const VIEWPORT_ROWS: u32 = 2;

/// Both stages have this. A point or a line on the edge between two pixels belongs to the first, by the top-left rule.
const SHARED: &str = "varying vec4 tc_window;

vec2 tc_pixel_center(vec2 point) {
    return ceil(point - 1.0 / 512.0) - 0.5;
}

";
/// Half the viewport's size, then its center.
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

/// Its w is 3 and its depth a third, so that both need all their bits.
const PROBE_VERTEX: &str = "attribute vec2 corner;
void main() {
    gl_Position = vec4(corner * 6.0 - 3.0, -1.0, 3.0);
}";
const PROBE_FRAGMENT: &str = "precision highp float;
void main() {
    vec4 position = gl_FragCoord;
    vec4 error = abs(vec4(fract(position.xy) - 0.5, position.zw * 3.0 - 1.0));
    gl_FragColor = vec4(lessThan(error, vec4(1e-5)));
}";

impl Gpu {
    /// Finds out by drawing whether the replacement is needed.
    pub fn measure_frag_coord(&mut self, overrides: &Overrides) -> BackendResult {
        self.replaces_frag_coord = self.has.needs(Workaround::PositionInVarying);
        if overrides.workaround(Workaround::PositionInVarying).is_some() || overrides.answers_probes() {
            return Ok(());
        }
        let rgba = Storage::new(Format::Rgba8Unorm, gl::RGBA, gl::RGBA, gl::UNSIGNED_BYTE);
        let bytes = self.read_drawn(rgba, [self.has.texture_size.min(2048), 1], Self::draw_frag_coord)?;
        if !bytes.ends_with(&[u8::MAX; 4]) {
            self.replaces_frag_coord = true;
            self.has.workarounds = self.has.workarounds.with(Workaround::PositionInVarying);
        }
        Ok(())
    }

    fn draw_frag_coord(&mut self, target: Picture) -> BackendResult {
        let program = self.finish_link(self.start_link([PROBE_VERTEX, PROBE_FRAGMENT], &["corner"])?)?;
        self.open_area(Rect::new(target.rect.width - 1, 0, 1, 1));
        let drawn = self.cover_viewport();
        self.delete_program(program);
        drawn
    }
}

/// Edits the sources of a pipeline whose fragment stage reads `gl_FragCoord`, on a GPU that needs it.
pub(crate) fn replace(gpu: &Gpu, info: &PipelineInfo, stages: &mut [Stage]) -> BackendResult {
    let [vertex, fragment] = stages else { return Ok(()) };
    // Only `main` reads the stage's inputs, and it comes last.
    let (Some((vertex_head, vertex_main)), Some((fragment_head, fragment_main))) =
        (vertex.source.rsplit_once(MAIN), fragment.source.rsplit_once(MAIN))
    else {
        return Ok(());
    };
    let Some(fragment_main) = with_position(fragment_main) else { return Ok(()) };
    check_room(gpu, "varying", fragment.glsl.varying_rows + 1, gl::MAX_VARYING_VECTORS)?;
    check_room(gpu, "vertex uniform", vertex.glsl.uniform_rows + VIEWPORT_ROWS, gl::MAX_VERTEX_UNIFORM_VECTORS)?;

    let center = if info.topology == Topology::Points { CENTER_POINT } else { "" };
    let vertex_main = vertex_main.trim_end().trim_end_matches('}');
    vertex.source = format!("{vertex_head}{VIEWPORT}{SHARED}{MAIN}{vertex_main}{center}{PASS_ON}}}\n");

    let settle = if matches!(info.topology, Topology::Lines | Topology::LineStrip) { SETTLE_LINE } else { "" };
    let bias = depth_bias(gpu, info);
    let mut head = fragment_head.to_owned();
    if bias.contains("dFdx") {
        head = head.replacen('\n', "\n#extension GL_OES_standard_derivatives : enable\n", 1);
    }
    fragment.source = format!("{head}{SHARED}{MAIN}{RECEIVE}{settle}{bias}{fragment_main}");
    Ok(())
}

/// `main` with the replacement in place of the built-in, or `None` if it has none. An author's name may end in it.
fn with_position(main: &str) -> Option<String> {
    let words = main.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let replaced: String =
        words.flat_map(|word| word.strip_prefix(BUILT_IN).map_or(["", word], |rest| ["tc_position", rest])).collect();
    (replaced != main).then_some(replaced)
}

fn check_room(gpu: &Gpu, kind: &str, needed: u32, limit: u32) -> BackendResult {
    let available = gpu.gl.number(limit);
    if needed <= available {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "with an exact `@builtin(position)` it needs {needed} {kind} rows, and this GPU has {available}; use fewer"
    )))
}

/// The statement that adds the pipeline's depth bias, which the rasterizer would have added to the built-in.
fn depth_bias(gpu: &Gpu, info: &PipelineInfo) -> String {
    let Some(depth) = info.depth.filter(|depth| depth.bias != 0 || depth.slope_bias != 0.0) else {
        return String::new();
    };
    let bits = if depth.format == Format::Depth16 { 16 } else { 24 };
    let mut bias = format!("{}.0 / {}.0", depth.bias, 1u32 << bits);
    if depth.slope_bias != 0.0 {
        if !gpu.has.derivatives {
            return "    tc_position.z = gl_FragCoord.z;\n".to_owned();
        }
        bias += &format!(" + {} * max(abs(dFdx(tc_position.z)), abs(dFdy(tc_position.z)))", literal(depth.slope_bias));
    }
    if depth.bias_clamp != 0.0 {
        bias = format!("{}({bias}, {})", if depth.bias_clamp > 0.0 { "min" } else { "max" }, literal(depth.bias_clamp));
    }
    format!("    tc_position.z += {bias};\n")
}

/// To nine places. Printing a float would add its formatter to a browser's download.
fn literal(value: f32) -> String {
    format!("{}e-9", (f64::from(value) * 1e9) as i64)
}

/// The uniform from which a program's vertex stage has the viewport.
pub(crate) struct ViewportUniform {
    location: glow::UniformLocation,
    sent: Cell<Option<Viewport>>,
}

impl ViewportUniform {
    pub fn find(gpu: &Gpu, program: glow::Program) -> Option<Self> {
        let location = gpu.replaces_frag_coord.then(|| gpu.gl.get_uniform_location(program, "tc_viewport[0]"))??;
        Some(Self { location, sent: Cell::new(None) })
    }

    /// The program is in use.
    #[cold]
    pub fn set(&self, gpu: &Gpu, viewport: Viewport) {
        if self.sent.replace(Some(viewport)) == Some(viewport) {
            return;
        }
        let Viewport { rect, depth: [near, far], .. } = viewport;
        let [x, y, z] = [rect.width as f32, rect.height as f32, far - near].map(|size| size / 2.0);
        let rows = [x, y, z, 1.0, rect.x as f32 + x, rect.y as f32 + y, near + z, 0.0];
        gpu.gl.uniform_4_f32_slice(Some(&self.location), &rows);
    }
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
