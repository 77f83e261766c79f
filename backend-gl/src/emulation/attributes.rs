//! Vertex formats that ES 2 cannot read. A buffer gets a copy of each such attribute as floats, in which a
//! write converts only the vertices near it again.

use crate::api::{Gl, Pointer, PointerLayout, created};
use crate::objects::Buffers;
use bytemuck::pod_read_unaligned as read;
use tercet_renderer_core::backend::{BackendResult, Table, host_memory};
use tercet_renderer_core::{Buffer, Component, VertexFormat};
use tercet_shader_types::Scalar;

/// Where an attribute gets its values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Stream {
        stream: usize,
        offset: u32,
        conversion: Conversion,
        /// Whether GL gives the right values by itself.
        is_native: bool,
    },
    /// `vertex_index` or `instance_index`, where GLSL's own variable is missing or would be wrong.
    Counter,
}

/// How an attribute's bytes become the floats that GLSL ES 100 expects.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Conversion {
    pub format: VertexFormat,
    /// For half of each number's 32 bits, how far it is shifted down.
    pub half: Option<u32>,
}

impl Conversion {
    /// Whether ES 2 gives the same values by itself. It has no half floats or 32-bit integers, and its signed
    /// fractions miss zero.
    pub fn is_built_in(self) -> bool {
        use Component::{Float16, Sint32, Snorm8, Snorm16, Uint32};
        self.half.is_none() && !matches!(self.format.components().0, Float16 | Uint32 | Sint32 | Snorm8 | Snorm16)
    }

    /// The attribute that `bytes` starts with.
    pub fn read(self, bytes: &[u8]) -> [f32; 4] {
        let (component, count) = self.format.components();
        let components = bytes.chunks_exact(component.size() as usize).take(count as usize);
        let mut values = [0.0, 0.0, 0.0, 1.0];
        for (value, bytes) in values.iter_mut().zip(components) {
            *value = number(component, bytes);
        }
        let Some(shift) = self.half else { return values.map(|value| value as f32) };
        std::array::from_fn(|index| {
            let stored = bytes.chunks_exact(4).take(count as usize).nth(index);
            let word = match stored {
                // A NaN's bits would not survive a conversion.
                Some(bytes) if component == Component::Float32 => read(bytes),
                _ if component.scalar() == Scalar::F32 => (values[index] as f32).to_bits(),
                _ => values[index] as i64 as u32,
            };
            f32::from((word >> shift) as u16)
        })
    }
}

fn number(component: Component, bytes: &[u8]) -> f64 {
    match component {
        Component::Uint8 => read::<u8>(bytes).into(),
        Component::Sint8 => read::<i8>(bytes).into(),
        Component::Uint16 => read::<u16>(bytes).into(),
        Component::Sint16 => read::<i16>(bytes).into(),
        Component::Uint32 => read::<u32>(bytes).into(),
        Component::Sint32 => read::<i32>(bytes).into(),
        Component::Unorm8 => number(Component::Uint8, bytes) / 255.0,
        Component::Unorm16 => number(Component::Uint16, bytes) / 65535.0,
        Component::Snorm8 => (number(Component::Sint8, bytes) / 127.0).max(-1.0),
        Component::Snorm16 => (number(Component::Sint16, bytes) / 32767.0).max(-1.0),
        Component::Float16 => half::f16::from_bits(read(bytes)).into(),
        Component::Float32 => read::<f32>(bytes).into(),
        _ => unreachable!("the core has this crate's version"),
    }
}

/// One attribute of every vertex of a buffer, as four floats.
struct Converted {
    name: glow::Buffer,
    /// The conversion, the stride, and the attribute's offset within a stride.
    key: (Conversion, u32, u32),
    /// Of the buffer when it was converted, or 0 if the copy must be filled.
    content_id: u64,
}

#[derive(Default)]
pub(crate) struct ConvertedAttributes(Table<Buffer, Vec<Converted>>);

impl ConvertedAttributes {
    /// A pointer to an up-to-date copy of the attribute that starts at `offset` in the buffer.
    pub fn pointer(
        &mut self,
        gl: &mut Gl,
        staging: &mut Vec<f32>,
        buffers: &Buffers,
        (handle, offset): (Buffer, u32),
        layout: PointerLayout,
        conversion: Conversion,
    ) -> BackendResult<Pointer> {
        if self.0.get(handle).is_none() {
            self.0.insert(handle, Vec::new());
        }
        let (buffer, copies) = (&buffers[handle], &mut self.0[handle]);
        let stride = u32::from(layout.stride);
        let (first_vertex, within_stride) = (offset / stride, offset % stride);
        let key = (conversion, stride, within_stride);
        let converted = match copies.iter().position(|converted| converted.key == key) {
            Some(position) => &mut copies[position],
            None => copies.push_mut(Converted { name: created(gl.calls.create_buffer())?, key, content_id: 0 }),
        };
        if converted.content_id != buffer.content_id {
            let as_of = std::mem::take(&mut converted.content_id);
            let all = 0..(buffer.cpu_copy.len() as u32 - within_stride).div_ceil(stride);
            for changed in buffer.changed(as_of, within_stride, stride, all.clone()) {
                let bytes = &buffer.cpu_copy[(within_stride + changed.start * stride) as usize..];
                staging.clear();
                host_memory::grow_to(staging, 4 * changed.len())?;
                let vertices = bytes.chunks(stride as usize).take(changed.len());
                staging.extend(vertices.flat_map(|bytes| conversion.read(bytes)));
                if changed == all {
                    gl.bindings.fill_vertex_buffer(converted.name, staging, buffer.usage);
                } else {
                    let offset = changed.start * size_of::<[f32; 4]>() as u32;
                    gl.bindings.bind_buffer(glow::ARRAY_BUFFER, converted.name);
                    gl.calls.buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, offset as i32, bytemuck::cast_slice(staging));
                }
            }
            gl.errors.check_unless_web()?;
            converted.content_id = buffer.content_id;
        }
        let layout = PointerLayout::floats(4, layout.per_instance);
        Ok(Pointer { buffer: converted.name, offset: first_vertex * u32::from(layout.stride), layout })
    }

    pub fn remove_buffer(&mut self, gl: &mut Gl, buffer: Buffer) {
        for converted in self.0.remove(buffer).unwrap_or_default() {
            gl.bindings.delete_buffer(converted.name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_of_a_narrow_integer_are_those_of_its_32_bits() {
        let bytes = bytemuck::cast_slice(&[-2i16, 7]);
        let half = |shift| Conversion { format: VertexFormat::Sint16x2, half: Some(shift) }.read(bytes);
        assert_eq!(half(0), [65534.0, 7.0, 0.0, 1.0]);
        assert_eq!(half(16), [65535.0, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn signed_fractions_reach_zero_and_stop_at_minus_one() {
        let conversion = Conversion { format: VertexFormat::Snorm8x4, half: None };
        assert_eq!(conversion.read(bytemuck::cast_slice(&[-128i8, -127, 0, 127])), [-1.0, -1.0, 0.0, 1.0]);
    }
}
