//! Samplers. Equal ones share a Vulkan object that lives as long as the device, because drivers allow only about 4,000.

use crate::convert;
use crate::device::{Gpu, Owned};
use ash::vk;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult};
use tercet_renderer_core::{Compare, Filter, SamplerDesc, Wrap};

type Key = ([Filter; 3], [Wrap; 3], u32, Option<Compare>);

#[derive(Default)]
pub struct SamplerCache(FxHashMap<Key, Owned<vk::Sampler>>);

impl SamplerCache {
    pub fn get(&mut self, gpu: &Arc<Gpu>, desc: &SamplerDesc) -> BackendResult<vk::Sampler> {
        let max = gpu.limits().max_sampler_allocation_count;
        let is_full = self.0.len() >= max as usize;
        let key = ([desc.mag_filter, desc.min_filter, desc.mip_filter], desc.wraps, desc.anisotropy, desc.compare);
        match self.0.entry(key) {
            Entry::Occupied(known) => Ok(known.get().raw),
            Entry::Vacant(_) if is_full => {
                Err(BackendError::Unsupported(format!("it allows only {max} different samplers")))
            }
            Entry::Vacant(new) => Ok(new.insert(create_sampler(gpu, desc)?).raw),
        }
    }
}

pub fn create_sampler(gpu: &Arc<Gpu>, desc: &SamplerDesc) -> BackendResult<Owned<vk::Sampler>> {
    let [u, v, w] = desc.wraps.map(convert::wrap);
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(convert::filter(desc.mag_filter))
        .min_filter(convert::filter(desc.min_filter))
        .mipmap_mode(convert::mip_filter(desc.mip_filter))
        .address_mode_u(u)
        .address_mode_v(v)
        .address_mode_w(w)
        .anisotropy_enable(desc.anisotropy > 1)
        .max_anisotropy((desc.anisotropy as f32).min(gpu.limits().max_sampler_anisotropy))
        .compare_enable(desc.compare.is_some())
        .compare_op(convert::compare(desc.compare.unwrap_or(Compare::Never)))
        .max_lod(vk::LOD_CLAMP_NONE);
    // SAFETY: the core asks for anisotropy only where `Caps` has it.
    let sampler = gpu.own(unsafe { gpu.device.create_sampler(&info, None) })?;
    gpu.name(sampler.raw, &desc.label);
    Ok(sampler)
}
