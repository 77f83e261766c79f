//! Looks for reasons, in the shader itself, why backends may rightly differ.

use super::job::rounding_factors;
use super::painter::Plane;
use super::{Job, Subject};
use crate::Tolerance;
use crate::measure::Gauge;
use tercet::reflect::Scalar;

pub(super) const CORRECTED: &str = "the source draws something else on wgpu, where it goes out of range or meets a fault \
    of naga's, so it is compared with the compiler's corrections for those";

/// `job` with every float input moved by a rounding error, one way and the other.
pub(super) fn nudged(subject: &Subject, job: &Job) -> [Job; 2] {
    [1, -1].map(|nudge| nudged_by(subject, job, nudge))
}

fn nudged_by(subject: &Subject, job: &Job, nudge: i8) -> Job {
    let (mut nudged, mut factors) = (Job { nudge, ..job.clone() }, rounding_factors(nudge));
    for field in subject.program.fields().filter(|field| field.scalar == Scalar::F32) {
        for value in nudged.values.get_mut(&field.name).into_iter().flatten() {
            let moved = *value * factors();
            // A whole number may be a mode or a count.
            if value.fract() != 0.0 && field.check(moved).is_ok() {
                *value = moved;
            }
        }
    }
    let attributes = subject.program.attributes().iter().zip(&mut nudged.mesh.attributes);
    for (_, values) in attributes.filter(|(port, _)| port.scalar == Scalar::F32) {
        values.as_flattened_mut().iter_mut().for_each(|value| *value *= factors());
    }
    nudged
}

/// Notes on a trial that differs. `nudged` is what the side that drew `planes` made of a [`nudged`] job.
pub(super) fn difference(subject: &Subject, planes: &[Plane], nudged: &[Plane]) -> Vec<String> {
    let mut notes = Vec::from_iter(non_finite(planes));
    // Nudged texels alone move a picture by a step or two.
    let beyond_a_step = Tolerance::new(2.0, Tolerance::default().outliers, "");
    let mut changes = planes.iter().zip(nudged).map(|(a, b)| Gauge::SCENE.between(&a.texels, &b.texels));
    if let Some(change) = changes.find(|change| !beyond_a_step.allows(change)) {
        notes.push(format!(
            "the shader magnifies rounding, which WGSL leaves to the GPU: moving its inputs by a rounding error changes the picture on one backend ({change})"
        ));
    }
    let text: String = subject.program.shader.wgsl().unwrap_or_default().split_whitespace().collect();
    if text.contains("fract(sin(") || text.contains("fract(cos(") {
        notes.push("the shader has `fract(sin(..))`, whose result WGSL leaves to the GPU; an integer hash is the same everywhere".into());
    }
    notes
}

pub(super) fn non_finite(planes: &[Plane]) -> Option<String> {
    planes.iter().find_map(|Plane { name, texels, .. }| {
        let has_one = |pixel: &&[u32]| pixel.iter().any(|&word| !texels.kind.number(word).is_finite());
        let share = 100.0 * texels.pixels().filter(has_one).count() as f64 / texels.pixels().len() as f64;
        (share > 0.0).then(|| {
            format!("{name} is NaN or infinite in {share:.1}% of pixels with these inputs, and WGSL leaves such results undefined")
        })
    })
}
