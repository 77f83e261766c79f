//! How far apart two pictures are, and how far they may be.

use crate::Picture;
use crate::measure::{Gauge, OUTLIER_STEP};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The edges of a small object are a larger share of it than of the target.
const EDGE_SHARE: f64 = 20.0;

/// How far apart two pictures may be and still match.
///
/// By default the mean difference is at most 0.5 of 255. At most 0.5% of pixels differ by more than 3 in a channel, and
/// at most 20 times that share of the object. No pixel is [stray](Difference::stray) or
/// [imprecise](Difference::imprecise).
///
/// Whatever is added to `outliers` is the share of the object that may be stray or imprecise. With a larger `mean`,
/// precision is not judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tolerance {
    /// The limit of [`Difference::mean`].
    pub mean: f64,
    /// The limit of [`Difference::outliers`].
    pub outliers: f64,
    /// Why it is not the default.
    pub reason: Option<String>,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { mean: 0.5, outliers: 0.5, reason: None }
    }
}

impl Tolerance {
    /// Other limits, out of 255 and in percent of pixels, with the reason that reports will show.
    pub fn new(mean: f64, outliers: f64, reason: impl Into<String>) -> Self {
        Self { mean, outliers, reason: Some(reason.into()) }
    }

    /// Whether pictures this far apart match.
    pub fn allows(&self, difference: &Difference) -> bool {
        let usual = Self::default();
        let granted = (self.outliers - usual.outliers).max(0.0);
        difference.mean <= self.mean
            && difference.outliers <= self.outliers
            && difference.object <= EDGE_SHARE * self.outliers
            && (difference.stray <= granted || self.outliers >= 100.0)
            && (difference.imprecise <= granted || self.outliers >= 100.0 || self.mean > usual.mean)
    }
}

/// How far apart two pictures are. Pictures of different sizes are as far apart as can be.
///
/// Floats are measured in the same steps of 1/255, and above 1 in 255ths of the larger value. The object is all that
/// is unlike the commonest colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The mean over all pixels and all four channels, out of 255.
    pub mean: f64,
    /// The percentage of pixels that differ by more than 3 in a channel.
    pub outliers: f64,
    /// The largest in any channel.
    pub max: u8,
    /// The same pixels as [`outliers`](Self::outliers), as a percentage of the object.
    #[serde(default)]
    pub object: f64,
    /// The percentage of the object that is off by more than 8 where either picture is smooth.
    #[serde(default)]
    pub stray: f64,
    /// The percentage of the object whose floats are further apart than rounding explains. It is 0 if they are only
    /// just so, in at most 2% of it.
    #[serde(default)]
    pub imprecise: f64,
}

impl Difference {
    pub(crate) const GREATEST: Self =
        Self { mean: 255.0, outliers: 100.0, max: 255, object: 100.0, stray: 100.0, imprecise: 0.0 };

    /// Compares pixel by pixel, by the pictures' [texels](Picture::texels) if they have them.
    pub fn between(a: &Picture, b: &Picture) -> Self {
        if a == b { Self::default() } else { Gauge::SCENE.between(&a.numbers(), &b.numbers()) }
    }

    /// Whether it is within the default [`Tolerance`].
    pub fn is_match(&self) -> bool {
        Tolerance::default().allows(self)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mean, outliers, max, object, stray, imprecise } = *self;
        write!(f, "mean {mean:.3}, {outliers:.2}% of pixels off by more than {OUTLIER_STEP}, at most {max}")?;
        let shares = [
            (if object > 2.0 * outliers { object } else { 0.0 }, "off"),
            (stray, "far off in smooth regions"),
            (imprecise, "off by more than rounding"),
        ];
        let mut shares = shares.into_iter().filter(|&(share, _)| share > 0.0);
        shares.try_for_each(|(share, how)| write!(f, "; {:.2}% of the object {how}", share.max(0.01)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A ramp, with the red of the first `count` of its 1000 pixels raised by `step`.
    fn raised(count: u32, step: u8) -> Picture {
        Picture::from_fn(40, 25, |x, y| [100 + if y * 40 + x < count { step } else { 0 }, 100, y as u8, 255])
    }

    #[test]
    fn each_limit_is_inclusive_and_fails_alone() {
        let matches = |count, step| Difference::between(&raised(0, 0), &raised(count, step)).is_match();
        assert!(matches(5, 4) && !matches(6, 4) && matches(6, 3));
        assert!(matches(1000, 2) && !matches(1000, 3));
    }

    #[test]
    fn an_edge_may_move_but_a_star_may_not_go() {
        let sky = |edge, star| {
            let is_lit = |x, y| x < if y == 50 { edge } else { 20 } || star && (x, y) == (70, 70);
            Picture::from_fn(100, 100, |x, y| if is_lit(x, y) { [255; 4] } else { [0, 0, y as u8, 255] })
        };
        assert!(Difference::between(&sky(20, true), &sky(21, true)).is_match());
        assert!(!Difference::between(&sky(20, true), &sky(20, false)).is_match());
    }

    #[test]
    fn pictures_of_other_sizes_never_match() {
        let [wide, tall] = [(4, 2), (2, 4)].map(|(width, height)| Picture::from_fn(width, height, |_, _| [1; 4]));
        assert!(!Difference::between(&wide, &tall).is_match());
    }

    #[test]
    fn flip_grows_with_what_the_eye_would_see() {
        let [none, faint, plain] = [0, 2, 120].map(|step| raised(0, 0).flip_error(&raised(1000, step)));
        assert!(none == 0.0 && faint > 0.0 && faint < 0.15 && plain > 0.5, "{faint} {plain}");
    }
}
