//! Where a backend keeps its objects.

use super::Handle;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A vector indexed by the slots of handles. The core only passes live ones, so indexing does not fail.
pub struct Table<H, T> {
    slots: Vec<Option<T>>,
    handle: PhantomData<H>,
}

impl<H, T> Default for Table<H, T> {
    fn default() -> Self {
        Self { slots: Vec::new(), handle: PhantomData }
    }
}

impl<H: Handle, T> Table<H, T> {
    /// Returns what the slot held.
    pub fn insert(&mut self, handle: H, value: T) -> Option<T> {
        if self.slots.len() <= handle.slot() {
            self.slots.resize_with(handle.slot() + 1, || None);
        }
        self.slots[handle.slot()].replace(value)
    }

    pub fn remove(&mut self, handle: H) -> Option<T> {
        self.slots.get_mut(handle.slot())?.take()
    }

    pub fn get(&self, handle: H) -> Option<&T> {
        self.slots.get(handle.slot())?.as_ref()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().flatten()
    }
}

impl<H: Handle, T> Index<H> for Table<H, T> {
    type Output = T;
    #[inline]
    fn index(&self, handle: H) -> &T {
        self.slots[handle.slot()].as_ref().expect("the core passes only live handles")
    }
}

impl<H: Handle, T> IndexMut<H> for Table<H, T> {
    #[inline]
    fn index_mut(&mut self, handle: H) -> &mut T {
        self.slots[handle.slot()].as_mut().expect("the core passes only live handles")
    }
}
