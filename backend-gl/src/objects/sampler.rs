//! Sampler objects.

use crate::api::{Abilities, Gl, convert, created};
use tercet_renderer_core::SamplerDesc;
use tercet_renderer_core::backend::BackendResult;

/// As much of what was asked for as the device has.
pub(crate) fn anisotropy(abilities: &Abilities, desc: &SamplerDesc) -> u32 {
    desc.anisotropy.clamp(1, abilities.anisotropy.max(1))
}

pub(crate) fn create(gl: &mut Gl, desc: &SamplerDesc) -> BackendResult<glow::Sampler> {
    let name = created(gl.calls.create_sampler())?;
    let set = |parameter, value: u32| gl.calls.sampler_parameter_i32(name, parameter, value as i32);
    set(glow::TEXTURE_MIN_FILTER, convert::filter(desc.min_filter, Some(desc.mip_filter)));
    set(glow::TEXTURE_MAG_FILTER, convert::filter(desc.mag_filter, None));
    set(glow::TEXTURE_WRAP_S, convert::wrap(desc.wraps[0]));
    set(glow::TEXTURE_WRAP_T, convert::wrap(desc.wraps[1]));
    set(glow::TEXTURE_WRAP_R, convert::wrap(desc.wraps[2]));
    let anisotropy = anisotropy(&gl.abilities, desc);
    if anisotropy > 1 {
        set(glow::TEXTURE_MAX_ANISOTROPY_EXT, anisotropy);
    }
    if let Some(compare) = desc.compare {
        set(glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE);
        set(glow::TEXTURE_COMPARE_FUNC, convert::compare(compare));
    }
    gl.labels.set(glow::SAMPLER, name, &desc.label);
    gl.errors.check_unless_web().inspect_err(|_| gl.bindings.delete_sampler(name))?;
    Ok(name)
}
