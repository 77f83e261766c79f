//! Textures on the CPU: what they hold, how formats store it, and what a sampler makes of it.

use half::f16;
use tercet::glam::{IVec3, UVec3, Vec3, Vec4, vec4};
use tercet::{Filter, Format, FormatKind, Wrap};

/// A mid-tone that eight bits hold exactly, unlike those of nearby numbers.
pub fn tone(number: u32) -> Vec4 {
    let hash = (number + 1).wrapping_mul(0x9e37_79b9);
    let hash = (hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b);
    Vec4::from_array((hash ^ hash >> 13).to_le_bytes().map(|byte| f32::from(32 + byte % 192) / 255.0))
}

fn on_rgb(color: Vec4, curve: fn(f32) -> f32) -> Vec4 {
    vec4(curve(color.x), curve(color.y), curve(color.z), color.w)
}

pub fn to_srgb(linear: Vec4) -> Vec4 {
    on_rgb(linear, |value| if value < 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 })
}

pub fn to_linear(srgb: Vec4) -> Vec4 {
    on_rgb(srgb, |value| if value < 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) })
}

/// The formats that hold one colour for each texel.
pub fn plain_formats() -> impl Iterator<Item = Format> {
    Format::ALL.iter().copied().filter(|format| !format.has_depth() && !format.is_compressed())
}

pub fn is_integer(format: Format) -> bool {
    matches!(format.kind(), FormatKind::Uint | FormatKind::Sint)
}

/// The mask of each channel, if they share 16 bits.
fn packed_fields(format: Format) -> Option<&'static [u16]> {
    match format {
        Format::Rgb565Unorm => Some(&[0xf800, 0x07e0, 0x001f]),
        Format::Rgba4444Unorm => Some(&[0xf000, 0x0f00, 0x00f0, 0x000f]),
        _ => None,
    }
}

/// The nearest colour that a format of 16 packed bits holds. Any other format leaves it as it is.
pub fn nearest_packed(format: Format, color: Vec4) -> Vec4 {
    let Some(fields) = packed_fields(format) else { return color };
    let mut nearest = Vec4::W;
    for (channel, mask) in fields.iter().enumerate() {
        let steps = f32::from(mask >> mask.trailing_zeros());
        nearest[channel] = (color[channel] * steps).round() / steps;
    }
    nearest
}

/// The numbers that one texel stores, with 0, 0 and 1 for the channels that it lacks. sRGB stays encoded.
pub fn decode(format: Format, texel: &[u8]) -> [f64; 4] {
    let mut numbers = [0.0, 0.0, 0.0, 1.0];
    if let Some(fields) = packed_fields(format) {
        let word = u16::from_le_bytes([texel[0], texel[1]]);
        for (number, &mask) in numbers.iter_mut().zip(fields) {
            *number = f64::from(word & mask) / f64::from(mask);
        }
        return numbers;
    }
    for (number, bytes) in numbers.iter_mut().zip(texel.chunks(texel.len() / format.channels() as usize)) {
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
        let spare_bits = 32 - 8 * bytes.len();
        *number = match format.kind() {
            FormatKind::Uint => bits.into(),
            FormatKind::Sint => ((bits << spare_bits) as i32 >> spare_bits).into(),
            FormatKind::Float if bytes.len() == 2 => f16::from_bits(bits as u16).into(),
            FormatKind::Float => f32::from_bits(bits).into(),
            _ => f64::from(bits) / 255.0,
        };
    }
    numbers
}

/// Bytes for `count` texels. Integers use all their bits, and floats lie from -4 to 4.
pub fn noise(format: Format, count: u32) -> Vec<u8> {
    if packed_fields(format).is_some() {
        return noise(Format::R16Uint, count);
    }
    let channels = (0..count * format.channels()).map(tone);
    let size = (format.block_bytes() / format.channels()) as usize;
    let stored = |tone: Vec4| match (format.kind(), tone.x * 8.0 - 4.0) {
        (FormatKind::Float, value) if size == 2 => f16::from_f32(value).to_le_bytes().to_vec(),
        (FormatKind::Float, value) => value.to_le_bytes().to_vec(),
        _ => tone.to_array().map(|value| (value * 255.0).round() as u8)[..size].to_vec(),
    };
    channels.flat_map(stored).collect()
}

/// One level of a texture.
#[derive(Clone)]
pub struct Texels {
    pub size: [u32; 3],
    colors: Vec<Vec4>,
}

impl Texels {
    pub fn from_fn(size @ [width, height, depth]: [u32; 3], color: impl Fn(UVec3) -> Vec4) -> Self {
        let place = |at| UVec3::new(at % width, at / width % height, at / width / height);
        Self { size, colors: (0..width * height * depth).map(|at| color(place(at))).collect() }
    }

    /// Tones that differ from texel to texel, and with `seed`.
    pub fn new(size: [u32; 3], seed: u32) -> Self {
        Self::from_fn(size, |at| tone(at.x + 131 * at.y + 10_007 * at.z + 1_000_003 * seed))
    }

    pub fn map(&self, change: fn(Vec4) -> Vec4) -> Self {
        Self { size: self.size, colors: self.colors.iter().copied().map(change).collect() }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.colors.iter().flat_map(Vec4::to_array).map(|value| (value * 255.0).round() as u8).collect()
    }

    /// Layers lie one under another, so `y` may run on into the next.
    pub fn at(&self, x: u32, y: u32) -> Vec4 {
        self.colors[(y * self.size[0] + x) as usize]
    }

    pub fn layer(&self, layer: u32) -> Self {
        Self::from_fn([self.size[0], self.size[1], 1], |at| self.at(at.x, layer * self.size[1] + at.y))
    }

    /// Takes a box of `from` to `to`.
    pub fn paste(&mut self, to: [u32; 3], source: &Self, from: [u32; 3], size: [u32; 3]) {
        *self = Self::from_fn(self.size, |at| {
            let part = at.wrapping_sub(to.into());
            let is_pasted = part.cmplt(size.into()).all();
            let (texels, at) = if is_pasted { (source, part + UVec3::from(from)) } else { (&*self, at) };
            texels.at(at.x, at.z * texels.size[1] + at.y)
        });
    }

    /// What WebGPU's sampler reads at a coordinate from 0 to 1.
    pub fn sample(&self, at: Vec4, filter: Filter, wraps: [Wrap; 3]) -> Vec4 {
        let point = at.truncate() * UVec3::from(self.size).as_vec3();
        let fetch = |texel: IVec3| {
            let [x, y, z] = [0, 1, 2].map(|axis| wrapped(texel[axis], self.size[axis] as i32, wraps[axis]));
            self.at(x, z * self.size[1] + y)
        };
        if filter == Filter::Nearest {
            return fetch(point.floor().as_ivec3());
        }
        let first = (point - 0.5).floor();
        let weighted = |corner: i32| {
            let step = IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
            fetch(first.as_ivec3() + step) * (1.0 - (point - 0.5 - first - step.as_vec3()).abs()).element_product()
        };
        (0..8).map(weighted).sum()
    }

    pub fn clamped(&self, at: Vec4, filter: Filter) -> Vec4 {
        self.sample(at, filter, [Wrap::Clamp; 3])
    }

    /// Filtered at the centres of fewer texels, as a mip level is.
    pub fn reduced(&self, size: [u32; 3]) -> Self {
        let centre = |at: UVec3| (at.as_vec3() + Vec3::splat(0.5)) / UVec3::from(size).as_vec3();
        Self::from_fn(size, |at| self.clamped(centre(at).extend(0.0), Filter::Linear))
    }
}

fn wrapped(texel: i32, count: i32, wrap: Wrap) -> u32 {
    let twice = texel.rem_euclid(2 * count);
    (match wrap {
        Wrap::Clamp => texel.clamp(0, count - 1),
        Wrap::Repeat => texel.rem_euclid(count),
        Wrap::Mirror => twice.min(2 * count - 1 - twice),
        other => unreachable!("no test has {other:?}"),
    }) as u32
}
