//! What happens to a stage's SPIR-V before the driver sees it: it is checked against the device and its own
//! reflection, and then fitted to its pipeline. That it is valid SPIR-V is taken on trust.

mod binary;
mod capabilities;
mod edit;
mod frag_depth;
pub mod opaque_uniforms;
mod reflect;
mod sampling;
mod verify;

pub use frag_depth::clamped as with_clamped_depth;

use ash::vk;
use tercet_renderer_core::MAX_GROUPS;
use tercet_renderer_core::backend::{BackendError, BackendResult, LayoutEntry, StageInfo};
use tercet_shader_types::BindingKind;

/// What a pipeline binds.
pub struct Layout<'a> {
    pub groups: [&'a [LayoutEntry]; MAX_GROUPS],
    pub immediate_size: u32,
}

impl Layout<'_> {
    /// The number that a WGSL binding has in its descriptor set, and what it takes.
    fn find(&self, group: u32, binding: u32) -> Option<(u32, BindingKind)> {
        let mut numbered = (0..).zip(*self.groups.get(group as usize)?);
        numbered.find(|(_, entry)| entry.binding == binding).map(|(number, entry)| (number, entry.kind))
    }
}

/// The words to make the stage's shader module from.
pub fn prepare(
    stage: &StageInfo,
    layout: &Layout<'_>,
    enabled: &vk::PhysicalDeviceFeatures,
    draws_points: bool,
) -> BackendResult<Vec<u32>> {
    let entry = stage.entry_point();
    let code = stage.shader.spirv(entry).map_err(|why| BackendError::Unsupported(why.to_string()))?;
    capabilities::check(code, enabled)?;
    verify::against_reflection(code, stage, layout).map_err(|problem| {
        BackendError::Unsupported(format!(
            "`{}` disagrees with its own code: the SPIR-V of `{}` {problem}; compile the material again",
            stage.shader.material().name,
            entry.name
        ))
    })?;
    let code = edit::with_bindings(code, |group, binding| Some(layout.find(group, binding)?.0));
    Ok(if draws_points { code } else { edit::without_point_size(&code) })
}
