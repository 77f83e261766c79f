//! Rewrites indices that GL would read differently from WebGPU, or not at all.
//!
//! The result is always a list, counted from its own lowest vertex. That undoes restarts and negative base vertices,
//! lets 16 bits stand in for 32, and leaves the order within a primitive free, for flat varyings.

use crate::MOST_BYTES;
use crate::gpu::Gpu;
use glow as gl;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{IndexFormat, Topology};

const RESTART: u32 = u32::MAX;
/// The widest span of vertices that 16 bits reach, their last value being taken.
const SHORT_SPAN: u32 = u16::MAX as u32 - 1;

/// Each index, with either format's restart as `u32::MAX`.
pub(crate) fn read(bytes: &[u8], format: IndexFormat) -> impl Iterator<Item = u32> {
    bytes.chunks_exact(format.size() as usize).map(|index| match *index {
        [255, 255] => RESTART,
        [low, high] => u16::from_le_bytes([low, high]).into(),
        _ => bytemuck::pod_read_unaligned(index),
    })
}

/// The list that stands for a topology, and the vertices in each of its primitives.
pub(crate) fn list_of(topology: Topology) -> (u32, usize) {
    match topology {
        Topology::Points => (gl::POINTS, 1),
        Topology::Lines | Topology::LineStrip => (gl::LINES, 2),
        Topology::Triangles | Topology::TriangleStrip => (gl::TRIANGLES, 3),
    }
}

/// With `first_last`, each primitive ends with the vertex that WebGPU starts it with. Windings are kept.
fn to_list(indices: &[u32], topology: Topology, first_last: bool) -> Vec<u32> {
    let corners = list_of(topology).1;
    let mut list = Vec::new();
    if topology.is_strip() {
        for strip in indices.split(|&index| index == RESTART) {
            for (position, primitive) in strip.windows(corners).enumerate() {
                match *primitive {
                    [first, second, third] if position % 2 == 1 => list.extend([first, third, second]),
                    _ => list.extend(primitive),
                }
            }
        }
    } else {
        list.extend(&indices[..indices.len() / corners * corners]);
    }
    if first_last {
        list.chunks_exact_mut(corners).for_each(|primitive| primitive.rotate_left(1));
    }
    list
}

/// Cuts a list into the longest parts that span at most `span`, each with its lowest and highest vertex.
fn split(list: &[u32], corners: usize, span: u32) -> Option<Vec<(usize, [u32; 2])>> {
    let mut parts: Vec<(usize, [u32; 2])> = Vec::new();
    for primitive in list.chunks_exact(corners) {
        let widen = |bounds| primitive.iter().fold(bounds, |[low, high]: [u32; 2], &at| [low.min(at), high.max(at)]);
        let fitting = |bounds| Some(widen(bounds)).filter(|[low, high]| high - low <= span);
        match parts.last_mut().and_then(|part| Some((fitting(part.1)?, part))) {
            Some((bounds, part)) => *part = (part.0 + corners, bounds),
            None => parts.push((corners, fitting([u32::MAX, 0])?)),
        }
    }
    Some(parts)
}

/// One call's worth of indices.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub format: IndexFormat,
    /// In bytes.
    pub offset: u32,
    pub count: u32,
    /// To be added to each index.
    pub base: u32,
    /// At least the highest index.
    pub highest: u32,
}

pub(crate) enum Rewritten {
    Runs(glow::Buffer, Vec<Run>),
    /// A primitive spans more than 16 bits reach, so these vertices must be copied out in order.
    Scattered(Vec<u32>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    /// The index buffer's stamp, or 0 for a draw without one.
    pub stamp: u64,
    pub first: u32,
    pub count: u32,
    pub topology: Topology,
    pub first_last: bool,
}

/// One buffer of rewritten indices, which is emptied when it is full.
#[derive(Default)]
pub(crate) struct Rewrites {
    known: FxHashMap<Key, Rc<Rewritten>>,
    buffer: Option<glow::Buffer>,
    used: usize,
    capacity: usize,
    emptied_at: u64,
}

impl Rewrites {
    pub fn forget(&mut self) {
        self.known.clear();
    }
}

impl Gpu {
    pub fn rewrite(&mut self, key: Key, indices: impl FnOnce() -> Vec<u32>) -> BackendResult<Rc<Rewritten>> {
        if let Some(known) = self.rewrites.known.get(&key) {
            return Ok(known.clone());
        }
        // Each index of a strip becomes three.
        let most = MOST_BYTES / (3 * 4);
        if key.count as usize > most {
            let why =
                format!("the draw's {} indices must be rewritten, and the most is {most}; split the draw", key.count);
            return Err(BackendError::Unsupported(why));
        }
        let list = to_list(&indices(), key.topology, key.first_last);
        let span = if self.has.index32 { u32::MAX } else { SHORT_SPAN };
        // A scattered list takes room too, so that it is dropped in time like any other.
        let (buffer, start) = self.reserve_indices(4 * list.len().max(16))?;
        let rewritten = match split(&list, list_of(key.topology).1, span) {
            None => Rewritten::Scattered(list),
            Some(parts) => {
                let (mut bytes, mut rest, mut runs) = (Vec::new(), &list[..], Vec::new());
                for (count, [base, highest]) in parts {
                    let format = if highest - base > SHORT_SPAN { IndexFormat::U32 } else { IndexFormat::U16 };
                    let offset = (start + bytes.len()) as u32;
                    runs.push(Run { format, offset, count: count as u32, base, highest: highest - base });
                    for index in rest.split_off(..count).unwrap_or_default() {
                        bytes.extend(&(index - base).to_le_bytes()[..format.size() as usize]);
                    }
                }
                self.gl.buffer_sub_data_u8_slice(gl::ELEMENT_ARRAY_BUFFER, start as i32, &bytes);
                Rewritten::Runs(buffer, runs)
            }
        };
        Ok(self.rewrites.known.entry(key).or_insert(Rc::new(rewritten)).clone())
    }

    /// Binds the buffer, and gives the start of `size` free bytes in it.
    fn reserve_indices(&mut self, size: usize) -> BackendResult<(glow::Buffer, usize)> {
        let buffer = self.gl.buffer_in(&mut self.rewrites.buffer)?;
        self.bind_buffer(gl::ELEMENT_ARRAY_BUFFER, buffer);
        let rewrites = &mut self.rewrites;
        if rewrites.used + size > rewrites.capacity {
            // Filling up again so soon means that one frame's indices do not fit.
            let growth = if self.submissions <= rewrites.emptied_at + 1 { 2 } else { 1 };
            rewrites.capacity = (rewrites.capacity * growth).min(MOST_BYTES).max(size).max(1 << 16);
            (rewrites.used, rewrites.emptied_at) = (0, self.submissions);
            rewrites.known.clear();
            self.gl.buffer_data_size(gl::ELEMENT_ARRAY_BUFFER, rewrites.capacity as i32, gl::DYNAMIC_DRAW);
            self.check().inspect_err(|_| self.rewrites.capacity = 0)?;
        }
        self.rewrites.used += size;
        Ok((buffer, self.rewrites.used - size))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strip_starts_its_winding_again_after_a_restart() {
        let strips = [0, 1, 2, 3, RESTART, 4, RESTART, 5, 6, 7];
        assert_eq!(to_list(&strips, Topology::TriangleStrip, false), [0, 1, 2, 1, 3, 2, 5, 6, 7]);
        assert_eq!(to_list(&strips, Topology::TriangleStrip, true), [1, 2, 0, 3, 2, 1, 6, 7, 5]);
        assert_eq!(to_list(&strips[2..], Topology::LineStrip, true), [3, 2, 6, 5, 7, 6]);
    }

    #[test]
    fn a_list_drops_its_unfinished_primitive() {
        assert_eq!(to_list(&[9, 8, 7, 6], Topology::Triangles, false), [9, 8, 7]);
    }

    #[test]
    fn runs_end_where_the_span_would_be_passed() {
        let lines = [3, 4, 13, 5, 14, 6, 7, 16];
        assert_eq!(split(&lines, 2, 10), Some(vec![(4, [3, 13]), (4, [6, 16])]));
        assert_eq!(split(&lines, 2, 8), None);
    }
}
