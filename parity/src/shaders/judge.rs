//! Measures between the planes that two sides drew from one set of inputs.

use super::Subject;
use super::painter::Plane;
use super::trials::Trial;
use crate::measure::{Gauge, noise};
use crate::{Difference, Texels, Tolerance};
use std::collections::BTreeMap;

pub(super) struct Judge {
    gauge: Gauge<'static>,
    /// By the name of the plane.
    noise: BTreeMap<String, Vec<f32>>,
    /// Whether the same numbers in another order will do.
    ignores_order: bool,
}

impl Judge {
    pub fn new(subject: &Subject, trial: &Trial) -> Self {
        let is_compute = subject.program.compute().is_some();
        let gauge = Gauge {
            has_neighbours: !is_compute,
            // GPUs differ in the pixels that a derivative compares, and in the mip level that follows from it.
            shift: if subject.flow.approximates { 1.0 } else { Gauge::SHADER.shift },
            is_lenient: trial.is_extreme,
            ..Gauge::SHADER
        };
        Self { gauge, noise: BTreeMap::new(), ignores_order: is_compute && subject.flow.has_atomics }
    }

    /// Allows for what one side's `planes` change by, in what it drew from `nudged` inputs.
    pub fn with_noise(&self, planes: &[Plane], nudged: &[Vec<Plane>]) -> Self {
        let of = |(at, plane): (usize, &Plane)| {
            (plane.name.clone(), noise(&plane.texels, nudged.iter().filter_map(|planes| Some(&planes.get(at)?.texels))))
        };
        Self { noise: planes.iter().enumerate().map(of).collect(), ..*self }
    }

    /// For each plane of `other` that `baseline` has too.
    pub fn differences<'a>(&self, baseline: &[Plane], other: &'a [Plane]) -> Vec<(&'a Plane, Difference)> {
        let measure = |plane: &'a Plane| {
            let expected = &baseline.iter().find(|expected| expected.name == plane.name)?.texels;
            let gauge = Gauge { noise: self.noise.get(&plane.name).map(Vec::as_slice), ..self.gauge };
            let difference = gauge.between(expected, &plane.texels);
            let is_reordered = self.ignores_order
                && !difference.is_match()
                && self.gauge.between(&sorted(expected), &sorted(&plane.texels)).is_match();
            Some((plane, if is_reordered { Difference::default() } else { difference }))
        };
        other.iter().filter_map(measure).collect()
    }

    pub fn agree(&self, baseline: &[Plane], other: &[Plane], tolerance: &Tolerance) -> bool {
        self.differences(baseline, other).iter().all(|(_, difference)| tolerance.allows(difference))
    }
}

fn sorted(texels: &Texels) -> Texels {
    let mut sorted = texels.clone();
    sorted.words.sort_unstable();
    sorted
}
