//! Plain uniforms that remember their value, so that it is sent only when it changes.

use crate::api::Calls;
use std::cell::Cell;

/// Its program must be in use when it is set.
pub(crate) struct Uniform<T> {
    location: glow::UniformLocation,
    value: Cell<T>,
}

impl<T: Default> Uniform<T> {
    /// None if the driver has dropped it. GL starts it at zero.
    pub fn find(calls: &Calls, program: glow::Program, name: &str) -> Option<Self> {
        Some(Self { location: calls.get_uniform_location(program, name)?, value: Cell::default() })
    }
}

impl Uniform<i32> {
    #[inline]
    pub fn set(&self, calls: &Calls, value: i32) {
        if self.value.replace(value) != value {
            calls.uniform_1_i32(Some(&self.location), value);
        }
    }
}

/// A `vec4`, or an array of them.
impl<const N: usize> Uniform<[f32; N]> {
    #[inline]
    pub fn set(&self, calls: &Calls, value: [f32; N]) {
        if self.value.replace(value) != value {
            calls.uniform_4_f32_slice(Some(&self.location), &value);
        }
    }
}
