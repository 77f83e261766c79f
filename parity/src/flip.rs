//! LDR-FLIP, which says how visible the difference between two pictures is.
//!
//! It follows "FLIP: A Difference Evaluator for Alternating Images" (2020), and uses that paper's names and constants.
//! Both pictures are blurred as the eye would blur them, their colours are compared, and the error is raised where an
//! edge or a point changes.
//!
//! Tests run this unoptimised, where each step of an iterator is a call. So the filters are `while` loops over slices,
//! and one loop applies every kernel.

use crate::Picture;
use std::f32::consts::{FRAC_1_SQRT_2, PI};
use std::ops::Range;
use std::sync::LazyLock;

/// A 4K monitor 0.7 m wide, seen from 0.7 m.
const PIXELS_PER_DEGREE: f32 = 67.0;
/// Three standard deviations of the widest kernel, in pixels.
const RADIUS: usize = 10;
/// Beyond this, the kernels for luminance and for red against green weigh less than a millionth.
const NARROW_RADIUS: usize = 5;

impl Picture {
    /// The mean FLIP error: how visible the difference in colour is when flipping between the two, from 0 to 1.
    pub fn flip_error(&self, other: &Self) -> f64 {
        if self.size() != other.size() {
            return 1.0;
        }
        if self.pixels() == other.pixels() {
            return 0.0;
        }
        let [columns, rows] = affected_by_differences(self, other);
        let [reference, test] = [self, other].map(|picture| filter_rows(picture, columns.clone(), rows.clone()));
        let (reference, test, weights, width) = (reference.as_slice(), test.as_slice(), &*WEIGHTS, columns.len());
        let largest = colour_distance(&hunt_lab(0.0, 1.0, 0.0), &hunt_lab(0.0, 0.0, 1.0));
        let mut sum = 0.0;
        for centre in RADIUS * width..(RADIUS + rows.len()) * width {
            let reference = filter_column(reference, width, centre, weights);
            let test = filter_column(test, width, centre, weights);
            sum += error(&reference, &test, largest) as f64;
        }
        sum / self.pixels().len() as f64
    }
}

/// The columns and the rows that matter. There is an error only within `RADIUS` of a pixel that differs, and it
/// depends on what is within `RADIUS` of that.
fn affected_by_differences(a: &Picture, b: &Picture) -> [Range<usize>; 2] {
    let (width, height) = (a.width() as usize, a.height() as usize);
    let (mut low, mut high) = ([usize::MAX; 2], [0; 2]);
    for (y, (a, b)) in a.pixels().chunks(width).zip(b.pixels().chunks(width)).enumerate().filter(|(_, (a, b))| a != b) {
        let mut differing = (0..width).filter(|&x| a[x] != b[x]);
        let first = differing.next().expect("the rows differ");
        let last = differing.next_back().unwrap_or(first);
        low = [low[0].min(first), low[1].min(y)];
        high = [high[0].max(last), y];
    }
    let around = |low: usize, high: usize, end: usize| low.saturating_sub(2 * RADIUS)..end.min(high + 2 * RADIUS + 1);
    [around(low[0], high[0], width), around(low[1], high[1], height)]
}

/// One number for each one-dimensional kernel: its weight at some distance, or its sum at some pixel.
#[derive(Clone, Copy)]
struct Kernels {
    // The eye's contrast sensitivity. That for blue against yellow is a sum of two Gaussians.
    luminance: f32,
    red_green: f32,
    blue_yellow_wide: f32,
    blue_yellow_narrow: f32,
    // The feature detectors, on luminance: a Gaussian, and its first and second derivatives.
    smooth: f32,
    edge: f32,
    point: f32,
}

/// By distance from the centre. A filter adds the pixels on both sides, so the centre has half its weight.
static WEIGHTS: LazyLock<[Kernels; RADIUS + 1]> = LazyLock::new(|| {
    let kernel = |weight: &dyn Fn(f32) -> f32| -> [f32; RADIUS + 1] {
        std::array::from_fn(|distance| weight(distance as f32) * if distance == 0 { 0.5 } else { 1.0 })
    };
    let total = |kernel: &[f32]| 2.0 * kernel.iter().sum::<f32>();
    let normalised = |kernel: [f32; RADIUS + 1]| kernel.map(|weight| weight / total(&kernel));

    // Each is applied along both axes, so it has the square root of the paper's factor.
    let sensitivity =
        |a: f32, b: f32| kernel(&|x| (a * (PI / b).sqrt()).sqrt() * (-(PI * x / PIXELS_PER_DEGREE).powi(2) / b).exp());
    let luminance = normalised(sensitivity(1.0, 0.0047));
    let red_green = normalised(sensitivity(1.0, 0.0053));
    let (wide, narrow) = (sensitivity(34.1, 0.04), sensitivity(13.5, 0.025));
    let blue_yellow_total = total(&wide).hypot(total(&narrow));

    let sigma = 0.5 * 0.082 * PIXELS_PER_DEGREE;
    let gaussian = |x: f32| if x > (3.0 * sigma).ceil() { 0.0 } else { (-0.5 * (x / sigma).powi(2)).exp() };
    let smooth = normalised(kernel(&gaussian));
    // A derivative's positive weights add up to 1, and its negative ones to -1.
    let edge = normalised(kernel(&|x| x * gaussian(x))).map(|weight| 2.0 * weight);
    let second_derivative = |x: f32| ((x / sigma).powi(2) - 1.0) * gaussian(x);
    let positive = normalised(kernel(&|x| second_derivative(x).max(0.0)));
    let negative = normalised(kernel(&|x| second_derivative(x).min(0.0)));

    std::array::from_fn(|distance| Kernels {
        luminance: luminance[distance],
        red_green: red_green[distance],
        blue_yellow_wide: wide[distance] / blue_yellow_total,
        blue_yellow_narrow: narrow[distance] / blue_yellow_total,
        smooth: smooth[distance],
        edge: edge[distance],
        point: positive[distance] - negative[distance],
    })
});

static LINEAR_FROM_SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        let value = byte as f32 / 255.0;
        if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
    })
});

/// A colour in YyCxCz, without that space's factors and offset, which pass through a filter unchanged.
#[derive(Clone, Copy)]
struct Opponent {
    luminance: f32,
    red_green: f32,
    blue_yellow: f32,
}

/// A pixel that has been filtered along both axes.
struct Filtered {
    colour: Opponent,
    edge: f32,
    point: f32,
}

/// Filters a part of `picture` along its rows. The first and the last row come `RADIUS` more times.
fn filter_rows(picture: &Picture, columns: Range<usize>, rows: Range<usize>) -> Vec<Kernels> {
    let (linear, weights, width) = (&*LINEAR_FROM_SRGB, &*WEIGHTS, columns.len());
    let opponent = |&[r, g, b, _]: &[u8; 4]| {
        let [x, y, z] = xyz(linear[r as usize], linear[g as usize], linear[b as usize]);
        Opponent { luminance: y, red_green: x - y, blue_yellow: y - z }
    };
    let mut sums = Vec::with_capacity(width * (rows.len() + 2 * RADIUS));
    for y in rows.clone() {
        let row = &picture.pixels()[y * picture.width() as usize..][columns.clone()];
        let mut padded = vec![opponent(&row[0]); RADIUS];
        padded.extend(row.iter().map(opponent));
        padded.extend([opponent(&row[width - 1]); RADIUS]);
        let padded = padded.as_slice();
        sums.extend((RADIUS..RADIUS + width).map(|centre| filter_row(padded, centre, weights)));
        for _ in 0..RADIUS * (usize::from(y == rows.start) + usize::from(y + 1 == rows.end)) {
            sums.extend_from_within(sums.len() - width..);
        }
    }
    sums
}

fn filter_row(row: &[Opponent], centre: usize, weights: &[Kernels]) -> Kernels {
    let (mut luminance, mut red_green, mut blue_yellow_wide, mut blue_yellow_narrow) = (0.0, 0.0, 0.0, 0.0);
    let (mut smooth, mut edge, mut point) = (0.0, 0.0, 0.0);
    let mut distance = 0;
    while distance <= RADIUS {
        let (weight, left, right) = (&weights[distance], &row[centre - distance], &row[centre + distance]);
        let (both_luminances, both_blues) = (left.luminance + right.luminance, left.blue_yellow + right.blue_yellow);
        if distance <= NARROW_RADIUS {
            luminance += weight.luminance * both_luminances;
            red_green += weight.red_green * (left.red_green + right.red_green);
        }
        blue_yellow_wide += weight.blue_yellow_wide * both_blues;
        blue_yellow_narrow += weight.blue_yellow_narrow * both_blues;
        smooth += weight.smooth * both_luminances;
        edge += weight.edge * (left.luminance - right.luminance);
        point += weight.point * both_luminances;
        distance += 1;
    }
    Kernels { luminance, red_green, blue_yellow_wide, blue_yellow_narrow, smooth, edge, point }
}

fn filter_column(rows: &[Kernels], width: usize, centre: usize, weights: &[Kernels]) -> Filtered {
    let mut colour = Opponent { luminance: 0.0, red_green: 0.0, blue_yellow: 0.0 };
    let (mut edge_x, mut edge_y, mut point_x, mut point_y) = (0.0, 0.0, 0.0, 0.0);
    let mut distance = 0;
    while distance <= RADIUS {
        let offset = distance * width;
        let (weight, above, below) = (&weights[distance], &rows[centre - offset], &rows[centre + offset]);
        if distance <= NARROW_RADIUS {
            colour.luminance += weight.luminance * (above.luminance + below.luminance);
            colour.red_green += weight.red_green * (above.red_green + below.red_green);
        }
        colour.blue_yellow += weight.blue_yellow_wide * (above.blue_yellow_wide + below.blue_yellow_wide)
            + weight.blue_yellow_narrow * (above.blue_yellow_narrow + below.blue_yellow_narrow);
        edge_x += weight.smooth * (above.edge + below.edge);
        point_x += weight.smooth * (above.point + below.point);
        edge_y += weight.edge * (above.smooth - below.smooth);
        point_y += weight.point * (above.smooth + below.smooth);
        distance += 1;
    }
    Filtered { colour, edge: length(edge_x, edge_y), point: length(point_x, point_y) }
}

/// One pixel's error. `largest` is the greatest distance between two colours.
fn error(reference: &Filtered, test: &Filtered, largest: f32) -> f32 {
    // The first 40% of the distances get 95% of the range, since all large differences look alike.
    const KNEE: f32 = 0.4;
    const ERROR_AT_KNEE: f32 = 0.95;
    let share = colour_distance(&perceived(&reference.colour), &perceived(&test.colour)) / largest;
    let colour = if share < KNEE {
        share / KNEE * ERROR_AT_KNEE
    } else {
        ERROR_AT_KNEE + (share - KNEE) / (1.0 - KNEE) * (1.0 - ERROR_AT_KNEE)
    };
    let feature = (reference.edge - test.edge).abs().max((reference.point - test.point).abs());
    colour.powf(1.0 - (FRAC_1_SQRT_2 * feature).sqrt())
}

/// A filtered colour, brought back into what a display can show, as [`hunt_lab`] gives it.
fn perceived(colour: &Opponent) -> [f32; 3] {
    let y = colour.luminance;
    let (x, z) = (y + colour.red_green, y - colour.blue_yellow);
    hunt_lab(
        (3.080_342 * x - 1.537_399 * y - 0.542_943 * z).clamp(0.0, 1.0),
        (-0.921_178 * x + 1.875_93 * y + 0.045_248 * z).clamp(0.0, 1.0),
        (0.052_881 * x - 0.204_011 * y + 1.151_13 * z).clamp(0.0, 1.0),
    )
}

/// CIE XYZ of linear sRGB, as a share of the D65 white's.
fn xyz(r: f32, g: f32, b: f32) -> [f32; 3] {
    [
        0.433_895 * r + 0.376_242 * g + 0.189_863 * b,
        0.212_637 * r + 0.715_183 * g + 0.072_18 * b,
        0.017_752 * r + 0.109_466 * g + 0.872_782 * b,
    ]
}

/// CIELAB of linear sRGB, with the Hunt effect: darker colours look less colourful.
fn hunt_lab(r: f32, g: f32, b: f32) -> [f32; 3] {
    let curve = |t: f32| if t > 216.0 / 24389.0 { t.powf(1.0 / 3.0) } else { 841.0 / 108.0 * t + 4.0 / 29.0 };
    let [x, y, z] = xyz(r, g, b);
    let (x, y, z) = (curve(x), curve(y), curve(z));
    let lightness = 116.0 * y - 16.0;
    [lightness, 0.01 * lightness * 500.0 * (x - y), 0.01 * lightness * 200.0 * (y - z)]
}

/// The HyAB distance, compressed.
fn colour_distance(a: &[f32; 3], b: &[f32; 3]) -> f32 {
    ((a[0] - b[0]).abs() + length(a[1] - b[1], a[2] - b[2])).powf(0.7)
}

/// Quicker than `hypot`, whose care for overflow is not needed.
fn length(x: f32, y: f32) -> f32 {
    (x * x + y * y).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{TexelKind, Texels};

    type Pixel = fn(u32, u32) -> [u8; 4];

    fn ramp(x: u32, y: u32) -> [u8; 4] {
        [x as u8, (2 * y) as u8, (x + y) as u8, 255]
    }

    fn noise(x: u32, y: u32) -> [u8; 4] {
        crc32fast::hash(&[x as u8, y as u8]).wrapping_mul(0x9E37_79B9).to_le_bytes()
    }

    fn white_if(holds: bool) -> [u8; 4] {
        [255 * u8::from(holds); 4]
    }

    /// What differs, the size, the two pictures, and the mean error by NVIDIA's own code (`nv-flip` 0.1.2).
    const PAIRS: [(&str, [u32; 2], Pixel, Pixel, f64); 10] = [
        ("rounding", [144, 108], ramp, |x, y| ramp(x + u32::from(noise(x, y)[3] & 1), y), 0.019_824_93),
        ("noise", [144, 108], noise, |x, y| noise(y, x), 0.458_700_2),
        ("one pixel", [144, 108], noise, |x, y| if (x, y) == (70, 50) { [255; 4] } else { noise(x, y) }, 0.000_338_085),
        (
            "a corner",
            [144, 108],
            ramp,
            |x, y| if x > 139 && y < 3 { [255, 0, 0, 255] } else { ramp(x, y) },
            0.001_400_531,
        ),
        ("an edge moved", [64, 48], |x, y| white_if(x + y < 50), |x, y| white_if(x + y < 51), 0.057_492_55),
        ("stars missing", [64, 48], |x, y| white_if(noise(x, y)[3] < 3), |_, _| [0; 4], 0.159_027_7),
        ("the furthest colours", [8, 8], |_, _| [0, 255, 0, 255], |_, _| [0, 0, 255, 255], 1.0),
        ("one row", [40, 1], ramp, noise, 0.969_352_4),
        ("one column", [1, 40], ramp, noise, 0.935_224_3),
        ("alpha alone", [8, 8], |_, _| [9; 4], |_, _| [9, 9, 9, 200], 0.0),
    ];

    #[test]
    fn the_error_is_that_of_the_reference_implementation() {
        for (name, [width, height], a, b, expected) in PAIRS {
            let error = Picture::from_fn(width, height, a).flip_error(&Picture::from_fn(width, height, b));
            assert!((error - expected).abs() <= 1e-4 * expected, "{name}: {error}, not {expected}");
        }
    }

    #[test]
    fn floats_that_a_display_shows_alike_have_no_error() {
        let bright = |value: f32| Texels::new([1, 1], 1, TexelKind::F32, vec![value.to_bits()]).unwrap();
        assert_eq!(Picture::of_texels(bright(50.0)).flip_error(&Picture::of_texels(bright(2.0))), 0.0);
    }
}
