//! Goes over a submission before any of it runs. It links the programs, makes the framebuffers and textures that the
//! emulations need, and refuses what cannot be done. It changes no texel and no buffer of the user's.
//!
//! What it decides must hold whatever the earlier steps write. It does: shapes and samplers are fixed, no step writes
//! a buffer, and the contents of shadow copies are left to the replay.

use super::textures::{BoundGroups, set_group};
use super::{Layers, draw, limits, reversed_depth, targets};
use crate::emulation::level_probes::LevelProbes;
use crate::emulation::shadow_copies;
use crate::objects::{Streams, Textures};
use crate::resources::{Checks, Entry, Pipeline, Resources, window};
use crate::transfer::{Transfer, clear, copy, mipmaps};
use tercet_renderer_core::backend::{
    BackendError, BackendResult, Command, Commands, Refusal, Step, Submission, Targets,
};
use tercet_renderer_core::{self as core, MAX_GROUPS};

/// A failure, and the pipeline and draw at fault if it is a draw's.
type StepResult = Result<(), (Option<(core::Pipeline, u32)>, BackendError)>;

pub(crate) fn prepare(layers: &mut Layers, Submission { steps, presents }: Submission) -> BackendResult {
    layers.resources.buffers.restore_storage(&mut layers.gl)?;
    layers.emulations.indices.begin_submission();
    layers.emulations.gathered.begin_submission(&mut layers.gl);
    // The first test is constant in a build without ES 2, which then has none of this code.
    if !layers.gl.abilities.uniform_buffers() && layers.resources.has_limits {
        let Layers { gl, emulations, resources, .. } = layers;
        let submission = resources.buffers.next_content_id();
        each_step(steps, |step| {
            let Some(commands) = step.commands() else { return Ok(()) };
            let chosen = limits::choose_forms(gl, &mut emulations.attribute_ranges, resources, commands, submission);
            chosen.map_err(|(draw, cause)| (Some(draw), cause))
        })?;
    }
    each_step(steps, |step| prepare_step(layers, step))?;
    for present in presents {
        let shader = window::shader(&layers.resources.textures[present.texture].primary);
        layers.transfers.blitter.prepare(&mut layers.gl, shader)?;
    }
    reversed_depth::prepare(layers, steps)
}

fn each_step(steps: &[Step], mut prepare: impl FnMut(&Step) -> StepResult) -> BackendResult {
    for (index, step) in steps.iter().enumerate() {
        prepare(step).map_err(|(draw, cause)| match cause {
            BackendError::Unsupported(_) | BackendError::Driver(_) => {
                BackendError::Refused(Box::new(Refusal { step: index, draw, cause }))
            }
            // No one step is to blame for a lost device or a lack of memory.
            _ => cause,
        })?;
    }
    Ok(())
}

fn prepare_step(layers: &mut Layers, step: &Step) -> StepResult {
    let Resources { textures, pipelines, checks, has_checked_pipeline, .. } = &layers.resources;
    let mut transfer = layers.transfers.with(&mut layers.gl);
    let transfer = &mut transfer.dry_run();
    let tried = match *step {
        Step::Render(ref targets, _) => {
            targets::with_framebuffer(transfer, textures, targets, |transfer, _, attached| {
                clear::pass(transfer, attached, targets)
            })
        }
        Step::CopyTexture { from, .. } if textures[from.texture].cpu_copy.is_some() => Ok(()),
        Step::CopyTexture { from, to } => copy::copy_box(transfer, textures, from, to),
        Step::GenerateMipmaps(texture) => mipmaps::generate(transfer, &textures[texture].primary),
        Step::Compute(_) | Step::CopyBuffer { .. } => unreachable!("`Caps` has no compute or storage"),
    };
    tried.map_err(|cause| (None, cause))?;
    let Step::Render(targets, commands) = step else { return Ok(()) };
    // Most devices have made nothing that a draw could be refused for, and most passes use nothing of the kind.
    let is_checked = |command: &Command| matches!(*command, Command::SetPipeline(it) if pipelines[it].checks.any());
    let may_refuse = checks.any() || *has_checked_pipeline && commands.commands.iter().any(is_checked);
    if may_refuse { prepare_draws(layers, targets, commands) } else { Ok(()) }
}

fn prepare_draws(layers: &mut Layers, targets: &Targets, commands: &Commands) -> StepResult {
    let Layers { gl, transfers, emulations, resources, .. } = layers;
    let Resources { buffers, textures, groups, pipelines, checks: for_all, .. } = resources;
    let (mut current, mut entries, mut indices) = (None, [&[][..]; MAX_GROUPS], None);
    let (mut checks, mut textures_changed) = (Checks::default(), false);
    let mut streams = Streams::default();
    for command in &commands.commands {
        match *command {
            Command::SetPipeline(pipeline) => {
                current = Some(pipeline);
                checks.geometry = for_all.geometry || pipelines[pipeline].checks.geometry;
                checks.textures = for_all.textures || pipelines[pipeline].checks.textures;
                textures_changed = true;
            }
            Command::SetGroup { index, group, .. } => {
                textures_changed |= set_group(&mut entries[index as usize], &groups[group]);
            }
            Command::SetVertices { stream, buffer, offset } => streams[stream as usize] = Some((buffer, offset)),
            Command::SetIndices { buffer, format } => indices = Some((buffer, format)),
            Command::Draws(ref range) | Command::IndexedDraws(ref range) if checks.any() => {
                let Some(handle) = current else { continue };
                let pipeline = &mut pipelines[handle];
                let blame = |draw: u32| move |cause| (Some((handle, draw)), cause);
                if checks.textures && std::mem::take(&mut textures_changed) {
                    let (transfer, probe) = (&mut transfers.with(gl), &mut emulations.level_probes);
                    let prepared = prepare_textures(transfer, probe, textures, entries, targets, pipeline);
                    prepared.map_err(blame(range.start))?;
                }
                if checks.geometry {
                    draw::keep_vertices(gl, buffers, pipeline, &streams).map_err(blame(range.start))?;
                    let indices = indices.filter(|_| matches!(command, Command::IndexedDraws(_)));
                    let indices = indices.map(|(buffer, format)| (&buffers[buffer], format));
                    for index in range.clone() {
                        let primitives = draw::primitives(pipeline, &commands.draws[index as usize], indices);
                        draw::check(gl, emulations, pipeline, primitives).map_err(blame(index))?;
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Makes the shadow copies, and links the program, with which the pipeline reads the groups that have these `entries`.
fn prepare_textures(
    transfer: &mut Transfer,
    level_probes: &mut LevelProbes,
    textures: &mut Textures,
    entries: [&[Entry]; MAX_GROUPS],
    targets: &Targets,
    pipeline: &mut Pipeline,
) -> BackendResult {
    let units = pipeline.interface.bound_units();
    if (BoundGroups { entries, textures, targets }).surely_read_primaries(&transfer.gl.abilities, units) {
        return Ok(());
    }
    // Each new copy serves the unit that missed it, so this ends.
    let reads = loop {
        match (BoundGroups { entries, textures, targets }).plan(&transfer.gl.abilities, units) {
            Ok(plan) => break plan.reads,
            Err((texture, first_level, shape)) => {
                shadow_copies::add(transfer, &mut textures[texture], first_level, shape)?
            }
        }
    };
    let variant = pipeline.source.add_variant(&reads);
    let units = pipeline.link(transfer.gl, variant)?.probe_units;
    level_probes.prepare(transfer.gl, units)
}
