//! What happens to a pass's targets before and after its draws.

use crate::api::Abilities;
use crate::emulation::{proxy_targets, widened_targets};
use crate::objects::{Attachments, DEPTH, PerAttachment, Textures};
use crate::resources::window::Window;
use crate::transfer::{Transfer, copy};
use tercet_renderer_core::backend::{BackendResult, Targets};
use tercet_renderer_core::{Slice, Texture, Workaround};

fn slices(targets: &Targets) -> PerAttachment<Slice> {
    std::array::from_fn(|index| match index {
        DEPTH => targets.depth.map(|depth| depth.slice),
        _ => targets.colors[index].map(|color| color.slice),
    })
}

pub(super) fn draws_to(targets: &Targets, texture: Texture) -> bool {
    slices(targets).into_iter().flatten().any(|slice| slice.texture == texture)
}

pub(super) fn mark_changed(textures: &mut Textures, targets: &Targets) {
    let resolved = targets.colors.iter().flatten().map(|color| color.resolve);
    for slice in slices(targets).into_iter().chain(resolved).flatten() {
        textures[slice.texture].mark_changed(slice.level);
    }
}

/// Attaches the targets, has `work` clear and draw to their framebuffer, and does what comes after the last draw.
pub(super) fn with_framebuffer(
    transfer: &mut Transfer,
    textures: &Textures,
    targets: &Targets,
    work: impl FnOnce(&mut Transfer, glow::Framebuffer, &Attachments) -> BackendResult,
) -> BackendResult {
    let subimage = |slice: Slice| textures[slice.texture].primary.slice(slice.level, slice.layer);
    let subimages = slices(targets).map(|slice| slice.map(subimage));
    proxy_targets::with_attachable(transfer, &subimages, targets, |transfer, attachments| {
        let framebuffer = transfer.attach(attachments)?;
        work(transfer, framebuffer, attachments)?;
        for (color, &drawn) in targets.colors.iter().flatten().zip(attachments.iter().flatten()) {
            if let Some(resolved) = color.resolve {
                copy::resolve(transfer, drawn, subimage(resolved))?;
            }
        }
        widened_targets::repair(transfer, attachments)?;
        invalidate_discarded(transfer, targets, attachments)
    })
}

/// The same for a pass that draws straight into `window`. The attachments only describe its buffers.
pub(super) fn with_window(
    transfer: &mut Transfer,
    textures: &Textures,
    targets: &Targets,
    window: &Window,
    work: impl FnOnce(&mut Transfer, &Attachments) -> BackendResult,
) -> BackendResult {
    let attachments = slices(targets).map(|slice| Some(textures[slice?.texture].primary.whole()));
    window.bind(transfer.gl)?;
    window.set_drawing(transfer.gl, true);
    let result = work(transfer, &attachments);
    window.set_drawing(transfer.gl, false);
    if can_invalidate(&transfer.gl.abilities) && targets.depth.is_some_and(|depth| depth.discard) {
        transfer.gl.calls.invalidate_framebuffer(glow::FRAMEBUFFER, &[glow::DEPTH, glow::STENCIL]);
    }
    result
}

fn can_invalidate(abilities: &Abilities) -> bool {
    (abilities.invalidate_framebuffer() || abilities.discard_framebuffer())
        && !abilities.needs(Workaround::NoInvalidation)
}

/// Spares a tiling GPU from writing out what nobody will read.
fn invalidate_discarded(transfer: &mut Transfer, targets: &Targets, attachments: &Attachments) -> BackendResult {
    let abilities = &transfer.gl.abilities;
    if !can_invalidate(abilities) || transfer.is_dry_run {
        return Ok(());
    }
    // `EXT_discard_framebuffer` knows one colour attachment, and no name for depth and stencil together.
    let known_colors = if abilities.invalidate_framebuffer() { DEPTH } else { 1 };
    let colors = targets.colors.iter().flatten().take(known_colors).map(|color| color.discard);
    let discards_depth = targets.depth.is_some_and(|depth| depth.discard);
    let depth = [glow::DEPTH_ATTACHMENT, glow::STENCIL_ATTACHMENT].map(|point| (discards_depth, point));
    let (mut points, mut count) = ([0; DEPTH + 2], 0);
    for (_, point) in colors.zip(glow::COLOR_ATTACHMENT0..).chain(depth).filter(|&(discard, _)| discard) {
        points[count] = point;
        count += 1;
    }
    if count > 0 {
        // A resolve has bound another framebuffer, and the draws may have narrowed a target's levels to read another.
        transfer.attach(attachments)?;
        transfer.gl.calls.invalidate_framebuffer(glow::FRAMEBUFFER, &points[..count]);
    }
    Ok(())
}
