//! Checks the sizes that a pass meets against what fragment stages with 16-bit floats can count.

use super::textures::set_group;
use crate::api::Abilities;
use crate::emulation::half_precision::{check_size, check_target, check_texels};
use crate::resources::{Entry, Pipeline, Resources};
use tercet_renderer_core::backend::{BackendError, BackendResult, Command, Commands, Targets};
use tercet_renderer_core::{self as core, MAX_GROUPS};
use tercet_shader_types::glsl::{HALF_EDGE, LookupKind, filter_code};

/// Gives the pipeline and draw at fault along with a failure.
pub(super) fn check(
    abilities: &Abilities,
    resources: &Resources,
    targets: &Targets,
    commands: &Commands,
) -> Result<(), ((core::Pipeline, u32), BackendError)> {
    let (mut current, mut entries, mut has_changed) = (None, [&[][..]; MAX_GROUPS], false);
    for command in &commands.commands {
        match *command {
            Command::SetPipeline(handle) => (current, has_changed) = (Some(handle), true),
            Command::SetGroup { index, group, .. } => {
                has_changed |= set_group(&mut entries[index as usize], &resources.groups[group]);
            }
            Command::Draws(ref range) | Command::IndexedDraws(ref range) if has_changed => {
                let Some(handle) = current else { continue };
                let checked = check_draw(abilities, &resources.pipelines[handle], &entries, targets);
                checked.map_err(|cause| ((handle, range.start), cause))?;
                has_changed = false;
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_draw(
    abilities: &Abilities,
    pipeline: &Pipeline,
    entries: &[&[Entry]; MAX_GROUPS],
    targets: &Targets,
) -> BackendResult {
    let Some(half) = pipeline.source.half_precision() else { return Ok(()) };
    if half.counts_pixels {
        check_target(targets.size)?;
    }
    Ok(())
}
