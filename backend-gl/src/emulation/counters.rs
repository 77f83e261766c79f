//! `vertex_index` and `instance_index`, which GLSL ES 100 lacks. They are attributes that read 0, 1, 2 and so on.

use super::primitives::Primitives;
use crate::api::Gl;
use crate::objects::IndexSummary;
use tercet_renderer_core::backend::{BackendError, BackendResult, host_memory};
use tercet_shader_types::glsl::SMALL_INTEGER_LIMIT;

/// Refuses a draw that has to count past what a float holds exactly.
pub(crate) fn check(end: u32) -> BackendResult {
    if end <= SMALL_INTEGER_LIMIT {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "ES 2 counts `vertex_index` and `instance_index` to {SMALL_INTEGER_LIMIT}, and a draw needs {end}; split the \
         draw"
    )))
}

pub(crate) fn check_vertices(Primitives { draw, indices, .. }: Primitives) -> BackendResult {
    let Some((buffer, format)) = indices else { return check(draw.first + draw.count) };
    let end = |summary: IndexSummary| (summary.highest + 1).saturating_add_signed(draw.base_vertex);
    // Nearly always the whole buffer passes, and the draw's own indices need no look.
    if end(buffer.index_summary(format)) <= SMALL_INTEGER_LIMIT {
        return Ok(());
    }
    check(end(IndexSummary::of(buffer.indices(format, draw.first..draw.first + draw.count))))
}

#[derive(Default)]
pub(crate) struct CounterBuffer {
    name: Option<glow::Buffer>,
    length: u32,
}

impl CounterBuffer {
    /// A buffer that counts to `end`, or else to the limit that draws are checked against.
    pub fn reaching(&mut self, gl: &mut Gl, end: u32) -> BackendResult<glow::Buffer> {
        let name = gl.calls.get_or_create_buffer(&mut self.name)?;
        let end = end.min(SMALL_INTEGER_LIMIT);
        if end > self.length {
            let length = end.next_power_of_two().max(1024);
            let numbers = host_memory::collect(length as usize, (0..length).map(|number| number as f32))?;
            self.length = length;
            gl.bindings.fill_vertex_buffer(name, &numbers, glow::STATIC_DRAW);
            gl.errors.check().inspect_err(|_| self.length = 0)?;
        }
        Ok(name)
    }
}
