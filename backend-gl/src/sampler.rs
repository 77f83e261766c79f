//! Samplers. ES 2 has no such object, so there a sampler is only the state to give each texture that it reads.

use crate::convert;
use crate::gpu::{Gpu, named};
use crate::image::Params;
use glow as gl;
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{Compare, Filter, SamplerDesc, Wrap};

#[derive(Clone, Copy)]
pub(crate) struct Sampler {
    pub name: Option<glow::Sampler>,
    /// For a texture with levels.
    pub params: Params,
    /// The minifying filter for one without.
    pub plain_min: u16,
    pub tiles: bool,
    pub compare: Option<Compare>,
    /// What GLSL ES 100 is told when it filters by itself.
    pub for_sheets: [f32; 4],
}

impl Sampler {
    pub fn new(gpu: &Gpu, desc: &SamplerDesc) -> BackendResult<Self> {
        let params = Params {
            min: convert::filter(desc.min_filter, Some(desc.mip_filter)) as u16,
            mag: convert::filter(desc.mag_filter, None) as u16,
            wraps: [desc.wraps[0], desc.wraps[1]].map(|wrap| convert::wrap(wrap) as u16),
            anisotropy: desc.anisotropy.clamp(1, gpu.has.anisotropy.max(1)) as u16,
            ..Params::nearest(0, 1)
        };
        let name = gpu.has.v3().then(|| named(gpu.gl.create_sampler())).transpose()?;
        if let Some(name) = name {
            let set = |parameter, value: u32| gpu.gl.sampler_parameter_i32(name, parameter, value as i32);
            set(gl::TEXTURE_MIN_FILTER, params.min.into());
            set(gl::TEXTURE_MAG_FILTER, params.mag.into());
            for (axis, wrap) in [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T, gl::TEXTURE_WRAP_R].into_iter().zip(desc.wraps)
            {
                set(axis, convert::wrap(wrap));
            }
            if params.anisotropy > 1 {
                set(gl::TEXTURE_MAX_ANISOTROPY_EXT, params.anisotropy.into());
            }
            if let Some(compare) = desc.compare {
                set(gl::TEXTURE_COMPARE_MODE, gl::COMPARE_REF_TO_TEXTURE);
                set(gl::TEXTURE_COMPARE_FUNC, convert::compare(compare));
            }
            gpu.label(gl::SAMPLER, name, &desc.label);
        }

        let [across, down, deep] = desc.wraps.map(|wrap| match wrap {
            Wrap::Clamp => 0.0,
            Wrap::Repeat => 1.0,
            Wrap::Mirror => 2.0,
            _ => unreachable!("the core has this crate's version"),
        });
        let filters = [(desc.mag_filter, 1.0), (desc.min_filter, 2.0), (desc.mip_filter, 4.0)];
        let linear = filters.into_iter().filter(|(filter, _)| *filter == Filter::Linear).map(|(_, bit)| bit).sum();
        Ok(Self {
            name,
            params,
            plain_min: convert::filter(desc.min_filter, None) as u16,
            tiles: desc.wraps[..2] != [Wrap::Clamp; 2],
            compare: desc.compare,
            for_sheets: [across, down, deep, linear],
        })
    }

    pub fn delete(self, gpu: &mut Gpu) {
        self.name.inspect(|&name| gpu.delete_sampler(name));
    }
}
