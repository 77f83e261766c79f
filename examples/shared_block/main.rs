//! A pool of oil whose parameters live in the spare slots of an engine's fixed per-object block.
//!
//! `cargo run --example shared_block [PNG]` prints where they are, and saves a picture.

use tercet::glam::camera::rh::{proj::directx, view};
use tercet::glam::{Mat4, Vec2, Vec3, vec2, vec3, vec4};
use tercet::{Color, Device, DeviceDesc, Format, PassDesc, PipelineDesc, Texture, TextureDesc, Topology};
use wgsl::oil_pool::{self, Frame, Object, Oil, Vertex};

pub mod wgsl {
    tercet::include_shaders!("shared_block");
}

const FORMAT: Format = Format::Rgba8Srgb;

pub fn draw(device: &mut Device, size: u32, oil: &Oil) -> Result<Texture, tercet::Error> {
    let target = device.create_texture(TextureDesc::new("picture", FORMAT, size, size).target())?;
    let desc = PipelineDesc::new(oil_pool::shader()).topology(Topology::TriangleStrip).target(FORMAT);
    let pipeline = device.create_pipeline(desc)?;
    let floor = device.create_vertices("floor", &[Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|uv| Vertex { uv }))?;

    let eye = vec3(0.0, 1.9, 1.7);
    let view_projection = directx::perspective(0.8, 1.0, 0.1, 10.0) * view::look_at_mat4(eye, Vec3::ZERO, Vec3::Y);
    let object = Object {
        model: Mat4::from_scale(Vec3::splat(2.0)),
        base_color: vec4(0.035, 0.028, 0.022, 1.0),
        uv_scale: vec2(8.0, 8.0),
        ..Object::default()
    };

    let mut pass = device.pass(PassDesc::new("pool").color(target).clear(Color::BLACK))?;
    pass.set_pipeline(pipeline);
    pass.set_vertices(0, floor);
    pass.set_uniforms(&Frame { view_projection, eye, ..Frame::default() });
    // One call writes both, so the block's own values cannot overwrite the oil's.
    pass.set_uniforms(&oil_pool::pack_object(&object, oil));
    pass.draw(0..4);
    device.submit([pass])?;
    Ok(target)
}

fn main() -> anyhow::Result<()> {
    for (name, offsets) in Oil::SLOTS {
        println!("{name} is at bytes {offsets:?} of `object`");
    }
    let (mut device, size) = (tercet::open(DeviceDesc::new())?, 512);
    let picture = draw(&mut device, size, &Oil::default())?;
    let path = std::env::args_os().nth(1).unwrap_or("shared_block.png".into());
    image::save_buffer(&path, &device.read_texture(picture)?, size, size, image::ColorType::Rgba8)?;
    println!("{} drew {}", device.caps().backend(), path.display());
    Ok(())
}
