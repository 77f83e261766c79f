//! Recording draws.

use super::list::{narrow_bytes, narrow_index};
use super::{Call, ColdCall, CommandList, binding_methods};
use crate::error::CallSite;
use crate::{Buffer, BufferRange, Color, Pipeline, Rect, Viewport};
use std::ops::Range;

/// Draws to one set of targets.
///
/// It borrows nothing and is `Send`. No method fails: [`Device::submit`](crate::Device::submit) reports the first
/// mistake, with the line that made it. Setting what is already set costs the driver nothing.
#[must_use = "nothing is drawn until it is submitted"]
pub struct Pass {
    pub(crate) list: Box<CommandList>,
    pub(crate) opened_at: CallSite,
    pub(crate) size: [u32; 2],
}

impl Pass {
    /// The width and height of its targets.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Sets the shaders and fixed state. Groups, uniforms and buffers stay as they are.
    #[inline]
    #[track_caller]
    pub fn set_pipeline(&mut self, pipeline: Pipeline) {
        self.list.push(Call::SetPipeline(pipeline));
    }

    binding_methods!();

    /// Sets a vertex stream to a buffer, or to a range that starts at a multiple of 4.
    #[inline]
    #[track_caller]
    pub fn set_vertices(&mut self, stream: u32, vertices: impl Into<BufferRange>) {
        let BufferRange { buffer, offset, end } = vertices.into();
        if let Some(end) = end {
            self.list.push(Call::VerticesEnd(narrow_bytes(end)));
        }
        self.list.push(Call::SetVertices { stream: narrow_index(stream), buffer, offset: narrow_bytes(offset) });
    }

    /// Sets the buffer that indexed draws read.
    #[inline]
    #[track_caller]
    pub fn set_indices(&mut self, indices: Buffer) {
        self.list.push(Call::SetIndices(indices));
    }

    /// Sets where clip space lands: a [`Rect`] or a [`Viewport`] inside the target.
    #[track_caller]
    pub fn set_viewport(&mut self, viewport: impl Into<Viewport>) {
        self.list.push_cold(ColdCall::SetViewport(viewport.into()));
    }

    /// Draws only inside `rect`. Any part of it outside the target is ignored.
    #[inline]
    #[track_caller]
    pub fn set_scissor(&mut self, rect: Rect) {
        self.list.push(Call::SetScissor(rect.into()));
    }

    /// Sets the value that stencil tests compare with and `Replace` writes.
    #[track_caller]
    pub fn set_stencil_reference(&mut self, reference: u8) {
        self.list.push_cold(ColdCall::SetStencilReference(reference));
    }

    /// Sets the colour of [`BlendFactor::Constant`](crate::BlendFactor::Constant), each number from 0 to 1.
    #[track_caller]
    pub fn set_blend_constant(&mut self, color: Color) {
        self.list.push_cold(ColdCall::SetBlendConstant(color));
    }

    /// Draws these vertices.
    #[inline]
    #[track_caller]
    pub fn draw(&mut self, vertices: Range<u32>) {
        self.draw_instanced(vertices, 0..1);
    }

    /// Draws these vertices once for each instance.
    #[inline]
    #[track_caller]
    pub fn draw_instanced(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.list.draw(false, vertices, 0, instances);
    }

    /// Draws the vertices that these indices name.
    #[inline]
    #[track_caller]
    pub fn draw_indexed(&mut self, indices: Range<u32>) {
        self.draw_indexed_instanced(indices, 0, 0..1);
    }

    /// Draws the vertices that these indices name, `base_vertex` added to each, once for each instance.
    #[inline]
    #[track_caller]
    pub fn draw_indexed_instanced(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.list.draw(true, indices, base_vertex, instances);
    }

    /// Makes `count` draws, each from four `u32`s: vertex count, instance count, first vertex, first instance.
    #[track_caller]
    pub fn draw_indirect(&mut self, arguments: impl Into<BufferRange>, count: u32) {
        self.indirect(arguments.into(), count, false);
    }

    /// Makes `count` draws, each from five words: index count, instance count, first index, base vertex, first instance.
    #[track_caller]
    pub fn draw_indexed_indirect(&mut self, arguments: impl Into<BufferRange>, count: u32) {
        self.indirect(arguments.into(), count, true);
    }

    #[track_caller]
    fn indirect(&mut self, arguments: BufferRange, count: u32, indexed: bool) {
        if count > 0 {
            let immediates = self.list.immediates_offset;
            self.list.push_cold(ColdCall::DrawIndirect { arguments, count, indexed, immediates });
        }
    }
}
