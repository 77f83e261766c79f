//! Finds the textures that a draw reads, for a device that is held to an ES 2 profile.

use super::state::PassState;
use crate::backend::Resource;
use crate::error::Checked;
use crate::resources::PipelineRequirements;
use crate::validate::Checker;
use crate::validate::desc::es2_textures::{self, Levels};

/// A check of a draw's textures.
#[derive(Clone, Copy)]
pub(crate) struct ReadCheck(fn(&PassState<'_>, &PipelineRequirements) -> Checked);

impl ReadCheck {
    pub const ES2: Self = Self(|state, required| state.check_es2_reads(required));
}

impl PassState<'_> {
    /// Checks the pipeline's groups together, once all are bound.
    #[cold]
    pub(super) fn check_across_groups(&self, required: &PipelineRequirements) -> Checked {
        if let Some(ReadCheck(check)) = self.cx.check_reads {
            check(self, required)?;
        }
        self.check_aliasing(required)
    }

    fn check_es2_reads(&self, required: &PipelineRequirements) -> Checked {
        let resources = self.cx.resources;
        for stage in &required.es2_stages {
            let resource = |at: u32| {
                let binding = &stage.shader.material().bindings[at as usize];
                let declared = &required.groups[binding.group as usize].declared;
                let entry = declared.iter().position(|declared| declared.entry.binding == binding.binding)?;
                resources.groups.find(self.groups[binding.group as usize].bound?)?.info.resources.get(entry).copied()
            };
            let bound = |texture: u32, sampler: Option<u32>| {
                let Resource::Texture { texture, first_level, levels } = resource(texture)? else { return None };
                let levels =
                    Levels { desc: &resources.textures.find(texture)?.desc, first: first_level, count: levels };
                match sampler.and_then(resource) {
                    Some(Resource::Sampler(sampler)) => Some((levels, resources.samplers.find(sampler))),
                    _ => Some((levels, None)),
                }
            };
            es2_textures::check_reads(stage, bound, Checker::new(&required.label, self.cx.caps))?;
        }
        Ok(())
    }
}
