//! Turns your own model, with its base colours: `cargo run --example gltf_viewer -- MODEL.glb`.

mod model;

use anyhow::{Context, Result};
use clap::Parser;
use model::Model;
use std::path::{Path, PathBuf};
use tercet::glam::{Mat3, Mat4, vec3};
use tercet::{Device, PassDesc, Pipeline, PipelineDesc};
use tercet_examples::wgsl::textured;
use tercet_examples::{COLOR, DEPTH, Example, Options, camera, show};

#[derive(Parser)]
struct Arguments {
    /// A .gltf or .glb file.
    model: PathBuf,
    #[command(flatten)]
    options: Options,
}

pub struct Viewer {
    model: Model,
    pipeline: Pipeline,
}

impl Viewer {
    pub fn new(device: &mut Device, path: &Path) -> Result<Self> {
        Ok(Self {
            model: Model::load(device, path).with_context(|| format!("cannot show {}", path.display()))?,
            pipeline: device.create_pipeline(PipelineDesc::new(textured::shader()).target(COLOR).depth(DEPTH))?,
        })
    }
}

impl Example for Viewer {
    fn draw(&mut self, device: &mut Device, screen: PassDesc, seconds: f32) -> Result<()> {
        let mut pass = device.pass(screen)?;
        let (to_clip, turn) = (camera(vec3(0.0, 1.0, 2.6), pass.size()), Mat4::from_rotation_y(0.5 * seconds));
        pass.set_pipeline(self.pipeline);
        for (to_model, part) in &self.model.parts {
            let to_world = turn * self.model.to_unit_sphere * *to_model;
            let normal_to_world = Mat3::from_mat4(to_world).inverse().transpose();
            pass.set_uniforms(&textured::Object { to_clip: to_clip * to_world, normal_to_world, tint: part.tint });
            pass.set_group(textured::Group0::INDEX, part.material);
            pass.set_vertices(0, part.vertices);
            pass.set_indices(part.indices);
            pass.draw_indexed(0..part.index_count);
        }
        Ok(device.submit([pass])?)
    }
}

fn main() -> Result<()> {
    let Arguments { model, options } = Arguments::parse();
    show("glTF viewer", options, |device| Viewer::new(device, &model))
}
