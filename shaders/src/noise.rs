//! Noise that tiles, for generating textures.

/// A number from 0 to 1 that depends only on its arguments.
pub fn random(x: u32, y: u32, seed: u32) -> f32 {
    let mut bits = x.wrapping_mul(0x8da6_b343) ^ y.wrapping_mul(0xd816_3841) ^ seed.wrapping_mul(0xcb1a_b31f);
    bits = (bits ^ bits >> 16).wrapping_mul(0x7feb_352d);
    bits = (bits ^ bits >> 15).wrapping_mul(0x846c_a68b);
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// A square of `size` by `size` values from 0 to 1, row by row, that tiles.
///
/// It sums `octaves` of value noise. The first has `cells` cells a side; each later one has twice as many and half the
/// weight.
pub fn fractal(size: usize, cells: usize, octaves: u32, seed: u32) -> Vec<f32> {
    let mut sum = vec![0.0; size * size];
    let total = 2.0 - 0.5f32.powi(octaves as i32 - 1);
    for octave in 0..octaves {
        let (cells, weight) = (cells.max(1) << octave, 0.5f32.powi(octave as i32) / total);
        let spans: Vec<_> = (0..size).map(|texel| span(texel, size, cells)).collect();
        let lattice = |x: usize, y: usize| random(x as u32, y as u32, seed.wrapping_mul(16).wrapping_add(octave));
        let along =
            |y| spans.iter().map(|&(a, b, t)| weight * (lattice(a, y) * (1.0 - t) + lattice(b, y) * t)).collect();
        let rows: Vec<Vec<f32>> = (0..cells).map(along).collect();
        for (y, &(above, below, t)) in spans.iter().enumerate() {
            let row = &mut sum[y * size..][..size];
            let above = &rows[above][..];
            let below = &rows[below][..];
            for x in 0..size {
                row[x] += above[x] + (below[x] - above[x]) * t;
            }
        }
    }
    sum
}

/// The lattice points on either side of a texel, and the weight of the second.
fn span(texel: usize, size: usize, cells: usize) -> (usize, usize, f32) {
    let at = (texel as f32 + 0.5) * cells as f32 / size as f32;
    let t = at.fract();
    (at as usize, (at as usize + 1) % cells, t * t * t * (t * (6.0 * t - 15.0) + 10.0))
}

/// RGBA8 normals of a tiling square of `heights`, by central differences. `scale` turns a height into texels.
///
/// Red and green are the tilts along u and v, and code 128 is level.
pub fn normal_map(heights: &[f32], scale: f32) -> Vec<u8> {
    let size = heights.len().isqrt();
    let mut texels = Vec::with_capacity(4 * heights.len());
    for y in 0..size {
        let row = y * size;
        let above = (y + size - 1) % size * size;
        let below = (y + 1) % size * size;
        for x in 0..size {
            let u = (heights[row + (x + size - 1) % size] - heights[row + (x + 1) % size]) * 0.5 * scale;
            let v = (heights[above + x] - heights[below + x]) * 0.5 * scale;
            let up = 127.0 / (u * u + v * v + 1.0).sqrt();
            texels.extend_from_slice(&[(128.5 + u * up) as u8, (128.5 + v * up) as u8, (128.5 + up) as u8, 255]);
        }
    }
    texels
}

/// How much further the second nearest of a jittered, tiling grid of points is than the nearest, in cells.
///
/// It is 0 on the edges of the Worley cells.
pub(crate) fn worley_gap(x: f32, y: f32, cells: i32, seed: u32) -> f32 {
    let (mut nearest, mut second) = (f32::MAX, f32::MAX);
    for neighbour in 0..9 {
        let column = x.floor() as i32 + neighbour % 3 - 1;
        let row = y.floor() as i32 + neighbour / 3 - 1;
        let (u, v) = (column.rem_euclid(cells) as u32, row.rem_euclid(cells) as u32);
        let across = column as f32 + 0.1 + 0.8 * random(u, v, seed) - x;
        let down = row as f32 + 0.1 + 0.8 * random(u, v, !seed) - y;
        let squared = across * across + down * down;
        second = second.min(squared.max(nearest));
        nearest = nearest.min(squared);
    }
    second.sqrt() - nearest.sqrt()
}
