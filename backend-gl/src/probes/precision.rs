//! Measures an ES 2 GPU's floats by drawing.
//!
//! ES 2 lets `highp` be as coarse as 16 bits, and sets no accuracy for its functions. Asking does not settle it: Mesa
//! reports 23 bits for every GPU, the Mali-400 included, which has 10.

use crate::api::{HalfFloats, Storage, WEB};
use crate::objects::{Image, Linking, Shape, Subimage};
use crate::transfer::Transfer;
use crate::transfer::blit::{Blit, Shader};
use tercet_renderer_core::backend::{BackendError, BackendResult, OpenOptions, Overrides, Probe};
use tercet_renderer_core::{Adapter, Rect, Workaround};
use tercet_shader_types::Profile;

/// The bits after the point in an `f32`. The probe draws one pixel for each.
const F32_BITS: u32 = f32::MANTISSA_DIGITS - 1;
/// The same in a 16-bit float.
const HALF_BITS: u32 = 10;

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
const PASS_ON: &str = "varying mediump vec4 measured;
void main() {
    gl_FragColor = measured;
}";

/// Its w is 3 and its depth a third, so that both need all their bits.
const FRAG_COORD_VERTEX: &str = "attribute vec2 corner;
void main() {
    gl_Position = vec4(corner * 6.0 - 3.0, Z, 3.0);
}";
const FRAG_COORD_FRAGMENT: &str = "precision highp float;
void main() {
    vec4 position = gl_FragCoord;
    vec4 error = abs(vec4(fract(position.xy) - 0.5, position.zw * 3.0 - 1.0));
    gl_FragColor = vec4(lessThan(error, vec4(1e-5)));
}";

/// What the four tests have found.
#[derive(Clone, Copy)]
struct Arithmetic {
    bits: u32,
    /// Whether `exp2`, `log2` and division are too coarse for integers.
    coarse: [bool; 3],
}

impl Arithmetic {
    const EXACT: Self = Self::with_bits(F32_BITS);

    const fn with_bits(bits: u32) -> Self {
        Self { bits, coarse: [false; 3] }
    }

    fn answered(overrides: &Overrides) -> Self {
        let functions = [Probe::ExactExp2, Probe::ExactLog2, Probe::ExactDivision];
        Self { bits: overrides.answer(Probe::HighpBits), coarse: functions.map(|probe| overrides.answer(probe) == 0) }
    }

    /// The worse of the two stages, or the vertex stage alone.
    fn measure(transfer: &mut Transfer, in_fragments: bool) -> BackendResult<Self> {
        let (storage, size) = (Storage::rgba8(&transfer.gl.abilities), [F32_BITS + 1, 1]);
        let bytes = read_drawn(transfer, storage, size, |transfer, _| draw_tests(transfer, in_fragments))?;
        let (tests, blank_pixel) = bytes.split_at(4 * F32_BITS as usize);
        // Some browsers give noise for every pixel, to stop fingerprinting.
        if WEB && blank_pixel.iter().any(|&byte| byte > 8) {
            return Ok(Self::EXACT);
        }
        let bits_passed = |test: usize| tests.chunks_exact(4).take_while(|pixel| pixel[test] > 127).count() as u32;
        Ok(Self { bits: bits_passed(0), coarse: [1, 2, 3].map(|test| bits_passed(test) < F32_BITS) })
    }
}

/// Refuses a GPU whose floats are not WGSL's, unless the program accepts that, and notes which of its functions are too
/// coarse for integers.
pub(super) fn measure_arithmetic(transfer: &mut Transfer, adapter: &Adapter, options: &OpenOptions) -> BackendResult {
    let reported = transfer.gl.calls.get_shader_precision_format(glow::FRAGMENT_SHADER, glow::HIGH_FLOAT);
    let reported = reported.map_or(0, |format| format.precision.max(0) as u32);
    let is_answered = options.overrides.answers_probes();
    // By its name, since a driver that draws nothing cannot be measured.
    let is_mali = adapter.board() == Some(Profile::Mali400);
    let is_measured = !is_answered && !is_mali && reported >= F32_BITS;
    let mut found = match is_answered {
        true => Arithmetic::answered(&options.overrides),
        false if is_measured => Arithmetic::measure(transfer, true)?,
        false => Arithmetic::with_bits(reported),
    };
    if is_mali {
        found.bits = found.bits.min(HALF_BITS);
    }
    let bits = found.bits;
    let refusal = |way_out: &str| {
        let renderer = &adapter.name;
        BackendError::Unsupported(format!(
            "{renderer} has no 32-bit `highp`, which WGSL's `f32` needs: it keeps {bits} of the {F32_BITS} bits after \
             the point{way_out}"
        ))
    };
    let half_floats = match bits {
        F32_BITS.. => options.simulate_half_precision.then_some(HalfFloats::Simulated),
        _ if WEB => return Err(refusal("")),
        HALF_BITS.. if is_answered && !is_mali => Some(HalfFloats::Simulated),
        HALF_BITS.. => Some(HalfFloats::AsHighp),
        0 if !is_measured => Some(HalfFloats::AsMediump),
        _ => return Err(refusal("")),
    };
    if bits < F32_BITS {
        if !options.half_precision {
            return Err(refusal(
                "; to draw approximately, with 16-bit floats in fragment stages, call `DeviceDesc::half_precision` or \
                 pass `--half-precision`",
            ));
        }
        if !is_answered {
            found = Arithmetic::measure(transfer, false)?;
            match found.bits {
                F32_BITS.. => {}
                0 if is_mali => found = Arithmetic::EXACT,
                _ => return Err(refusal("; half precision needs them all in the vertex stage, which lacks them too")),
            }
        }
    }
    let coarse = &mut transfer.gl.abilities.coarse;
    [coarse.exp2, coarse.log2, coarse.division] = found.coarse;
    coarse.half_floats = half_floats;
    Ok(())
}

/// Draws the four tests of `precision.glsl` for each bit, in a pixel of its own.
fn draw_tests(transfer: &mut Transfer, in_fragments: bool) -> BackendResult {
    let measure = include_str!("precision.glsl");
    let vertex = format!("#define INPUTS vertex_inputs\n{measure}{VERTEX}");
    let fragment = match in_fragments {
        true => format!("#define INPUTS fragment_inputs\nprecision highp float;\n{measure}{FRAGMENT}"),
        false => PASS_ON.to_owned(),
    };
    let program = Linking::start(transfer.gl, [&vertex, &fragment], &["corner"])?.finish(transfer.gl)?;
    let locations =
        ["vertex_inputs[0]", "fragment_inputs[0]"].map(|name| transfer.gl.calls.get_uniform_location(program, name));
    let drawn = (1..=F32_BITS).try_for_each(|bit| {
        let (large, exponent) = (1u32 << bit, bit.min(16));
        let divisor = (large + large / 3 + 1) as f32;
        let inputs = [large as f32, 1.0, exponent as f32, (1 << exponent) as f32, divisor, 1.0 / divisor, 0.0, 0.0];
        for location in &locations {
            transfer.gl.calls.uniform_4_f32_slice(location.as_ref(), &inputs);
        }
        transfer.gl.raster.reset_to(Rect::new(bit - 1, 0, 1, 1));
        transfer.cache.blitter.cover_viewport(transfer.gl)
    });
    transfer.gl.bindings.delete_program(program);
    drawn
}

/// Whether a colour reaches a 32-bit float target whole. GLSL ES 100 declares `gl_FragColor` as `mediump`.
pub(super) fn output_is_exact(transfer: &mut Transfer, storage: Storage, overrides: &Overrides) -> BackendResult<bool> {
    if transfer.gl.abilities.half_floats().is_some() {
        return Ok(false);
    }
    if overrides.answers_probes() {
        return Ok(overrides.answer(Probe::ExactOutput) == 1);
    }
    let value = 1_000_000f32.next_up();
    let texel = read_drawn(transfer, storage, [1, 1], |transfer, target| {
        transfer.draw(target, &Blit::whole(Shader::Fill([value; 4]), &[]))
    })?;
    Ok(texel.starts_with(&value.to_ne_bytes()))
}

/// Finds out whether `gl_FragCoord` is exact far from the origin, or `emulation::frag_coord` must replace it.
pub(super) fn measure_frag_coord(transfer: &mut Transfer, overrides: &Overrides) -> BackendResult {
    // With 16-bit floats a varying is no better, so `replay::half_precision` limits the target's size.
    if transfer.gl.abilities.half_floats().is_some() {
        return Ok(());
    }
    transfer.gl.abilities.coarse.frag_coord = transfer.gl.abilities.needs(Workaround::PositionInVarying);
    if overrides.workaround(Workaround::PositionInVarying).is_some() || overrides.answers_probes() {
        return Ok(());
    }
    let size = [transfer.gl.abilities.texture_size.min(2048), 1];
    let bytes = read_drawn(transfer, Storage::rgba8(&transfer.gl.abilities), size, draw_last_pixel)?;
    if !bytes.ends_with(&[u8::MAX; 4]) {
        transfer.gl.abilities.coarse.frag_coord = true;
        transfer.gl.abilities.workarounds = transfer.gl.abilities.workarounds.with(Workaround::PositionInVarying);
    }
    Ok(())
}

fn draw_last_pixel(transfer: &mut Transfer, target: Subimage) -> BackendResult {
    let vertex = FRAG_COORD_VERTEX.replace('Z', if transfer.gl.abilities.clip_control() { "1.0" } else { "-1.0" });
    let program = Linking::start(transfer.gl, [&vertex, FRAG_COORD_FRAGMENT], &["corner"])?.finish(transfer.gl)?;
    transfer.gl.raster.reset_to(Rect::new(target.rect.width - 1, 0, 1, 1));
    let drawn = transfer.cache.blitter.cover_viewport(transfer.gl);
    transfer.gl.bindings.delete_program(program);
    drawn
}

/// The texels that `draw` leaves in a new target of zeros, which is bound for it.
pub(super) fn read_drawn(
    transfer: &mut Transfer,
    storage: Storage,
    size: [u32; 2],
    draw: impl FnOnce(&mut Transfer, Subimage) -> BackendResult,
) -> BackendResult<Vec<u8>> {
    let image = Image::new(transfer.gl, storage, Shape::plain_2d(size))?;
    let target = image.whole();
    target.upload(transfer.gl, &vec![0; target.byte_size()])?;
    let drawn = transfer.attach_one(target).and_then(|_| draw(transfer, target));
    let texels = drawn.and_then(|()| transfer.read(target));
    transfer.delete_image(image);
    transfer.gl.errors.check().and(texels)
}
