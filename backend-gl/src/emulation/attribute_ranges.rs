//! The least and greatest value of an attribute, for GLSL ES 100 code that relies on limits to its inputs.

use super::attributes::Conversion;
use crate::objects::{Buffers, Summaries};
use std::cmp::{max_by, min_by};
use tercet_renderer_core::backend::Table;
use tercet_renderer_core::{Buffer, VertexFormat};

/// One attribute of every vertex in a buffer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Column {
    pub format: VertexFormat,
    /// How many of the format's components count.
    pub components: u32,
    pub stride: u32,
    /// Of the first vertex.
    pub offset: u32,
}

impl Column {
    /// The least and greatest number of these vertices. A NaN becomes one of the two.
    pub fn range(self, bytes: &[u8], vertices: impl Iterator<Item = u32>) -> [f32; 2] {
        self.range_of_any(bytes, vertices).unwrap_or_default()
    }

    fn range_of_any(self, bytes: &[u8], vertices: impl Iterator<Item = u32>) -> Bounds {
        let conversion = Conversion { format: self.format, half: None };
        let mut range = None;
        for vertex in vertices {
            let start = self.offset as usize + vertex as usize * self.stride as usize;
            for &value in &conversion.read(bytes.get(start..).unwrap_or_default())[..self.components as usize] {
                range = join(range, Some([value; 2]));
            }
        }
        range
    }
}

/// The least and greatest of some numbers, if there are any.
type Bounds = Option<[f32; 2]>;

fn join(one: Bounds, other: Bounds) -> Bounds {
    let (Some(one), Some(other)) = (one, other) else { return one.or(other) };
    Some([min_by(one[0], other[0], f32::total_cmp), max_by(one[1], other[1], f32::total_cmp)])
}

/// The ranges that have been asked for, of each buffer.
#[derive(Default)]
pub(crate) struct AttributeRanges(Table<Buffer, Vec<(Column, Summaries<Bounds>)>>);

impl AttributeRanges {
    /// The range over the whole buffer, which holds that of any draw from it.
    pub fn of_buffer(&mut self, buffers: &Buffers, handle: Buffer, column: Column) -> [f32; 2] {
        let (buffer, column) = (&buffers[handle], Column { offset: column.offset % column.stride, ..column });
        if self.0.get(handle).is_none() {
            self.0.insert(handle, Vec::new());
        }
        let known = &mut self.0[handle];
        let (_, summaries) = match known.iter().position(|(of, _)| *of == column) {
            Some(position) => &mut known[position],
            None => known.push_mut((column, Summaries::default())),
        };
        let (contents, bytes) = ((&buffer.changes, buffer.content_id), column.offset as usize..buffer.cpu_copy.len());
        let of = |vertices| column.range_of_any(&buffer.cpu_copy, vertices);
        summaries.whole(contents, bytes, column.stride as usize, of, join).unwrap_or_default()
    }

    pub fn remove_buffer(&mut self, buffer: Buffer) {
        self.0.remove(buffer);
    }
}
