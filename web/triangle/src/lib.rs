//! A triangle on WebGL 2 or 1, for `index.html`.

#![cfg(target_family = "wasm")]

mod canvas;

use canvas::Canvas;
use std::sync::Arc;
use tercet::glam::{Vec3, vec2};
use tercet::{Buffer, Color, Device, DeviceDesc, PassDesc, Pipeline, PipelineDesc, WindowDesc};
use wasm_bindgen::prelude::*;
use wgsl::plain;

mod wgsl {
    tercet::include_shaders!();
}

#[wasm_bindgen]
pub struct Triangle {
    device: Device,
    pipeline: Pipeline,
    corners: Buffer,
}

#[wasm_bindgen]
impl Triangle {
    pub async fn open() -> Result<Triangle, JsError> {
        let window = WindowDesc::new(Arc::new(Canvas(1)), 1, 1);
        let mut device = tercet::open_async(DeviceDesc::new().window(window)).await?;
        let pipeline = device.create_pipeline(PipelineDesc::new(plain::shader()).target(device.window_format()))?;
        let corners = device.create_vertices(
            "corners",
            &[
                plain::Vertex { position: vec2(0.0, 0.8), color: Vec3::X },
                plain::Vertex { position: vec2(-0.8, -0.8), color: Vec3::Y },
                plain::Vertex { position: vec2(0.8, -0.8), color: Vec3::Z },
            ],
        )?;
        Ok(Self { device, pipeline, corners })
    }

    /// The size is in physical pixels.
    pub fn draw(&mut self, width: u32, height: u32) -> Result<(), JsError> {
        self.device.resize_window(self.device.window()?, width, height)?;
        let mut pass = self.device.pass(PassDesc::window().clear(Color::BLACK))?;
        pass.set_pipeline(self.pipeline);
        pass.set_vertices(0, self.corners);
        pass.draw(0..3);
        Ok(self.device.submit([pass])?)
    }
}
