//! Groups and recorded uniforms: a draw must have all that its pipeline reads.

use super::state::{PassState, dirty};
use crate::backend::{Command, Resource};
use crate::error::Checked;
use crate::resources::{BlockRun, GroupRecord, PipelineRequirements, SmallInteger};
use crate::validate::desc::alike::{self, Difference};
use crate::validate::within;
use crate::{ErrorKind, Group, MAX_GROUPS, Place};
use tercet_shader_types::BlockLayout;

/// Where the latest bytes of a recorded uniform lie among those of the pass.
#[derive(Clone, Copy)]
pub(super) struct UniformRange {
    pub binding: u32,
    pub offset: u32,
    pub size: u32,
    pub layout: Option<&'static BlockLayout>,
}

/// The state of one `@group`.
#[derive(Default)]
pub(super) struct GroupSlot<'a> {
    /// The group that was last set.
    pub set: Option<(Group, &'a GroupRecord)>,
    /// The group that the fast path is about to set.
    pub next: Option<Group>,
    /// The group that the backend has.
    pub bound: Option<Group>,
    /// Where the offsets of `bound` start in `Commands::offsets`, if it has any.
    bound_offsets: usize,
}

impl<'a> PassState<'a> {
    #[inline(always)]
    pub(super) fn set_group(&mut self, index: u32, handle: Group) -> Checked {
        within(&self.list.label, "the groups", u64::from(index) + 1, MAX_GROUPS as u64)?;
        let slot = &mut self.groups[index as usize];
        if slot.set.is_none_or(|(set, _)| set != handle) {
            slot.set = Some((handle, self.cx.resources.groups.get(handle)?));
            self.dirty |= 1 << index;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn set_uniforms(&mut self, group: u32, range: UniformRange) -> Checked {
        within(&self.list.label, "the groups", u64::from(group) + 1, MAX_GROUPS as u64)?;
        let ranges = &mut self.uniform_ranges[group as usize];
        match ranges.iter_mut().find(|earlier| earlier.binding == range.binding) {
            Some(earlier) => *earlier = range,
            None => ranges.push(range),
        }
        self.dirty |= 1 << group;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn flush_groups(&mut self, required: &PipelineRequirements) -> Checked {
        let mut pending = self.dirty & dirty::GROUPS & required.group_mask;
        // The groups that this pipeline does not use can wait, since binding another marks all.
        self.dirty &= !dirty::GROUPS;
        while pending != 0 {
            self.flush_group(pending.trailing_zeros() as usize, required)?;
            pending &= pending - 1;
        }
        if required.spans_groups() { self.check_across_groups(required) } else { Ok(()) }
    }

    #[inline(always)]
    fn flush_group(&mut self, index: usize, required: &PipelineRequirements) -> Checked {
        let (handle, group) = self.group_to_bind(index, required)?;
        if required.groups[index].used & !group.present != 0 {
            return Err(missing_binding(group, index, required));
        }
        if !self.usage.has_checked(handle, &required.groups[index]) {
            // Only its blocks bring a group here a second time in one scope.
            let has_blocks =
                self.usage.has_used(handle) || self.usage.use_group(group, &self.cx, &mut self.out.storage)?;
            if has_blocks {
                self.check_buffered_blocks(group, index, required)?;
            }
            self.usage.note_checked(handle, has_blocks.then_some(&required.groups[index]));
        }

        let first_offset = self.out.offsets.len();
        let mut is_bound = self.groups[index].bound == Some(handle);
        if !group.recorded.is_empty() {
            self.push_offsets(group, index, required)?;
            let (earlier, new) = self.out.offsets.split_at(first_offset);
            is_bound =
                is_bound && new.iter().zip(&earlier[self.groups[index].bound_offsets..]).all(|(new, old)| new == old);
        }
        if !required.small_integers.is_empty() {
            self.check_small_uniforms(group, index, first_offset, &required.small_integers)?;
        }
        if is_bound {
            self.out.offsets.truncate(first_offset);
        } else {
            self.bind_group(index, handle, first_offset);
        }
        Ok(())
    }

    /// Checks the blocks that the group's uniform buffers hold against what the pipeline reads of them.
    #[inline(never)]
    fn check_buffered_blocks(&self, group: &GroupRecord, index: usize, required: &PipelineRequirements) -> Checked {
        for (declared, resource) in required.groups[index].declared.iter().zip(&group.info.resources) {
            if let Resource::Buffer { buffer, offset, size } = *resource
                && declared.size > 0
                && let Some(blocks) = &self.cx.resources.buffers.get(buffer)?.blocks
            {
                for run in blocks.seen_through(offset as u32..(offset + size) as u32) {
                    declared.readers.check(run, &required.label)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn bind_group(&mut self, index: usize, group: Group, first_offset: usize) {
        self.groups[index].bound = Some(group);
        self.groups[index].bound_offsets = first_offset;
        self.out.commands.push(Command::SetGroup { index: index as u8, group, offsets: first_offset as u32 });
        self.stats.group_changes += 1;
    }

    /// The group that was set, or else the implicit one, if the pipeline reads only recorded uniforms there.
    #[inline(always)]
    fn group_to_bind(&self, index: usize, required: &PipelineRequirements) -> Checked<(Group, &'a GroupRecord)> {
        let set = self.groups[index].set;
        if let Some((handle, group)) = set
            && Some(group.info.layout) == required.layout.groups[index]
        {
            return Ok((handle, group));
        }
        let mut unlike = None;
        if let Some((handle, group)) = set {
            match alike::check(group, &required.groups[index], self.cx.resources, self.cx.caps) {
                Ok(()) => return Ok((handle, group)),
                Err(difference) => unlike = Some((group, difference)),
            }
        }
        // A group of other declarations is taken for a mistake, unless uniforms have been recorded in its place.
        if let Some(implicit) = required.groups[index].implicit
            && (set.is_none() || !self.uniform_ranges[index].is_empty())
        {
            return Ok((implicit, self.cx.resources.groups.get(implicit)?));
        }
        Err(no_fitting_group(unlike, index as u32, required))
    }

    /// Appends the offset of each of the group's recorded uniforms to `Commands::offsets`.
    #[inline(always)]
    fn push_offsets(&mut self, group: &GroupRecord, index: usize, required: &PipelineRequirements) -> Checked {
        for &entry in &group.recorded {
            let declared = &required.groups[index].declared[entry];
            let range = self.uniform_ranges[index].iter().find(|range| range.binding == declared.entry.binding);
            let is_read = required.groups[index].used & (1 << entry) != 0;
            if let Some(layout) = range.and_then(|range| range.layout) {
                declared.readers.check(BlockRun::new(layout, 0), &required.label)?;
            }
            let offset = match range {
                Some(range) if range.size >= declared.size => range.offset,
                _ if is_read => {
                    return Err(ErrorKind::MissingUniforms {
                        pipeline: required.label.clone(),
                        name: declared.name.clone(),
                        needed: declared.size,
                        given: range.map_or(0, |range| range.size),
                    });
                }
                // Any bytes will do, but they must exist.
                _ => {
                    let size = (declared.size.max(1) as usize).next_multiple_of(self.list.uniform_alignment);
                    self.least_uniform_bytes = self.least_uniform_bytes.max(size);
                    0
                }
            };
            self.out.offsets.push(offset);
        }
        Ok(())
    }

    /// The offsets of the group's recorded uniforms start at `first`.
    fn check_small_uniforms(&self, group: &GroupRecord, index: usize, first: usize, small: &[SmallInteger]) -> Checked {
        let recorded = &self.list.uniforms;
        let mut offsets = self.out.offsets[first..].iter();
        for (entry, resource) in self.cx.resources.layouts.get(group.info.layout)?.iter().zip(&group.info.resources) {
            let bytes = match *resource {
                Resource::Recorded => offsets.next().and_then(|&offset| recorded.get(offset as usize..)),
                Resource::Buffer { buffer, offset, .. } => {
                    self.cx.resources.buffers.get(buffer)?.contents.get(offset as usize..)
                }
                _ => None,
            };
            let place = Place::Binding { group: index as u32, binding: entry.binding };
            check_small_integers(small, place, bytes.unwrap_or_default())?;
        }
        Ok(())
    }

    pub(super) fn check_small_immediates(&self, offset: u32) -> Checked {
        let Some(pipeline) = self.render_pipeline else { return Ok(()) };
        let bytes = self.list.immediates.get(offset as usize..).unwrap_or_default();
        check_small_integers(&pipeline.requirements.small_integers, Place::Immediates, bytes)
    }
}

#[cold]
fn no_fitting_group(
    unlike: Option<(&GroupRecord, Difference)>,
    index: u32,
    required: &PipelineRequirements,
) -> ErrorKind {
    let pipeline = required.label.clone();
    let Some((group, difference)) = unlike else { return ErrorKind::MissingGroup { pipeline, index } };
    ErrorKind::WrongGroup { pipeline, group: group.info.label.clone(), index, difference: difference.to_string() }
}

#[cold]
fn missing_binding(group: &GroupRecord, index: usize, required: &PipelineRequirements) -> ErrorKind {
    let entry = (required.groups[index].used & !group.present).trailing_zeros() as usize;
    let declared = &required.groups[index].declared[entry];
    ErrorKind::MissingBinding {
        pipeline: required.label.clone(),
        group: group.info.label.clone(),
        name: declared.name.clone(),
        binding: declared.entry.binding,
    }
}

/// Checks those of `integers` that lie in `block`, which holds the bytes of `place`.
fn check_small_integers(integers: &[SmallInteger], place: Place, block: &[u8]) -> Checked {
    for integer in integers.iter().filter(|integer| integer.place == place) {
        let Some(&word) = block.get(integer.offset as usize..).and_then(<[u8]>::first_chunk) else { continue };
        let value: i64 = if integer.signed { i32::from_le_bytes(word).into() } else { u32::from_le_bytes(word).into() };
        if !integer.range.contains(&value) {
            let limit = value.clamp(*integer.range.start(), *integer.range.end()).unsigned_abs() as u32;
            return Err(ErrorKind::IntegerTooLarge { name: integer.name.clone(), value, limit });
        }
    }
    Ok(())
}
