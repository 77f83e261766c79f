//! Measures a [`Difference`], telling faults from what correct GPUs differ by: edges, and rounding.

use crate::{Difference, TexelKind, Texels};

/// A pixel is an outlier if any channel differs by more than this many steps of 255.
pub(crate) const OUTLIER_STEP: u8 = 3;
/// In a smooth region, no pixel may be off by more steps than this.
const STRAY_STEP: f64 = 8.0;
/// Nor may a float there be off by more than this many times its rounding.
const STRAY_ROUNDINGS: f64 = 100.0;
/// The share of the object whose floats may be a little beyond rounding: a shader magnifies it here and there.
const IMPRECISE_SHARE: f64 = 0.02;
const IMPRECISE_SHARE_WHEN_LENIENT: f64 = 0.25;
/// Fewer pixels than this may lie just on a threshold of the shader's, where any rounding shows.
const FEW_PIXELS: u32 = 4;
/// Two nudges are only a sample of what rounding can do.
const NOISE_MARGIN: f64 = 4.0;

/// What is known of how two pictures were made.
#[derive(Clone, Copy)]
pub(crate) struct Gauge<'a> {
    /// The error that rounding may leave in an `f32`, as a fraction of it.
    pub rounding: f64,
    /// How far a value may move towards its neighbours, as a fraction of their range.
    pub shift: f64,
    /// False for a buffer, which has no edges.
    pub has_neighbours: bool,
    /// For each number, how far it moves when the inputs move by a rounding error: see [`noise`].
    pub noise: Option<&'a [f32]>,
    /// Whether what is within the noise, or the baseline has no number for, or a few pixels, count for nothing.
    pub is_lenient: bool,
}

impl Gauge<'_> {
    /// For a scene, which may have been filtered, blended and rounded any number of times.
    pub const SCENE: Self = Self { rounding: 5e-4, shift: 0.25, ..Self::SHADER };
    /// For one draw of one shader.
    pub const SHADER: Self =
        Self { rounding: 2e-5, shift: 1.0 / 16.0, has_neighbours: true, noise: None, is_lenient: false };

    pub fn between(&self, baseline: &Texels, other: &Texels) -> Difference {
        if baseline == other {
            return Difference::default();
        }
        let is_narrow = |texels: &Texels| texels.kind == TexelKind::Unorm8;
        let is_unlike = baseline.kind.is_integer() != other.kind.is_integer()
            || baseline.channels != other.channels && is_narrow(baseline) == is_narrow(other);
        if baseline.size != other.size || is_unlike {
            return Difference::GREATEST;
        }
        if is_narrow(baseline) != is_narrow(other) {
            let channels = baseline.channels.min(other.channels);
            return Self { noise: None, ..*self }.between(&baseline.narrowed(channels), &other.narrowed(channels));
        }
        let gauge = Gauge { noise: self.noise.filter(|noise| noise.len() == baseline.words.len()), ..*self };
        Pair { gauge, baseline, other, floors: gauge.floors(baseline) }.measure()
    }

    /// For each channel, the error that rounding may leave in a value near 0, which comes of larger ones that cancel.
    fn floors(&self, baseline: &Texels) -> [f64; 4] {
        if !matches!(baseline.kind, TexelKind::F16 | TexelKind::F32) {
            // A depth buffer may have as few as 16 bits.
            return [if baseline.kind == TexelKind::Depth { 4e-5 } else { 0.0 }; 4];
        }
        let mut magnitudes = [const { Vec::new() }; 4];
        for pixel in baseline.pixels().step_by(13).filter(|pixel| !baseline.is_clear(pixel)) {
            for (magnitudes, &word) in magnitudes.iter_mut().zip(pixel) {
                magnitudes.push(word & !(1 << 31));
            }
        }
        let medians = magnitudes.map(|mut magnitudes| {
            let middle = magnitudes.len() / 2;
            let median = (!magnitudes.is_empty()).then(|| f32::from_bits(*magnitudes.select_nth_unstable(middle).1));
            median.filter(|median| median.is_finite()).map_or(0.0, f64::from)
        });
        // Alpha is 1 however dark the picture.
        let largest = medians[..3].iter().copied().fold(0.0, f64::max);
        let shared = if largest == 0.0 { 1.0 } else { largest.min(1.0) };
        medians.map(|median| self.rounding * (median + 0.1 * shared))
    }
}

/// Two pictures of one shape.
struct Pair<'a> {
    gauge: Gauge<'a>,
    baseline: &'a Texels,
    other: &'a Texels,
    floors: [f64; 4],
}

/// How one number, or the worst of a pixel's, differs.
#[derive(Default)]
struct Deviation {
    step: f64,
    is_stray: bool,
    is_imprecise: bool,
    is_far_beyond_rounding: bool,
}

impl Pair<'_> {
    fn measure(&self) -> Difference {
        let background = self.baseline.background();
        let (mut sum, mut max) = (0.0, 0f64);
        let [mut object, mut outliers, mut strays, mut imprecise, mut far_beyond_rounding] = [0u32; 5];
        for (index, (ours, theirs)) in self.baseline.pixels().zip(self.other.pixels()).enumerate() {
            if ours == theirs {
                object += u32::from(ours != background);
                continue;
            }
            let mut worst = Deviation::default();
            for channel in (0..ours.len()).filter(|&channel| ours[channel] != theirs[channel]) {
                let deviation = self.deviation(index, channel);
                sum += deviation.step;
                worst.step = worst.step.max(deviation.step);
                worst.is_stray |= deviation.is_stray;
                worst.is_imprecise |= deviation.is_imprecise;
                worst.is_far_beyond_rounding |= deviation.is_far_beyond_rounding;
            }
            let is_outlier = worst.step.round() > OUTLIER_STEP.into();
            object += u32::from(ours != background || is_outlier || worst.is_imprecise);
            outliers += u32::from(is_outlier);
            strays += u32::from(worst.is_stray);
            imprecise += u32::from(worst.is_imprecise);
            far_beyond_rounding += u32::from(worst.is_far_beyond_rounding);
            max = max.max(worst.step);
        }
        let pixels = self.baseline.pixels().len() as f64;
        let of_object = |count: u32| 100.0 * f64::from(count) / f64::from(object.max(1));
        let share = if self.gauge.is_lenient { IMPRECISE_SHARE_WHEN_LENIENT } else { IMPRECISE_SHARE };
        let few = if self.gauge.has_neighbours { FEW_PIXELS } else { 1 };
        let unless_few = |count| if self.gauge.is_lenient && count < few { 0.0 } else { of_object(count) };
        let is_imprecise =
            far_beyond_rounding >= few || imprecise >= few && f64::from(imprecise) > share * f64::from(object);
        Difference {
            mean: sum / (4.0 * pixels),
            outliers: 100.0 * f64::from(outliers) / pixels,
            max: max.round() as u8,
            object: unless_few(outliers),
            stray: unless_few(strays),
            imprecise: if is_imprecise { of_object(imprecise) } else { 0.0 },
        }
    }

    fn deviation(&self, index: usize, channel: usize) -> Deviation {
        let kind = self.baseline.kind;
        let (ours, theirs) = (number(self.baseline, index, channel), number(self.other, index, channel));
        if !ours.is_finite() && theirs.is_finite() {
            // WGSL leaves the result open, so only what a screen would show of it counts.
            let shown = |texels: &Texels| kind.to_unorm8(texels.words[index * texels.channels + channel]);
            let step = if self.gauge.is_lenient { 0 } else { shown(self.baseline).abs_diff(shown(self.other)) };
            return Deviation { step: step.into(), ..Deviation::default() };
        }
        let (distance, size) = (distance(ours, theirs), ours.abs().max(theirs.abs()).min(f32::MAX.into()));
        // Above 1 a step grows with the value, as the eye's and a float's do.
        let one_step = if kind.is_integer() { 1.0 / 255.0 } else { size.max(1.0) / 255.0 };
        let steps = |distance: f64| match kind {
            TexelKind::Unorm8 => (distance * 255.0).round(),
            _ => (distance / one_step).min(255.0),
        };
        let rounding = match kind {
            TexelKind::Unorm8 => f64::from(OUTLIER_STEP) / 255.0,
            TexelKind::I32 | TexelKind::U32 => 0.0,
            TexelKind::F16 => size * self.gauge.rounding.max(2e-3) + self.floors[channel],
            TexelKind::F32 | TexelKind::Depth => size * self.gauge.rounding + self.floors[channel],
        };
        if distance <= rounding {
            return Deviation { step: steps(distance), ..Deviation::default() };
        }

        let noise = self.noise(index, channel);
        if self.gauge.is_lenient && distance <= noise {
            return Deviation::default();
        }
        let [near_ours, near_theirs] = [self.baseline, self.other].map(|texels| self.range(texels, index, channel));
        // An edge that has moved by a pixel leaves each value within the range of the other picture's neighbours.
        let excess = near_ours.excess(theirs).max(near_theirs.excess(ours)) - noise;
        let step = steps(distance);
        let is_float = kind != TexelKind::Unorm8 && !kind.is_integer();
        let is_far_beyond_rounding = is_float && excess > STRAY_ROUNDINGS * rounding;
        let shift = self.gauge.shift * near_ours.width().max(near_theirs.width());
        // Outliers have limits of their own, which leave room for edges.
        let is_slightly_off = is_float && step.round() <= OUTLIER_STEP.into() && distance > rounding + noise + shift;
        let is_imprecise = is_slightly_off || is_far_beyond_rounding;
        Deviation { step, is_stray: excess > (STRAY_STEP + 0.5) * one_step, is_imprecise, is_far_beyond_rounding }
    }

    /// The pixel and the eight round it.
    fn neighbourhood(&self, index: usize) -> impl Iterator<Item = usize> {
        let [width, height] = self.baseline.size.map(|edge| edge as usize);
        let reach = usize::from(self.gauge.has_neighbours);
        let around = move |at: usize, count: usize| at.saturating_sub(reach)..(at + reach + 1).min(count);
        around(index / width, height).flat_map(move |y| around(index % width, width).map(move |x| y * width + x))
    }

    fn range(&self, texels: &Texels, index: usize, channel: usize) -> Range {
        let mut range = Range { low: f64::INFINITY, high: f64::NEG_INFINITY, has_non_finite: false };
        for value in self.neighbourhood(index).map(|near| number(texels, near, channel)) {
            if value.is_finite() {
                (range.low, range.high) = (range.low.min(value), range.high.max(value));
            } else {
                range.has_non_finite = true;
            }
        }
        range
    }

    fn noise(&self, index: usize, channel: usize) -> f64 {
        let Some(noise) = self.gauge.noise else { return 0.0 };
        let moved = self.neighbourhood(index).map(|near| noise[near * self.baseline.channels + channel]);
        NOISE_MARGIN * f64::from(moved.fold(0.0, f32::max))
    }
}

/// For each number of `drawn`, the most that it differs in `nudged`, which one device drew from nearly the same inputs.
pub(crate) fn noise<'a>(drawn: &Texels, nudged: impl Iterator<Item = &'a Texels>) -> Vec<f32> {
    let mut noise = vec![0f32; drawn.words.len()];
    for nudged in nudged {
        for (most, (&ours, &theirs)) in noise.iter_mut().zip(drawn.words.iter().zip(&nudged.words)) {
            *most = most.max(distance(drawn.kind.number(ours), nudged.kind.number(theirs)) as f32);
        }
    }
    noise
}

/// The values of one channel in a neighbourhood.
struct Range {
    low: f64,
    high: f64,
    has_non_finite: bool,
}

impl Range {
    fn width(&self) -> f64 {
        (self.high - self.low).max(0.0)
    }

    /// How far `value` lies outside. A rough region could have held a value a good way beyond its range.
    fn excess(&self, value: f64) -> f64 {
        match value.is_finite() {
            true => (self.low - value).max(value - self.high) - 2.0 * self.width(),
            false if self.has_non_finite => 0.0,
            false => f64::INFINITY,
        }
    }
}

fn number(texels: &Texels, index: usize, channel: usize) -> f64 {
    texels.kind.number(texels.words[index * texels.channels + channel])
}

/// WGSL lets a GPU take NaN and the infinities for one another, so they are all alike.
fn distance(a: f64, b: f64) -> f64 {
    match (a.is_finite(), b.is_finite()) {
        (true, true) => (a - b).abs(),
        (false, false) => 0.0,
        _ => f64::INFINITY,
    }
}
