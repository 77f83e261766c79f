//! Occluders and their depth pyramid on the CPU, after Hasselgren, Andersson and Akenine-Möller's masked occlusion.
//!
//! A texel stands for 8 x 8 pixels and has a bit for each. It takes a depth only once triangles have covered all of
//! them, so it neither leaks through a narrow gap nor cracks along an edge that two triangles share.

use super::bounds::{Bounds, View};
use super::geometry::Clusters;
use tercet::glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

const TILE_BITS: u32 = 3;
const TILE: u32 = 1 << TILE_BITS;

#[derive(Clone, Copy)]
struct Tile {
    /// No pixel is farther than this.
    depth: f32,
    /// Pixels that are no farther than `partial_depth`.
    covered: u64,
    partial_depth: f32,
}

impl Tile {
    const FAR: Self = Self::full(1.0);

    const fn full(depth: f32) -> Self {
        Self { depth, covered: 0, partial_depth: 0.0 }
    }

    fn cover(&mut self, pixels: u64, depth: f32) {
        if pixels == u64::MAX {
            *self = if self.partial_depth < depth { Self { depth, ..*self } } else { Self::full(depth) };
        } else if pixels & !self.covered != 0 {
            self.covered |= pixels;
            self.partial_depth = self.partial_depth.max(depth);
            if self.covered == u64::MAX {
                *self = Self::full(self.partial_depth);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct SoftwarePyramid {
    pixels: UVec2,
    tiles: Vec<Tile>,
    /// The width and the depths of each level. The first has a texel for each tile.
    levels: Vec<(u32, Vec<f32>)>,
}

impl SoftwarePyramid {
    pub fn build(&mut self, view: &View, occluders: &[Clusters]) {
        self.pixels = view.size.into();
        self.tiles.clear();
        self.tiles.resize(self.grid().element_product() as usize, Tile::FAR);

        let mut queue = Vec::new();
        for set in occluders {
            for batch in set.batches.iter().filter(|batch| !view.excludes(&batch.bounds)) {
                for cluster in batch.clusters.clone().map(|cluster| cluster as usize) {
                    if !view.excludes(&set.bounds[cluster]) {
                        let screen_bounds = view.screen_bounds(&set.bounds[cluster]);
                        // What is smaller than two tiles seldom fills one.
                        if screen_bounds.as_ref().is_none_or(|it| it.span() >= 2 * TILE) {
                            queue.push((screen_bounds.map_or(0.0, |it| it.depth), set, batch, cluster));
                        }
                    }
                }
            }
        }
        // Near ones go first, or far ones would spoil the depth of the tiles that they partly cover.
        queue.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut clip = Vec::new();
        for (_, set, batch, cluster) in queue {
            let [x, y, z] = set.instances[cluster].rows;
            let to_clip = view.view_projection * Mat4::from_cols(x, y, z, Vec4::W).transpose();
            let vertices = &set.vertices[batch.vertices.start as usize..batch.vertices.end as usize];
            clip.clear();
            clip.extend(vertices.iter().map(|vertex| to_clip * Vec3::from(vertex.position).extend(1.0)));
            for corners in set.triangles_of(batch) {
                self.clip_and_draw(view, corners.map(|corner| clip[usize::from(corner)]));
            }
        }
        self.reduce();
    }

    pub fn hides(&self, view: &View, bounds: &Bounds, bias: f32) -> bool {
        view.screen_bounds(bounds).is_some_and(|screen_bounds| {
            let shift = screen_bounds.span().next_power_of_two().ilog2().clamp(TILE_BITS, self.top_shift());
            let (width, depths) = &self.levels[(shift - TILE_BITS) as usize];
            let (first, last) = (screen_bounds.first >> shift, screen_bounds.last >> shift);
            let is_nearer = |x: u32, y: u32| depths[(y * width + x) as usize] + bias < screen_bounds.depth;
            (first.y..=last.y).all(|y| (first.x..=last.x).all(|x| is_nearer(x, y)))
        })
    }

    fn top_shift(&self) -> u32 {
        TILE_BITS + self.levels.len() as u32 - 1
    }

    fn grid(&self) -> UVec2 {
        (self.pixels + (TILE - 1)) / TILE
    }

    fn clip_and_draw(&mut self, view: &View, corners: [Vec4; 3]) {
        let (mut polygon, mut count) = ([Vec3::ZERO; 4], 0);
        let mut add = |clip| {
            polygon[count] = view.to_screen(clip);
            count += 1;
        };
        for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (corners[from], corners[to])) {
            if from.z >= 0.0 {
                add(from);
            }
            if (from.z >= 0.0) != (to.z >= 0.0) {
                // Always from the inside, so that both triangles at an edge get the same point.
                let (inside, outside) = if from.z >= 0.0 { (from, to) } else { (to, from) };
                add(inside.lerp(outside, inside.z / (inside.z - outside.z)));
            }
        }
        for last in 2..count {
            self.draw([polygon[0], polygon[last - 1], polygon[last]]);
        }
    }

    fn draw(&mut self, mut corners: [Vec3; 3]) {
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        // With y down, a front face has a negative area.
        if normal.z >= 0.0 || !normal.is_finite() {
            return;
        }
        let slope = -normal.truncate() / normal.z;
        corners.sort_by(|a, b| a.y.total_cmp(&b.y));
        let [top, middle, bottom] = corners;
        let farthest = top.z.max(middle.z).max(bottom.z);
        // The first pixel whose centre is not before `at`.
        let pixel = |at: f32, count: u32| ((at - 0.5).ceil() as u32).min(count);
        let edge = |from: Vec3, to: Vec3, y: f32| from.x + (to.x - from.x) * ((y - from.y) / (to.y - from.y));
        let rows = pixel(top.y, self.pixels.y)..pixel(bottom.y, self.pixels.y);
        let columns = self.grid().x;

        for tile_y in rows.start / TILE..rows.end.div_ceil(TILE) {
            let mut spans = [(0, 0); TILE as usize];
            let (mut left, mut right) = (u32::MAX, 0);
            for row in rows.start.max(tile_y * TILE)..rows.end.min((tile_y + 1) * TILE) {
                let y = row as f32 + 0.5;
                let long = edge(top, bottom, y);
                let short = if y < middle.y { edge(top, middle, y) } else { edge(middle, bottom, y) };
                let span = (pixel(long.min(short), self.pixels.x), pixel(long.max(short), self.pixels.x));
                spans[(row % TILE) as usize] = span;
                left = left.min(span.0);
                right = right.max(span.1);
            }
            for tile_x in left / TILE..right.div_ceil(TILE) {
                let corner = UVec2::new(tile_x, tile_y) * TILE;
                let to_middle = corner.as_vec2() + 0.5 * TILE as f32 - top.truncate();
                let reach = slope.abs().dot(Vec2::splat(0.5 * TILE as f32));
                let depth = (top.z + slope.dot(to_middle) + reach).min(farthest);
                let tile = &mut self.tiles[(tile_y * columns + tile_x) as usize];
                if depth < tile.depth {
                    // A bit for each pixel of the tile's row that lies left of `x`.
                    let before = |x: u32| (1u64 << x.saturating_sub(corner.x).min(TILE)) - 1;
                    let pixels = spans.iter().fold(0, |bits, span| bits << TILE | before(span.1) & !before(span.0));
                    tile.cover(pixels, depth);
                }
            }
        }
    }

    fn reduce(&mut self) {
        let mut size = self.grid();
        self.levels.clear();
        self.levels.push((size.x, self.tiles.iter().map(|tile| tile.depth).collect()));
        while let Some((_, below)) = self.levels.last().filter(|_| size != UVec2::ONE) {
            let depth = |x: u32, y: u32| if x < size.x && y < size.y { below[(y * size.x + x) as usize] } else { 1.0 };
            let half = (size + 1) / 2;
            let texels = (0..half.element_product()).map(|at| (at % half.x * 2, at / half.x * 2));
            let depths =
                texels.map(|(x, y)| depth(x, y).max(depth(x + 1, y)).max(depth(x, y + 1)).max(depth(x + 1, y + 1)));
            self.levels.push((half.x, depths.collect()));
            size = half;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::culling::{Fit, Geometry, Instance};
    use crate::mesh::{Mesh, MeshVertex};
    use tercet::glam::{vec2, vec3};

    const SIZE: [u32; 2] = [333, 217];

    /// Quads whose corners are given in pixels and depth.
    fn pyramid(quads: &[[Vec3; 4]]) -> SoftwarePyramid {
        let mut mesh = Mesh::default();
        for quad in quads {
            let to_clip =
                |at: Vec3| ((at.truncate() / UVec2::from(SIZE).as_vec2() - 0.5) * vec2(2.0, -2.0)).extend(at.z);
            let vertices = quad.map(|at| MeshVertex::new(to_clip(at), Vec3::Z, Vec2::ZERO)).to_vec();
            mesh.append(&Mesh { vertices, indices: vec![0, 1, 2, 0, 2, 3] });
        }
        let (mut geometry, mut pyramid) = (Geometry::new(), SoftwarePyramid::default());
        geometry.add_occluder(&mesh, &[Instance::IN_PLACE], Fit::Exact).unwrap();
        pyramid.build(&View::new(Mat4::IDENTITY, SIZE), &geometry.occluders);
        pyramid
    }

    fn wall(left: f32, right: f32, [near, far]: [f32; 2]) -> [Vec3; 4] {
        [vec3(left, -9.0, near), vec3(left, 300.0, near), vec3(right, 300.0, far), vec3(right, -9.0, far)]
    }

    #[test]
    fn shared_edges_do_not_crack_and_a_gap_of_one_pixel_stays_open() {
        let pyramid = pyramid(&[wall(-5.0, 43.3, [0.2; 2]), wall(43.3, 100.0, [0.3; 2]), wall(101.0, 200.0, [0.3; 2])]);
        let (width, depths) = &pyramid.levels[0];
        for row in depths.chunks(*width as usize).take(27) {
            for (x, &depth) in row.iter().enumerate() {
                let expected = match x {
                    0..=4 => 0.2,
                    12 => 1.0,
                    5..25 => 0.3,
                    _ => 1.0,
                };
                assert!((depth - expected).abs() < 1e-6, "tile {x} is at {depth}");
            }
        }
    }

    #[test]
    fn each_texel_is_the_farthest_in_its_footprint() {
        let pyramid = pyramid(&[wall(0.0, 320.0, [0.1, 0.9])]);
        for (level, (width, depths)) in pyramid.levels.iter().enumerate() {
            let edge = TILE << level;
            for (at, &depth) in (0..).zip(depths) {
                let (right, bottom) = ((at % width + 1) * edge, (at / width + 1) * edge);
                let expected = if right <= 320 && bottom <= SIZE[1] { 0.1 + 0.8 * right as f32 / 320.0 } else { 1.0 };
                assert!((depth - expected).abs() < 1e-5, "level {level}, texel {at}: {depth} against {expected}");
            }
        }
    }

    #[test]
    fn back_faces_hide_nothing() {
        assert!(pyramid(&[wall(320.0, 0.0, [0.5; 2])]).levels[0].1.iter().all(|&depth| depth == 1.0));
    }
}
