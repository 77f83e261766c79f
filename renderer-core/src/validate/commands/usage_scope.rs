//! Refuses reads whose result would depend on the GPU: of a target, or of storage that is being written.

use super::Context;
use crate::backend::{Handle, Resource, StorageUse};
use crate::error::Checked;
use crate::resources::{GroupRecord, Resources};
use crate::validate::desc::attachments::slices;
use crate::validate::desc::layout;
use crate::{Buffer, BufferDesc, ErrorKind, Group, Label, Slice};
use tercet_shader_types::StorageAccess;

/// What one render pass, or one dispatch, uses.
#[derive(Default)]
pub(super) struct UsageScope {
    /// Counts the scopes, so that beginning one need not clear `last_scope`.
    number: u64,
    /// By group slot, the last scope that used it.
    last_scope: Vec<u64>,
    /// Only resources with storage use can conflict, so only they are listed. `None` is a plain read.
    uses: Vec<(StorageUse, Option<StorageAccess>)>,
}

impl UsageScope {
    pub fn begin(&mut self, resources: &Resources) {
        self.number += 1;
        self.last_scope.resize(resources.groups.slot_count(), 0);
        self.uses.clear();
    }

    /// True once for each group in a scope.
    #[inline(always)]
    pub fn is_first_use(&mut self, group: Group) -> bool {
        std::mem::replace(&mut self.last_scope[group.slot()], self.number) != self.number
    }

    #[inline(always)]
    pub fn has_used(&self, group: Group) -> bool {
        self.last_scope[group.slot()] == self.number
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
    pub fn use_group(&mut self, group: &GroupRecord, cx: &Context<'_>, storage: &mut Vec<StorageUse>) -> Checked {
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
                    let desc = &cx.resources.buffers.find(buffer).ok_or_else(|| stale("buffer"))?.desc;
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
        Ok(())
    }
}
