//! Many instances in one call, where GL has no instancing.
//!
//! The mesh is repeated in one buffer, as a list with 16-bit indices. Another buffer repeats each instance's attributes
//! for every vertex of the mesh. Each is kept until its own streams change, so new instances leave the mesh alone.

use super::copies::{Copies, Kept, Key, Vertices};
use super::first_vertex::Need;
use super::primitives::{Primitives, list_of, span};
use crate::api::{Elements, Gl, Pointer, PointerLayout};
use crate::objects::Buffers;
use std::ops::Range;
use tercet_renderer_core::IndexFormat;
use tercet_renderer_core::backend::{BackendResult, host_memory};

/// For fewer, a call for each costs no more than looking the copies up.
const LEAST_INSTANCES: u32 = 8;
/// The most indices of one instance, and the most bytes of it in each buffer. More cost as much to copy as a call.
const MAX_CORNERS: u64 = 512;
const MAX_MESH_BYTES: usize = 16 << 10;
const MAX_INSTANCE_BYTES: usize = 4 << 10;
/// Vivante takes no longer stride.
const MAX_STRIDE: usize = 128;
/// The most indices in one call. It has no more vertices than that, so 16 bits reach them.
const CALL_CORNERS: u32 = 1 << 15;
/// The most bytes that are kept of meshes, and again of instances.
const BUDGET: usize = 16 << 20;

/// A mesh that is repeated.
#[derive(Default)]
struct Mesh {
    times: u32,
    /// Those of one instance.
    vertices: u32,
    corners: u32,
    /// The vertices that it reads in the streams.
    read: Range<u32>,
}

#[derive(Default)]
pub(crate) struct Batches {
    meshes: Copies<Mesh>,
    /// Each with the number of instances that it holds.
    instances: Copies<u32>,
    /// Holds one call's instances, of a draw that does not fit the budget.
    overflow: Option<glow::Buffer>,
    // Room for what is on its way to GL.
    list: Vec<u32>,
    bytes: Vec<u8>,
}

impl Batches {
    pub fn begin_submission(&mut self, gl: &mut Gl, buffers: &Buffers) {
        self.meshes.begin_submission(gl, buffers, BUDGET / 2);
        self.instances.begin_submission(gl, buffers, BUDGET / 2);
    }

    /// Draws all instances, unless a call for each is better. The attributes are those of `vertices`, then `instances`.
    pub fn try_draw(
        &mut self,
        gl: &mut Gl,
        vertices: Vertices,
        instances: Vertices,
        primitives: Primitives,
    ) -> BackendResult<bool> {
        let (draw, most_corners) = (primitives.draw, primitives.longest_list());
        if draw.instances < LEAST_INSTANCES || !(1..=MAX_CORNERS).contains(&most_corners) {
            return Ok(false);
        }
        let fits = |from: Vertices, most| from.copied_size() <= MAX_STRIDE.min(most / most_corners as usize);
        if !fits(vertices, MAX_MESH_BYTES) || !fits(instances, MAX_INSTANCE_BYTES) {
            return Ok(false);
        }

        // A power of two, so that a draw that grows from frame to frame seldom needs more.
        let times = draw.instances.min(CALL_CORNERS).next_power_of_two().min(CALL_CORNERS / most_corners as u32);
        let size = times as usize * most_corners as usize * (vertices.copied_size() + size_of::<u16>());
        let key = Key::of_primitives(vertices, primitives);
        let content_id = key.content_id(vertices.buffers).expect("the core has checked the draw's buffers");
        let Some(mesh) = self.meshes.get(key, size, BUDGET) else { return Ok(false) };
        let vertex_buffer = gl.calls.get_or_create_buffer(&mut mesh.vertices)?;
        let index_buffer = gl.calls.get_or_create_buffer(&mut mesh.indices)?;
        gl.bindings.enable_attributes((1 << (vertices.columns.len() + instances.columns.len())) - 1);
        gl.bindings.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, index_buffer);
        if mesh.contents.times < times || mesh.as_of != content_id && has_changed(mesh, vertices, primitives) {
            mesh.as_of = 0;
            mesh.contents.times = times;
            gl.bindings.bind_buffer(glow::ARRAY_BUFFER, vertex_buffer);
            mesh.contents.fill(gl, vertices, primitives, &mut self.list, &mut self.bytes)?;
            gl.errors.check_unless_web()?;
        }
        mesh.as_of = content_id;
        set_pointers(gl, 0, vertices, vertex_buffer, 0);

        let Mesh { times, vertices: vertices_each, corners, .. } = mesh.contents;
        if corners > 0 {
            let repeated = Repeated { from: instances, vertices_each, times };
            self.draw_calls(gl, repeated, vertices.columns.len() as u32, corners, primitives)?;
        }
        Ok(true)
    }

    /// The mesh is bound, and each instance has so many `corners`.
    fn draw_calls(
        &mut self,
        gl: &mut Gl,
        repeated: Repeated,
        first_attribute: u32,
        corners: u32,
        Primitives { draw, topology, .. }: Primitives,
    ) -> BackendResult {
        let all = draw.first_instance..draw.first_instance + draw.instances;
        let kept = self.keep_instances(gl, repeated, all.clone())?;
        for call in repeated.calls(all.clone()) {
            let (buffer, offset) = match kept {
                Some(buffer) => (buffer, repeated.size_of(call.start - all.start)),
                None => (self.overflow(gl, repeated, call.clone())?, 0),
            };
            set_pointers(gl, first_attribute, repeated.from, buffer, offset as u32);
            let count = corners * call.len() as u32;
            let elements = Elements { format: IndexFormat::U16, offset: 0, count, base_vertex: 0 };
            // SAFETY: the mesh is repeated for a whole call, and the buffer has this call's instances from the offset on.
            unsafe { gl.calls.draw_elements(list_of(topology).0, elements, 1) };
        }
        Ok(())
    }

    /// An up-to-date buffer of these instances, if the budget allows.
    fn keep_instances(
        &mut self,
        gl: &mut Gl,
        repeated: Repeated,
        all: Range<u32>,
    ) -> BackendResult<Option<glow::Buffer>> {
        let (from, count) = (repeated.from, all.end - all.start);
        let key = Key::of_instances(from, all.start, repeated.vertices_each);
        let content_id = key.content_id(from.buffers).expect("the core has checked the draw's buffers");
        let Some(copy) = self.instances.get(key, repeated.size_of(count), BUDGET) else { return Ok(None) };
        let buffer = gl.calls.get_or_create_buffer(&mut copy.vertices)?;
        if copy.as_of == content_id && copy.contents >= count || from.columns.is_empty() {
            copy.as_of = content_id;
            return Ok(Some(buffer));
        }

        let (as_of, held) = (std::mem::take(&mut copy.as_of), std::mem::replace(&mut copy.contents, count));
        gl.bindings.bind_buffer(glow::ARRAY_BUFFER, buffer);
        let mut write = |instances| {
            repeated.calls(instances).try_for_each(|call| {
                let offset = repeated.size_of(call.start - all.start) as i32;
                repeated.list(call, &mut self.bytes)?;
                gl.calls.buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, offset, &self.bytes);
                BackendResult::Ok(())
            })
        };
        let changed_count: usize = from.changed(as_of, all.clone()).map(|changed| changed.len()).sum();
        if as_of != 0 && held >= count && changed_count <= all.len() / 2 {
            from.changed(as_of, all.clone()).try_for_each(write)?;
        } else {
            // New storage lets earlier draws go on reading the old.
            gl.calls.buffer_data_size(glow::ARRAY_BUFFER, repeated.size_of(count) as i32, glow::DYNAMIC_DRAW);
            write(all.clone())?;
        }
        gl.errors.check_unless_web()?;
        copy.as_of = content_id;
        Ok(Some(buffer))
    }

    fn overflow(&mut self, gl: &mut Gl, repeated: Repeated, call: Range<u32>) -> BackendResult<glow::Buffer> {
        let buffer = gl.calls.get_or_create_buffer(&mut self.overflow)?;
        repeated.list(call, &mut self.bytes)?;
        gl.bindings.bind_buffer(glow::ARRAY_BUFFER, buffer);
        gl.calls.buffer_data_u8_slice(glow::ARRAY_BUFFER, &self.bytes, glow::STREAM_DRAW);
        gl.errors.check_unless_web().map(|()| buffer)
    }
}

fn has_changed(mesh: &Kept<Mesh>, from: Vertices, primitives: Primitives) -> bool {
    let mut changed = primitives.changed(mesh.as_of).chain(from.changed(mesh.as_of, mesh.contents.read.clone()));
    mesh.as_of == 0 || changed.next().is_some()
}

impl Mesh {
    /// Fills the bound vertex and index buffers.
    fn fill(
        &mut self,
        gl: &Gl,
        from: Vertices,
        primitives: Primitives,
        list: &mut Vec<u32>,
        bytes: &mut Vec<u8>,
    ) -> BackendResult {
        primitives.list(list)?;
        list.iter_mut().for_each(|index| *index = index.wrapping_add_signed(primitives.shift()));
        self.read = span(list);
        self.corners = list.len() as u32;
        // Primitives share their vertices, unless that takes more of them, or each needs its own for a flat varying.
        let shares = self.read.len() <= list.len() && from.columns.iter().all(|column| column.need == Need::Own);
        self.vertices = if shares { self.read.len() as u32 } else { self.corners };

        bytes.clear();
        host_memory::grow_to(bytes, (self.times * self.corners) as usize * from.copied_size().max(size_of::<u16>()))?;
        for vertex in 0..self.vertices {
            let own = if shares { self.read.start + vertex } else { list[vertex as usize] };
            let first = list[vertex as usize / primitives.corners() * primitives.corners()];
            from.columns.iter().for_each(|column| from.push(bytes, column, own, first));
        }
        repeat(bytes, 0, self.times);
        gl.calls.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytes, glow::STATIC_DRAW);

        bytes.clear();
        for instance in 0..self.times {
            for (&index, corner) in list.iter().zip(0..) {
                let vertex = if shares { index - self.read.start } else { corner };
                bytes.extend_from_slice(&((instance * self.vertices + vertex) as u16).to_ne_bytes());
            }
        }
        gl.calls.buffer_data_u8_slice(glow::ELEMENT_ARRAY_BUFFER, bytes, glow::STATIC_DRAW);
        Ok(())
    }
}

/// The instances' attributes, once for each vertex of the mesh.
#[derive(Clone, Copy)]
struct Repeated<'a> {
    from: Vertices<'a>,
    vertices_each: u32,
    /// The instances in a call.
    times: u32,
}

impl Repeated<'_> {
    fn size_of(&self, instances: u32) -> usize {
        (instances as usize).saturating_mul(self.vertices_each as usize * self.from.copied_size())
    }

    /// Cuts them into those of each call.
    fn calls(&self, instances: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let (end, times) = (instances.end, self.times);
        instances.step_by(times as usize).map(move |first| first..first + times.min(end - first))
    }

    /// Fills `bytes` with these instances.
    fn list(&self, instances: Range<u32>, bytes: &mut Vec<u8>) -> BackendResult {
        bytes.clear();
        // Room for a whole call, so that a draw that grows does not allocate in each frame.
        host_memory::grow_to(bytes, self.size_of(self.times))?;
        for instance in instances {
            let start = bytes.len();
            for column in self.from.columns.iter() {
                self.from.push(bytes, column, instance, instance);
            }
            repeat(bytes, start, self.vertices_each);
        }
        Ok(())
    }
}

/// Repeats the bytes from `start` on, until they are there so many `times`.
fn repeat(bytes: &mut Vec<u8>, start: usize, times: u32) {
    let end = start + (bytes.len() - start) * times as usize;
    while bytes.len() < end {
        let count = (bytes.len() - start).min(end - bytes.len());
        bytes.extend_from_within(start..start + count);
    }
}

/// Points the attributes from `first_attribute` on at the interleaved columns.
fn set_pointers(gl: &mut Gl, first_attribute: u32, from: Vertices, buffer: glow::Buffer, mut offset: u32) {
    let stride = from.copied_size() as u16;
    for (column, index) in from.columns.iter().zip(first_attribute..) {
        let layout = column.copied_layout();
        gl.bindings.set_pointer(index, Pointer { buffer, offset, layout: PointerLayout { stride, ..layout } });
        offset += u32::from(layout.stride);
    }
}
