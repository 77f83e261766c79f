//! The fixed-function state, set by difference from what the context has.

use crate::convert;
use crate::gpu::Gpu;
use glow as gl;
use tercet_renderer_core::{Blend, Compare, Cull, MAX_COLOR_TARGETS, Rect, StencilState, Viewport, Winding};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Output {
    pub blend: Option<Blend>,
    pub mask: [bool; 4],
}

/// The part that a pipeline decides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Raster {
    pub cull: Cull,
    pub front_face: Winding,
    pub depth_test: Option<Compare>,
    pub depth_write: bool,
    /// Slope, units and clamp.
    pub bias: [f32; 3],
    pub stencil: Option<StencilState>,
    pub alpha_to_coverage: bool,
    /// All equal, unless the context has independent blending.
    pub outputs: [Output; MAX_COLOR_TARGETS],
}

impl Raster {
    /// Nothing is tested and all is written, as clears and copies need. It is also how GL starts.
    pub const OPEN: Self = Self {
        cull: Cull::None,
        front_face: Winding::Clockwise,
        depth_test: None,
        depth_write: true,
        bias: [0.0; 3],
        stencil: None,
        alpha_to_coverage: false,
        outputs: [Output { blend: None, mask: [true; 4] }; MAX_COLOR_TARGETS],
    };
}

pub(crate) struct Fixed {
    raster: Raster,
    stencil_reference: u8,
    blend_constant: [f32; 4],
    viewport: Option<Rect>,
    depth_range: [f32; 2],
    scissor: Option<Rect>,
}

impl Default for Fixed {
    fn default() -> Self {
        let (viewport, scissor) = (None, None);
        Self {
            raster: Raster::OPEN,
            stencil_reference: 0,
            blend_constant: [0.0; 4],
            viewport,
            depth_range: [0.0, 1.0],
            scissor,
        }
    }
}

impl Gpu {
    pub fn set_raster(&mut self, new: &Raster) {
        let old = std::mem::replace(&mut self.fixed.raster, *new);
        let api = &self.gl;
        if new.cull != old.cull {
            api.switch(gl::CULL_FACE, new.cull != Cull::None);
            api.cull_face(if new.cull == Cull::Front { gl::FRONT } else { gl::BACK });
        }
        if new.front_face != old.front_face {
            // Vertex shaders negate y, which turns every triangle over.
            api.front_face(if new.front_face == Winding::CounterClockwise { gl::CW } else { gl::CCW });
        }
        if new.depth_test != old.depth_test {
            api.switch(gl::DEPTH_TEST, new.depth_test.is_some());
            new.depth_test.inspect(|&test| api.depth_func(convert::compare(test)));
        }
        if new.depth_write != old.depth_write {
            api.depth_mask(new.depth_write);
        }
        if new.bias != old.bias {
            let [slope, units, clamp] = new.bias;
            api.switch(gl::POLYGON_OFFSET_FILL, slope != 0.0 || units != 0.0);
            if clamp == 0.0 { api.polygon_offset(slope, units) } else { api.polygon_offset_clamp(slope, units, clamp) }
        }
        if new.alpha_to_coverage != old.alpha_to_coverage {
            api.switch(gl::SAMPLE_ALPHA_TO_COVERAGE, new.alpha_to_coverage);
        }
        if new.stencil != old.stencil {
            api.switch(gl::STENCIL_TEST, new.stencil.is_some());
            api.stencil_mask(new.stencil.map_or(0xff, |stencil| stencil.write_mask.into()));
            self.send_stencil();
        }
        if new.outputs != old.outputs {
            self.send_outputs(&new.outputs);
        }
    }

    fn send_stencil(&self) {
        let Some(stencil) = self.fixed.raster.stencil else { return };
        for (side, face) in [(gl::FRONT, stencil.front), (gl::BACK, stencil.back)] {
            let reference = self.fixed.stencil_reference.into();
            self.gl.stencil_func_separate(side, convert::compare(face.compare), reference, stencil.read_mask.into());
            let [fail, depth_fail, pass] = [face.fail, face.depth_fail, face.pass].map(convert::stencil_op);
            self.gl.stencil_op_separate(side, fail, depth_fail, pass);
        }
    }

    /// Sets all targets like the first, then those that differ.
    fn send_outputs(&self, outputs: &[Output]) {
        let api = &self.gl;
        for (output, target) in outputs.iter().zip(0..).filter(|&(output, target)| target == 0 || *output != outputs[0])
        {
            let [red, green, blue, alpha] = output.mask;
            if target == 0 {
                api.color_mask(red, green, blue, alpha);
                api.switch(gl::BLEND, output.blend.is_some());
            } else {
                api.color_mask_draw_buffer(target, red, green, blue, alpha);
                if output.blend.is_some() {
                    api.enable_draw_buffer(gl::BLEND, target);
                } else {
                    api.disable_draw_buffer(gl::BLEND, target);
                }
            }
            let Some(Blend { color, alpha }) = output.blend else { continue };
            let [src, dst, src_alpha, dst_alpha] =
                [color.src, color.dst, alpha.src, alpha.dst].map(convert::blend_factor);
            let [op, op_alpha] = [color.op, alpha.op].map(convert::blend_op);
            if target == 0 {
                api.blend_func_separate(src, dst, src_alpha, dst_alpha);
                api.blend_equation_separate(op, op_alpha);
            } else {
                api.blend_func_separate_draw_buffer(target, src, dst, src_alpha, dst_alpha);
                api.blend_equation_separate_draw_buffer(target, op, op_alpha);
            }
        }
    }

    pub fn set_stencil_reference(&mut self, reference: u8) {
        if std::mem::replace(&mut self.fixed.stencil_reference, reference) != reference {
            self.send_stencil();
        }
    }

    pub fn set_blend_constant(&mut self, color: [f32; 4]) {
        if std::mem::replace(&mut self.fixed.blend_constant, color) != color {
            self.gl.blend_color(color[0], color[1], color[2], color[3]);
        }
    }

    pub fn set_viewport(&mut self, Viewport { rect, depth, .. }: Viewport) {
        if self.fixed.viewport.replace(rect) != Some(rect) {
            self.gl.viewport(rect.x as i32, rect.y as i32, rect.width as i32, rect.height as i32);
        }
        self.set_depth_range(depth);
    }

    pub fn set_depth_range(&mut self, depth: [f32; 2]) {
        if std::mem::replace(&mut self.fixed.depth_range, depth) != depth {
            self.gl.depth_range(depth[0].into(), depth[1].into());
        }
    }

    /// The scissor test is always on.
    #[inline]
    pub fn set_scissor(&mut self, rect: Rect) {
        if self.fixed.scissor.replace(rect) != Some(rect) {
            self.gl.scissor(rect.x as i32, rect.y as i32, rect.width as i32, rect.height as i32);
        }
    }

    /// Has the next scissor sent to the driver, even if it is the same.
    pub fn forget_scissor(&mut self) {
        self.fixed.scissor = None;
    }

    /// Lets the next clear, blit or draw reach all of `rect` and nothing else.
    pub fn open_area(&mut self, rect: Rect) {
        self.set_raster(&Raster::OPEN);
        self.set_viewport(rect.into());
        self.set_scissor(rect);
    }
}
