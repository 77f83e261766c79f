//! Rewrites indices that GL would read differently from WebGPU, or not at all.
//!
//! The result is always a list, counted from its own lowest vertex. That undoes restarts and negative base vertices,
//! lets 16 bits stand in for 32, and leaves the order within a primitive free, for flat varyings. After a write,
//! only the primitives near it are rewritten, if they still fit their runs.

use super::gather;
use super::primitives::{Primitives, Strip};
use crate::api::{Abilities, Elements, Gl, MAX_BUFFER_SIZE};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use tercet_renderer_core::backend::{BackendError, BackendResult, Draw, host_memory};
use tercet_renderer_core::{Buffer, IndexFormat, Topology};

/// The widest span of vertices that 16 bits reach, their last value being taken.
const SHORT_SPAN: u32 = u16::MAX as u32 - 1;
/// Each index of a strip becomes three, of up to four bytes.
const MAX_COUNT: usize = MAX_BUFFER_SIZE / (3 * 4);

/// Whether GL reads an index buffer as WebGPU would. `restarts` tells whether it restarts a strip.
#[inline]
pub(crate) fn are_native(abilities: &Abilities, format: IndexFormat, restarts: impl Fn() -> bool) -> bool {
    let has_format = abilities.u32_indices() || format == IndexFormat::U16;
    has_format && (abilities.primitive_restart() || !restarts())
}

impl Primitives<'_> {
    pub fn need_rewriting(&self, abilities: &Abilities) -> bool {
        let Some((buffer, format)) = self.indices else { return self.rotate };
        // Without a base vertex the pointers are moved, and they cannot be moved to before their buffers.
        let goes_back = self.draw.base_vertex < 0 && !abilities.base_vertex();
        let restarts = || self.topology.is_strip() && buffer.index_summary(format).restarts;
        self.rotate || goes_back || !are_native(abilities, format, restarts)
    }
}

/// So many indices of a list, and their range.
#[derive(Debug, PartialEq)]
struct Part {
    count: usize,
    lowest: u32,
    highest: u32,
}

/// Cuts a list into the longest parts that span at most `span`. None if a single primitive spans more.
fn split(list: &[u32], corners: usize, span: u32) -> BackendResult<Option<Vec<Part>>> {
    let mut parts: Vec<Part> = Vec::new();
    for primitive in list.chunks_exact(corners) {
        let (lowest, highest) =
            primitive.iter().fold((u32::MAX, 0), |(low, high), &index| (index.min(low), index.max(high)));
        match parts.last_mut() {
            Some(last) if last.highest.max(highest) - last.lowest.min(lowest) <= span => {
                last.count += corners;
                last.lowest = last.lowest.min(lowest);
                last.highest = last.highest.max(highest);
            }
            _ if highest - lowest <= span => {
                parts.try_reserve(1).map_err(|_| BackendError::OutOfMemory)?;
                parts.push(Part { count: corners, lowest, highest });
            }
            _ => return Ok(None),
        }
    }
    Ok(Some(parts))
}

/// One call's worth of indices.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub buffer: glow::Buffer,
    pub elements: Elements,
    /// At least the highest index, before the base vertex is added.
    pub highest: u32,
}

pub(crate) enum Rewritten {
    Runs(Vec<Run>),
    /// A primitive spans more than 16 bits reach, so this many vertices must be copied out in order.
    Scattered(usize),
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    /// The index buffer, and the first index.
    source: Option<(Buffer, u32)>,
    count: u32,
    topology: Topology,
    rotate: bool,
}

struct Known {
    rewritten: Rc<Rewritten>,
    strips: Vec<Strip>,
    /// The content id of the indices that it stands for.
    as_of: u64,
}

impl Known {
    /// Brings it up to date with the indices. False if they must be rewritten.
    fn catch_up(&mut self, gl: &mut Gl, primitives: Primitives) -> BackendResult<bool> {
        if self.as_of != primitives.content_id() {
            let as_of = std::mem::take(&mut self.as_of);
            let is_patched = primitives.patch(as_of, &self.strips, &mut |first, corners| {
                match Rc::get_mut(&mut self.rewritten) {
                    Some(Rewritten::Runs(runs)) => patch(gl, runs, first, corners),
                    // A longer one may be refused, so it must not pass for scattered once it is not.
                    Some(Rewritten::Scattered(_)) => Ok(primitives.draw.count <= gather::ALWAYS_FITS),
                    None => Ok(false),
                }
            })?;
            if !is_patched {
                return Ok(false);
            }
            self.as_of = primitives.content_id();
        }
        // A patched run may start before its lowest vertex, and so before the buffer once the base vertex is added.
        let Rewritten::Runs(runs) = &*self.rewritten else { return Ok(true) };
        Ok(runs.iter().all(|run| run.elements.base_vertex.checked_add_signed(primitives.draw.base_vertex).is_some()))
    }
}

/// One buffer of rewritten indices, which is emptied when it is full.
#[derive(Default)]
pub(crate) struct IndexRewriter {
    known: FxHashMap<Key, Known>,
    buffer: Option<glow::Buffer>,
    used: usize,
    capacity: usize,
    submissions_since_emptied: u32,
}

impl IndexRewriter {
    pub fn begin_submission(&mut self) {
        self.submissions_since_emptied = self.submissions_since_emptied.saturating_add(1);
    }

    /// Has each list be rewritten before it is next drawn.
    pub fn forget(&mut self) {
        self.known.clear();
    }

    /// Refuses only a draw of more than [`MAX_COUNT`] indices.
    pub fn rewrite(&mut self, gl: &mut Gl, primitives: Primitives) -> BackendResult<Rc<Rewritten>> {
        let Primitives { draw: &Draw { first, count, .. }, indices, topology, rotate } = primitives;
        let key = Key { source: indices.map(|(buffer, _)| (buffer.handle, first)), count, topology, rotate };
        if let Some(known) = self.known.get_mut(&key)
            && known.catch_up(gl, primitives)?
        {
            return Ok(known.rewritten.clone());
        }
        if count as usize > MAX_COUNT {
            let why =
                format!("the draw's {count} indices must be rewritten, and the most is {MAX_COUNT}; split the draw");
            return Err(BackendError::Unsupported(why));
        }
        let mut list = Vec::new();
        primitives.list(&mut list)?;
        // A scattered list takes room too, so that it is dropped in time like any other.
        let (buffer, start) = self.reserve(gl, 4 * list.len().max(16))?;
        let span = if gl.abilities.u32_indices() { u32::MAX } else { SHORT_SPAN };
        let rewritten = Rc::new(match split(&list, primitives.corners(), span)? {
            Some(parts) => Rewritten::Runs(upload(gl, buffer, start, &list, parts)?),
            None => Rewritten::Scattered(list.len()),
        });
        let known =
            Known { rewritten: rewritten.clone(), strips: primitives.strips()?, as_of: primitives.content_id() };
        self.known.insert(key, known);
        Ok(rewritten)
    }

    /// Binds the buffer, and gives the start of `size` free bytes in it.
    fn reserve(&mut self, gl: &mut Gl, size: usize) -> BackendResult<(glow::Buffer, usize)> {
        let buffer = gl.calls.get_or_create_buffer(&mut self.buffer)?;
        gl.bindings.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, buffer);
        if self.used + size > self.capacity {
            // Filling up again so soon means that one frame's indices do not fit.
            let growth = if self.submissions_since_emptied <= 1 { 2 } else { 1 };
            self.capacity = (self.capacity * growth).min(MAX_BUFFER_SIZE).max(size).max(1 << 16);
            self.used = 0;
            self.submissions_since_emptied = 0;
            self.known.clear();
            gl.calls.buffer_data_size(glow::ELEMENT_ARRAY_BUFFER, self.capacity as i32, glow::DYNAMIC_DRAW);
            gl.errors.check().inspect_err(|_| self.capacity = 0)?;
        }
        self.used += size;
        Ok((buffer, self.used - size))
    }
}

/// Writes the parts from `start` of `buffer`, which is bound, each in the narrowest format that holds it.
fn upload(gl: &Gl, buffer: glow::Buffer, start: usize, mut list: &[u32], parts: Vec<Part>) -> BackendResult<Vec<Run>> {
    let format_of =
        |part: &Part| if part.highest - part.lowest > SHORT_SPAN { IndexFormat::U32 } else { IndexFormat::U16 };
    let size = parts.iter().map(|part| part.count * format_of(part).size() as usize).sum();
    let (mut bytes, mut runs) = (host_memory::with_capacity::<u8>(size)?, host_memory::with_capacity(parts.len())?);
    for part in &parts {
        let (&Part { count, lowest, highest }, format) = (part, format_of(part));
        let offset = (start + bytes.len()) as u32;
        let elements = Elements { format, offset, count: count as u32, base_vertex: lowest };
        runs.push(Run { buffer, elements, highest: highest - lowest });
        for index in &list[..count] {
            bytes.extend(&(index - lowest).to_le_bytes()[..format.size() as usize]);
        }
        list = &list[count..];
    }
    gl.calls.buffer_sub_data_u8_slice(glow::ELEMENT_ARRAY_BUFFER, start as i32, &bytes);
    Ok(runs)
}

/// Writes `corners` over those of the runs, from the place `first` on. False if one lies outside its run's reach.
fn patch(gl: &mut Gl, runs: &mut [Run], mut first: usize, mut corners: &[u32]) -> BackendResult<bool> {
    for Run { buffer, elements, highest } in runs {
        let (count, size) = (elements.count as usize, elements.format.size() as usize);
        let (own, rest) = corners.split_at(corners.len().min(count.saturating_sub(first)));
        let reach = if elements.format == IndexFormat::U16 { SHORT_SPAN } else { u32::MAX };
        let mut bytes = host_memory::with_capacity::<u8>(size * own.len())?;
        for index in own {
            let Some(index) = index.checked_sub(elements.base_vertex).filter(|&index| index <= reach) else {
                return Ok(false);
            };
            *highest = index.max(*highest);
            bytes.extend_from_slice(&index.to_le_bytes()[..size]);
        }
        if !own.is_empty() {
            let offset = elements.offset as usize + size * first;
            gl.bindings.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, *buffer);
            gl.calls.buffer_sub_data_u8_slice(glow::ELEMENT_ARRAY_BUFFER, offset as i32, &bytes);
        }
        (first, corners) = (first.saturating_sub(count), rest);
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_end_where_the_span_would_be_passed() {
        let part = |count, lowest, highest| Part { count, lowest, highest };
        let lines = [3, 4, 13, 5, 14, 6, 7, 16];
        assert_eq!(split(&lines, 2, 10), Ok(Some(vec![part(4, 3, 13), part(4, 6, 16)])));
        assert_eq!(split(&lines, 2, 8), Ok(None));
    }
}
