//! Goes over a submission before any of it runs. It links the programs, makes the framebuffers and textures that the
//! emulations need, and refuses what cannot be done. It changes no texel and no buffer of the user's.
//!
//! What it decides must hold whatever the earlier steps write. It does: shapes and samplers are fixed, no step writes
//! a buffer, and the contents of shadow copies are left to the replay.

use super::Layers;
use super::textures::BoundGroups;
use super::{draw, targets};
use crate::api::Abilities;
use crate::emulation::{Emulations, gather};
use crate::resources::{Entry, Group, Pipeline, Resources, window};
use crate::transfer::{Transfer, copy, mipmaps};
use tercet_renderer_core::backend::{
    BackendError, BackendResult, Command, Commands, Refusal, Step, Submission, Targets,
};
use tercet_renderer_core::{self as core, BufferDesc};

/// Whether the device has made anything that a draw could be refused for. If not, no command needs a look.
#[derive(Default)]
pub(crate) struct Preparer {
    has_irregular_pipeline: bool,
    has_irregular_view: bool,
    has_long_indices: bool,
}

/// What a pipeline's draws must be looked at for.
#[derive(Clone, Copy, Default)]
struct Checks {
    geometry: bool,
    textures: bool,
}

impl Checks {
    /// Those that it needs whatever is bound.
    fn of(abilities: &Abilities, pipeline: &Pipeline) -> Self {
        let (inputs, units) = (&pipeline.inputs, pipeline.interface.bound_units());
        // Two units may read one texture with different samplers.
        let may_conflict = units.len() > 1 && !abilities.sampler_objects();
        Self {
            geometry: inputs.counts_vertices || inputs.counts_instances || pipeline.rotates_primitives,
            textures: may_conflict || units.iter().any(|unit| !unit.access.is_regular()),
        }
    }
}

/// A failure, and the pipeline and draw at fault if it is a draw's.
type StepResult = Result<(), (Option<(core::Pipeline, u32)>, BackendError)>;

impl Preparer {
    pub fn note_buffer(&mut self, desc: &BufferDesc) {
        let index_count = desc.indices.map_or(0, |format| desc.size / u64::from(format.size()));
        self.has_long_indices |= index_count > gather::ALWAYS_FITS.into();
    }

    pub fn note_group(&mut self, group: &Group) {
        let is_irregular = |entry: &Entry| matches!(entry, Entry::Texture(view) if !view.is_regular);
        self.has_irregular_view |= group.entries.iter().any(is_irregular);
    }

    pub fn note_pipeline(&mut self, abilities: &Abilities, pipeline: &Pipeline) {
        let Checks { geometry, textures } = Checks::of(abilities, pipeline);
        self.has_irregular_pipeline |= geometry || textures;
    }

    pub(super) fn prepare(&self, layers: &mut Layers, Submission { steps, presents }: Submission) -> BackendResult {
        layers.resources.buffers.restore_storage(&mut layers.gl)?;
        for (index, step) in steps.iter().enumerate() {
            self.step(layers, step).map_err(|(draw, cause)| match cause {
                BackendError::Unsupported(_) | BackendError::Driver(_) => {
                    BackendError::Refused(Box::new(Refusal { step: index, draw, cause }))
                }
                // No one step is to blame for a lost device or a lack of memory.
                _ => cause,
            })?;
        }
        for present in presents {
            let shader = window::shader(&layers.resources.textures[present.texture].primary);
            layers.transfers.blitter.prepare(&mut layers.gl, shader)?;
        }
        Ok(())
    }

    fn step(&self, layers: &mut Layers, step: &Step) -> StepResult {
        let Layers { gl, transfers, resources: Resources { textures, .. }, .. } = layers;
        let mut transfer = transfers.with(gl);
        let transfer = &mut transfer.dry_run();
        let tried = match *step {
            Step::Render(ref targets, _) => {
                targets::with_framebuffer(transfer, textures, targets, |transfer, framebuffer| {
                    framebuffer.clear(transfer)?;
                    framebuffer.finish(transfer)
                })
            }
            Step::CopyTexture { from, .. } if textures[from.texture].cpu_copy.is_some() => Ok(()),
            Step::CopyTexture { from, to } => copy::copy_box(transfer, textures, from, to),
            Step::GenerateMipmaps(texture) => mipmaps::generate(transfer, &textures[texture].primary),
            Step::Compute(_) | Step::CopyBuffer { .. } => unreachable!("`Caps` has no compute or storage"),
        };
        tried.map_err(|cause| (None, cause))?;
        let may_refuse_draws = self.has_irregular_pipeline || self.has_irregular_view || self.has_long_indices;
        match step {
            Step::Render(targets, commands) if may_refuse_draws => self.draws(layers, targets, commands),
            _ => Ok(()),
        }
    }

    fn draws(&self, layers: &mut Layers, targets: &Targets, commands: &Commands) -> StepResult {
        let Layers { gl, transfers, emulations, resources, .. } = layers;
        let Resources { buffers, textures, groups, pipelines, .. } = resources;
        let mut bound = BoundGroups::new(textures, targets);
        let (mut current, mut indices) = (None, None);
        let (mut checks, mut textures_changed) = (Checks::default(), false);
        for command in &commands.commands {
            let (range, indices) = match *command {
                Command::Draws(ref range) => (range.clone(), None),
                Command::IndexedDraws(ref range) => (range.clone(), indices),
                Command::SetPipeline(pipeline) => {
                    current = Some(pipeline);
                    checks = Checks::of(&gl.abilities, &pipelines[pipeline]);
                    checks.geometry |= self.has_long_indices;
                    checks.textures |= self.has_irregular_view;
                    textures_changed = true;
                    continue;
                }
                Command::SetGroup { index, group, .. } => {
                    textures_changed |= bound.set(index, &groups[group]);
                    continue;
                }
                Command::SetIndices { buffer, format } => {
                    indices = Some((buffer, format));
                    continue;
                }
                _ => continue,
            };
            let Some(handle) = current else { continue };
            let blame = |draw: u32| move |cause| (Some((handle, draw)), cause);
            if checks.textures && std::mem::take(&mut textures_changed) {
                let pipeline = &mut pipelines[handle];
                prepare_textures(&mut transfers.with(gl), emulations, &bound, pipeline).map_err(blame(range.start))?;
            }
            if checks.geometry {
                let indices = indices.map(|(buffer, format)| (&buffers[buffer], format));
                for index in range {
                    let draw = &commands.draws[index as usize];
                    draw::check(&gl.abilities, &pipelines[handle], draw, indices).map_err(blame(index))?;
                }
            }
        }
        Ok(())
    }
}

/// Makes the shadow copies, and links the program, with which the pipeline reads the bound groups.
fn prepare_textures(
    transfer: &mut Transfer,
    emulations: &mut Emulations,
    bound: &BoundGroups,
    pipeline: &mut Pipeline,
) -> BackendResult {
    let units = pipeline.interface.bound_units();
    if bound.surely_read_primaries(&transfer.gl.abilities, units) {
        return Ok(());
    }
    let plan = bound.plan(transfer, &mut emulations.shadow_copies, units)?;
    if pipeline.link(transfer.gl, plan.variant)?.reads_level_probe {
        emulations.level_probe.prepare(transfer.gl)?;
    }
    Ok(())
}
