//! Draws a triangle through Tercet, and prints the pixel in the middle.

use tercet::{DeviceDesc, Format, PassDesc, PipelineDesc, TextureDesc};

tercet::include_shaders!();

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut device = tercet::open(DeviceDesc::new())?;
    let target = device.create_texture(TextureDesc::new("picture", Format::Rgba8Unorm, 64, 64).target())?;
    let pipeline = device.create_pipeline(PipelineDesc::new(triangle::shader()).target(Format::Rgba8Unorm))?;
    let mut pass = device.pass(PassDesc::new("triangle").color(target))?;
    pass.set_pipeline(pipeline);
    pass.draw(0..3);
    device.submit([pass])?;
    println!("{:?}", &device.read_texture(target)?[4 * (32 * 64 + 32)..][..4]);
    Ok(())
}
