//! Turns Rust values into the bytes that shaders read, without `unsafe` and whatever Rust's own layout is.

use crate::{IndexFormat, VertexAttribute};
use glam::{IVec2, IVec3, IVec4, Mat2, Mat3, Mat4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};
use tercet_shader_types::BlockLayout;

/// A value with a fixed byte layout. Numbers, arrays and glam's types pack with no padding.
pub trait Packed {
    /// How many bytes it takes.
    const SIZE: usize;
    /// Writes the value to `bytes`, which are `SIZE` zeros.
    fn pack(&self, bytes: &mut [u8]);

    /// What a generated block holds. Anything else is taken at its word.
    #[doc(hidden)]
    #[inline]
    fn block_layout(&self) -> Option<&'static BlockLayout> {
        None
    }

    /// Visits each generated block in the value, with its offset if the value lies at `offset`.
    #[doc(hidden)]
    #[inline]
    fn each_block(&self, offset: usize, visit: &mut impl FnMut(&'static BlockLayout, usize)) {
        if let Some(layout) = self.block_layout() {
            visit(layout, offset);
        }
    }
}

/// Where a shader declares a block of uniforms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// A `var<uniform>`.
    Binding {
        /// Its `@group`.
        group: u32,
        /// Its `@binding`.
        binding: u32,
    },
    /// The `var<immediate>`.
    Immediates,
}

/// A block of uniforms that packs to WGSL's layout and knows its place. The build generates these.
pub trait Uniforms: Packed {
    /// Where it goes.
    const PLACE: Place;
}

/// One element of a vertex stream. The build generates these.
pub trait Vertex: Packed {
    /// Where its attributes lie.
    const ATTRIBUTES: &'static [VertexAttribute];
}

/// `u16` or `u32`.
pub trait Index: Packed {
    /// The matching format.
    const FORMAT: IndexFormat;
}

impl Index for u16 {
    const FORMAT: IndexFormat = IndexFormat::U16;
}

impl Index for u32 {
    const FORMAT: IndexFormat = IndexFormat::U32;
}

macro_rules! plain_data {
    ($($type:ty),*) => {$(
        impl Packed for $type {
            const SIZE: usize = size_of::<Self>();
            #[inline]
            fn pack(&self, bytes: &mut [u8]) {
                bytes.copy_from_slice(bytemuck::bytes_of(self));
            }
        }
    )*};
}

plain_data!(u8, i8, u16, i16, u32, i32, f32, Vec2, Vec3, Vec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4);
plain_data!(Mat2, Mat3, Mat4);

impl<T: Packed, const N: usize> Packed for [T; N] {
    const SIZE: usize = T::SIZE * N;
    #[inline]
    fn pack(&self, bytes: &mut [u8]) {
        pack_all(self, bytes);
    }

    fn each_block(&self, offset: usize, visit: &mut impl FnMut(&'static BlockLayout, usize)) {
        each_block_of(self, offset, visit);
    }
}

pub(crate) fn each_block_of<T: Packed>(
    values: &[T],
    offset: usize,
    visit: &mut impl FnMut(&'static BlockLayout, usize),
) {
    for (index, value) in values.iter().enumerate() {
        value.each_block(offset + index * T::SIZE, visit);
    }
}

#[inline]
pub(crate) fn pack_all<T: Packed>(values: &[T], bytes: &mut [u8]) {
    for (value, bytes) in values.iter().zip(bytes.chunks_exact_mut(T::SIZE.max(1))) {
        value.pack(bytes);
    }
}
