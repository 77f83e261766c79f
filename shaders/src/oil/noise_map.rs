//! The texture of `noise_map.wgsl`: the part of `value_noise` around the origin, made to tile.

use crate::wgsl::oil_slick::NOISE_CELLS;
use tercet::glam::FloatExt;
use tercet::{Device, Error, Format, Texture, TextureDesc};

const CELLS: i32 = NOISE_CELLS as i32;
const TEXELS_PER_CELL: i32 = 8;

pub(super) fn create(device: &mut Device) -> Result<Texture, Error> {
    let edge = CELLS * TEXELS_PER_CELL;
    let texel = |index: i32| [(255.0 * noise(index % edge, index / edge)).round() as u8; 4];
    let texels: Vec<u8> = (0..edge * edge).flat_map(texel).collect();
    let desc = TextureDesc::new("oil noise", Format::Rgba8Unorm, edge as u32, edge as u32);
    device.create_texture_with(desc.retained(), &texels)
}

fn noise(column: i32, row: i32) -> f32 {
    let weight = |texel: i32| {
        let part = ((texel % TEXELS_PER_CELL) as f32 + 0.5) / TEXELS_PER_CELL as f32;
        part * part * (3.0 - 2.0 * part)
    };
    let (x, y) = (column / TEXELS_PER_CELL, row / TEXELS_PER_CELL);
    let along = |y: i32| lattice(x, y).lerp(lattice(x + 1, y), weight(column));
    along(y).lerp(along(y + 1), weight(row))
}

/// As in `value_noise`. The second half of the map holds the negative cells.
fn lattice(x: i32, y: i32) -> f32 {
    let centred = |cell: i32| (cell + CELLS / 2) % CELLS - CELLS / 2;
    let permute = |whole: i32| ((34 * whole + 10) * whole).rem_euclid(289);
    permute(permute(centred(x)) + centred(y)) as f32 / 288.0
}
