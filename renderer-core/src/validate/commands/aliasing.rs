//! Refuses a draw or dispatch that could write the same bytes or texels through two bindings.
//!
//! As in WebGPU, every binding of the pipeline's groups counts, whether or not its code uses it. One that is written
//! and another that is only read are a matter for the usage scope.

use super::state::PassState;
use crate::backend::Resource;
use crate::error::Checked;
use crate::resources::PipelineRequirements;
use crate::{ErrorKind, Label};

impl PassState<'_> {
    /// The pipeline's groups have been flushed.
    #[inline(never)]
    pub(super) fn check_aliasing(&self, required: &PipelineRequirements) -> Checked {
        let resource = |&(group, entry): &(usize, usize)| {
            let bound = self.groups[group].bound.and_then(|handle| self.cx.resources.groups.find(handle));
            bound.map_or(Resource::Absent, |group| group.info.resources[entry])
        };
        for (at, second) in required.writable.iter().enumerate() {
            for first in &required.writable[..at] {
                if let Some(label) = self.overlap(resource(first), resource(second))? {
                    let [first, second] =
                        [first, second].map(|&(group, entry)| required.groups[group].declared[entry].name.clone());
                    let (pipeline, label) = (required.label.clone(), label.clone());
                    return Err(ErrorKind::AliasedStorage { pipeline, label, first, second });
                }
            }
        }
        Ok(())
    }

    /// The label of the buffer or texture in which the two overlap.
    fn overlap(&self, first: Resource, second: Resource) -> Checked<Option<&Label>> {
        let resources = self.cx.resources;
        Ok(match (first, second) {
            (
                Resource::Buffer { buffer, offset, size },
                Resource::Buffer { buffer: other, offset: start, size: length },
            ) if buffer == other && offset < start + length && start < offset + size => {
                Some(&resources.buffers.get(buffer)?.desc.label)
            }
            // A storage texture is all layers of one level.
            (Resource::Texture { texture, .. }, _) if first == second => {
                Some(&resources.textures.get(texture)?.desc.label)
            }
            _ => None,
        })
    }
}
