//! The least and greatest value of an attribute, for GLSL ES 100 code that relies on limits to its inputs.

use super::attributes::Conversion;
use crate::objects::Buffers;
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
        let conversion = Conversion { format: self.format, half: None };
        let mut range = None;
        for vertex in vertices {
            let start = self.offset as usize + vertex as usize * self.stride as usize;
            for &value in &conversion.read(bytes.get(start..).unwrap_or_default())[..self.components as usize] {
                let [low, high] = range.get_or_insert([value; 2]);
                *low = std::cmp::min_by(*low, value, f32::total_cmp);
                *high = std::cmp::max_by(*high, value, f32::total_cmp);
            }
        }
        range.unwrap_or_default()
    }
}

/// The ranges that have been asked for, until the buffer changes.
#[derive(Default)]
pub(crate) struct AttributeRanges(Table<Buffer, Known>);

#[derive(Default)]
struct Known {
    content_id: u64,
    ranges: Vec<(Column, [f32; 2])>,
}

impl AttributeRanges {
    /// The range over the whole buffer, which holds that of any draw from it.
    pub fn of_buffer(&mut self, buffers: &Buffers, handle: Buffer, column: Column) -> [f32; 2] {
        let (buffer, column) = (&buffers[handle], Column { offset: column.offset % column.stride, ..column });
        if self.0.get(handle).is_none() {
            self.0.insert(handle, Known::default());
        }
        let known = &mut self.0[handle];
        if std::mem::replace(&mut known.content_id, buffer.content_id) != buffer.content_id {
            known.ranges.clear();
        }
        if let Some(&(_, range)) = known.ranges.iter().find(|(of, _)| *of == column) {
            return range;
        }
        let count = (buffer.cpu_copy.len() as u32 - column.offset).div_ceil(column.stride);
        known.ranges.push_mut((column, column.range(&buffer.cpu_copy, 0..count))).1
    }

    pub fn remove_buffer(&mut self, buffer: Buffer) {
        self.0.remove(buffer);
    }
}
