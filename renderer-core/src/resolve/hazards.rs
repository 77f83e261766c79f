//! Refuses reads whose result would depend on the GPU: of a target, of storage being written, of discarded contents.

use super::Context;
use crate::backend::{Handle, Resource, StorageUse, Targets, TexelBox};
use crate::check::targets::slices;
use crate::error::Checked;
use crate::resources::{GroupRecord, Resources};
use crate::{Buffer, BufferDesc, ErrorKind, Group, Label, Load, Slice, Texture};
use std::ops::Range;
use tercet_shader_types::{BindingKind, StorageAccess};

/// The uses within one scope: a render pass, or a dispatch.
#[derive(Default)]
pub(super) struct Hazards {
    scope: u64,
    /// By group slot, the last scope that used it.
    last_scope: Vec<u64>,
    /// Only resources with storage use can conflict, so only they are listed. `None` is a plain read.
    uses: Vec<(StorageUse, Option<StorageAccess>)>,
}

impl Hazards {
    pub fn begin_scope(&mut self, resources: &Resources) {
        self.scope += 1;
        self.last_scope.resize(resources.groups.slot_count(), 0);
        self.uses.clear();
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn is_new(&mut self, group: Group) -> bool {
        std::mem::replace(&mut self.last_scope[group.slot()], self.scope) != self.scope
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn has_seen(&self, group: Group) -> bool {
        self.last_scope[group.slot()] == self.scope
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn read_buffer(&mut self, buffer: Buffer, desc: &BufferDesc) -> Checked {
        if desc.storage { self.note(StorageUse::Buffer(buffer), None, &desc.label) } else { Ok(()) }
    }

    fn note(&mut self, what: StorageUse, access: Option<StorageAccess>, label: &Label) -> Checked {
        match self.uses.iter().find(|(earlier, _)| *earlier == what) {
            Some((_, earlier)) if *earlier != access => {
                return Err(ErrorKind::StorageConflict { label: label.clone() });
            }
            Some(_) => {}
            None => self.uses.push((what, access)),
        }
        Ok(())
    }

    pub fn use_group(&mut self, group: &GroupRecord, cx: &Context<'_>, storage: &mut Vec<StorageUse>) -> Checked {
        let stale = |kind| ErrorKind::StaleGroup { group: group.info.label.clone(), kind };
        let entries = &cx.resources.layouts.get(group.info.layout)?.entries;
        for (entry, resource) in entries.iter().zip(&group.info.resources) {
            let access = match entry.kind {
                BindingKind::Storage { writable: true, .. } => Some(StorageAccess::ReadWrite),
                BindingKind::StorageTexture { access, .. } => Some(access),
                _ => None,
            };
            let mut note = |what, label| {
                if access.is_some() && !storage.contains(&what) {
                    storage.push(what);
                }
                self.note(what, access, label)
            };
            match *resource {
                Resource::Absent | Resource::Recorded => {}
                Resource::Sampler(sampler) => {
                    cx.resources.samplers.find(sampler).ok_or_else(|| stale("sampler"))?;
                }
                Resource::Buffer { buffer, .. } => {
                    let desc = &cx.resources.buffers.find(buffer).ok_or_else(|| stale("buffer"))?.desc;
                    if desc.storage {
                        note(StorageUse::Buffer(buffer), &desc.label)?;
                    }
                }
                Resource::Texture { texture, first_level, levels } => {
                    let desc = &cx.resources.textures.find(texture).ok_or_else(|| stale("texture"))?.desc;
                    let levels = first_level..first_level + levels;
                    let is_read = |slice: Slice| slice.texture == texture && levels.contains(&slice.level);
                    if desc.target && cx.targets.is_some_and(|targets| slices(targets).any(is_read)) {
                        let (group, texture) = (group.info.label.clone(), desc.label.clone());
                        return Err(ErrorKind::SamplesOwnTarget { group, texture });
                    }
                    cx.discards.read(texture, levels.clone(), 0..u32::MAX, &desc.label)?;
                    if desc.storage {
                        levels
                            .into_iter()
                            .try_for_each(|level| note(StorageUse::Texture { texture, level }, &desc.label))?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// The pictures whose contents a pass threw away. WebGPU would read zeros from them and the other APIs anything.
#[derive(Default)]
pub(crate) struct Discards(Vec<Slice>);

impl Discards {
    pub fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    pub fn read(&self, texture: Texture, levels: Range<u32>, layers: Range<u32>, label: &Label) -> Checked {
        let is_read =
            |slice: &Slice| slice.texture == texture && levels.contains(&slice.level) && layers.contains(&slice.layer);
        if self.0.iter().any(is_read) { Err(ErrorKind::Discarded { texture: label.clone() }) } else { Ok(()) }
    }

    pub fn read_box(&self, texels: &TexelBox, label: &Label) -> Checked {
        self.read(texels.texture, texels.level..texels.level + 1, layers_of(texels), label)
    }

    /// Takes note that these pictures were filled whole, or no longer exist.
    pub fn forget(&mut self, texture: Texture, levels: Range<u32>, layers: Range<u32>) {
        self.0.retain(|slice| {
            !(slice.texture == texture && levels.contains(&slice.level) && layers.contains(&slice.layer))
        });
    }

    pub fn fill_box(&mut self, texels: &TexelBox) {
        self.forget(texels.texture, texels.level..texels.level + 1, layers_of(texels));
    }

    pub fn begin_pass(&self, targets: &Targets, resources: &Resources) -> Checked {
        let colors = targets.colors.iter().flatten().map(|color| (color.slice, color.load == Load::Keep, false));
        let depth =
            targets.depth.map(|depth| (depth.slice, depth.load == Load::Keep, depth.load_stencil == Load::Keep));
        for (slice, keeps, keeps_stencil) in colors.chain(depth).filter(|(slice, ..)| self.0.contains(slice)) {
            let desc = &resources.textures.get(slice.texture)?.desc;
            if keeps || (keeps_stencil && desc.format.has_stencil()) {
                return Err(ErrorKind::Discarded { texture: desc.label.clone() });
            }
        }
        Ok(())
    }

    pub fn end_pass(&mut self, targets: &Targets) {
        self.0.retain(|discarded| slices(targets).all(|slice| slice != *discarded));
        self.0.extend(targets.colors.iter().flatten().filter(|color| color.discard).map(|color| color.slice));
        self.0.extend(targets.depth.filter(|depth| depth.discard).map(|depth| depth.slice));
    }
}

fn layers_of(texels: &TexelBox) -> Range<u32> {
    texels.origin[2]..texels.origin[2] + texels.size[2]
}
