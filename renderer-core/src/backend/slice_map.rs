//! Something that is known of some pictures, kept so that no call costs more for the textures that it does not name.
//!
//! A submission works on a second map, which replaces the first only if it succeeds.

use super::Handle;
use crate::{Slice, Texture};

pub struct SliceMap<T> {
    /// By the texture's slot.
    slots: Vec<Vec<(Slice, T)>>,
    /// The slots in which it may differ from the second map.
    changed: Vec<usize>,
}

impl<T> Default for SliceMap<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), changed: Vec::new() }
    }
}

impl<T: Copy> SliceMap<T> {
    /// Those of a destroyed texture may be among them, until they are removed.
    #[inline]
    pub fn in_slot_of(&self, texture: Texture) -> &[(Slice, T)] {
        self.slots.get(texture.slot()).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, slice: Slice) -> Option<T> {
        self.in_slot_of(slice.texture).iter().find(|(known, _)| *known == slice).map(|&(_, value)| value)
    }

    pub fn set(&mut self, slice: Slice, value: Option<T>) {
        self.remove(slice.texture, |known| *known == slice);
        if let Some(value) = value {
            self.slot_mut(slice.texture.slot()).push((slice, value));
            self.changed.push(slice.texture.slot());
        }
    }

    /// Removes the chosen slices of `texture`, and all of any earlier texture in its slot.
    pub fn remove(&mut self, texture: Texture, is_chosen: impl Fn(&Slice) -> bool) {
        let Some(slices) = self.slots.get_mut(texture.slot()) else { return };
        let before = slices.len();
        slices.retain(|(slice, _)| slice.texture == texture && !is_chosen(slice));
        if slices.len() < before {
            self.changed.push(texture.slot());
        }
    }

    /// `other` is the map that this one was last copied from or to.
    pub fn copy_from(&mut self, other: &mut Self) {
        while let Some(slot) = self.changed.pop().or_else(|| other.changed.pop()) {
            self.slot_mut(slot).clone_from(other.slot_mut(slot));
        }
    }

    fn slot_mut(&mut self, slot: usize) -> &mut Vec<(Slice, T)> {
        if self.slots.len() <= slot {
            self.slots.resize_with(slot + 1, Vec::new);
        }
        &mut self.slots[slot]
    }
}
