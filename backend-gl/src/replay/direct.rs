//! Decides which of a submission's windows are drawn to directly. The others' passes draw to a texture, which is copied.
//!
//! The picture is the same either way, so nothing here refuses: whatever stands in the way costs only the copy.

use super::{Layers, targets};
use crate::api::{Gl, Storage, WEB};
use crate::emulation::srgb_blending::shader_blend;
use crate::emulation::window_flip::Flip;
use crate::resources::window::{Buffers, Window, Windows};
use crate::resources::{Pipeline, Resources};
use tercet_renderer_core::backend::{Command, Present, Step, Submission, Targets};
use tercet_renderer_core::{BlendFactor, Format};

/// Sets each window's `is_direct`. The submission has been prepared.
pub(super) fn choose(layers: &mut Layers, windows: &mut Windows, Submission { steps, presents }: Submission) {
    // A browser composites a canvas by copying it anyway.
    if WEB {
        return;
    }
    let Layers { gl, transfers, resources, .. } = layers;
    for &Present { window, texture } in presents {
        // A multisampled window has no such pass: its texture is only resolved to.
        let passes = steps.iter().filter_map(|step| match step {
            Step::Render(targets, commands) if targets::draws_to(targets, texture) => Some((targets, commands)),
            _ => None,
        });
        let window = &mut windows[window];
        window.is_direct = false;
        let Some((first, _)) = passes.clone().next() else { continue };
        let color = resources.textures[texture].primary.storage;
        let Some(buffers) = buffers(gl, resources, color, first) else { continue };
        if !window.can_stand_in(gl, &mut transfers.blitter, buffers, first.size) {
            continue;
        }
        window.is_direct = passes.flat_map(|(_, commands)| &commands.commands).all(|command| match *command {
            Command::SetPipeline(pipeline) => prepare_pipeline(gl, &mut resources.pipelines[pipeline], color),
            _ => true,
        });
    }
}

/// The window that a step draws straight into.
#[inline]
pub(super) fn window_of<'a>(step: &Step, windows: &'a Windows, presents: &[Present]) -> Option<&'a Window> {
    let (false, Step::Render(targets, _)) = (WEB, step) else { return None };
    let present = presents.iter().find(|present| targets::draws_to(targets, present.texture))?;
    Some(&windows[present.window]).filter(|window| window.is_direct)
}

/// What a surface needs to stand in for these targets, unless none can.
fn buffers(gl: &Gl, resources: &Resources, color: Storage, targets: &Targets) -> Option<Buffers> {
    let depth = targets.depth.map(|depth| resources.textures[depth.slice.texture].primary.storage);
    let depth_bits = match depth {
        None => 0,
        Some(depth) if depth.format == Format::Depth16 => 16 + (depth.depth_steps as u32).ilog2(),
        Some(depth) if depth.format == Format::Depth32Float && gl.abilities.sized_formats() => return None,
        Some(_) => 24,
    };
    Some(Buffers {
        is_srgb: color.format == Format::Rgba8Srgb && !color.is_raw_srgb(),
        depth_bits,
        has_stencil: depth.is_some_and(|depth| depth.format.has_stencil()),
    })
}

/// Links what the pipeline needs to draw into a window, and tells whether it then can.
fn prepare_pipeline(gl: &mut Gl, pipeline: &mut Pipeline, color: Storage) -> bool {
    use BlendFactor::{DstAlpha, OneMinusDstAlpha, SrcAlphaSaturated};
    let output = pipeline.raster.outputs[0];
    // A surface keeps no alpha, and no shader can read it.
    let is_alpha = |factor| matches!(factor, DstAlpha | OneMinusDstAlpha | SrcAlphaSaturated);
    let reads_alpha = output.blend.is_some_and(|blend| is_alpha(blend.color.src) || is_alpha(blend.color.dst));
    if reads_alpha || color.is_raw_srgb() && shader_blend(output).is_some() {
        return false;
    }
    match pipeline.flip {
        Flip::SameProgram => true,
        Flip::Variant => pipeline.link_flipped(gl).is_ok(),
        Flip::Impossible => false,
    }
}
