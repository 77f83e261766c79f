//! Decides which of a submission's passes draw reversed depth where that is emulated, and links their programs.

use super::Layers;
use crate::api::Gl;
use crate::emulation::reversed_depth::{self, Direction, Directions, ReversedDepth};
use crate::resources::{Pipeline, Resources};
use tercet_renderer_core::backend::{BackendError, BackendResult, Command, Commands, Refusal, Step, Table, TexelBox};
use tercet_renderer_core::{self as core, Compare, DepthAttachment, Load, Slice};

type Pipelines = Table<core::Pipeline, Pipeline>;

/// Takes the steps as done if it succeeds, so nothing may refuse them afterwards.
pub(super) fn prepare(Layers { gl, emulations, resources, .. }: &mut Layers, steps: &[Step]) -> BackendResult {
    if !reversed_depth::is_needed(&gl.abilities, core::Format::Depth32Float) {
        return Ok(());
    }
    let ReversedDepth { directions, planned, passes } = &mut emulations.reversed_depth;
    let Resources { textures, pipelines, .. } = resources;
    let is_float = |texture: core::Texture| textures[texture].primary.storage.format == core::Format::Depth32Float;
    planned.copy_from(directions);
    passes.clear();
    for (index, step) in steps.iter().enumerate() {
        match step {
            Step::Render(targets, commands) => {
                let mut found = None;
                if let Some(depth) = targets.depth.filter(|depth| is_float(depth.slice.texture)) {
                    found = direction(depth, targets.samples, commands, pipelines, planned);
                    planned.set(depth.slice, found);
                }
                let is_reversed = found == Some(Direction::Reversed);
                if is_reversed {
                    link(gl, pipelines, index, commands)?;
                }
                passes.push_back(is_reversed);
            }
            Step::CopyTexture { from, to } if is_float(from.texture) => {
                for layer in 0..from.size[2] {
                    planned.set(slice(to, layer), planned.get(slice(from, layer)));
                }
            }
            _ => {}
        }
    }
    std::mem::swap(directions, planned);
    Ok(())
}

fn slice(of: &TexelBox, layer: u32) -> Slice {
    of.texture.slice(of.level, of.origin[2] + layer)
}

/// The direction of a pass's depth. A `Greater` test that writes nothing may only look for what a forward scene hides.
fn direction(
    depth: DepthAttachment,
    samples: u32,
    commands: &Commands,
    pipelines: &Pipelines,
    known: &Directions,
) -> Option<Direction> {
    let (mut writes_forward, mut tests_reversed) = (false, false);
    for command in &commands.commands {
        let Command::SetPipeline(pipeline) = *command else { continue };
        let raster = &pipelines[pipeline].raster;
        match raster.depth_test {
            Some(Compare::Greater | Compare::GreaterEqual) if raster.depth_write => return Some(Direction::Reversed),
            Some(Compare::Greater | Compare::GreaterEqual) => tests_reversed = true,
            Some(Compare::Less | Compare::LessEqual) => writes_forward |= raster.depth_write,
            _ => {}
        }
    }
    let kept = known.get(depth.slice).filter(|_| depth.load == Load::Keep);
    // What `Always` writes over this is most likely for a later `Greater` to test.
    let starts_reversed = depth.load == Load::Clear(0.0) && samples == 1;
    let forward = writes_forward.then_some(Direction::Forward);
    kept.or(forward).or((tests_reversed || starts_reversed).then_some(Direction::Reversed))
}

fn link(gl: &mut Gl, pipelines: &mut Pipelines, step: usize, commands: &Commands) -> BackendResult {
    let mut unlinked = None;
    for command in &commands.commands {
        match command {
            Command::SetPipeline(handle) => unlinked = Some(*handle),
            Command::Draws(range) | Command::IndexedDraws(range) => {
                let Some(handle) = unlinked.take() else { continue };
                let pipeline = &mut pipelines[handle];
                let linked = pipeline.source.reversed_variant().and_then(|variant| pipeline.link(gl, variant));
                if let Err(cause @ (BackendError::Unsupported(_) | BackendError::Driver(_))) = linked {
                    let draw = Some((handle, range.start));
                    return Err(BackendError::Refused(Box::new(Refusal { step, draw, cause })));
                }
                linked?;
            }
            _ => {}
        }
    }
    Ok(())
}
