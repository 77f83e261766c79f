//! The one texture of the forest: a picture of leaves in each of three quarters, and a white spot in the fourth.

use crate::scenes::props::between;
use fastrand::Rng;
use std::f32::consts::TAU;
use tercet::glam::{Vec2, vec2};
use tercet::{Device, Error, Texture};

const EDGE: usize = 512;
/// Cut-out texels keep some alpha, so that foliage does not thin away in the smaller levels.
const CUT_OUT: [u8; 4] = [200, 200, 200, 56];

pub const SPRUCE: Vec2 = vec2(0.0, 0.0);
pub const BIRCH: Vec2 = vec2(0.5, 0.0);
pub const GRASS: Vec2 = vec2(0.0, 0.5);
/// A surface with this uv everywhere reads the largest level at any distance, so it never gets holes.
pub const SOLID: Vec2 = vec2(0.75, 0.75);

/// The place in the texture of a point, from 0 to 1, in one of the pictures.
pub fn uv(picture: Vec2, point: Vec2) -> Vec2 {
    picture + 0.01 + 0.48 * point
}

struct Canvas(Vec<[u8; 4]>);

impl Canvas {
    /// A line that narrows from `width` to a point.
    fn stroke(&mut self, picture: Vec2, [from, to]: [Vec2; 2], width: f32, shade: f32) {
        let [from, to] = [from, to].map(|point| uv(picture, point.clamp(Vec2::ZERO, Vec2::ONE)) * EDGE as f32);
        let (steps, grey) = (from.distance(to).ceil(), (255.0 * shade) as u8);
        for step in 0..steps as usize {
            let share = step as f32 / steps;
            let Vec2 { x, y } = from.lerp(to, share);
            let radius = 0.6 + 0.25 * EDGE as f32 * width * (1.0 - share);
            for row in (y - radius).round() as usize..(y + radius).round() as usize {
                self.0[row * EDGE..][(x - radius).round() as usize..(x + radius).round() as usize]
                    .fill([grey, grey, grey, 255]);
            }
        }
    }
}

pub fn texture(device: &mut Device) -> Result<Texture, Error> {
    let mut rng = Rng::with_seed(3);
    let is_solid = |at: usize| [at % EDGE, at / EDGE].iter().all(|texel| texel.abs_diff(3 * EDGE / 4) < 8);
    let mut canvas = Canvas((0..EDGE * EDGE).map(|at| if is_solid(at) { [255; 4] } else { CUT_OUT }).collect());

    // Twigs fan forwards from the stem to the edge of a kite.
    canvas.stroke(SPRUCE, [vec2(0.5, 0.02), vec2(0.5, 1.0)], 0.04, 0.6);
    for twig in 0..30 {
        let (along, side) = ((twig as f32 + rng.f32()) / 33.0, if twig % 2 == 0 { 1.0 } else { -1.0 });
        let end = 0.12 + 0.88 * along.powf(0.7);
        let reach = (end / 0.6).min((1.0 - end) / 0.4) * between(&mut rng, 0.34, 0.48);
        let (root, tip) = (vec2(0.5, along), vec2(0.5 + side * reach, end));
        canvas.stroke(SPRUCE, [root, tip], 0.03, between(&mut rng, 0.6, 0.8));
        for needle in 0..16 {
            let turn = Vec2::from_angle(if needle % 2 == 0 { 0.8 } else { -0.8 });
            let start = root.lerp(tip, needle as f32 / 17.0);
            let length = turn.rotate((tip - root).normalize()) * between(&mut rng, 0.035, 0.07);
            canvas.stroke(SPRUCE, [start, start + length], 0.012, between(&mut rng, 0.7, 1.0));
        }
    }
    for _ in 0..190 {
        let middle = 0.5 + Vec2::from_angle(TAU * rng.f32()) * 0.44 * rng.f32().powf(0.6);
        let (half, shade) = (Vec2::from_angle(TAU * rng.f32()) * 0.045, between(&mut rng, 0.6, 1.0));
        canvas.stroke(BIRCH, [middle, middle + half], 0.035, shade);
        canvas.stroke(BIRCH, [middle, middle - half], 0.035, shade);
    }
    for _ in 0..34 {
        let (spread, length) = (between(&mut rng, -0.46, 0.46), between(&mut rng, 0.55, 1.0));
        let root = vec2(0.5 + 0.2 * spread, 0.1);
        canvas.stroke(GRASS, [root, vec2(0.5 + spread * length, length)], 0.02, between(&mut rng, 0.65, 1.0));
    }
    tercet_shaders::square_texture(device, "leaves", canvas.0.as_flattened())
}
