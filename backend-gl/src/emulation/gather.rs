//! Primitives whose vertices lie further apart than 16-bit indices reach, where there are no wider ones. The draw's
//! vertices are copied out in order, and drawn without indices.

use crate::api::{Gl, MAX_ATTRIBUTES, MAX_BUFFER_SIZE, Pointer, PointerLayout};
use tercet_renderer_core::backend::{BackendError, BackendResult};

/// Four floats.
const VALUE_SIZE: usize = 16;
const MAX_VALUES: usize = MAX_BUFFER_SIZE / VALUE_SIZE;
/// A draw of so many indices passes [`check`] with any pipeline. Each index of a strip becomes three vertices.
pub(crate) const ALWAYS_FITS: u32 = (MAX_VALUES / MAX_ATTRIBUTES / 3) as u32;

pub(crate) fn most_vertices(attributes: usize) -> usize {
    MAX_VALUES / attributes.max(1)
}

pub(crate) fn check(attributes: usize, vertices: usize) -> BackendResult {
    let most = most_vertices(attributes);
    if vertices <= most {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "without 32-bit indices the draw's {vertices} vertices must be copied out, and the most is {most}; split the \
         draw"
    )))
}

#[derive(Default)]
pub(crate) struct GatheredVertices(Option<glow::Buffer>);

impl GatheredVertices {
    /// Points the first `attributes` at copies of the listed vertices. `fetch` gives one attribute of one vertex.
    pub fn set_pointers(
        &mut self,
        gl: &mut Gl,
        staging: &mut Vec<f32>,
        attributes: usize,
        vertices: &[u32],
        fetch: impl Fn(usize, u32) -> [f32; 4],
    ) -> BackendResult {
        staging.clear();
        for attribute in 0..attributes {
            staging.extend(vertices.iter().flat_map(|&vertex| fetch(attribute, vertex)));
        }
        let buffer = gl.calls.get_or_create_buffer(&mut self.0)?;
        gl.bindings.fill_vertex_buffer(buffer, staging, glow::STREAM_DRAW);
        gl.errors.check_unless_web()?;
        for attribute in 0..attributes {
            let offset = (attribute * vertices.len() * VALUE_SIZE) as u32;
            let pointer = Pointer { buffer, offset, layout: PointerLayout::floats(4, false) };
            gl.bindings.set_pointer(attribute as u32, pointer);
        }
        Ok(())
    }
}
