//! Looks for reasons, in the shader itself, why backends may rightly differ.

use super::painter::Painter;
use super::{Job, Program};
use crate::{Case, Difference, Output, Verdict};
use tercet::reflect::Scalar;

/// A few steps of an `f32`: what two correct GPUs may differ by after a little arithmetic.
const ROUNDING: f64 = 4e-7;

/// Notes on a case that differs or shows nothing. `painter` drew `baseline` from `job`.
pub(super) fn explain(
    painter: &mut dyn Painter,
    program: &Program,
    job: &Job,
    baseline: &[Output],
    case: &Case,
) -> Vec<String> {
    let mut notes = Vec::from_iter(non_finite(painter, program, job));
    if case.runs.iter().all(|run| run.verdict != Verdict::Differ) {
        return notes;
    }
    notes.extend(unstable(painter, program, job, baseline));
    let text: String = program.shader.wgsl().unwrap_or_default().split_whitespace().collect();
    if text.contains("fract(sin(") || text.contains("fract(cos(") {
        notes.push("the shader has `fract(sin(..))`, whose result WGSL leaves to the GPU; an integer hash is the same everywhere".into());
    }
    notes
}

fn non_finite(painter: &mut dyn Painter, program: &Program, job: &Job) -> Option<String> {
    let ports = &program.fragment()?.outputs;
    let masks = painter.paint(program, &Job { find_non_finite: true, ..job.clone() }).ok()?;
    let mut floats = ports.iter().zip(&masks).filter(|(port, _)| port.scalar == Scalar::F32);
    let (port, mask) = floats.find(|(_, mask)| mask.picture.pixels().contains(&[255; 4]))?;
    let pixels = mask.picture.pixels();
    let share = 100.0 * pixels.iter().filter(|pixel| pixel[0] > 0).count() as f64 / pixels.len() as f64;
    Some(format!(
        "@location({}) is NaN or infinite in {share:.1}% of pixels with these inputs, and WGSL leaves such results undefined",
        port.location
    ))
}

/// Whether one backend differs from itself when every float input moves by a rounding error.
fn unstable(painter: &mut dyn Painter, program: &Program, job: &Job, baseline: &[Output]) -> Option<String> {
    let mut nudged = job.clone();
    for field in program.fields().filter(|field| field.scalar == Scalar::F32) {
        let values = nudged.values.get_mut(&field.name).into_iter().flatten();
        for value in values {
            let moved = *value * (1.0 + ROUNDING);
            if value.fract() != 0.0 && field.check(moved).is_ok() {
                *value = moved;
            }
        }
    }
    let attributes = program.attributes().iter().zip(&mut nudged.mesh.attributes);
    for (_, values) in attributes.filter(|(port, _)| port.scalar == Scalar::F32) {
        values.as_flattened_mut().iter_mut().for_each(|value| *value *= 1.0 + ROUNDING);
    }
    let outputs = painter.paint(program, &nudged).ok()?;
    let mut differences = baseline.iter().zip(&outputs).map(|(a, b)| Difference::between(&a.picture, &b.picture));
    let difference = differences.find(|difference| !difference.is_match())?;
    Some(format!(
        "the shader magnifies rounding, which WGSL leaves to the GPU: moving its inputs by a few parts in ten million changes the picture on one backend ({difference})"
    ))
}
