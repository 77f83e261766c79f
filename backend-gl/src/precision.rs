//! Measures an ES 2 GPU's floats by drawing.
//!
//! ES 2 lets `highp` be as coarse as 16 bits, and sets no accuracy for its functions. Asking does not settle it: Mesa
//! reports 23 bits for every GPU, the Mali-400 included, which has 10.

use crate::blit::{Blit, Shader};
use crate::format::Storage;
use crate::gpu::Gpu;
use crate::image::{Picture, Shape};
use crate::readback::read_now;
use glow as gl;
use tercet_renderer_core::backend::{BackendError, BackendResult, Overrides, Probe};
use tercet_renderer_core::{Format, Rect};

/// The bits after the point in an `f32`. The probe draws one pixel for each.
const F32_BITS: u32 = f32::MANTISSA_DIGITS - 1;

const VERTEX: &str = "attribute vec2 corner;
varying vec4 measured;
void main() {
    measured = measure();
    gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
}";
const FRAGMENT: &str = "varying vec4 measured;
void main() {
    gl_FragColor = min(measure(), measured);
}";

/// What the integer helpers of GLSL ES 100 need beyond 24 bits: each operation, its probe, and the helpers that use it.
const NEEDS: [(&str, Probe, &[&str]); 3] = [
    ("`exp2`", Probe::ExactExp2, &["tc_power("]),
    ("`log2`", Probe::ExactLog2, &["tc_first_leading_bit("]),
    ("division", Probe::ExactDivision, &["tc_short_quotient(", "tc_quotient(", "tc_long_division("]),
];
/// For each of those, the WGSL that leads to it.
const CAUSES: [&str; 3] = [
    "shifts by a variable count, bit fields, or bit casts and packing of floats",
    "`firstLeadingBit`, `firstTrailingBit` or the counting of zeros",
    "integer division or `%`",
];

/// Which of [`NEEDS`] the GPU has failed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Inexact([bool; NEEDS.len()]);

impl Inexact {
    /// Refuses a shader whose integers would come out wrong.
    pub fn check(self, source: &str) -> BackendResult {
        for (index, (operation, _, helpers)) in NEEDS.into_iter().enumerate() {
            if self.0[index] && helpers.iter().any(|helper| source.contains(helper)) {
                return Err(BackendError::Unsupported(format!(
                    "this GPU's {operation} is too coarse for ES 2 to give exact results of {}; use floats there",
                    CAUSES[index]
                )));
            }
        }
        Ok(())
    }
}

impl Gpu {
    /// Refuses a GPU whose floats are not WGSL's, and notes which of its functions are too coarse for integers.
    pub fn measure_arithmetic(&mut self, renderer: &str, overrides: &Overrides) -> BackendResult {
        let reported = self.gl.get_shader_precision_format(gl::FRAGMENT_SHADER, gl::HIGH_FLOAT);
        let reported = reported.map_or(0, |format| format.precision.max(0) as u32);
        let (bits, inexact) = if overrides.answers_probes() {
            (overrides.answer(Probe::HighpBits), Inexact(NEEDS.map(|(_, probe, _)| overrides.answer(probe) == 0)))
        } else if reported < F32_BITS {
            (reported, Inexact::default())
        } else {
            let rgba = Storage::new(Format::Rgba8Unorm, gl::RGBA, gl::RGBA, gl::UNSIGNED_BYTE);
            let bytes = self.read_drawn(rgba, [F32_BITS + 1, 1], Self::draw_arithmetic)?;
            let passes = |channel: usize| bytes.chunks_exact(4).take_while(|pixel| pixel[channel] > 127).count() as u32;
            // Nothing is drawn in the last pixel. Some browsers give noise for every one, to stop fingerprinting.
            if crate::WEB && bytes[4 * F32_BITS as usize..].iter().any(|&byte| byte > 8) {
                return Ok(());
            }
            (passes(0), Inexact([1, 2, 3].map(|channel| passes(channel) < F32_BITS)))
        };
        if bits < F32_BITS {
            return Err(BackendError::Unsupported(format!(
                "{renderer} has no 32-bit `highp`, which WGSL's `f32` needs: it keeps {bits} of the {F32_BITS} bits \
                 after the point"
            )));
        }
        self.inexact = inexact;
        Ok(())
    }

    fn draw_arithmetic(&mut self, _: Picture) -> BackendResult {
        let measure = include_str!("precision.glsl");
        let vertex = format!("#define INPUTS vertex_inputs\n{measure}{VERTEX}");
        let fragment = format!("#define INPUTS fragment_inputs\nprecision highp float;\n{measure}{FRAGMENT}");
        let program = self.finish_link(self.start_link([&vertex, &fragment], &["corner"])?)?;
        let locations =
            ["vertex_inputs[0]", "fragment_inputs[0]"].map(|name| self.gl.get_uniform_location(program, name));
        let drawn = (1..=F32_BITS).try_for_each(|bit| {
            let (large, exponent) = (1u32 << bit, bit.min(16));
            let divisor = (large + large / 3 + 1) as f32;
            let inputs = [large as f32, 1.0, exponent as f32, (1 << exponent) as f32, divisor, 1.0 / divisor, 0.0, 0.0];
            for location in &locations {
                self.gl.uniform_4_f32_slice(location.as_ref(), &inputs);
            }
            self.open_area(Rect::new(bit - 1, 0, 1, 1));
            self.cover_viewport()
        });
        self.delete_program(program);
        drawn
    }

    /// Whether a colour reaches a 32-bit float target whole. GLSL ES 100 declares `gl_FragColor` as `mediump`.
    pub fn output_is_exact(&mut self, storage: Storage, overrides: &Overrides) -> BackendResult<bool> {
        if overrides.answers_probes() {
            return Ok(overrides.answer(Probe::ExactOutput) == 1);
        }
        let value = 1_000_000f32.next_up();
        let fill = |gpu: &mut Self, target: Picture| {
            gpu.blit(target.rect, Blit { shader: Shader::Fill, sources: &[], window: [0.0; 4], options: [value; 4] })
        };
        Ok(self.read_drawn(storage, [1, 1], fill)?.starts_with(&value.to_ne_bytes()))
    }

    /// The texels that `draw` leaves in a new target.
    pub fn read_drawn(
        &mut self,
        storage: Storage,
        size: [u32; 2],
        draw: impl FnOnce(&mut Self, Picture) -> BackendResult,
    ) -> BackendResult<Vec<u8>> {
        let image = self.create_image(storage, Shape::flat(size))?;
        let target = image.whole();
        self.upload(target, &vec![0; storage.format.byte_size([size[0], size[1], 1]) as usize]);
        let texels = self.attach_one(target).and_then(|_| draw(self, target)).and_then(|()| read_now(self, target));
        self.delete_image(image);
        self.check().and(texels)
    }
}
