//! Refuses reads of what a pass has discarded. WebGPU would read zeros there, and the other APIs anything.

use crate::backend::{SliceMap, Targets, TexelBox};
use crate::error::Checked;
use crate::resources::Resources;
use crate::validate::desc::attachments::slices;
use crate::{ErrorKind, Label, Load, Slice, Texture};
use std::ops::Range;

/// The pictures that were discarded, and have not been filled since.
#[derive(Default)]
pub(crate) struct Discards(SliceMap<()>);

impl Discards {
    pub fn copy_from(&mut self, other: &mut Self) {
        self.0.copy_from(&mut other.0);
    }

    pub fn read_levels(&self, texture: Texture, levels: Range<u32>, label: &Label) -> Checked {
        self.read(texture, |slice| levels.contains(&slice.level), label)
    }

    pub fn read_box(&self, texels: &TexelBox, label: &Label) -> Checked {
        self.read(texels.texture, |slice| overlaps(texels, slice), label)
    }

    fn read(&self, texture: Texture, is_read: impl Fn(&Slice) -> bool, label: &Label) -> Checked {
        let is_discarded = self.0.in_slot_of(texture).iter().any(|(slice, ())| is_read(slice));
        if is_discarded { Err(ErrorKind::Discarded { texture: label.clone() }) } else { Ok(()) }
    }

    /// Takes note that these levels were filled, or that their texture was destroyed.
    pub fn forget_levels(&mut self, texture: Texture, levels: Range<u32>) {
        self.0.remove(texture, |slice| levels.contains(&slice.level));
    }

    /// Takes note that a box of whole pictures was filled.
    pub fn forget_box(&mut self, texels: &TexelBox) {
        self.0.remove(texels.texture, |slice| overlaps(texels, slice));
    }

    /// A pass reads the attachments that it keeps.
    pub fn begin_pass(&self, targets: &Targets, resources: &Resources) -> Checked {
        let read = |kept: Slice| {
            self.read(kept.texture, |slice| *slice == kept, &resources.textures.get(kept.texture)?.desc.label)
        };
        for color in targets.colors.iter().flatten().filter(|color| color.load == Load::Keep) {
            read(color.slice)?;
        }
        if let Some(depth) = targets.depth {
            let has_stencil = resources.textures.get(depth.slice.texture)?.desc.format.has_stencil();
            if depth.load == Load::Keep || has_stencil && depth.load_stencil == Load::Keep {
                read(depth.slice)?;
            }
        }
        Ok(())
    }

    pub fn end_pass(&mut self, targets: &Targets) {
        for slice in slices(targets) {
            self.0.set(slice, None);
        }
        let colors = targets.colors.iter().flatten().filter(|color| color.discard).map(|color| color.slice);
        for slice in colors.chain(targets.depth.filter(|depth| depth.discard).map(|depth| depth.slice)) {
            self.0.set(slice, Some(()));
        }
    }
}

fn overlaps(texels: &TexelBox, slice: &Slice) -> bool {
    let layers = texels.origin[2]..texels.origin[2] + texels.size[2];
    slice.level == texels.level && layers.contains(&slice.layer)
}
