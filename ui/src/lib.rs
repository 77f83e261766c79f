//! [egui] on any Tercet backend, OpenGL ES 2 included, and a panel made from a material's annotations.
//!
//! ```
//! use tercet::{DeviceDesc, Format, PassDesc, TextureDesc};
//!
//! let mut device = tercet::open(DeviceDesc::new())?;
//! let target = device.create_texture(TextureDesc::new("picture", Format::Rgba8Unorm, 200, 100).target())?;
//! let mut painter = tercet_ui::Painter::new(&mut device, Format::Rgba8Unorm)?;
//! let context = egui::Context::default();
//!
//! let mut output = context.run_ui(egui::RawInput::default(), |ui| _ = ui.label("Hello"));
//! let mut pass = device.pass(PassDesc::new("ui").color(target))?;
//! painter.paint(&mut device, &mut pass, &context, &mut output)?;
//! device.submit([pass])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod painter;
mod panel;

#[allow(dead_code, reason = "the painter uses only part of what is generated")]
mod wgsl {
    tercet::include_shaders!();
}

pub use egui;
pub use painter::Painter;
pub use panel::parameter_panel;
