//! Samplers. Equal ones share a Vulkan object that lives as long as the device, because drivers allow only about 4,000.

use crate::convert;
use crate::device::{Gpu, Owned};
use ash::vk;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, Table};
use tercet_renderer_core::{Compare, Filter, Sampler, SamplerDesc, Wrap};

type Key = ([Filter; 3], [Wrap; 3], u32, Option<Compare>);

#[derive(Default)]
pub struct Samplers {
    shared: FxHashMap<Key, Owned<vk::Sampler>>,
    live: Table<Sampler, (Sampler, vk::Sampler)>,
}

impl Samplers {
    pub fn add(&mut self, gpu: &Arc<Gpu>, handle: Sampler, desc: &SamplerDesc) -> BackendResult {
        let raw = self.shared(gpu, desc)?;
        self.live.insert(handle, (handle, raw));
        Ok(())
    }

    /// What fills a binding that was given none. Vulkan allows it to stay empty, but lavapipe then crashes.
    pub fn placeholder(&mut self, gpu: &Arc<Gpu>) -> BackendResult<vk::Sampler> {
        self.shared(gpu, &SamplerDesc::new("placeholder", Filter::Nearest))
    }

    fn shared(&mut self, gpu: &Arc<Gpu>, desc: &SamplerDesc) -> BackendResult<vk::Sampler> {
        let max = gpu.limits().max_sampler_allocation_count;
        let is_full = self.shared.len() >= max as usize;
        let key = ([desc.mag_filter, desc.min_filter, desc.mip_filter], desc.wraps, desc.anisotropy, desc.compare);
        match self.shared.entry(key) {
            Entry::Occupied(known) => Ok(known.get().raw),
            Entry::Vacant(_) if is_full => {
                Err(BackendError::Unsupported(format!("it allows only {max} different samplers")))
            }
            Entry::Vacant(new) => Ok(new.insert(create_sampler(gpu, desc)?).raw),
        }
    }

    pub fn remove(&mut self, handle: Sampler) {
        self.live.remove(handle);
    }

    pub fn get(&self, handle: Sampler) -> Option<vk::Sampler> {
        self.live.get(handle).filter(|(owner, _)| *owner == handle).map(|&(_, raw)| raw)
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
