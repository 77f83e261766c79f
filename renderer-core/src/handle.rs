//! `Copy` names for resources, and the pools that tell a live one from a stale one.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id {
    slot: u32,
    generation: NonZeroU32,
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

/// Generations are unique in the process, so a handle of one device is stale on every other.
fn next_generation() -> NonZeroU32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NonZeroU32::new(NEXT.fetch_add(1, Ordering::Relaxed)).unwrap_or_else(next_generation)
}

pub(crate) struct Pool<H, T> {
    slots: Vec<Option<(NonZeroU32, T)>>,
    free: Vec<u32>,
    handle: PhantomData<H>,
}

impl<H, T> Default for Pool<H, T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new(), handle: PhantomData }
    }
}

impl<H: Handle, T> Pool<H, T> {
    /// Stores `value` if `create`, which learns the new handle first, succeeds.
    pub fn insert<E>(&mut self, value: T, create: impl FnOnce(H, &T) -> Result<(), E>) -> Result<H, E> {
        let slot = self.free.last().copied().unwrap_or(self.slots.len() as u32);
        let generation = next_generation();
        let handle = H::from_id(Id { slot, generation });
        create(handle, &value)?;
        match self.free.pop() {
            Some(_) => self.slots[slot as usize] = Some((generation, value)),
            None => self.slots.push(Some((generation, value))),
        }
        Ok(handle)
    }

    #[inline]
    pub fn find(&self, handle: H) -> Option<&T> {
        let (generation, value) = self.slots.get(handle.slot())?.as_ref()?;
        (*generation == handle.id().generation).then_some(value)
    }

    pub fn find_mut(&mut self, handle: H) -> Option<&mut T> {
        let (generation, value) = self.slots.get_mut(handle.slot())?.as_mut()?;
        (*generation == handle.id().generation).then_some(value)
    }

    pub fn take(&mut self, handle: H) -> Option<T> {
        self.find(handle)?;
        self.free.push(handle.id().slot);
        self.slots[handle.slot()].take().map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (H, &T)> {
        self.slots.iter().zip(0..).filter_map(|(entry, slot)| {
            let (generation, value) = entry.as_ref()?;
            Some((H::from_id(Id { slot, generation: *generation }), value))
        })
    }

    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }
}
