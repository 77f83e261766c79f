//! Buffers, and the vertex arrays that read them.
//!
//! A vertex array is kept with the buffer of its first stream, so that finding it again takes no hashing.

use crate::attributes::{Conversion, Inputs, Source};
use crate::gpu::{Gpu, named};
use crate::state::{Pointer, PointerLayout};
use glow as gl;
use std::ops::{Index, IndexMut};
use tercet_renderer_core::backend::{BackendResult, Handle, Table};
use tercet_renderer_core::{self as core, BufferDesc, IndexFormat, MAX_STREAMS};

/// More combinations than this on one buffer are cheaper to set up each time than to search for.
const MOST_ARRAYS: usize = 8;
/// The most that the core adds to a buffer's size.
const PADDING: [u8; 12] = [0; 12];

/// The buffer and offset of each vertex stream.
pub(crate) type Streams = [Option<(core::Buffer, u32)>; MAX_STREAMS];

pub(crate) struct Buffer {
    /// None for ES 2's uniforms, which live in `shadow` alone.
    pub name: Option<glow::Buffer>,
    target: u32,
    usage: u32,
    size: usize,
    /// From here on it holds zeros.
    written: usize,
    /// The contents, where an emulation may need them.
    pub shadow: Vec<u8>,
    /// Changes with the contents, and is never the same for two buffers.
    pub stamp: u64,
    arrays: Vec<Array>,
    /// The buffers that keep an array which reads this one.
    keepers: Vec<core::Buffer>,
    converted: Vec<Converted>,
    highest_index: Option<u32>,
}

struct Array {
    name: glow::VertexArray,
    inputs: u32,
    indices: Option<core::Buffer>,
    offset: u32,
    /// The streams after the first.
    others: Vec<(usize, Option<(core::Buffer, u32)>)>,
}

/// One attribute of every vertex, as four floats.
struct Converted {
    name: glow::Buffer,
    key: (Conversion, u32, u32),
    stamp: u64,
}

impl Buffer {
    /// A write over everything gets new storage, so that earlier draws can go on reading the old. Only that can fail.
    fn write(&mut self, gpu: &mut Gpu, offset: usize, bytes: &[u8]) -> BackendResult {
        if let Some(name) = self.name {
            gpu.bind_buffer(self.target, name);
            self.written = self.written.max(offset + bytes.len());
            if bytes.len() == self.size {
                gpu.gl.buffer_data_u8_slice(self.target, bytes, self.usage);
                gpu.check_natively()?;
            } else {
                if bytes.len() == self.written
                    && let Some(padding) = PADDING.get(..self.size - self.written)
                {
                    gpu.gl.buffer_data_size(self.target, self.size as i32, self.usage);
                    gpu.check_natively()?;
                    gpu.gl.buffer_sub_data_u8_slice(self.target, self.written as i32, padding);
                }
                gpu.gl.buffer_sub_data_u8_slice(self.target, offset as i32, bytes);
            }
        }
        if let Some(kept) = self.shadow.get_mut(offset..offset + bytes.len()) {
            kept.copy_from_slice(bytes);
        }
        (self.stamp, self.highest_index) = (gpu.next_stamp(), None);
        Ok(())
    }

    /// Gives it new storage, which holds the shadow, or else zeros.
    fn reallocate(&self, gpu: &mut Gpu) -> BackendResult {
        let Some(name) = self.name else { return Ok(()) };
        let zeros = vec![0; self.size - self.shadow.len()];
        gpu.bind_buffer(self.target, name);
        gpu.gl.buffer_data_u8_slice(self.target, if zeros.is_empty() { &self.shadow } else { &zeros }, self.usage);
        gpu.check()
    }

    /// The largest value in the shadow, which may be the one that restarts strips.
    pub fn highest_index(&mut self, format: IndexFormat) -> u32 {
        *self.highest_index.get_or_insert_with(|| crate::indices::read(&self.shadow, format).max().unwrap_or(0))
    }

    /// Points at a converted copy of the attribute that starts at `offset`.
    pub fn convert(
        &mut self,
        gpu: &mut Gpu,
        how: Conversion,
        offset: u32,
        layout: PointerLayout,
    ) -> BackendResult<Pointer> {
        let stride = u32::from(layout.stride);
        let key = (how, stride, offset % stride);
        let position = match self.converted.iter().position(|converted| converted.key == key) {
            Some(position) => position,
            None => {
                self.converted.push(Converted { name: named(gpu.gl.create_buffer())?, key, stamp: 0 });
                self.converted.len() - 1
            }
        };
        let converted = &mut self.converted[position];
        if converted.stamp != self.stamp {
            let vertices = self.shadow[key.2 as usize..].chunks(stride as usize);
            gpu.staging.clear();
            gpu.staging.extend(vertices.flat_map(|bytes| how.read(bytes)));
            gpu.send_staging(converted.name, self.usage)?;
            converted.stamp = self.stamp;
        }
        let layout = PointerLayout::floats(4, layout.per_instance);
        Ok(Pointer { buffer: converted.name, offset: offset / stride * 16, layout })
    }
}

#[derive(Default)]
pub(crate) struct Buffers {
    table: Table<core::Buffer, Buffer>,
    /// Those whose last write could not get new storage. They may have none, so nothing is drawn until they do.
    without_storage: Vec<core::Buffer>,
}

impl Index<core::Buffer> for Buffers {
    type Output = Buffer;
    #[inline]
    fn index(&self, handle: core::Buffer) -> &Buffer {
        &self.table[handle]
    }
}

impl IndexMut<core::Buffer> for Buffers {
    #[inline]
    fn index_mut(&mut self, handle: core::Buffer) -> &mut Buffer {
        &mut self.table[handle]
    }
}

impl Buffers {
    pub fn create(&mut self, gpu: &mut Gpu, handle: core::Buffer, desc: &BufferDesc) -> BackendResult {
        let (has, is_indices) = (gpu.has, desc.indices.is_some());
        let target = if is_indices { gl::ELEMENT_ARRAY_BUFFER } else { gl::ARRAY_BUFFER };
        let usage = if desc.dynamic { gl::DYNAMIC_DRAW } else { gl::STATIC_DRAW };
        let zeros = vec![0; desc.size as usize];
        let name = (has.v3() || desc.vertices || is_indices).then(|| named(gpu.gl.create_buffer())).transpose()?;
        if let Some(name) = name {
            gpu.bind_buffer(target, name);
            gpu.gl.buffer_data_u8_slice(target, &zeros, usage);
            gpu.label(gl::BUFFER, name, &desc.label);
            gpu.check().inspect_err(|_| gpu.delete_buffer(name))?;
        }
        let shadowed = !has.v3() || is_indices && !(has.first_vertex && has.base_vertex);
        let buffer = Buffer {
            name,
            target,
            usage,
            size: zeros.len(),
            written: 0,
            shadow: if shadowed { zeros } else { Vec::new() },
            stamp: gpu.next_stamp(),
            arrays: Vec::new(),
            keepers: Vec::new(),
            converted: Vec::new(),
            highest_index: None,
        };
        self.table.insert(handle, buffer);
        Ok(())
    }

    pub fn write(&mut self, gpu: &mut Gpu, handle: core::Buffer, offset: usize, bytes: &[u8]) -> BackendResult {
        // WebGL itself draws nothing from a buffer that is too small.
        if crate::WEB {
            return self.table[handle].write(gpu, offset, bytes);
        }
        if let Some(position) = self.without_storage.iter().position(|&buffer| buffer == handle) {
            self.table[handle].reallocate(gpu)?;
            self.without_storage.swap_remove(position);
        }
        self.table[handle].write(gpu, offset, bytes).inspect_err(|_| self.without_storage.push(handle))
    }

    /// Makes every buffer safe to draw from.
    pub fn restore_storage(&mut self, gpu: &mut Gpu) -> BackendResult {
        while !crate::WEB
            && let Some(&buffer) = self.without_storage.last()
        {
            self.table[buffer].reallocate(gpu)?;
            self.without_storage.pop();
        }
        Ok(())
    }

    pub fn delete(&mut self, gpu: &mut Gpu, handle: core::Buffer) {
        if !crate::WEB {
            self.without_storage.retain(|&buffer| buffer != handle);
        }
        let Some(Buffer { name, mut arrays, keepers, converted, .. }) = self.table.remove(handle) else { return };
        let reads = |array: &mut Array| {
            array.indices == Some(handle) || array.others.iter().any(|other| other.1.is_some_and(|it| it.0 == handle))
        };
        // A keeper may be gone, and its slot taken by a buffer that keeps no such array.
        for keeper in keepers {
            if self.table.get(keeper).is_some() {
                arrays.extend(self.table[keeper].arrays.extract_if(.., reads));
            }
        }
        arrays.into_iter().for_each(|array| gpu.delete_vertex_array(array.name));
        converted.into_iter().map(|converted| converted.name).chain(name).for_each(|name| gpu.delete_buffer(name));
    }

    /// Binds a vertex array that reads these streams and indices. Gives false if there is to be none.
    #[inline]
    pub fn bind_array(
        &mut self,
        gpu: &mut Gpu,
        inputs: &Inputs,
        streams: &Streams,
        indices: Option<core::Buffer>,
    ) -> bool {
        let Some((keeper, offset)) = inputs.streams.first().and_then(|&first| streams[first]) else { return false };
        let arrays = &self.table[keeper].arrays;
        let fits = |array: &&Array| {
            (array.inputs, array.indices, array.offset) == (inputs.id, indices, offset)
                && array.others.iter().all(|&(stream, source)| streams[stream] == source)
        };
        if let Some(array) = arrays.iter().find(fits) {
            gpu.bind_vertex_array(Some(array.name));
            return true;
        }
        gpu.has.vertex_arrays && arrays.len() < MOST_ARRAYS && self.add_array(gpu, inputs, streams, indices).is_some()
    }

    #[cold]
    fn add_array(
        &mut self,
        gpu: &mut Gpu,
        inputs: &Inputs,
        streams: &Streams,
        indices: Option<core::Buffer>,
    ) -> Option<()> {
        let (keeper, offset) = streams[inputs.streams[0]]?;
        let name = gpu.gl.create_vertex_array().ok()?;
        gpu.bind_vertex_array(Some(name));
        for (attribute, index) in inputs.attributes.iter().zip(0..) {
            let Source::Stream { stream, offset, .. } = attribute.source else { continue };
            let (buffer, start) = streams[stream]?;
            gpu.point(
                index,
                Pointer { buffer: self.table[buffer].name?, offset: start + offset, layout: attribute.layout },
            );
            gpu.gl.enable_vertex_attrib_array(index);
            if attribute.layout.per_instance {
                gpu.gl.vertex_attrib_divisor(index, 1);
            }
        }
        gpu.gl.bind_buffer(gl::ELEMENT_ARRAY_BUFFER, indices.and_then(|indices| self.table[indices].name));

        let others: Vec<_> = inputs.streams[1..].iter().map(|&stream| (stream, streams[stream])).collect();
        for read in others.iter().filter_map(|other| Some(other.1?.0)).chain(indices) {
            // One entry for each slot, however often buffers come and go.
            let keepers = &mut self.table[read].keepers;
            if !keepers.iter().any(|known| known.slot() == keeper.slot()) {
                keepers.push(keeper);
            }
        }
        self.table[keeper].arrays.push(Array { name, inputs: inputs.id, indices, offset, others });
        Some(())
    }
}
