//! A turning triangle that fills the screen, on Linux with no X or Wayland: `cargo run --example kiosk`.
//!
//! Run it from a text console or over SSH. Your own program needs tercet's `kms` feature.

use anyhow::Result;

#[cfg(target_os = "linux")]
mod wgsl {
    tercet::include_shaders!();
}

#[cfg(target_os = "linux")]
fn main() -> Result<()> {
    use std::time::{Duration, Instant};
    use tercet::glam::{Vec3, vec2};
    use tercet::{Color, DeviceDesc, PassDesc, PipelineDesc, Rect, Screen, ScreenDesc};
    use wgsl::flat;

    let screen = Screen::open(ScreenDesc::new())?;
    let mut device = tercet::open(DeviceDesc::new().window(screen.window()))?;
    let [width, height] = screen.size();
    println!("{width}x{height} at {} Hz on {}, for ten seconds", screen.refresh_rate(), screen.connector());

    let pipeline = device.create_pipeline(PipelineDesc::new(flat::shader()).target(device.window_format()))?;
    let corners = device.create_vertices(
        "corners",
        &[
            flat::Vertex { position: vec2(0.0, 0.7), color: Vec3::X },
            flat::Vertex { position: vec2(-0.6, -0.35), color: Vec3::Y },
            flat::Vertex { position: vec2(0.6, -0.35), color: Vec3::Z },
        ],
    )?;
    let side = width.min(height);
    let square = Rect::new((width - side) / 2, (height - side) / 2, side, side);

    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(10) {
        let mut pass = device.pass(PassDesc::window().clear(Color::BLACK))?;
        pass.set_viewport(square);
        pass.set_pipeline(pipeline);
        pass.set_vertices(0, corners);
        pass.set_uniforms(&flat::Draw { angle: start.elapsed().as_secs_f32() });
        pass.draw(0..3);
        // This keeps to the screen's refresh.
        device.submit([pass])?;
    }
    // Dropping the device brings the console back.
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn main() -> Result<()> {
    anyhow::bail!("only Linux has KMS; the `triangle` example opens a window")
}
