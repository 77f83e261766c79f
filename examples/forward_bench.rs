//! What ES 2's emulated texture reads cost in a forward frame: cubes with an sRGB texture, before a skybox.
//!
//! It runs on Mesa, which can be held to ES 2.0: `cargo run --release --example forward_bench`.

use anyhow::{Result, ensure};
use std::process::Command;
use std::time::Instant;
use tercet::glam::camera::rh::proj::directx;
use tercet::glam::{Mat3, Mat4, Vec3, Vec4, vec3};
use tercet::*;
use tercet_examples::cube::Cube;
use tercet_examples::wgsl::{skybox, textured};

const SIZE: [u32; 2] = [1280, 720];
const EDGE: u32 = 512;
const FRAMES: usize = 15;

type Variable = (&'static str, &'static str);

/// Each one's name, its backend, and what is in its environment.
const DEVICES: [(&str, &str, &[Variable]); 3] = [
    ("gles3", "gles3", &[]),
    ("ES 2.0", "gles2", &[ONLY_ES2]),
    ("ES 2.0, as on GC2000", "gles2", &[ONLY_ES2, ("TERCET_DRIVER", "-GL_EXT_sRGB,-GL_OES_texture_half_float")]),
];
const ONLY_ES2: Variable = ("MESA_GLES_VERSION_OVERRIDE", "2.0");

fn main() -> Result<()> {
    // Mesa reads its version once, so each device needs a process of its own.
    if let Some(levels) = std::env::args().nth(1) {
        println!("{}", median_frame(levels.parse()?)?);
        return Ok(());
    }
    for levels in [1, EDGE.ilog2() + 1] {
        let mut first = None;
        for (name, backend, environment) in DEVICES {
            let mut child = Command::new(std::env::current_exe()?);
            child.arg(levels.to_string()).env("TERCET_BACKEND", backend).envs(environment.iter().copied());
            let output = child.output()?;
            ensure!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
            let milliseconds: f64 = String::from_utf8_lossy(&output.stdout).trim().parse()?;
            let ratio = milliseconds / *first.get_or_insert(milliseconds);
            println!("skybox levels {levels:>2}, {name:<24} {milliseconds:7.2} ms {ratio:5.2}");
        }
    }
    Ok(())
}

fn noise(device: &mut Device, desc: TextureDesc) -> Result<Texture> {
    let count: u32 = desc.size.iter().product();
    let texels: Vec<u8> = (0..count).flat_map(|at| at.wrapping_mul(2_654_435_761).to_le_bytes()).collect();
    Ok(device.create_texture_with(desc, &texels)?)
}

/// In milliseconds.
fn median_frame(sky_levels: u32) -> Result<f64> {
    let device = &mut tercet::open(DeviceDesc::new())?;
    let [width, height] = SIZE;
    let color = device.create_texture(TextureDesc::new("color", Format::Rgba8Srgb, width, height).target())?;
    let depth = device.create_texture(TextureDesc::new("depth", Format::Depth24, width, height).target_only())?;
    let srgb = |label: &'static str| TextureDesc::new(label, Format::Rgba8Srgb, EDGE, EDGE);
    let albedo = noise(device, srgb("albedo").mipmaps())?.into();
    let sky = noise(device, srgb("sky").cube().levels(sky_levels))?.into();
    let sampler = device.create_sampler(SamplerDesc::new("trilinear", Filter::Linear).wrap(Wrap::Repeat))?;
    let surface = device.create_group(textured::Group0 { albedo, albedo_sampler: sampler }.desc())?;
    let backdrop = device.create_group(skybox::Group0 { sky, sky_sampler: sampler }.desc())?;
    let pipeline = |shader| {
        let depth = DepthState::new(Format::Depth24).compare(Compare::LessEqual);
        PipelineDesc::new(shader).target(Format::Rgba8Srgb).depth(depth).cull(Cull::Back)
    };
    let solid = device.create_pipeline(pipeline(textured::shader()))?;
    let behind = device.create_pipeline(pipeline(skybox::shader()))?;
    let cube = Cube::new(device)?;

    let aspect = width as f32 / height as f32;
    let projection = directx::perspective(90f32.to_radians(), aspect, 0.1, 100.0);
    let mut times = Vec::new();
    for frame in 0..FRAMES {
        let start = Instant::now();
        let mut pass = device.pass(PassDesc::new("forward").color(color).depth(depth))?;
        pass.set_pipeline(solid);
        pass.set_group(0, surface);
        for index in 0..32 {
            let turn = Mat3::from_axis_angle(Vec3::ONE.normalize(), 0.1 * (frame + index) as f32);
            let place = vec3((index % 8) as f32 - 3.5, (index / 8) as f32 - 1.5, -2.6) * 4.0;
            let to_clip = projection * Mat4::from_translation(place) * Mat4::from_mat3(turn);
            pass.set_uniforms(&textured::Object { to_clip, normal_to_world: turn, tint: Vec4::ONE });
            cube.draw(&mut pass, 1);
        }
        pass.set_pipeline(behind);
        pass.set_group(0, backdrop);
        let to_direction = Mat3::from_rotation_y(0.7) * Mat3::from_diagonal(vec3(aspect, 1.0, 1.0));
        pass.set_uniforms(&skybox::View { to_direction });
        pass.draw(0..3);
        device.submit([pass])?;
        device.finish()?;
        times.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[FRAMES / 2])
}
