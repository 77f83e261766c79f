//! Refuses reads whose result would depend on the GPU: of a target, or of storage that is being written.

use super::Context;
use crate::backend::{Handle, Resource, StorageUse};
use crate::error::Checked;
use crate::resources::{BufferRecord, GroupRecord, GroupRequirements, Resources};
use crate::validate::desc::attachments::slices;
use crate::validate::desc::layout;
use crate::{Buffer, BufferDesc, ErrorKind, Group, Label, Slice};
use tercet_shader_types::StorageAccess;

/// When a group was last checked.
#[derive(Clone, Copy, Default)]
struct LastUse {
    scope: u64,
    /// The address of the requirements that the blocks in its buffers were held against. 0 if it has none.
    reader: usize,
}

fn address(required: &GroupRequirements) -> usize {
    std::ptr::from_ref(required).addr()
}

/// What one render pass, or one dispatch, uses.
#[derive(Default)]
pub(super) struct UsageScope {
    /// Counts the scopes, so that beginning one need not clear `last_uses`.
    number: u64,
    /// By group slot.
    last_uses: Vec<LastUse>,
    /// Only resources with storage use can conflict, so only they are listed. `None` is a plain read.
    uses: Vec<(StorageUse, Option<StorageAccess>)>,
}

impl UsageScope {
    pub fn begin(&mut self, resources: &Resources) {
        self.number += 1;
        self.last_uses.resize(resources.groups.slot_count(), LastUse::default());
        self.uses.clear();
    }

    #[inline(always)]
    pub fn has_used(&self, group: Group) -> bool {
        self.last_uses[group.slot()].scope == self.number
    }

    /// Whether the scope has used `group`, and knows that its buffers hold what `required` reads.
    #[inline(always)]
    pub fn has_checked(&self, group: Group, required: &GroupRequirements) -> bool {
        let LastUse { scope, reader } = self.last_uses[group.slot()];
        scope == self.number && (reader == 0 || reader == address(required))
    }

    /// Without `only_for`, the group suits any pipeline of its layout.
    #[inline(always)]
    pub fn note_checked(&mut self, group: Group, only_for: Option<&GroupRequirements>) {
        self.last_uses[group.slot()] = LastUse { scope: self.number, reader: only_for.map_or(0, address) };
    }

    #[inline(always)]
    pub fn read_buffer(&mut self, buffer: Buffer, desc: &BufferDesc) -> Checked {
        if desc.storage { self.add(StorageUse::Buffer(buffer), None, &desc.label) } else { Ok(()) }
    }

    fn add(&mut self, what: StorageUse, access: Option<StorageAccess>, label: &Label) -> Checked {
        match self.uses.iter().find(|(earlier, _)| *earlier == what) {
            None => self.uses.push((what, access)),
            Some((_, earlier)) if *earlier == access => {}
            Some(_) => return Err(ErrorKind::StorageConflict { label: label.clone() }),
        }
        Ok(())
    }

    /// Checks that all of a group's resources exist and can be used here. Adds to `storage`, for `Commands::storage`.
    ///
    /// Says whether any of its buffers holds blocks that know their layout.
    pub fn use_group(&mut self, group: &GroupRecord, cx: &Context<'_>, storage: &mut Vec<StorageUse>) -> Checked<bool> {
        let mut has_blocks = false;
        let stale = |kind| ErrorKind::StaleGroup { group: group.info.label.clone(), kind };
        for (entry, resource) in cx.resources.layouts.get(group.info.layout)?.iter().zip(&group.info.resources) {
            let access = layout::storage_access(entry.kind);
            let mut add = |what, label| {
                if access.is_some() && !storage.contains(&what) {
                    storage.push(what);
                }
                self.add(what, access, label)
            };
            match *resource {
                Resource::Absent | Resource::Recorded => {}
                Resource::Sampler(sampler) => {
                    cx.resources.samplers.find(sampler).ok_or_else(|| stale("sampler"))?;
                }
                Resource::Buffer { buffer, .. } => {
                    let BufferRecord { desc, blocks, .. } =
                        cx.resources.buffers.find(buffer).ok_or_else(|| stale("buffer"))?;
                    has_blocks |= blocks.as_ref().is_some_and(|blocks| !blocks.is_empty());
                    if desc.storage {
                        add(StorageUse::Buffer(buffer), &desc.label)?;
                    }
                }
                Resource::Texture { texture, first_level, levels } => {
                    let desc = &cx.resources.textures.find(texture).ok_or_else(|| stale("texture"))?.desc;
                    let levels = first_level..first_level + levels;
                    let is_read = |slice: Slice| slice.texture == texture && levels.contains(&slice.level);
                    if desc.target && cx.render.is_some_and(|pass| slices(&pass.targets).any(is_read)) {
                        let (group, texture) = (group.info.label.clone(), desc.label.clone());
                        return Err(ErrorKind::SamplesOwnTarget { group, texture });
                    }
                    cx.discards.read_levels(texture, levels.clone(), &desc.label)?;
                    if desc.storage {
                        for level in levels {
                            add(StorageUse::Texture { texture, level }, &desc.label)?;
                        }
                    }
                }
            }
        }
        Ok(has_blocks)
    }
}
