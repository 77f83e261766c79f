//! The GPU's time for the GLSL that Tercet writes, against GLSL written by hand for the same picture.
//!
//! Both run through the same raw GL, so only the shaders differ. Run it on a GPU: `cargo run --example shader_bench`.

#[path = "../draw_bench/egl.rs"]
mod egl;
mod program;
mod scene;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use program::Program;
use scene::Scene;
use std::path::PathBuf;
use tercet::BackendKind;
use tercet_parity::Difference;
use tercet_shader_compiler::{Compiler, Input, Target};
use tercet_shader_types::Values;

/// Each material's name, and its default variant by hand.
const MATERIALS: [(&str, &str); 2] =
    [("oil_slick", include_str!("oil.glsl")), ("outline", include_str!("outline.glsl"))];

/// Times draws that fill the target, from the first call until the GPU has finished.
#[derive(Parser)]
struct Options {
    /// The folder with the materials' WGSL.
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../shaders/src"))]
    shaders: PathBuf,
    /// The width and height of the target.
    #[arg(long, default_value_t = 2048, value_parser = clap::value_parser!(u32).range(64..=8192))]
    size: u32,
    /// Draws in a turn.
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    draws: u32,
    /// Turns that each shader takes.
    #[arg(long, default_value_t = 21, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Write the pictures to this folder.
    #[arg(long)]
    pictures: Option<PathBuf>,
}

fn main() -> Result<()> {
    run(&Options::parse())
}

fn run(options: &Options) -> Result<()> {
    let inputs = Input::find(&options.shaders)?;
    let mut materials = Vec::new();
    for (name, by_hand) in MATERIALS {
        let input = inputs.iter().find(|input| input.name() == name).with_context(|| format!("`{name}` is missing"))?;
        let material = Compiler::new().targets([Target::Glsl100, Target::Glsl300]).compile(input).into_result()?;
        materials.push((material.shader("default").context("a default variant")?, by_hand));
    }

    for (backend, target) in [(BackendKind::Gles2, Target::Glsl100), (BackendKind::Gles3, Target::Glsl300)] {
        let (_context, gl) = egl::open(backend)?;
        let scene = Scene::new(&gl, options.size)?;
        println!("{target} on {}, median microseconds per draw", scene.adapter());
        for (shader, by_hand) in &materials {
            let (name, mut values) = (&shader.material().name, Values::new(shader.material()));
            scene.set_uniforms(&mut values)?;
            let programs = [
                Program::generated(&scene, shader, target, &values)?,
                Program::by_hand(&scene, by_hand, target, &values)?,
            ];

            let pictures = [scene.picture(&programs[0])?, scene.picture(&programs[1])?];
            if let Some(folder) = &options.pictures {
                tercet_parity::Picture::side_by_side(&pictures).save(folder.join(format!("{name}-{target}.png")))?;
            }
            let difference = Difference::between(&pictures[0], &pictures[1]);
            ensure!(!pictures[0].is_flat(), "`{name}` drew nothing in {target}");
            ensure!(difference.is_match(), "`{name}` in {target} no longer matches the GLSL by hand: {difference:?}");

            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..options.rounds {
                for (program, times) in programs.iter().zip(&mut times) {
                    times.push(scene.time(program, options.draws)?.as_secs_f64() * 1e6 / f64::from(options.draws));
                }
            }
            let [ours, theirs] = times.map(|mut times| {
                times.sort_by(f64::total_cmp);
                times[times.len() / 2]
            });
            println!("  {name:10} Tercet {ours:9.1}   by hand {theirs:9.1}   ratio {:.2}", ours / theirs);
        }
    }
    Ok(())
}

#[test]
fn the_glsl_by_hand_draws_the_same_pictures() {
    run(&Options::parse_from(["shader_bench", "--size=128", "--draws=1", "--rounds=1"])).unwrap();
}
