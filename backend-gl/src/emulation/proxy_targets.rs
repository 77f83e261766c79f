//! Levels and layers that ES 2 cannot attach. The pass draws to a scratch texture, which is then copied to its place.

use crate::objects::{Attachments, DEPTH, Image, PerAttachment};
use crate::transfer::Transfer;
use crate::transfer::clear::ClearValues;
use crate::transfer::copy::copy;
use tercet_renderer_core::backend::BackendResult;

/// Has `work` draw to attachments that stand for `targets`. It must clear those that `clears` has a value for.
pub(crate) fn with_attachable(
    transfer: &mut Transfer,
    targets: &Attachments,
    clears: &ClearValues,
    work: impl FnOnce(&mut Transfer, &Attachments) -> BackendResult,
) -> BackendResult {
    if transfer.gl.abilities.attach_any_level() {
        return work(transfer, targets);
    }
    let mut proxies = PerAttachment::<Image>::default();
    let result = load(transfer, targets, clears, &mut proxies).and_then(|()| {
        let attachments = std::array::from_fn(|index| proxies[index].as_ref().map(Image::whole).or(targets[index]));
        work(transfer, &attachments)?;
        store(transfer, targets, &proxies)
    });
    for proxy in proxies.into_iter().flatten() {
        transfer.cache.scratch.give_back(proxy);
    }
    result
}

fn load(
    transfer: &mut Transfer,
    targets: &Attachments,
    clears: &ClearValues,
    proxies: &mut PerAttachment<Image>,
) -> BackendResult {
    for (index, target) in targets.iter().enumerate() {
        let Some(target) = *target else { continue };
        if target.can_attach(&transfer.gl.abilities) && !target.image.shape.is_atlas() {
            continue;
        }
        let proxy = proxies[index].insert(transfer.cache.scratch.borrow(transfer.gl, &target)?);
        let is_cleared = if index == DEPTH { clears.depth.is_some() } else { clears.colors[index].is_some() };
        if !is_cleared {
            copy(transfer, target, proxy.whole())?;
        }
    }
    Ok(())
}

fn store(transfer: &mut Transfer, targets: &Attachments, proxies: &PerAttachment<Image>) -> BackendResult {
    for (proxy, target) in proxies.iter().zip(targets) {
        if let (Some(proxy), Some(target)) = (proxy, target) {
            copy(transfer, proxy.whole(), *target)?;
        }
    }
    Ok(())
}
