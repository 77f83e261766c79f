//! How far apart two pictures are, and how far they may be.

use crate::Picture;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A pixel is an outlier if any channel differs by more than this.
pub(crate) const OUTLIER_STEP: u8 = 3;

/// How far apart two pictures may be and still match.
///
/// By default the mean difference is at most 0.5 of 255, and at most 0.5% of pixels differ by more than 3 in a channel.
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
        difference.mean <= self.mean && difference.outliers <= self.outliers
    }
}

/// How far apart two pictures are. Pictures of different sizes are as far apart as can be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The mean over all pixels and all four channels, out of 255.
    pub mean: f64,
    /// The percentage of pixels that differ by more than 3 in a channel.
    pub outliers: f64,
    /// The largest in any channel.
    pub max: u8,
}

impl Difference {
    /// Compares pixel by pixel.
    pub fn between(a: &Picture, b: &Picture) -> Self {
        if a.size() != b.size() {
            return Self { mean: 255.0, outliers: 100.0, max: 255 };
        }
        let (mut sum, mut outliers, mut max) = (0u64, 0u64, 0);
        if a != b {
            for (a, b) in a.pixels().iter().zip(b.pixels()).filter(|(a, b)| a != b) {
                let steps = [a[0].abs_diff(b[0]), a[1].abs_diff(b[1]), a[2].abs_diff(b[2]), a[3].abs_diff(b[3])];
                let largest = steps[0].max(steps[1]).max(steps[2]).max(steps[3]);
                sum += u64::from(steps[0]) + u64::from(steps[1]) + u64::from(steps[2]) + u64::from(steps[3]);
                outliers += u64::from(largest > OUTLIER_STEP);
                max = max.max(largest);
            }
        }
        let count = a.pixels().len() as f64;
        Self { mean: sum as f64 / (4.0 * count), outliers: 100.0 * outliers as f64 / count, max }
    }

    /// Whether it is within the default [`Tolerance`].
    pub fn is_match(&self) -> bool {
        Tolerance::default().allows(self)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mean, outliers, max } = self;
        write!(f, "mean {mean:.3}, {outliers:.2}% of pixels off by more than {OUTLIER_STEP}, at most {max}")
    }
}

impl Picture {
    /// The mean FLIP error: how visible the difference in colour is when flipping between the two, from 0 to 1.
    pub fn flip_error(&self, other: &Self) -> f64 {
        if self.size() != other.size() {
            return 1.0;
        }
        if self == other {
            return 0.0;
        }
        let [reference, test] = [self, other].map(|picture| {
            let rgb: Vec<_> = picture.pixels().iter().map(|&[r, g, b, _]| [r, g, b]).collect();
            nv_flip::FlipImageRgb8::with_data(picture.width(), picture.height(), rgb.as_flattened())
        });
        let errors = nv_flip::flip(reference, test, nv_flip::DEFAULT_PIXELS_PER_DEGREE).to_vec();
        errors.iter().map(|&error| f64::from(error)).sum::<f64>() / errors.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Grey, with the red of the first `count` of its 1000 pixels raised by `step`.
    fn raised(count: u32, step: u8) -> Picture {
        Picture::from_fn(40, 25, |x, y| [100 + if y * 40 + x < count { step } else { 0 }, 100, 100, 255])
    }

    #[test]
    fn each_limit_is_inclusive_and_fails_alone() {
        let matches = |count, step| Difference::between(&raised(0, 0), &raised(count, step)).is_match();
        assert!(matches(5, 4) && !matches(6, 4) && matches(6, 3));
        assert!(matches(1000, 2) && !matches(1000, 3));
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
