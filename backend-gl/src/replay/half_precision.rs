//! Checks the sizes that a pass meets against what fragment stages with 16-bit floats can count.

use super::textures::set_group;
use crate::api::Abilities;
use crate::emulation::half_precision::{check_size, check_target, check_texels};
use crate::emulation::reads::Route;
use crate::objects::lay_out;
use crate::resources::{Entry, Pipeline, Resources, Variant};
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
    // Blending in the shader loads the target's texel.
    if pipeline.program(Variant::default()).blending.is_some() {
        check_texels(targets.size)?;
    }
    for unit in pipeline.interface.fragment_units() {
        let Some((view, sampler)) = unit.bound(entries) else { continue };
        if half.counts_texels {
            check_size(&view.shape.size, HALF_EDGE)?;
        }
        match unit.access.kind {
            LookupKind::Size => continue,
            LookupKind::Load => check_texels([view.shape.size[0], view.shape.size[1]])?,
            _ => {}
        }
        if unit.access.params(abilities, view, sampler).is_some() {
            continue;
        }
        let Route { shape, read, .. } = Route::new(abilities, &unit.access, view, sampler);
        let (_, extent) = lay_out(&view.copy, &shape, abilities.texture_size);
        match read.filters & filter_code::HARDWARE {
            _ if read.native => {}
            0 => check_texels(extent)?,
            // The hardware filters, so only the corner of each picture must be exact.
            _ => check_size(&extent, 2 * HALF_EDGE)?,
        }
    }
    Ok(())
}
