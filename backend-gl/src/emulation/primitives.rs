//! A draw's primitives as a plain list of vertices, and the parts of that list that a write to the indices changes.

use crate::objects::{Buffer, RESTART};
use std::ops::Range;
use tercet_renderer_core::backend::{BackendError, BackendResult, Draw, host_memory};
use tercet_renderer_core::{IndexFormat, Topology};

/// A bound index buffer.
pub(crate) type Indices<'a> = (&'a Buffer, IndexFormat);

/// The list that stands for a topology, and the vertices in each of its primitives.
pub(crate) fn list_of(topology: Topology) -> (u32, usize) {
    match topology {
        Topology::Points => (glow::POINTS, 1),
        Topology::Lines | Topology::LineStrip => (glow::LINES, 2),
        Topology::Triangles | Topology::TriangleStrip => (glow::TRIANGLES, 3),
    }
}

/// The vertices of one draw, in order.
#[derive(Clone, Copy)]
pub(crate) struct Primitives<'a> {
    pub draw: &'a Draw,
    /// None if the draw counts through its vertices.
    pub indices: Option<Indices<'a>>,
    pub topology: Topology,
    /// Whether each primitive must end with the vertex that WebGPU starts it with, for a flat varying.
    pub rotate: bool,
}

/// A strip that follows a restart.
#[derive(Clone, Copy, Default)]
pub(super) struct Strip {
    /// Counted from the draw's first index.
    start: u32,
    primitives_before: u32,
}

impl Primitives<'_> {
    /// Fills `list` with the corners of one primitive after another, before [`shift`](Self::shift) is added.
    pub(super) fn list(&self, list: &mut Vec<u32>) -> BackendResult {
        self.list_part(0..self.draw.count, list)
    }

    /// The same for some of the draw's indices, as if they were a draw.
    fn list_part(&self, part: Range<u32>, list: &mut Vec<u32>) -> BackendResult {
        list.clear();
        host_memory::grow_to(list, part.len() * if self.topology.is_strip() { self.corners() } else { 1 })?;
        to_list(self.vertices(part), self.topology, self.rotate, list);
        Ok(())
    }

    fn vertices(&self, part: Range<u32>) -> impl Iterator<Item = u32> {
        part.map(|position| match self.indices {
            Some((buffer, format)) => buffer.index(format, self.draw.first + position),
            None => position,
        })
    }

    /// Of each primitive.
    pub(super) fn corners(&self) -> usize {
        list_of(self.topology).1
    }

    /// The length of the [`list`](Self::list), if no strip restarts.
    pub fn longest_list(&self) -> u64 {
        let (count, corners) = (u64::from(self.draw.count), self.corners() as u64);
        corners * if self.topology.is_strip() { count.saturating_sub(corners - 1) } else { count / corners }
    }

    /// What must be added to each index of the list.
    pub fn shift(&self) -> i32 {
        if self.indices.is_some() { self.draw.base_vertex } else { self.draw.first as i32 }
    }

    /// Changes with the indices.
    pub(super) fn content_id(&self) -> u64 {
        self.indices.map_or(1, |(buffer, _)| buffer.content_id)
    }

    /// The draw's indices that may have been written after `content_id`, counted from its first.
    pub(super) fn changed(&self, content_id: u64) -> impl Iterator<Item = Range<u32>> {
        let Draw { first, count, .. } = *self.draw;
        self.indices.into_iter().flat_map(move |(buffer, format)| {
            let changed = buffer.changed(content_id, 0, format.size(), first..first + count);
            changed.map(move |indices| indices.start - first..indices.end - first)
        })
    }

    /// The places in `part` that follow a restart.
    fn strip_starts(&self, part: Range<u32>) -> impl Iterator<Item = u32> {
        let part = if self.topology.is_strip() && self.indices.is_some() { part } else { 0..0 };
        let places = self.vertices(part.clone()).zip(part);
        places.filter(|&(index, _)| index == RESTART).map(|(_, position)| position + 1)
    }

    /// All but the first, for [`patch`](Self::patch).
    pub(super) fn strips(&self) -> BackendResult<Vec<Strip>> {
        let (mut strips, mut last) = (Vec::new(), Strip::default());
        for start in self.strip_starts(0..self.draw.count) {
            let primitives = (start - last.start).saturating_sub(self.corners() as u32);
            last = Strip { start, primitives_before: last.primitives_before + primitives };
            strips.try_reserve(1).map_err(|_| BackendError::OutOfMemory)?;
            strips.push(last);
        }
        Ok(strips)
    }

    /// Gives `apply` each stretch of the list that has changed since it was made, at `content_id` and with `strips`,
    /// and the place of its first corner.
    ///
    /// False if the list must be made again: `apply` has said so, a restart has moved, or most indices are new.
    pub(super) fn patch(
        &self,
        content_id: u64,
        strips: &[Strip],
        apply: &mut dyn FnMut(usize, &[u32]) -> BackendResult<bool>,
    ) -> BackendResult<bool> {
        let (count, corners) = (self.draw.count, self.corners() as u32);
        if self.changed(content_id).map(|part| part.len()).sum::<usize>() > count as usize / 2 {
            return Ok(false);
        }
        let mut list = Vec::new();
        for changed in self.changed(content_id) {
            let (earlier, later) = strips.split_at(strips.partition_point(|strip| strip.start <= changed.start));
            let known_starts = later.iter().map(|strip| strip.start).take_while(|&start| start <= changed.end);
            if !known_starts.eq(self.strip_starts(changed.clone())) {
                return Ok(false);
            }
            let (start, first_primitive) = if self.topology.is_strip() {
                let strip = earlier.last().copied().unwrap_or_default();
                // An even number, so that the windings alternate as they did.
                let skipped = (changed.start - strip.start).saturating_sub(corners - 1) & !1;
                (strip.start + skipped, strip.primitives_before + skipped)
            } else {
                (changed.start / corners * corners, changed.start / corners)
            };
            self.list_part(start..count.min(changed.end + corners - 1), &mut list)?;
            if !apply(first_primitive as usize * corners as usize, &list)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Fills the empty `list`. Windings are kept.
fn to_list(indices: impl Iterator<Item = u32>, topology: Topology, rotate: bool, list: &mut Vec<u32>) {
    let corners = list_of(topology).1;
    if topology.is_strip() {
        let (mut first, mut second, mut length) = (0, 0, 0);
        for third in indices {
            length = if third == RESTART { 0 } else { length + 1 };
            match corners {
                _ if length < corners => {}
                2 => list.extend_from_slice(&[second, third]),
                _ if length % 2 == 1 => list.extend_from_slice(&[first, second, third]),
                _ => list.extend_from_slice(&[first, third, second]),
            }
            (first, second) = (second, third);
        }
    } else {
        list.extend(indices);
        list.truncate(list.len() / corners * corners);
    }
    if rotate {
        list.chunks_exact_mut(corners).for_each(|primitive| primitive.rotate_left(1));
    }
}

/// From the lowest of these indices to one past the highest.
pub(super) fn span(list: &[u32]) -> Range<u32> {
    let lowest = list.iter().copied().min().unwrap_or(0);
    lowest..list.iter().max().map_or(0, |highest| highest + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(indices: &[u32], topology: Topology, rotate: bool) -> Vec<u32> {
        let mut list = Vec::new();
        to_list(indices.iter().copied(), topology, rotate, &mut list);
        list
    }

    #[test]
    fn a_strip_starts_its_winding_again_after_a_restart() {
        let strips = [0, 1, 2, 3, RESTART, 4, RESTART, 5, 6, 7];
        assert_eq!(listed(&strips, Topology::TriangleStrip, false), [0, 1, 2, 1, 3, 2, 5, 6, 7]);
        assert_eq!(listed(&strips, Topology::TriangleStrip, true), [1, 2, 0, 3, 2, 1, 6, 7, 5]);
        assert_eq!(listed(&strips[2..], Topology::LineStrip, true), [3, 2, 6, 5, 7, 6]);
    }

    #[test]
    fn a_list_drops_its_unfinished_primitive() {
        assert_eq!(listed(&[9, 8, 7, 6], Topology::Triangles, false), [9, 8, 7]);
    }
}
