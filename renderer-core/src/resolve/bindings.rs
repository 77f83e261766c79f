//! Groups and recorded uniforms.

use super::Resolver;
use crate::backend::{Command, Resource};
use crate::check::within;
use crate::error::Checked;
use crate::resources::{GroupRecord, Needs, SmallInteger};
use crate::{ErrorKind, Group, MAX_GROUPS, Place};
use tercet_shader_types::requirements::SMALL_INTEGER_LIMIT;

const ALL_GROUPS: u32 = (1 << MAX_GROUPS) - 1;

#[derive(Clone, Copy)]
struct GivenUniform {
    binding: u32,
    offset: u32,
    size: u32,
}

#[derive(Default)]
struct GroupSlot {
    wanted: Option<Group>,
    uniforms: Vec<GivenUniform>,
    /// The group that the backend has, and where its offsets start.
    bound: Option<(Group, usize)>,
}

#[derive(Default)]
pub(super) struct Bindings {
    slots: [GroupSlot; MAX_GROUPS],
    /// A bit for each group that has changed, or whose pipeline has.
    unchecked: u32,
}

impl Bindings {
    pub fn reset(&mut self) {
        for slot in &mut self.slots {
            (slot.wanted, slot.bound) = (None, None);
            slot.uniforms.clear();
        }
    }

    pub fn check_again(&mut self, layout_changed: bool) {
        self.unchecked = ALL_GROUPS;
        if layout_changed {
            self.slots.iter_mut().for_each(|slot| slot.bound = None);
        }
    }
}

impl<'a> Resolver<'a> {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn set_group(&mut self, index: u32, group: Group) -> Checked {
        within(&self.out.label, "the groups", u64::from(index) + 1, MAX_GROUPS as u64)?;
        let slot = &mut self.bindings.slots[index as usize];
        if slot.wanted != Some(group) {
            self.cx.resources.groups.get(group)?;
            slot.wanted = Some(group);
            self.bindings.unchecked |= 1 << index;
        }
        Ok(())
    }

    /// Sets and binds a group that this pass has already used, if it fits and takes no recorded uniforms.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn swap_group(&mut self, index: u32, handle: Group, needs: &Needs) -> Option<()> {
        let (slot, group) = (self.bindings.slots.get_mut(index as usize)?, self.cx.resources.groups.find(handle)?);
        let fits = needs.group_mask & (1 << index) != 0
            && needs.layout.groups[index as usize] == Some(group.info.layout)
            && needs.groups[index as usize].used & !group.present == 0;
        if !fits || !group.recorded.is_empty() || !self.hazards.has_seen(handle) {
            return None;
        }
        slot.wanted = Some(handle);
        if slot.bound.replace((handle, 0)).is_none_or(|(bound, _)| bound != handle) {
            self.out.commands.push(Command::SetGroup { index: index as u8, group: handle, offsets: 0 });
            self.stats.group_changes += 1;
        }
        Some(())
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn set_uniforms(&mut self, group: u32, binding: u32, offset: u32, size: u32) -> Checked {
        within(&self.out.label, "the groups", u64::from(group) + 1, MAX_GROUPS as u64)?;
        let uniforms = &mut self.bindings.slots[group as usize].uniforms;
        match uniforms.iter_mut().find(|given| given.binding == binding) {
            Some(given) => (given.offset, given.size) = (offset, size),
            None => uniforms.push(GivenUniform { binding, offset, size }),
        }
        self.bindings.unchecked |= 1 << group;
        Ok(())
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn bind_groups(&mut self, needs: &Needs) -> Checked {
        let mut pending = self.bindings.unchecked & needs.group_mask;
        self.bindings.unchecked &= !pending;
        while pending != 0 {
            self.bind_group(pending.trailing_zeros() as usize, needs)?;
            pending &= pending - 1;
        }
        Ok(())
    }

    /// The group that was set, or the implicit one if the pipeline needs no other.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn group_for(&self, index: usize, needs: &Needs) -> Checked<(Group, &'a GroupRecord)> {
        let (slot, groups) = (&self.bindings.slots[index], &self.cx.resources.groups);
        let set = slot.wanted.and_then(|group| Some((group, groups.find(group)?)));
        match (set, needs.groups[index].implicit) {
            (Some(set), _) if Some(set.1.info.layout) == needs.layout.groups[index] => Ok(set),
            (set, Some(implicit)) if set.is_none() || !slot.uniforms.is_empty() => {
                Ok((implicit, groups.get(implicit)?))
            }
            (set, _) => Err(unusable_group(set.map(|set| set.1), index as u32, needs)),
        }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn bind_group(&mut self, index: usize, needs: &Needs) -> Checked {
        let (handle, group) = self.group_for(index, needs)?;
        let group_needs = &needs.groups[index];
        if group_needs.used & !group.present != 0 {
            return Err(self.missing_binding(group, index, needs));
        }
        if self.hazards.is_new(handle) {
            self.hazards.use_group(group, &self.cx, &mut self.out.storage)?;
        }

        let (slot, out) = (&mut self.bindings.slots[index], &mut *self.out);
        let start = out.offsets.len();
        for uniform in &group.recorded {
            let given = slot.uniforms.iter().find(|given| given.binding == uniform.binding);
            let (name, needed) = &group_needs.declared[uniform.entry];
            match given {
                Some(given) if given.size >= *needed => out.offsets.push(given.offset),
                _ if group_needs.used & (1 << uniform.entry) == 0 => {
                    // Nothing reads it, but the range must still exist.
                    let least = (uniform.size as usize).next_multiple_of(self.uniform_alignment);
                    out.uniforms.resize(out.uniforms.len().max(least), 0);
                    out.offsets.push(0);
                }
                _ => {
                    let (pipeline, name, given) =
                        (needs.label.clone(), name.clone(), given.map_or(0, |given| given.size));
                    return Err(ErrorKind::MissingUniforms { pipeline, name, needed: *needed, given });
                }
            }
        }
        if !needs.small_integers.is_empty() {
            self.small_uniforms(group, index, start, needs)?;
        }

        let (slot, out) = (&mut self.bindings.slots[index], &mut *self.out);
        let is_bound = slot.bound.is_some_and(|(bound, offsets)| {
            bound == handle && out.offsets[start..].iter().zip(&out.offsets[offsets..]).all(|(new, old)| new == old)
        });
        if is_bound {
            out.offsets.truncate(start);
        } else {
            slot.bound = Some((handle, start));
            out.commands.push(Command::SetGroup { index: index as u8, group: handle, offsets: start as u32 });
            self.stats.group_changes += 1;
        }
        Ok(())
    }

    #[cold]
    fn missing_binding(&self, group: &GroupRecord, index: usize, needs: &Needs) -> ErrorKind {
        let entry = (needs.groups[index].used & !group.present).trailing_zeros() as usize;
        let layout = self.cx.resources.layouts.find(group.info.layout);
        ErrorKind::MissingBinding {
            pipeline: needs.label.clone(),
            group: group.info.label.clone(),
            name: needs.groups[index].declared[entry].0.clone(),
            binding: layout.map_or(0, |layout| layout.entries[entry].binding),
        }
    }

    fn small_uniforms(&self, group: &GroupRecord, index: usize, offsets: usize, needs: &Needs) -> Checked {
        let entries = &self.cx.resources.layouts.get(group.info.layout)?.entries;
        let mut offsets = self.out.offsets[offsets..].iter();
        for (entry, resource) in entries.iter().zip(&group.info.resources) {
            let bytes = match *resource {
                Resource::Recorded => offsets.next().and_then(|&offset| self.out.uniforms.get(offset as usize..)),
                Resource::Buffer { buffer, offset, .. } => {
                    self.cx.resources.buffers.get(buffer)?.contents.get(offset as usize..)
                }
                _ => None,
            };
            let place = Place::Binding { group: index as u32, binding: entry.binding };
            small_integers(&needs.small_integers, place, bytes.unwrap_or_default())?;
        }
        Ok(())
    }

    pub(super) fn small_immediates(&self, offset: u32) -> Checked {
        let bytes = self.out.immediates.get(offset as usize..).unwrap_or_default();
        self.needs.map_or(Ok(()), |needs| small_integers(&needs.small_integers, Place::Immediates, bytes))
    }
}

#[cold]
fn unusable_group(set: Option<&GroupRecord>, index: u32, needs: &Needs) -> ErrorKind {
    let pipeline = needs.label.clone();
    match set {
        Some(set) => ErrorKind::WrongGroup { pipeline, group: set.info.label.clone(), index },
        None => ErrorKind::MissingGroup { pipeline, index },
    }
}

fn small_integers(integers: &[SmallInteger], place: Place, block: &[u8]) -> Checked {
    for integer in integers.iter().filter(|integer| integer.place == place) {
        let Some(&word) = block.get(integer.offset as usize..).and_then(<[u8]>::first_chunk) else { continue };
        let value: i64 = if integer.signed { i32::from_le_bytes(word).into() } else { u32::from_le_bytes(word).into() };
        if value.abs() > SMALL_INTEGER_LIMIT.into() {
            return Err(ErrorKind::IntegerTooLarge { name: integer.name.clone(), value, limit: SMALL_INTEGER_LIMIT });
        }
    }
    Ok(())
}
