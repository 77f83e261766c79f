//! Plain uniforms: immediates everywhere, and on ES 2, which has no blocks, all the rest too.

use crate::gpu::Gpu;
use std::cell::Cell;
use std::ops::Range;
use tercet_shader_types::glsl::{HiddenValue, RowComponent};

/// One `glUniform` call's worth of a block's bytes.
pub(crate) struct Upload {
    location: glow::UniformLocation,
    form: Form,
    /// The stamp and offset of the bytes that the program has.
    sent: Cell<(u64, u32)>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Form {
    /// This many bytes from the start, as `uvec4`s.
    Words(usize),
    /// Floats that already lie as the program wants them.
    Floats(Range<usize>),
    Lanes(Vec<RowComponent>),
}

impl Form {
    /// The quickest way to fill these lanes from a block of `size` bytes.
    pub fn of_lanes(lanes: Vec<RowComponent>, size: u32) -> Self {
        let mut starts = lanes.iter().zip((0..).step_by(4)).filter_map(|(lane, place)| match *lane {
            RowComponent::Unused => None,
            RowComponent::Float(offset) => Some(offset.checked_sub(place)),
            _ => Some(None),
        });
        let start = starts.next().flatten().filter(|&start| starts.all(|other| other == Some(start)));
        let range = start.map(|start| start as usize..start as usize + 4 * lanes.len());
        range.filter(|range| range.end <= size as usize).map_or(Self::Lanes(lanes), Self::Floats)
    }
}

impl Upload {
    pub fn new(location: glow::UniformLocation, form: Form) -> Self {
        Self { location, form, sent: Cell::default() }
    }

    /// Sends the block at `offset` in `bytes`, whose contents `stamp` stands for, unless the program has it.
    #[inline]
    pub fn update(&self, gpu: &mut Gpu, bytes: &[u8], stamp: u64, offset: u32) {
        if self.sent.replace((stamp, offset)) != (stamp, offset) {
            self.send(gpu, &bytes[offset as usize..]);
        }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn send(&self, Gpu { gl, staging, .. }: &mut Gpu, block: &[u8]) {
        let location = Some(&self.location);
        match &self.form {
            Form::Words(size) => {
                gl.uniform_4_u32_slice(location, bytemuck::cast_slice(aligned(&block[..*size], staging)))
            }
            _ if !crate::ES2 => {}
            Form::Floats(range) => gl.uniform_4_f32_slice(location, aligned(&block[range.clone()], staging)),
            Form::Lanes(lanes) => {
                staging.clear();
                staging.extend(lanes.iter().map(|&lane| value(lane, block)));
                gl.uniform_4_f32_slice(location, staging);
            }
        }
    }
}

/// Allocators align bytes well in practice, but do not promise to.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn aligned<'a>(bytes: &'a [u8], staging: &'a mut Vec<f32>) -> &'a [f32] {
    bytemuck::try_cast_slice(bytes).unwrap_or_else(|_| {
        staging.resize(bytes.len() / 4, 0.0);
        bytemuck::cast_slice_mut(staging).copy_from_slice(bytes);
        staging
    })
}

#[inline]
fn value(lane: RowComponent, block: &[u8]) -> f32 {
    let word = |offset: u32| bytemuck::pod_read_unaligned::<u32>(&block[offset as usize..][..4]);
    match lane {
        RowComponent::Unused => 0.0,
        RowComponent::Float(offset) => f32::from_bits(word(offset)),
        RowComponent::Int(offset) => word(offset) as i32 as f32,
        RowComponent::Uint(offset) => word(offset) as f32,
        RowComponent::LowHalf(offset) => (word(offset) & 0xffff) as f32,
        RowComponent::HighHalf(offset) => (word(offset) >> 16) as f32,
    }
}

/// A `vec4` about one of the pipeline's units.
pub(crate) struct Hidden {
    location: glow::UniformLocation,
    pub value: HiddenValue,
    sent: Cell<[f32; 4]>,
}

impl Hidden {
    pub fn new(location: glow::UniformLocation, value: HiddenValue) -> Self {
        Self { location, value, sent: Cell::default() }
    }

    #[inline]
    pub fn set(&self, gpu: &Gpu, value: [f32; 4]) {
        if self.sent.replace(value) != value {
            gpu.gl.uniform_4_f32_slice(Some(&self.location), &value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Form;
    use tercet_shader_types::glsl::RowComponent::{Float, Uint, Unused};

    #[test]
    fn only_floats_in_order_and_inside_the_block_are_sent_as_they_lie() {
        assert_eq!(Form::of_lanes(vec![Unused, Float(20), Float(24), Unused], 32), Form::Floats(16..32));
        for lanes in [
            [Float(0), Float(8), Unused, Unused],
            [Float(0), Uint(4), Unused, Unused],
            [Unused, Float(0), Unused, Unused],
            [Float(24), Unused, Unused, Unused],
        ] {
            assert_eq!(Form::of_lanes(lanes.to_vec(), 32), Form::Lanes(lanes.to_vec()));
        }
    }
}
