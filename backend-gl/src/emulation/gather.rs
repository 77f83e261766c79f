//! Copies a draw's vertices out in order, to be drawn without indices.
//!
//! That serves primitives whose vertices lie further apart than 16-bit indices reach, and flat varyings, for which a
//! vertex needs [attributes of another](super::first_vertex). After a write, only the primitives near it are copied again.

use super::copies::{Column, Copies, Key, Vertices};
use super::primitives::{Primitives, Strip, span};
use crate::api::{Gl, MAX_ATTRIBUTES, MAX_BUFFER_SIZE, Pointer};
use crate::objects::{Buffers, Changes};
use std::ops::Range;
use tercet_renderer_core::backend::{BackendError, BackendResult, host_memory};

/// Each takes at most four floats.
const MAX_VALUES: usize = MAX_BUFFER_SIZE / 16;
/// A draw of so many indices passes [`check`] with any pipeline. Each index of a strip becomes three vertices.
pub(crate) const ALWAYS_FITS: u32 = (MAX_VALUES / MAX_ATTRIBUTES / 3) as u32;

/// While the copies take more bytes than this, those that are idle are deleted.
const IDLE_BUDGET: usize = 32 << 20;
/// The bytes of each corner in a list.
const CORNER_SIZE: usize = size_of::<u32>();
/// The neighbouring vertices that [`Users`] does not tell apart.
const VERTEX_GROUP: usize = 32;

/// `why` starts the message.
pub(crate) fn check(why: &str, attributes: usize, vertices: u64) -> BackendResult {
    let most = MAX_VALUES / attributes.max(1);
    if vertices <= most as u64 {
        return Ok(());
    }
    Err(BackendError::Unsupported(format!(
        "{why} the draw's {vertices} vertices must be copied out, and the most is {most}; split the draw"
    )))
}

/// The pages of a list that name each vertex, and maybe others. It is a hash table with chains.
struct Users {
    /// The first link for each group of vertices, whose number wraps around.
    heads: Vec<u32>,
    /// A page, and the next link.
    links: Vec<(u32, u32)>,
    /// Past so many links, most are left from indices that have been overwritten.
    most_links: usize,
}

impl Users {
    const NO_LINK: u32 = u32::MAX;

    fn new(list: &[u32]) -> BackendResult<Self> {
        let count = list.len() / VERTEX_GROUP + 1;
        let heads = host_memory::collect(count, std::iter::repeat_n(Self::NO_LINK, count))?;
        let mut users = Self { heads, links: Vec::new(), most_links: 0 };
        users.add(0, list)?;
        users.most_links = 2 * users.links.len();
        Ok(users)
    }

    fn add(&mut self, first_corner: usize, corners: &[u32]) -> BackendResult {
        for (&index, corner) in corners.iter().zip(first_corner..) {
            let page = (corner * CORNER_SIZE / Changes::PAGE) as u32;
            let slot = index as usize / VERTEX_GROUP % self.heads.len();
            let head = &mut self.heads[slot];
            if self.links.get(*head as usize).is_none_or(|link| link.0 != page) {
                self.links.try_reserve(1).map_err(|_| BackendError::OutOfMemory)?;
                self.links.push((page, *head));
                *head = self.links.len() as u32 - 1;
            }
        }
        Ok(())
    }

    fn mark(&self, indices: Range<u32>, pages: &mut Changes, content_id: u64) {
        for group in indices.start as usize / VERTEX_GROUP..(indices.end as usize).div_ceil(VERTEX_GROUP) {
            let mut link = self.heads[group % self.heads.len()];
            while let Some(&(page, next)) = self.links.get(link as usize) {
                let start = page as usize * Changes::PAGE;
                pages.mark(start..start + 1, content_id);
                link = next;
            }
        }
    }
}

/// What a copy was made from. Its buffer has one column of all vertices, then the next.
#[derive(Default)]
struct Gathered {
    list: Vec<u32>,
    strips: Vec<Strip>,
    /// Holds every index of the list.
    span: Range<u32>,
    /// When each page of the list last got other indices, or other vertices behind them.
    changes: Changes,
    /// Made when vertices first change.
    users: Option<Users>,
}

impl Gathered {
    /// Fills the bound buffer.
    fn fill(&mut self, gl: &Gl, from: Vertices, primitives: Primitives) -> BackendResult {
        primitives.list(&mut self.list)?;
        self.strips = primitives.strips()?;
        self.span = span(&self.list);
        self.changes = Changes::new(CORNER_SIZE * self.list.len(), 0)?;
        self.users = None;
        let mut bytes = host_memory::with_capacity(from.copied_size() * self.list.len())?;
        for column in from.columns.iter() {
            push_column(&mut bytes, from, column, primitives, &self.list);
        }
        gl.calls.buffer_data_u8_slice(glow::ARRAY_BUFFER, &bytes, glow::STATIC_DRAW);
        Ok(())
    }

    /// Marks with `content_id` the pages that writes after `as_of` have changed. False if all must be made again.
    fn find_changes(
        &mut self,
        from: Vertices,
        primitives: Primitives,
        as_of: u64,
        content_id: u64,
    ) -> BackendResult<bool> {
        let is_patched = primitives.patch(as_of, &self.strips, &mut |first, corners| {
            let (end, new) = (first + corners.len(), span(corners));
            self.list[first..end].copy_from_slice(corners);
            self.span = self.span.start.min(new.start)..self.span.end.max(new.end);
            self.changes.mark(CORNER_SIZE * first..CORNER_SIZE * end, content_id);
            self.users.iter_mut().try_for_each(|users| users.add(first, corners)).map(|()| true)
        })?;
        self.users.take_if(|users| users.links.len() > users.most_links);
        let shift = primitives.shift();
        let vertices = self.span.start.saturating_add_signed(shift)..self.span.end.saturating_add_signed(shift);
        let changed_count: usize = from.changed(as_of, vertices.clone()).map(|changed| changed.len()).sum();
        if !is_patched || changed_count > vertices.len().min(self.list.len()) / 2 {
            return Ok(false);
        }
        for changed in from.changed(as_of, vertices) {
            let users = match &mut self.users {
                Some(users) => users,
                none => none.insert(Users::new(&self.list)?),
            };
            let indices = changed.start.wrapping_sub_signed(shift)..changed.end.wrapping_sub_signed(shift);
            users.mark(indices, &mut self.changes, content_id);
        }
        Ok(true)
    }

    /// Writes the pages that are marked after `as_of` to the bound buffer.
    fn patch(&self, gl: &Gl, from: Vertices, primitives: Primitives, as_of: u64) -> BackendResult {
        let (corners, mut bytes) = (primitives.corners(), Vec::new());
        for changed in self.changes.since(as_of, 0..usize::MAX) {
            let first = changed.start / CORNER_SIZE / corners * corners;
            let part = &self.list[first..(changed.end / CORNER_SIZE).next_multiple_of(corners)];
            let mut column_start = 0;
            for column in from.columns.iter() {
                let stride = usize::from(column.copied_layout().stride);
                bytes.clear();
                host_memory::grow_to(&mut bytes, stride * part.len())?;
                push_column(&mut bytes, from, column, primitives, part);
                gl.calls.buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, (column_start + stride * first) as i32, &bytes);
                column_start += stride * self.list.len();
            }
        }
        Ok(())
    }
}

/// `list` has whole primitives.
fn push_column(bytes: &mut Vec<u8>, from: Vertices, column: &Column, primitives: Primitives, list: &[u32]) {
    let shift = primitives.shift();
    for primitive in list.chunks_exact(primitives.corners()) {
        for &own in primitive {
            from.push(bytes, column, own.wrapping_add_signed(shift), primitive[0].wrapping_add_signed(shift));
        }
    }
}

#[derive(Default)]
pub(crate) struct GatheredCopies(Copies<Gathered>);

impl GatheredCopies {
    pub fn begin_submission(&mut self, gl: &mut Gl, buffers: &Buffers) {
        self.0.begin_submission(gl, buffers, IDLE_BUDGET);
    }

    /// Points the first attributes at a copy of the primitives' vertices, and tells how many it has. The draw has passed
    /// [`check`].
    pub fn set_pointers(&mut self, gl: &mut Gl, from: Vertices, primitives: Primitives) -> BackendResult<u32> {
        let key = Key::of_primitives(from, primitives);
        let content_id = key.content_id(from.buffers).expect("the core has checked the draw's buffers");
        let size = (from.copied_size() + CORNER_SIZE).saturating_mul(primitives.longest_list() as usize);
        let copy = self.0.get(key, size, usize::MAX).expect("there is no budget");
        let buffer = gl.calls.get_or_create_buffer(&mut copy.vertices)?;
        if copy.as_of != content_id {
            let (as_of, gathered) = (std::mem::take(&mut copy.as_of), &mut copy.contents);
            gl.bindings.bind_buffer(glow::ARRAY_BUFFER, buffer);
            if as_of != 0 && gathered.find_changes(from, primitives, as_of, content_id)? {
                gathered.patch(gl, from, primitives, as_of)?;
            } else {
                gathered.fill(gl, from, primitives)?;
            }
            gl.errors.check_unless_web()?;
            copy.as_of = content_id;
        }
        let (count, mut offset) = (copy.contents.list.len() as u32, 0);
        for (column, index) in from.columns.iter().zip(0..) {
            let layout = column.copied_layout();
            gl.bindings.set_pointer(index, Pointer { buffer, offset, layout });
            offset += count * u32::from(layout.stride);
        }
        Ok(count)
    }
}
