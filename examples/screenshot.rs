//! Draws a triangle with no window or display, and saves it: `cargo run --example screenshot [PNG]`.

use tercet::glam::{Vec3, vec2};
use tercet::{Color, DeviceDesc, Format, PassDesc, PipelineDesc, TextureDesc};
use wgsl::flat;

mod wgsl {
    tercet::include_shaders!();
}

const SIZE: u32 = 512;

fn main() -> anyhow::Result<()> {
    let mut device = tercet::open(DeviceDesc::new())?;
    let target = device.create_texture(TextureDesc::new("picture", Format::Rgba8Srgb, SIZE, SIZE).target())?;
    let pipeline = device.create_pipeline(PipelineDesc::new(flat::shader()).target(Format::Rgba8Srgb))?;
    let corners = [(vec2(0.0, 0.7), Vec3::X), (vec2(-0.7, -0.5), Vec3::Y), (vec2(0.7, -0.5), Vec3::Z)];
    let corners =
        device.create_vertices("corners", &corners.map(|(position, color)| flat::Vertex { position, color }))?;

    let mut pass = device.pass(PassDesc::new("triangle").color(target).clear(Color::BLACK))?;
    pass.set_pipeline(pipeline);
    pass.set_vertices(0, corners);
    pass.set_uniforms(&flat::Draw { angle: 0.0 });
    pass.draw(0..3);
    device.submit([pass])?;

    let path = std::env::args_os().nth(1).unwrap_or("screenshot.png".into());
    image::save_buffer(&path, &device.read_texture(target)?, SIZE, SIZE, image::ColorType::Rgba8)?;
    println!("{} drew {}", device.caps().backend(), path.display());
    Ok(())
}
