//! The fixed-function state, set by difference from what the context has.

use super::calls::Calls;
use super::convert;
use glow as gl;
use std::rc::Rc;
use tercet_renderer_core::{Blend, Compare, Cull, MAX_COLOR_TARGETS, Rect, StencilState, Viewport, Winding};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Output {
    pub blend: Option<Blend>,
    pub mask: [bool; 4],
}

/// The part that a pipeline decides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct RasterState {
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

impl RasterState {
    /// Nothing is tested and all is written, as clears and copies need. It is also how GL starts.
    pub const WRITE_ALL: Self = Self {
        cull: Cull::None,
        front_face: Winding::Clockwise,
        depth_test: None,
        depth_write: true,
        bias: [0.0; 3],
        stencil: None,
        alpha_to_coverage: false,
        outputs: [Output { blend: None, mask: [true; 4] }; MAX_COLOR_TARGETS],
    };

    /// The same for triangles that have been turned over.
    pub fn mirrored(self) -> Self {
        let is_clockwise = self.front_face == Winding::Clockwise;
        Self { front_face: if is_clockwise { Winding::CounterClockwise } else { Winding::Clockwise }, ..self }
    }

    /// As [`WRITE_ALL`](Self::WRITE_ALL), but only these channels of the colour are written.
    pub fn with_write_mask(mask: [bool; 4]) -> Self {
        Self { outputs: [Output { blend: None, mask }; MAX_COLOR_TARGETS], ..Self::WRITE_ALL }
    }
}

pub(crate) struct RasterCache {
    calls: Rc<Calls>,
    state: RasterState,
    stencil_reference: u8,
    blend_constant: [f32; 4],
    viewport: Option<Rect>,
    depth_range: [f32; 2],
    scissor: Option<Rect>,
}

impl RasterCache {
    pub fn new(calls: Rc<Calls>) -> Self {
        Self {
            calls,
            state: RasterState::WRITE_ALL,
            stencil_reference: 0,
            blend_constant: [0.0; 4],
            viewport: None,
            depth_range: [0.0, 1.0],
            scissor: None,
        }
    }

    pub fn set_state(&mut self, new: &RasterState) {
        let old = std::mem::replace(&mut self.state, *new);
        let calls = &self.calls;
        if new.cull != old.cull {
            calls.set_enabled(gl::CULL_FACE, new.cull != Cull::None);
            calls.cull_face(if new.cull == Cull::Front { gl::FRONT } else { gl::BACK });
        }
        if new.front_face != old.front_face {
            // Vertex shaders negate y, which turns every triangle over.
            calls.front_face(if new.front_face == Winding::CounterClockwise { gl::CW } else { gl::CCW });
        }
        if new.depth_test != old.depth_test {
            calls.set_enabled(gl::DEPTH_TEST, new.depth_test.is_some());
            if let Some(test) = new.depth_test {
                calls.depth_func(convert::compare(test));
            }
        }
        if new.depth_write != old.depth_write {
            calls.depth_mask(new.depth_write);
        }
        if new.bias != old.bias {
            let [slope, units, clamp] = new.bias;
            calls.set_enabled(gl::POLYGON_OFFSET_FILL, slope != 0.0 || units != 0.0);
            if clamp == 0.0 {
                calls.polygon_offset(slope, units)
            } else {
                calls.polygon_offset_clamp(slope, units, clamp)
            }
        }
        if new.alpha_to_coverage != old.alpha_to_coverage {
            calls.set_enabled(gl::SAMPLE_ALPHA_TO_COVERAGE, new.alpha_to_coverage);
        }
        if new.stencil != old.stencil {
            calls.set_enabled(gl::STENCIL_TEST, new.stencil.is_some());
            calls.stencil_mask(new.stencil.map_or(0xff, |stencil| stencil.write_mask.into()));
            self.send_stencil();
        }
        if new.outputs != old.outputs {
            self.send_outputs(&new.outputs);
        }
    }

    fn send_stencil(&self) {
        let Some(stencil) = self.state.stencil else { return };
        for (side, face) in [(gl::FRONT, stencil.front), (gl::BACK, stencil.back)] {
            let reference = self.stencil_reference.into();
            self.calls.stencil_func_separate(side, convert::compare(face.compare), reference, stencil.read_mask.into());
            let [fail, depth_fail, pass] = [face.fail, face.depth_fail, face.pass].map(convert::stencil_op);
            self.calls.stencil_op_separate(side, fail, depth_fail, pass);
        }
    }

    /// Sets all targets like the first, then those that differ.
    fn send_outputs(&self, outputs: &[Output]) {
        let calls = &self.calls;
        for (output, target) in outputs.iter().zip(0..) {
            if target > 0 && *output == outputs[0] {
                continue;
            }
            let [red, green, blue, alpha] = output.mask;
            if target == 0 {
                calls.color_mask(red, green, blue, alpha);
                calls.set_enabled(gl::BLEND, output.blend.is_some());
            } else {
                calls.color_mask_draw_buffer(target, red, green, blue, alpha);
                if output.blend.is_some() {
                    calls.enable_draw_buffer(gl::BLEND, target);
                } else {
                    calls.disable_draw_buffer(gl::BLEND, target);
                }
            }
            let Some(Blend { color, alpha }) = output.blend else { continue };
            let [src, dst, src_alpha, dst_alpha] =
                [color.src, color.dst, alpha.src, alpha.dst].map(convert::blend_factor);
            let [op, op_alpha] = [color.op, alpha.op].map(convert::blend_op);
            if target == 0 {
                calls.blend_func_separate(src, dst, src_alpha, dst_alpha);
                calls.blend_equation_separate(op, op_alpha);
            } else {
                calls.blend_func_separate_draw_buffer(target, src, dst, src_alpha, dst_alpha);
                calls.blend_equation_separate_draw_buffer(target, op, op_alpha);
            }
        }
    }

    pub fn set_stencil_reference(&mut self, reference: u8) {
        if std::mem::replace(&mut self.stencil_reference, reference) != reference {
            self.send_stencil();
        }
    }

    pub fn set_blend_constant(&mut self, color: [f32; 4]) {
        if std::mem::replace(&mut self.blend_constant, color) != color {
            self.calls.blend_color(color[0], color[1], color[2], color[3]);
        }
    }

    pub fn set_viewport(&mut self, Viewport { rect, depth, .. }: Viewport) {
        if self.viewport.replace(rect) != Some(rect) {
            self.calls.viewport(rect.x as i32, rect.y as i32, rect.width as i32, rect.height as i32);
        }
        self.set_depth_range(depth);
    }

    pub fn set_depth_range(&mut self, depth: [f32; 2]) {
        if std::mem::replace(&mut self.depth_range, depth) != depth {
            self.calls.depth_range(depth[0].into(), depth[1].into());
        }
    }

    /// The scissor test is always on.
    #[inline]
    pub fn set_scissor(&mut self, rect: Rect) {
        if self.scissor.replace(rect) != Some(rect) {
            self.calls.scissor(rect.x as i32, rect.y as i32, rect.width as i32, rect.height as i32);
        }
    }

    /// Has the next scissor sent to the driver, even if it is the same.
    pub fn forget_scissor(&mut self) {
        self.scissor = None;
    }

    /// Lets the next clear, blit or draw reach all of `rect` and nothing else.
    pub fn reset_to(&mut self, rect: Rect) {
        self.set_state(&RasterState::WRITE_ALL);
        self.set_viewport(rect.into());
        self.set_scissor(rect);
    }
}
