//! `Copy` names for resources: a slot, and a generation that tells a live one from a stale one.

use std::num::NonZeroU32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id {
    pub(crate) slot: u32,
    pub(crate) generation: NonZeroU32,
}

/// What all handles have in common.
pub trait Handle: Copy {
    /// The resource's kind, for errors.
    const KIND: &'static str;
    /// The handle with this slot and generation.
    fn from_id(id: Id) -> Self;
    /// Its slot and generation.
    fn id(self) -> Id;
    /// A small index, reused once the resource is destroyed.
    #[inline]
    fn slot(self) -> usize {
        self.id().slot as usize
    }
}

macro_rules! handles {
    ($($(#[$docs:meta])* $name:ident $kind:literal,)*) => {$(
        $(#[$docs])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(Id);

        impl Handle for $name {
            const KIND: &'static str = $kind;
            #[inline]
            fn from_id(id: Id) -> Self {
                Self(id)
            }
            #[inline]
            fn id(self) -> Id {
                self.0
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
