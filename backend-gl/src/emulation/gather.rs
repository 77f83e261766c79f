//! Primitives whose vertices lie further apart than 16-bit indices reach, where there are no wider ones. The draw's
//! vertices are copied out in order, and drawn without indices.

use crate::api::{Gl, MAX_ATTRIBUTES, MAX_BUFFER_SIZE, Pointer, PointerLayout};
use tercet_renderer_core::backend::{BackendError, BackendResult};

/// Four floats.
const VALUE_SIZE: usize = 16;
const MAX_VALUES: usize = MAX_BUFFER_SIZE / VALUE_SIZE;
/// A draw of so many indices passes [`check`] with any pipeline. Each index of a strip becomes three vertices.
pub(crate) const ALWAYS_FITS: u32 = (MAX_VALUES / MAX_ATTRIBUTES / 3) as u32;

pub(crate) fn check(attributes: usize, vertices: usize) -> BackendResult {
    let most = MAX_VALUES / attributes.max(1);
    if vertices <= most {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "without 32-bit indices the draw's {vertices} vertices must be copied out, and the most is {most}; split the \
         draw"
    )))
}

/// Points the first attributes at `values`, which has one attribute of so many `vertices`, then the next.
pub(crate) fn set_pointers(gl: &mut Gl, buffer: glow::Buffer, values: &[f32], vertices: usize) -> BackendResult {
    gl.bindings.fill_vertex_buffer(buffer, values, glow::STREAM_DRAW);
    gl.errors.check_unless_web()?;
    for (offset, index) in (0..size_of_val(values) as u32).step_by(vertices * VALUE_SIZE).zip(0..) {
        gl.bindings.set_pointer(index, Pointer { buffer, offset, layout: PointerLayout::floats(4, false) });
    }
    Ok(())
}
