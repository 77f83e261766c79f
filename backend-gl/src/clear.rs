//! Clears the bound framebuffer's attachments, in the open area.

use crate::gpu::Gpu;
use crate::image::Picture;
use crate::raster::{Output, Raster};
use glow::{self as gl, HasContext};
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{Compare, FormatKind, MAX_COLOR_TARGETS, StencilFace, StencilOp, StencilState, Workaround};

impl Gpu {
    /// Clears one colour attachment. ES 2 clears them all.
    pub fn clear_color(&mut self, index: usize, picture: &Picture, color: [f32; 4]) -> BackendResult {
        let storage = &picture.image.storage;
        let color = storage.clear_value(color);
        if self.has.v3() {
            let (raw, index) = (&self.gl.raw, index as u32);
            // SAFETY: GL reads four numbers.
            unsafe {
                match storage.format.kind() {
                    FormatKind::Uint => raw.clear_buffer_u32_slice(gl::COLOR, index, &color.map(|value| value as u32)),
                    FormatKind::Sint => raw.clear_buffer_i32_slice(gl::COLOR, index, &color.map(|value| value as i32)),
                    _ => raw.clear_buffer_f32_slice(gl::COLOR, index, &color),
                }
            }
        } else if self.has.needs(Workaround::ClearByDrawing) {
            self.fill(color)?;
        } else {
            self.gl.clear_color(color[0], color[1], color[2], color[3]);
            self.gl.clear(gl::COLOR_BUFFER_BIT);
        }
        Ok(())
    }

    pub fn clear_depth(&mut self, depth: Option<f32>, stencil: Option<u8>) -> BackendResult {
        if depth.is_none() && stencil.is_none() {
            return Ok(());
        }
        if self.has.needs(Workaround::ClearByDrawing) {
            return self.draw_depth(depth, stencil);
        }
        let mut mask = 0;
        if let Some(depth) = depth {
            self.gl.clear_depth(depth.into());
            mask |= gl::DEPTH_BUFFER_BIT;
        }
        if let Some(stencil) = stencil {
            self.gl.clear_stencil(stencil.into());
            mask |= gl::STENCIL_BUFFER_BIT;
        }
        self.gl.clear(mask);
        Ok(())
    }

    fn draw_depth(&mut self, depth: Option<f32>, stencil: Option<u8>) -> BackendResult {
        let replace = StencilFace::new(Compare::Always).pass(StencilOp::Replace);
        self.set_raster(&Raster {
            depth_test: depth.map(|_| Compare::Always),
            stencil: stencil.map(|_| StencilState::new(replace)),
            outputs: [Output { blend: None, mask: [false; 4] }; MAX_COLOR_TARGETS],
            ..Raster::OPEN
        });
        self.set_stencil_reference(stencil.unwrap_or(0));
        // Every depth then lands on the one value.
        self.set_depth_range([depth.unwrap_or(0.0); 2]);
        self.fill([0.0; 4])
    }
}
