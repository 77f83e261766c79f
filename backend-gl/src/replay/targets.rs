//! What happens to a pass's targets before and after its draws.

use crate::api::Gl;
use crate::emulation::{proxy_targets, widened_targets};
use crate::objects::{Attachments, DEPTH, PerAttachment, Subimage, Textures};
use crate::transfer::clear::{self, ClearValues};
use crate::transfer::{Transfer, copy};
use tercet_renderer_core::backend::{BackendResult, Targets};
use tercet_renderer_core::{Load, Slice, Texture, Workaround};

fn slices(targets: &Targets) -> PerAttachment<Slice> {
    std::array::from_fn(|index| match index {
        DEPTH => targets.depth.map(|depth| depth.slice),
        _ => targets.colors[index].map(|color| color.slice),
    })
}

fn subimage(textures: &Textures, slice: Slice) -> Subimage<'_> {
    textures[slice.texture].primary.slice(slice.level, slice.layer)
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

fn clear_values(targets: &Targets) -> ClearValues {
    fn cleared<T>(load: Load<T>) -> Option<T> {
        if let Load::Clear(value) = load { Some(value) } else { None }
    }
    ClearValues {
        colors: targets.colors.map(|color| Some(cleared(color?.load)?.to_array())),
        depth: targets.depth.and_then(|depth| cleared(depth.load)),
        stencil: targets.depth.and_then(|depth| cleared(depth.load_stencil)),
    }
}

/// A pass's framebuffer, while the pass lasts.
pub(super) struct PassFramebuffer<'a> {
    pub name: glow::Framebuffer,
    attachments: &'a Attachments<'a>,
    clears: &'a ClearValues,
    targets: &'a Targets,
    textures: &'a Textures,
}

/// Lends `work` the pass's framebuffer, which it must clear and finish.
pub(super) fn with_framebuffer(
    transfer: &mut Transfer,
    textures: &Textures,
    targets: &Targets,
    work: impl FnOnce(&mut Transfer, &PassFramebuffer) -> BackendResult,
) -> BackendResult {
    let subimages = slices(targets).map(|slice| Some(subimage(textures, slice?)));
    let clears = &clear_values(targets);
    proxy_targets::with_attachable(transfer, &subimages, clears, |transfer, attachments| {
        let name = transfer.cache.framebuffers.get(transfer.gl, attachments)?;
        work(transfer, &PassFramebuffer { name, attachments, clears, targets, textures })
    })
}

impl PassFramebuffer<'_> {
    pub fn clear(&self, transfer: &mut Transfer) -> BackendResult {
        clear::framebuffer(transfer, self.name, self.attachments, self.clears)
    }

    /// Does what comes after the last draw.
    pub fn finish(&self, transfer: &mut Transfer) -> BackendResult {
        for (color, &drawn) in self.targets.colors.iter().flatten().zip(self.attachments.iter().flatten()) {
            if let Some(resolved) = color.resolve {
                copy::resolve(transfer, drawn, subimage(self.textures, resolved))?;
            }
        }
        widened_targets::repair(transfer, self.attachments)
    }

    /// Spares a tiling GPU from writing out what nobody will read.
    pub fn invalidate_discarded(&self, gl: &mut Gl) {
        if !gl.abilities.invalidate_framebuffer() || gl.abilities.needs(Workaround::NoInvalidation) {
            return;
        }
        let colors = self.targets.colors.iter().flatten().map(|color| color.discard).zip(glow::COLOR_ATTACHMENT0..);
        let depth = self.targets.depth.map(|depth| (depth.discard, glow::DEPTH_STENCIL_ATTACHMENT));
        let (mut points, mut count) = ([0; DEPTH + 1], 0);
        for (_, point) in colors.chain(depth).filter(|&(discard, _)| discard) {
            points[count] = point;
            count += 1;
        }
        if count > 0 {
            // The draws may have narrowed a target's levels, to read another.
            self.attachments.iter().flatten().for_each(|attachment| attachment.expose_level(gl));
            gl.bindings.bind_framebuffer(Some(self.name));
            gl.calls.invalidate_framebuffer(glow::FRAMEBUFFER, &points[..count]);
        }
    }
}
