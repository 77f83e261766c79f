//! The work that every contender does. It is all computed ahead, so that only the API is timed.

use bytemuck::{Pod, Zeroable};

/// The width and height of the target.
pub const SIZE: u32 = 512;
pub const MESHES: usize = 16;
pub const MATERIALS: usize = 15;
/// The fragment entry point of each pipeline, and whether it blends.
pub const PIPELINES: [(&str, bool); 6] =
    [("plain", false), ("rgba", false), ("gbra", false), ("brga", false), ("bgra", false), ("rgba", true)];
pub const PLAIN_PIPELINE: usize = 0;
pub const UI_PIPELINE: usize = 5;
pub const DRAWS_PER_PIPELINE: usize = 50;
pub const QUAD: [u16; 6] = [0, 1, 2, 2, 1, 3];
/// Takes pixels to clip space, and leaves the colour alone.
pub const UI_UNIFORMS: Uniforms = [-1.0, 1.0, PIXEL, -PIXEL, 1.0, 1.0, 1.0, 1.0];

const PIXEL: f32 = 2.0 / SIZE as f32;
const CELL: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Workload {
    /// New uniforms for each draw.
    Uniforms,
    /// New uniforms, mesh and material for each draw, and a new pipeline every 50.
    Scene,
    /// Vertices and indices written in every frame, and a new scissor for each draw.
    Ui,
}

pub type Uniforms = [f32; 8];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    position: [f32; 2],
    uv: [f32; 2],
    color: [u8; 4],
}

pub const STRIDE: u32 = size_of::<Vertex>() as u32;

pub struct Draw {
    pub uniforms: Uniforms,
    pub mesh: u8,
    pub material: u8,
}

pub struct Work {
    pub workload: Workload,
    pub draws: Vec<Draw>,
    pub ui_vertices: Vec<Vertex>,
    pub ui_indices: Vec<u32>,
    /// Left, top, width and height.
    pub scissors: Vec<[u32; 4]>,
}

impl Work {
    pub fn new(workload: Workload, count: usize) -> Self {
        let columns = SIZE / CELL;
        let cells = (0..count as u32).map(|at| (at, at % columns * CELL, at / columns % columns * CELL));
        let draw = |(at, x, y): (u32, u32, u32)| {
            let [r, g, b] = [at & 1, at >> 1 & 1, at / 3 % 2].map(|bit| 0.2 + 0.8 * bit as f32);
            Draw {
                uniforms: [x as f32 * PIXEL - 1.0, 1.0 - y as f32 * PIXEL, PIXEL, -PIXEL, r, g, b, 1.0],
                mesh: (at as usize % MESHES) as u8,
                material: (at as usize % MATERIALS) as u8,
            }
        };
        Self {
            workload,
            draws: cells.clone().map(draw).collect(),
            ui_vertices: cells.clone().flat_map(|(at, x, y)| quad(x as f32, y as f32, at as usize)).collect(),
            ui_indices: (0..count as u32).flat_map(|at| QUAD.map(|corner| 4 * at + u32::from(corner))).collect(),
            scissors: cells.map(|(at, x, y)| [x, y, 1 + at % 2, 2]).collect(),
        }
    }

    /// The scene's draws, in runs that each have one pipeline.
    pub fn batches(draws: &[Draw]) -> impl Iterator<Item = (usize, &[Draw])> {
        (1..5).cycle().zip(draws.chunks(DRAWS_PER_PIPELINE))
    }
}

/// Whole pixels and one texel, so that no rasteriser has a choice to make.
fn quad(x: f32, y: f32, seed: usize) -> [Vertex; 4] {
    let (width, height) = (2.0 + (seed % 2) as f32, 2.0 + (seed / 2 % 2) as f32);
    let uv = [seed / 4 % 2, seed / 8 % 2].map(|texel| 0.25 + 0.5 * texel as f32);
    let color = [255, 255 - 85 * (seed % 3) as u8, 255, 255];
    [[x, y], [x + width, y], [x, y + height], [x + width, y + height]].map(|position| Vertex { position, uv, color })
}

pub fn mesh(index: usize) -> [Vertex; 4] {
    quad(0.0, 0.0, index)
}

/// A material's 2 by 2 texture.
pub fn pattern(material: usize) -> [u8; 16] {
    std::array::from_fn(|at| if at % 4 == 3 { 255 } else { 15 * (2 + (at + material) % 16) as u8 })
}

pub fn tint(material: usize) -> [f32; 4] {
    [1.0, 1.0, if material.is_multiple_of(2) { 1.0 } else { 1.0 / 3.0 }, 1.0]
}
