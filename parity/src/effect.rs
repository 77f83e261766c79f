//! Whether a parameter does anything.
//!
//! An effect that looks right can be no stronger than the scene's own noise, so it is measured beside a control: two
//! pictures drawn with nothing changed.

use crate::measure::Gauge;
use crate::{Difference, Picture, Texels};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tercet::reflect::Scalar;
use tercet::{Field, Material, Rect};

/// How many times the control an effect must be.
const MIN_RATIO: f64 = 1.8;

/// What one change did to a picture, inside the object's crop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    /// The difference that the change made.
    pub signal: Difference,
    /// The difference between two pictures with nothing changed. It is 0 when time is frozen.
    pub control: Difference,
}

impl Effect {
    /// `base` and `again` are drawn alike. Without a `crop`, the object is all that is unlike the top left pixel.
    pub fn measure(base: &Picture, again: &Picture, changed: &Picture, crop: Option<Rect>) -> Self {
        if base == again && base == changed {
            return Self::default();
        }
        Self::of_texels([&base.numbers(), &again.numbers(), &changed.numbers()], crop)
    }

    pub(crate) fn of_texels([base, again, changed]: [&Texels; 3], crop: Option<Rect>) -> Self {
        if base == again && base == changed {
            return Self::default();
        }
        let crop = crop.unwrap_or_else(|| object_bounds(&[base, changed]));
        let [base, again, changed] = [base, again, changed].map(|texels| texels.crop(crop));
        Self { signal: Gauge::SCENE.between(&base, &changed), control: Gauge::SCENE.between(&base, &again) }
    }

    /// Whether the picture changed, by at least 1.8 times the control.
    pub fn acts(&self) -> bool {
        self.signal.mean > 0.0 && self.signal.mean >= MIN_RATIO * self.control.mean
    }

    /// Whether it is more than rounding, so that every backend must show it.
    pub(crate) fn is_significant(&self) -> bool {
        self.acts() && self.signal.outliers > 0.0 && !self.signal.is_match()
    }
}

fn object_bounds(pictures: &[&Texels]) -> Rect {
    let background = pictures[0].pixel(0);
    let (mut low, mut high) = ([u32::MAX; 2], [0; 2]);
    for picture in pictures {
        for (_, at) in picture.pixels().zip(0..).filter(|(pixel, _)| *pixel != background) {
            let (x, y) = (at % picture.size[0], at / picture.size[0]);
            low = [low[0].min(x), low[1].min(y)];
            high = [high[0].max(x), high[1].max(y)];
        }
    }
    if low[0] > high[0] {
        return Rect::new(0, 0, u32::MAX, u32::MAX);
    }
    Rect::new(low[0], low[1], high[0] - low[0] + 1, high[1] - low[1] + 1)
}

/// What a sweep found of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Finding {
    /// It changes the picture.
    Acts,
    /// It changes the picture on some backends only.
    Partial,
    /// No output can depend on it. In a scene: no value that was tried changes the picture.
    Dead,
    /// It does nothing in this case, but acts in another of the same material.
    Elsewhere,
    /// An output may depend on it, but no inputs were found under which it acts.
    NotReached,
}

/// One parameter's effect on each backend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sweep {
    /// The parameter's full name.
    pub name: String,
    /// What the effects amount to.
    pub finding: Finding,
    /// The strongest effect of any value that was tried, by the backend's name.
    pub effects: BTreeMap<String, Effect>,
}

impl Sweep {
    pub(crate) fn new(name: String, effects: BTreeMap<String, Effect>) -> Self {
        let finding = match effects.values().filter(|effect| effect.acts()).count() {
            0 => Finding::Dead,
            count if count < effects.len() && effects.values().any(Effect::is_significant) => Finding::Partial,
            _ => Finding::Acts,
        };
        Self { name, finding, effects }
    }

    /// The backends on which it did nothing.
    pub fn idle_on(&self) -> impl Iterator<Item = &str> {
        self.effects.iter().filter(|(_, effect)| !effect.acts()).map(|(backend, _)| backend.as_str())
    }
}

/// The fields that an author means to be tuned: those of the `@material` blocks, or else any with an annotation.
pub(crate) fn parameters(material: &Material) -> impl Iterator<Item = &Field> {
    let has_block = material.fields().any(|field| field.parameter);
    let annotated = |field: &Field| !field.default.is_empty() || field.range.is_some() || field.color || field.toggle;
    material.fields().filter(move |field| !field.baked && if has_block { field.parameter } else { annotated(field) })
}

/// Other values for a field that now holds `now`, the likeliest to show first. The field allows each.
pub(crate) fn trial_values(field: &Field, now: &[f64]) -> Vec<Vec<f64>> {
    let unit = field.toggle || field.color;
    let (low, high) = field.range.unwrap_or(if unit { (0.0, 1.0) } else { (f64::NEG_INFINITY, f64::INFINITY) });
    let other = |trial: usize, component: usize, value: f64| {
        // Components move unequally, since a direction is often normalised.
        let skew = 1.0 - 0.23 * (component % 4) as f64;
        let moved = if (high - low).is_finite() {
            let [far, near] = if value - low < high - value { [high, low] } else { [low, high] };
            [value + (far - value) * 0.61 * skew, far, near, value + (near - value) * 0.5 * skew][trial]
        } else {
            let scale = if value.is_finite() && value != 0.0 { value } else { 1.0 };
            let from = if value.is_finite() { value } else { 0.0 };
            [from + scale * 0.83 * skew, scale * 0.07 * skew, from + scale * 17.3 * skew, -scale * skew][trial]
        };
        let moved = moved.max(low).min(high);
        if field.scalar == Scalar::F32 { moved } else { moved.round() }
    };
    let mut trials: Vec<Vec<f64>> = (0..4)
        .map(|trial| now.iter().enumerate().map(|(component, &value)| other(trial, component, value)).collect())
        .collect();
    trials.dedup();
    trials.retain(|values| values != now && values.iter().all(|&value| field.check(value).is_ok()));
    trials
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spot(value: u8) -> Picture {
        Picture::from_fn(50, 50, |x, y| if (20..22).contains(&x) && y == 30 { [value; 4] } else { [0; 4] })
    }

    #[test]
    fn a_small_object_is_measured_in_its_own_crop() {
        let effect = Effect::measure(&spot(100), &spot(100), &spot(110), None);
        assert_eq!((effect.signal.mean, effect.control.mean, effect.acts()), (10.0, 0.0, true));
    }

    #[test]
    fn an_effect_no_stronger_than_noise_does_not_count() {
        let acts = |changed| Effect::measure(&spot(100), &spot(110), &spot(changed), None).acts();
        assert!(!acts(100) && !acts(117) && acts(118));
    }

    #[test]
    fn trials_stay_in_range_and_differ_from_the_present_value() {
        let mut field = Field::default();
        (field.range, field.scalar) = (Some((0.0, 1.0)), Scalar::U32);
        assert_eq!(trial_values(&field, &[0.0]), [[1.0]]);
        (field.range, field.scalar) = (Some((0.001, f64::INFINITY)), Scalar::F32);
        let finite = trial_values(&field, &[f64::INFINITY]);
        assert!(finite.len() == 4 && finite.iter().all(|values| (0.001..100.0).contains(&values[0])), "{finite:?}");
    }
}
