//! Vertex array objects, one for each combination of buffers that is drawn from.
//!
//! An array is kept under the buffer of its first stream, its owner, so that finding it again takes no hashing.

use super::buffer::Buffers;
use crate::api::{Gl, Pointer, PointerLayout};
use rustc_hash::FxHashMap;
use tercet_renderer_core::backend::{Handle, Table};
use tercet_renderer_core::{Buffer, MAX_STREAMS};

/// More combinations than this on one buffer are cheaper to set up each time than to search for.
const MAX_ARRAYS_PER_BUFFER: usize = 8;

/// The buffer and offset of each vertex stream.
pub(crate) type Streams = [Option<(Buffer, u32)>; MAX_STREAMS];

/// An attribute that GL reads straight from a stream.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct StreamAttribute {
    pub stream: usize,
    pub offset: u32,
    pub layout: PointerLayout,
}

/// All of a vertex array but its buffers.
pub(crate) struct ArrayLayout {
    /// Equal for equal attributes, so that pipelines can share vertex arrays.
    id: u32,
    /// The streams that the attributes read, each once.
    streams: Vec<usize>,
}

struct VertexArray {
    name: glow::VertexArray,
    layout: u32,
    indices: Option<Buffer>,
    /// Of the first stream.
    offset: u32,
    other_streams: Vec<(usize, Option<(Buffer, u32)>)>,
}

impl VertexArray {
    /// The buffers that it reads besides its owner.
    fn other_buffers(&self) -> impl Iterator<Item = Buffer> {
        let of_streams = self.other_streams.iter().filter_map(|&(_, source)| source);
        of_streams.map(|(buffer, _)| buffer).chain(self.indices)
    }
}

#[derive(Default)]
struct BufferUses {
    owned: Vec<VertexArray>,
    /// The owners of other arrays that read this buffer. They go by slot, so buffers that come and go add none.
    readers: FxHashMap<usize, Buffer>,
}

#[derive(Default)]
pub(crate) struct VertexArrays {
    uses: Table<Buffer, BufferUses>,
    /// The attributes of each layout, by its id.
    layouts: Vec<Vec<StreamAttribute>>,
}

impl VertexArrays {
    /// Each attribute's place in the list is its index in GL.
    pub fn layout(&mut self, attributes: Vec<StreamAttribute>) -> ArrayLayout {
        let mut streams = Vec::new();
        for attribute in &attributes {
            if !streams.contains(&attribute.stream) {
                streams.push(attribute.stream);
            }
        }
        let id = self.layouts.iter().position(|known| *known == attributes).unwrap_or_else(|| {
            self.layouts.push(attributes);
            self.layouts.len() - 1
        });
        ArrayLayout { id: id as u32, streams }
    }

    pub fn add_buffer(&mut self, buffer: Buffer) {
        self.uses.insert(buffer, BufferUses::default());
    }

    /// Deletes the arrays that read the buffer.
    pub fn remove_buffer(&mut self, gl: &mut Gl, buffer: Buffer) {
        let Some(BufferUses { owned: mut doomed, readers }) = self.uses.remove(buffer) else { return };
        let reads_it = |array: &mut VertexArray| array.other_buffers().any(|other| other == buffer);
        // A reader may be gone, and its slot taken by a buffer that owns no such array.
        for reader in readers.into_values() {
            if self.uses.get(reader).is_some() {
                doomed.extend(self.uses[reader].owned.extract_if(.., reads_it));
            }
        }
        for array in doomed {
            gl.bindings.delete_vertex_array(array.name);
        }
    }

    /// Binds a vertex array that reads these streams and indices. Gives false if there is to be none.
    #[inline]
    pub fn bind(
        &mut self,
        gl: &mut Gl,
        buffers: &Buffers,
        layout: &ArrayLayout,
        streams: &Streams,
        indices: Option<Buffer>,
    ) -> bool {
        let Some((owner, offset)) = layout.streams.first().and_then(|&first| streams[first]) else { return false };
        let owned = &self.uses[owner].owned;
        let fits = |array: &&VertexArray| {
            (array.layout, array.indices, array.offset) == (layout.id, indices, offset)
                && array.other_streams.iter().all(|&(stream, source)| streams[stream] == source)
        };
        if let Some(array) = owned.iter().find(fits) {
            gl.bindings.bind_vertex_array(Some(array.name));
            return true;
        }
        let has_room = gl.abilities.vertex_arrays() && owned.len() < MAX_ARRAYS_PER_BUFFER;
        has_room && self.create(gl, buffers, layout, streams, indices).is_some()
    }

    /// Leaves the new array bound.
    #[cold]
    fn create(
        &mut self,
        gl: &mut Gl,
        buffers: &Buffers,
        layout: &ArrayLayout,
        streams: &Streams,
        indices: Option<Buffer>,
    ) -> Option<()> {
        let (owner, offset) = streams[layout.streams[0]]?;
        let name = gl.calls.create_vertex_array().ok()?;
        gl.bindings.bind_vertex_array(Some(name));
        for (&StreamAttribute { stream, offset, layout }, index) in self.layouts[layout.id as usize].iter().zip(0..) {
            let (buffer, start) = streams[stream]?;
            let pointer = Pointer { buffer: buffers[buffer].name?, offset: start + offset, layout };
            gl.bindings.set_pointer_uncached(index, pointer);
            gl.calls.enable_vertex_attrib_array(index);
            if layout.per_instance {
                gl.calls.vertex_attrib_divisor(index, 1);
            }
        }
        gl.calls.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, indices.and_then(|indices| buffers[indices].name));

        let other_streams = layout.streams[1..].iter().map(|&stream| (stream, streams[stream])).collect();
        let array = VertexArray { name, layout: layout.id, indices, offset, other_streams };
        for buffer in array.other_buffers() {
            self.uses[buffer].readers.insert(owner.slot(), owner);
        }
        self.uses[owner].owned.push(array);
        Some(())
    }
}
