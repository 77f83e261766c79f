//! Hands out handles, and finds what each stands for.

use crate::ErrorKind;
use crate::error::Checked;
use crate::handle::{Handle, Id};
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

/// Generations are unique in the process, so a handle of one device is stale on every other.
fn next_generation() -> NonZeroU32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NonZeroU32::new(NEXT.fetch_add(1, Ordering::Relaxed)).unwrap_or_else(next_generation)
}

#[derive(Clone)]
pub(crate) struct Pool<H, T> {
    slots: Vec<Option<(H, T)>>,
    free: Vec<usize>,
}

impl<H, T> Default for Pool<H, T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new() }
    }
}

impl<H: Handle, T> Pool<H, T> {
    /// Stores `value` if `create`, which learns the new handle first, succeeds.
    pub fn insert(&mut self, value: T, create: impl FnOnce(H, &T) -> Checked) -> Checked<H> {
        let slot = self.free.last().copied().unwrap_or(self.slots.len());
        let handle = H::from_id(Id { slot: slot as u32, generation: next_generation() });
        create(handle, &value)?;
        match self.free.pop() {
            Some(_) => self.slots[slot] = Some((handle, value)),
            None => self.slots.push(Some((handle, value))),
        }
        Ok(handle)
    }

    #[inline]
    pub fn find(&self, handle: H) -> Option<&T> {
        let (live, value) = self.slots.get(handle.slot())?.as_ref()?;
        (*live == handle).then_some(value)
    }

    #[inline]
    pub fn get(&self, handle: H) -> Checked<&T> {
        self.find(handle).ok_or_else(stale::<H>)
    }

    pub fn get_mut(&mut self, handle: H) -> Checked<&mut T> {
        match self.slots.get_mut(handle.slot()) {
            Some(Some((live, value))) if *live == handle => Ok(value),
            _ => Err(stale::<H>()),
        }
    }

    pub fn remove(&mut self, handle: H) -> Checked<T> {
        let removed = self.slots.get_mut(handle.slot()).and_then(|slot| slot.take_if(|(live, _)| *live == handle));
        let (_, value) = removed.ok_or_else(stale::<H>)?;
        self.free.push(handle.slot());
        Ok(value)
    }

    /// The live handles, for a loop that changes the pool or its owner.
    pub fn handles(&self) -> Vec<H> {
        self.iter().map(|(handle, _)| handle).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (H, &T)> {
        self.slots.iter().flatten().map(|(handle, value)| (*handle, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (H, &mut T)> {
        self.slots.iter_mut().flatten().map(|(handle, value)| (*handle, value))
    }

    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }
}

fn stale<H: Handle>() -> ErrorKind {
    ErrorKind::StaleHandle { kind: H::KIND }
}
