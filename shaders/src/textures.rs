//! The textures that the liquids need, generated so that a program ships no files.

use crate::noise::{fractal, normal_map, random, worley_gap};
use crate::wgsl::water::PATTERN_SIZE;
use std::sync::LazyLock;
use tercet::glam::Vec4;
use tercet::{Device, Error, Filter, Format, Sampler, SamplerDesc, Texture, TextureDesc, Wrap};

pub(crate) static RIPPLES: LazyLock<Vec<u8>> = LazyLock::new(|| normal_map(&fractal(512, 4, 4, 7), 110.0));

/// Red is a net of thin bright lines. Green is the same net with broad ones, for foam. Blue is random, for sparks.
pub(crate) static CAUSTICS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    const SIZE: usize = PATTERN_SIZE as usize;
    const CELLS: i32 = 6;
    // Bending the plane turns the cells' straight edges into curves.
    let bends = [fractal(SIZE, 8, 2, 11), fractal(SIZE, 8, 2, 12)];
    let texel = |index: usize| {
        let at = |texel: usize, bend: &[f32]| texel as f32 / SIZE as f32 * CELLS as f32 + 0.7 * bend[index];
        let gap = worley_gap(at(index % SIZE, &bends[0]), at(index / SIZE, &bends[1]), CELLS, 3);
        let spark = random(index as u32, 0, 13);
        [(-5.0 * gap).exp(), (-2.5 * gap).exp(), spark, 1.0].map(|value| (255.0 * value) as u8)
    };
    (0..SIZE * SIZE).flat_map(texel).collect()
});

/// A square RGBA8 texture whose edge is a power of two, with mip levels that are the same on every device.
///
/// Drivers round generated levels as they like, and a normal map shows a drift of one code at grazing angles.
pub fn square_texture(device: &mut Device, label: &'static str, texels: &[u8]) -> Result<Texture, Error> {
    let mut edge = (texels.len() / 4).isqrt().next_power_of_two();
    let desc = TextureDesc::new(label, Format::Rgba8Unorm, edge as u32, edge as u32);
    let texture = device.create_texture(desc.mipmaps().retained())?;
    if let Err(error) = device.write_texture(texture, texels) {
        device.destroy(texture)?;
        return Err(error);
    }
    let mut exact: Vec<Vec4> = texels.as_chunks().0.iter().map(|texel| texel.map(f32::from).into()).collect();
    for level in 1..=edge.ilog2() {
        let mean = |at: usize| 0.25 * (exact[at] + exact[at + 1] + exact[at + edge] + exact[at + edge + 1]);
        let rows = (0..edge * edge).step_by(2 * edge);
        exact = rows.flat_map(|row| (row..row + edge).step_by(2)).map(mean).collect();
        edge /= 2;
        let components = exact.iter().flat_map(Vec4::to_array);
        let bytes: Vec<u8> = components.map(|component| component.round_ties_even() as u8).collect();
        device.write_texture(texture.level(level), &bytes)?;
    }
    Ok(texture)
}

pub(crate) fn tiling_sampler(device: &mut Device) -> Result<Sampler, Error> {
    device.create_sampler(SamplerDesc::new("tiling", Filter::Linear).wrap(Wrap::Repeat))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean change of red between two columns, or two rows.
    fn change(texels: &[u8], from: usize, to: usize, rows: bool) -> f32 {
        let size = (texels.len() / 4).isqrt();
        let red = |line: usize, along: usize| texels[4 * if rows { line * size + along } else { along * size + line }];
        (0..size).map(|along| f32::from(red(from, along).abs_diff(red(to, along)))).sum::<f32>() / size as f32
    }

    #[test]
    fn ripples_and_caustics_wrap_with_no_seam() {
        for texels in [&*RIPPLES, &*CAUSTICS] {
            let last = (texels.len() / 4).isqrt() - 1;
            for rows in [false, true] {
                let inside = (0..last).map(|line| change(texels, line, line + 1, rows)).fold(0.0, f32::max);
                let (seam, unrelated) = (change(texels, last, 0, rows), change(texels, last / 3, 0, rows));
                assert!(seam <= inside && unrelated > 2.0 * inside, "{seam} {inside} {unrelated}");
            }
        }
    }
}
