//! Tells a driver that has no GPU behind it, as under Mesa's drm-shim, by a draw that any GPU can make.
//!
//! Such a driver compiles, so it is worth opening, but whatever is read back from it means nothing.

use super::precision::read_drawn;
use crate::api::Storage;
use crate::transfer::Transfer;
use crate::transfer::blit::{Blit, Shader};
use std::borrow::Cow;
use tercet_renderer_core::Workaround;
use tercet_renderer_core::backend::{BackendResult, OpenOptions};

/// The options for the other probes, which are answered if nothing is drawn. `NoGpu` stays in force only then.
pub(crate) fn answer_without_gpu<'a>(
    transfer: &mut Transfer,
    options: &'a OpenOptions,
) -> BackendResult<Cow<'a, OpenOptions>> {
    if !transfer.gl.abilities.needs(Workaround::NoGpu) {
        return Ok(Cow::Borrowed(options));
    }
    let texel = read_drawn(transfer, Storage::rgba8(&transfer.gl.abilities), [1, 1], |transfer, target| {
        transfer.draw(target, &Blit::whole(Shader::Fill([1.0, 0.0, 1.0, 1.0]), &[]))
    })?;
    // Any other colour than the target began with shows a GPU, if perhaps a faulty one.
    if texel != [0; 4] {
        transfer.gl.abilities.workarounds = transfer.gl.abilities.workarounds.without(Workaround::NoGpu);
        return Ok(Cow::Borrowed(options));
    }
    log::warn!("the driver draws nothing, as under drm-shim: shaders are compiled, but every picture is blank");
    let mut options = options.clone();
    options.overrides.answer_probes();
    Ok(Cow::Owned(options))
}
