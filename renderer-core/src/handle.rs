//! `Copy` names for resources: a slot, and a generation that tells a live one from a stale one.
//!
//! A handle holds both in one word, because a draw copies and compares many handles.

use std::num::{NonZeroU32, NonZeroU64};

/// What a handle is made from. Only the core can fill one in, so no handle is forged.
pub struct Id {
    pub(crate) slot: u32,
    pub(crate) generation: NonZeroU32,
}

/// What all handles have in common.
pub trait Handle: Copy + Eq {
    /// The resource's kind, for errors.
    const KIND: &'static str;
    /// The handle with this slot and generation.
    fn from_id(id: Id) -> Self;
    /// A small index, reused once the resource is destroyed.
    fn slot(self) -> usize;
}

macro_rules! handles {
    ($($(#[$docs:meta])* $name:ident $kind:literal,)*) => {$(
        $(#[$docs])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(NonZeroU64);

        impl Handle for $name {
            const KIND: &'static str = $kind;
            fn from_id(Id { slot, generation }: Id) -> Self {
                Self(NonZeroU64::from(generation) | u64::from(slot) << 32)
            }
            #[inline]
            fn slot(self) -> usize {
                (self.0.get() >> 32) as usize
            }
        }
    )*};
}

handles! {
    /// A buffer of vertices, indices, uniforms, storage or indirect arguments.
    Buffer "buffer",
    /// A texture.
    Texture "texture",
    /// A sampler.
    Sampler "sampler",
    /// An immutable bind group.
    Group "group",
    /// Shaders and fixed state for drawing.
    Pipeline "pipeline",
    /// A compute shader, ready to dispatch.
    ComputePipeline "compute pipeline",
    /// A window that a device presents to.
    Window "window",
    /// Bytes on their way back from the GPU.
    Readback "read-back",
    /// The shape of a bind group. Equal shapes have equal handles, and live as long as the device.
    Layout "layout",
}
