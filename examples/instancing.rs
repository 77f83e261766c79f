//! 1,024 columns in one draw, also where ES 2 has no instancing: `cargo run --example instancing`.

use anyhow::Result;
use clap::Parser;
use tercet::glam::{vec2, vec3};
use tercet::{Buffer, Cull, Device, PassDesc, Pipeline, PipelineDesc, VertexLayout};
use tercet_examples::cube::Cube;
use tercet_examples::wgsl::instanced::{self, Column, Frame};
use tercet_examples::wgsl::mesh::Vertex;
use tercet_examples::{COLOR, DEPTH, Example, Options, camera, show};

const ROWS: u32 = 32;

pub struct Instancing {
    cube: Cube,
    columns: Buffer,
    pipeline: Pipeline,
}

impl Instancing {
    pub fn new(device: &mut Device) -> Result<Self> {
        let column = |at: u32| {
            let across = vec2((at % ROWS) as f32, (at / ROWS) as f32) / (ROWS - 1) as f32;
            Column { place: 16.0 * (across - 0.5), color: vec3(across.x, 0.35, across.y) }
        };
        let columns: Vec<_> = (0..ROWS * ROWS).map(column).collect();
        let desc = PipelineDesc::new(instanced::shader())
            .stream(VertexLayout::of::<Vertex>())
            .stream(VertexLayout::of::<Column>().per_instance())
            .target(COLOR)
            .depth(DEPTH)
            .cull(Cull::Back);
        Ok(Self {
            cube: Cube::new(device)?,
            columns: device.create_vertices("columns", &columns)?,
            pipeline: device.create_pipeline(desc)?,
        })
    }
}

impl Example for Instancing {
    fn draw(&mut self, device: &mut Device, screen: PassDesc, seconds: f32) -> Result<()> {
        let mut pass = device.pass(screen)?;
        pass.set_pipeline(self.pipeline);
        pass.set_uniforms(&Frame { to_clip: camera(vec3(12.0, 12.0, 16.0), pass.size()), seconds });
        pass.set_vertices(1, self.columns);
        self.cube.draw(&mut pass, ROWS * ROWS);
        Ok(device.submit([pass])?)
    }
}

fn main() -> Result<()> {
    show("Instancing", Options::parse(), Instancing::new)
}
