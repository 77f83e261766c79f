//! Materials as a program meets them: generated Rust, layouts, slots, assets and hot reload.

mod assets;
mod generated;
mod hot_reload;
mod identity;
mod layouts;
mod names;
mod pointers;
mod random_struct;

use anyhow::Result;
use tercet::{Color, Device, Format, Pass, PassDesc, Pipeline, PipelineDesc, Shader, TextureDesc};

const FORMAT: Format = Format::Rgba8Unorm;

fn pipeline(device: &mut Device, shader: Shader) -> Result<Pipeline> {
    Ok(device.create_pipeline(PipelineDesc::new(shader).target(FORMAT))?)
}

/// The pixels of a target that is one row high, after `record`.
fn draw_row(device: &mut Device, width: u32, record: impl FnOnce(&mut Pass)) -> Result<Vec<[u8; 4]>> {
    let target = device.create_texture(TextureDesc::new("row", FORMAT, width, 1).target())?;
    let mut pass = device.pass(PassDesc::new("row").color(target).clear(Color::BLACK))?;
    record(&mut pass);
    device.submit([pass])?;
    Ok(device.read_texture(target)?.as_chunks().0.to_vec())
}

/// The one pixel that a pipeline without vertex inputs draws.
fn draw_pixel(device: &mut Device, pipeline: Pipeline, set_inputs: impl FnOnce(&mut Pass)) -> Result<[u8; 4]> {
    let record = |pass: &mut Pass| {
        pass.set_pipeline(pipeline);
        set_inputs(pass);
        pass.draw(0..3);
    };
    Ok(draw_row(device, 1, record)?[0])
}
