//! Hands out handles, and finds what each stands for.

use crate::ErrorKind;
use crate::error::Checked;
use crate::handle::{Handle, Id};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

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

    #[inline]
    pub fn get(&self, handle: H) -> Checked<&T> {
        self.find(handle).ok_or_else(stale::<H>)
    }

    pub fn get_mut(&mut self, handle: H) -> Checked<&mut T> {
        match self.slots.get_mut(handle.slot()) {
            Some(Some((generation, value))) if *generation == handle.id().generation => Ok(value),
            _ => Err(stale::<H>()),
        }
    }

    pub fn remove(&mut self, handle: H) -> Checked<T> {
        let is_live = |(generation, _): &mut (NonZeroU32, T)| *generation == handle.id().generation;
        let slot = self.slots.get_mut(handle.slot());
        let (_, value) = slot.and_then(|slot| slot.take_if(is_live)).ok_or_else(stale::<H>)?;
        self.free.push(handle.id().slot);
        Ok(value)
    }

    /// The live handles, for a loop that changes the pool or its owner.
    pub fn handles(&self) -> Vec<H> {
        self.iter().map(|(handle, _)| handle).collect()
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

fn stale<H: Handle>() -> ErrorKind {
    ErrorKind::StaleHandle { kind: H::KIND }
}
