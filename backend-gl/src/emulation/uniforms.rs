//! Blocks of bytes as plain uniforms: immediates everywhere, and without uniform buffers all the rest too.

use crate::api::Calls;
use std::cell::Cell;
use std::ops::Range;
use tercet_shader_types::glsl::RowComponent;

/// One `glUniform` call's worth of a block's bytes.
pub(crate) struct Upload {
    location: glow::UniformLocation,
    form: Form,
    /// The content id and offset of the bytes that the program has.
    sent: Cell<(u64, u32)>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Form {
    /// This many bytes from the start, as `uvec4`s.
    Words(usize),
    /// Floats that already lie as the program wants them.
    Floats(Range<usize>),
    /// Floats that are each made from some word of the block.
    Components(Vec<RowComponent>),
}

impl Form {
    /// The quickest way to fill these components from a block of `size` bytes.
    pub fn of_components(components: Vec<RowComponent>, size: u32) -> Self {
        match contiguous_floats(&components) {
            Some(range) if range.end <= size as usize => Self::Floats(range),
            _ => Self::Components(components),
        }
    }
}

/// The bytes that have each used component in its place as a float, if there are such.
fn contiguous_floats(components: &[RowComponent]) -> Option<Range<usize>> {
    let mut start = None;
    for (index, component) in components.iter().enumerate() {
        let implied_start = match *component {
            RowComponent::Unused => continue,
            RowComponent::Float(offset) => (offset as usize).checked_sub(4 * index)?,
            _ => return None,
        };
        if *start.get_or_insert(implied_start) != implied_start {
            return None;
        }
    }
    start.map(|start| start..start + 4 * components.len())
}

impl Upload {
    pub fn new(location: glow::UniformLocation, form: Form) -> Self {
        Self { location, form, sent: Cell::default() }
    }

    /// Sends the block at `offset` in `bytes`, which `content_id` stands for, unless the program has it.
    #[inline]
    pub fn update(&self, calls: &Calls, staging: &mut Vec<f32>, bytes: &[u8], content_id: u64, offset: u32) {
        if self.sent.replace((content_id, offset)) != (content_id, offset) {
            self.send(calls, staging, &bytes[offset as usize..]);
        }
    }

    #[inline(always)]
    pub fn send(&self, calls: &Calls, staging: &mut Vec<f32>, block: &[u8]) {
        let location = Some(&self.location);
        match &self.form {
            Form::Words(size) => {
                calls.uniform_4_u32_slice(location, bytemuck::cast_slice(aligned(&block[..*size], staging)));
            }
            Form::Floats(range) => calls.uniform_4_f32_slice(location, aligned(&block[range.clone()], staging)),
            Form::Components(components) => {
                staging.clear();
                staging.extend(components.iter().map(|&component| value(component, block)));
                calls.uniform_4_f32_slice(location, staging);
            }
        }
    }
}

/// Allocators align bytes well in practice, but do not promise to.
#[inline(always)]
fn aligned<'a>(bytes: &'a [u8], staging: &'a mut Vec<f32>) -> &'a [f32] {
    bytemuck::try_cast_slice(bytes).unwrap_or_else(|_| {
        staging.resize(bytes.len() / 4, 0.0);
        bytemuck::cast_slice_mut(staging).copy_from_slice(bytes);
        staging
    })
}

#[inline]
fn value(component: RowComponent, block: &[u8]) -> f32 {
    let word = |offset: u32| bytemuck::pod_read_unaligned::<u32>(&block[offset as usize..][..4]);
    match component {
        RowComponent::Unused => 0.0,
        RowComponent::Float(offset) => f32::from_bits(word(offset)),
        RowComponent::Int(offset) => word(offset) as i32 as f32,
        RowComponent::Uint(offset) => word(offset) as f32,
        RowComponent::LowHalf(offset) => (word(offset) & 0xffff) as f32,
        RowComponent::HighHalf(offset) => (word(offset) >> 16) as f32,
    }
}

#[cfg(test)]
mod tests {
    use super::Form;
    use tercet_shader_types::glsl::RowComponent::{Float, Uint, Unused};

    #[test]
    fn only_floats_in_order_and_inside_the_block_are_sent_as_they_lie() {
        assert_eq!(Form::of_components(vec![Unused, Float(20), Float(24), Unused], 32), Form::Floats(16..32));
        for components in [
            [Float(0), Float(8), Unused, Unused],
            [Float(0), Uint(4), Unused, Unused],
            [Unused, Float(0), Unused, Unused],
            [Float(24), Unused, Unused, Unused],
        ] {
            assert_eq!(Form::of_components(components.to_vec(), 32), Form::Components(components.to_vec()));
        }
    }
}
