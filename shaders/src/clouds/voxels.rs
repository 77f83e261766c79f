//! `cloud_noise.wgsl` on the CPU, for GPUs that cannot run it.
//!
//! Each lattice point visits the voxels that it reaches, so its hash is worked out once.

/// The values that are stretched to fill 0 to 1.
const SHAPE_SPAN: [f32; 2] = [0.54, 0.92];
const DETAIL_SPAN: [f32; 2] = [0.2, 0.78];

/// A cube of values that tiles. X changes fastest, then Z, then Y, so that a level slice lies in one piece.
pub(super) struct Voxels {
    pub edge: usize,
    values: Vec<f32>,
}

impl Voxels {
    pub fn shape(edge: usize) -> Self {
        let mut swirls = Self::filled(edge, 0.5);
        for scale in [1, 2, 4, 8] {
            swirls.add_perlin(4 * scale, 0.5 / scale as f32);
        }
        let mut shape = Self::billows(edge, 4);
        for (value, swirl) in shape.values.iter_mut().zip(swirls.values) {
            *value += (1.0 - *value) * swirl;
        }
        shape.stretched(SHAPE_SPAN)
    }

    pub fn detail(edge: usize) -> Self {
        Self::billows(edge, 2).stretched(DETAIL_SPAN)
    }

    /// The level slice `y`, which wraps.
    pub fn slice(&self, y: usize) -> &[f32] {
        let area = self.edge * self.edge;
        &self.values[y % self.edge * area..][..area]
    }

    fn filled(edge: usize, value: f32) -> Self {
        Self { edge, values: vec![value; edge.pow(3)] }
    }

    fn stretched(mut self, [low, high]: [f32; 2]) -> Self {
        for value in &mut self.values {
            *value = ((*value - low) / (high - low)).clamp(0.0, 1.0);
        }
        self
    }

    /// Three octaves of Worley noise.
    fn billows(edge: usize, cells: usize) -> Self {
        let mut sum = Self::filled(edge, 0.0);
        for (cells, weight) in [(cells, 0.625), (2 * cells, 0.25), (4 * cells, 0.125)] {
            let mut nearest = Self::filled(edge, 1.0);
            for cell in lattice(cells) {
                let jitter = random(cell, cells);
                let point = [0, 1, 2].map(|axis| cell[axis] as f32 + jitter[axis]);
                nearest.visit(point, cells, |squared, x, y, z| *squared = squared.min(x * x + y * y + z * z));
            }
            for (value, squared) in sum.values.iter_mut().zip(nearest.values) {
                *value += weight * (1.0 - squared.sqrt());
            }
        }
        sum
    }

    fn add_perlin(&mut self, cells: usize, weight: f32) {
        let fade = |offset: f32| {
            let t = offset.abs();
            1.0 - t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
        };
        for cell in lattice(cells) {
            let [along_x, along_y, along_z] = random(cell, cells).map(|share| weight * (2.0 * share - 1.0));
            self.visit(cell.map(|whole| whole as f32), cells, |value, x, y, z| {
                *value += (along_x * x + along_y * y + along_z * z) * fade(x) * fade(y) * fade(z);
            });
        }
    }

    /// Calls `change` for each voxel within one cell of `point` on every axis, with its offset from there in cells.
    fn visit(&mut self, point: [f32; 3], cells: usize, change: impl Fn(&mut f32, f32, f32, f32)) {
        let edge = self.edge;
        let per_cell = edge as f32 / cells as f32;
        let [columns, slices, rows] = point.map(|middle| {
            let [first, end] = [middle - 1.0, middle + 1.0].map(|bound| (bound * per_cell - 0.5).ceil() as i32);
            let voxel = |at: i32| (at.rem_euclid(edge as i32) as usize, (at as f32 + 0.5) / per_cell - middle);
            (first..end).map(voxel).collect::<Vec<_>>()
        });
        for &(slice, y) in &slices {
            for &(row, z) in &rows {
                let values = &mut self.values[(slice * edge + row) * edge..][..edge];
                for &(column, x) in &columns {
                    change(&mut values[column], x, y, z);
                }
            }
        }
    }
}

fn lattice(cells: usize) -> impl Iterator<Item = [usize; 3]> {
    (0..cells.pow(3)).map(move |index| [index % cells, index / cells % cells, index / (cells * cells)])
}

/// Three numbers from 0 to 1 for a cell of a lattice that repeats after `period` cells.
fn random([x, y, z]: [usize; 3], period: usize) -> [f32; 3] {
    let shuffle = |whole: usize| (34 * (whole % 289) + 10) * (whole % 289) % 289;
    let hash = |seed: usize, first: usize, second: usize, third: usize| {
        (shuffle(shuffle(shuffle(seed + period + first) + second) + third) as f32 + 0.5) / 289.0
    };
    [hash(7, x, y, z), hash(101, y, z, x), hash(211, z, x, y)]
}
