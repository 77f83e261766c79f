//! Levels and layers that ES 2 cannot attach. The pass draws to a scratch texture, which is then copied to its place.

use super::srgb_blending::needs_proxy;
use crate::objects::{Attachments, DEPTH, Image, PerAttachment};
use crate::transfer::copy::copy;
use crate::transfer::{Transfer, clear};
use tercet_renderer_core::backend::{BackendResult, Targets};

/// Has `work` draw to attachments that stand for `subimages`. It must clear those that `targets` says to.
pub(crate) fn with_attachable(
    transfer: &mut Transfer,
    subimages: &Attachments,
    targets: &Targets,
    work: impl FnOnce(&mut Transfer, &Attachments) -> BackendResult,
) -> BackendResult {
    if transfer.gl.abilities.attach_any_level() {
        return work(transfer, subimages);
    }
    let mut proxies = PerAttachment::<Image>::default();
    let result = load(transfer, subimages, targets, &mut proxies).and_then(|()| {
        let attachments = std::array::from_fn(|index| proxies[index].as_ref().map(Image::whole).or(subimages[index]));
        work(transfer, &attachments)?;
        let mut pairs = proxies.iter().zip(subimages).filter_map(|(proxy, &real)| proxy.as_ref().zip(real));
        pairs.try_for_each(|(proxy, real)| copy(transfer, proxy.whole(), real))
    });
    transfer.cache.scratch.give_back(proxies.into_iter().flatten());
    result
}

/// Borrows the proxies, and fills those that will not be cleared.
fn load(
    transfer: &mut Transfer,
    subimages: &Attachments,
    targets: &Targets,
    proxies: &mut [Option<Image>],
) -> BackendResult {
    for (index, subimage) in subimages.iter().enumerate() {
        let Some(real) = *subimage else { continue };
        if real.can_attach(&transfer.gl.abilities) && !real.image.shape.atlas && !needs_proxy(real.image) {
            continue;
        }
        let proxy = proxies[index].insert(transfer.cache.scratch.borrow(transfer.gl, &real)?);
        let is_kept = match index {
            DEPTH => targets.depth.is_some_and(|depth| clear::value(depth.load).is_none()),
            _ => targets.colors[index].is_some_and(|color| clear::value(color.load).is_none()),
        };
        if is_kept {
            copy(transfer, real, proxy.whole())?;
        }
    }
    Ok(())
}
