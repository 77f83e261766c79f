//! Samplers and views, which GL keeps in the texture itself: the range of levels always, and on ES 2 the sampler too.
//!
//! This decides which parameters make the hardware read a view as WebGPU would, or that the read must be emulated.

use super::mip_atlas;
use super::reads::SamplerCodes;
use crate::api::{Abilities, Gl, Storage, convert, created};
use crate::objects::{Image, Shape, TexParams};
use tercet_renderer_core::backend::BackendResult;
use tercet_renderer_core::{SamplerDesc, Texture, Wrap};
use tercet_shader_types::Dimension;
use tercet_shader_types::glsl::LookupKind;

#[derive(Clone, Copy)]
pub(crate) struct Sampler {
    /// None without sampler objects, where the other fields stand in for one.
    pub name: Option<glow::Sampler>,
    /// For a texture with levels.
    params: TexParams,
    min_without_levels: u16,
    repeats: bool,
    pub(super) codes: SamplerCodes,
}

impl Sampler {
    pub fn new(gl: &mut Gl, desc: &SamplerDesc) -> BackendResult<Self> {
        let params = TexParams {
            min: convert::filter(desc.min_filter, Some(desc.mip_filter)) as u16,
            mag: convert::filter(desc.mag_filter, None) as u16,
            wraps: [desc.wraps[0], desc.wraps[1], Wrap::Clamp].map(|wrap| convert::wrap(wrap) as u16),
            anisotropy: desc.anisotropy.clamp(1, gl.abilities.anisotropy.max(1)) as u16,
            ..TexParams::NEAREST
        };
        Ok(Self {
            name: if gl.abilities.sampler_objects() { Some(create_object(gl, desc, params)?) } else { None },
            params,
            min_without_levels: convert::filter(desc.min_filter, None) as u16,
            repeats: desc.wraps[..2] != [Wrap::Clamp; 2],
            codes: SamplerCodes::of(desc),
        })
    }
}

fn create_object(gl: &mut Gl, desc: &SamplerDesc, params: TexParams) -> BackendResult<glow::Sampler> {
    let name = created(gl.calls.create_sampler())?;
    let set = |parameter, value: u32| gl.calls.sampler_parameter_i32(name, parameter, value as i32);
    set(glow::TEXTURE_MIN_FILTER, params.min.into());
    set(glow::TEXTURE_MAG_FILTER, params.mag.into());
    set(glow::TEXTURE_WRAP_S, params.wraps[0].into());
    set(glow::TEXTURE_WRAP_T, params.wraps[1].into());
    set(glow::TEXTURE_WRAP_R, convert::wrap(desc.wraps[2]));
    if params.anisotropy > 1 {
        set(glow::TEXTURE_MAX_ANISOTROPY_EXT, params.anisotropy.into());
    }
    if let Some(compare) = desc.compare {
        set(glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE);
        set(glow::TEXTURE_COMPARE_FUNC, convert::compare(compare));
    }
    gl.labels.set(glow::SAMPLER, name, &desc.label);
    gl.errors.check_unless_web().inspect_err(|_| gl.bindings.delete_sampler(name))?;
    Ok(name)
}

/// Some levels of a texture.
pub(crate) struct View {
    pub texture: Texture,
    pub first_level: u32,
    pub shape: Shape,
    /// How a shadow copy of it is kept.
    pub(super) copy: Storage,
    /// Whether a linear filter would stop at the edges of its faces.
    has_seams: bool,
    /// Whether the hardware's own sampling otherwise gives the right texels, if it clamps.
    is_native: bool,
    /// Whether it also does if it repeats.
    can_repeat: bool,
    /// Whether any [regular](Access::is_regular) access reads it from the primary image, with any sampler.
    pub is_regular: bool,
}

impl View {
    pub fn new(gl: &Gl, texture: Texture, primary: &Image, first_level: u32, levels: u32) -> Self {
        let abilities = &gl.abilities;
        let shape = Shape { size: primary.shape.level_size(first_level), levels, atlas: false, ..primary.shape };
        let storage = &primary.storage;
        let is_native = abilities.all_texture_lookups()
            || mip_atlas::needs_no_atlas(abilities, storage, &shape) && !storage.is_raw_srgb();
        // Depth keeps one set of parameters, since most ES 2 devices cannot copy it to give it a second.
        let can_repeat = abilities.all_texture_lookups()
            || mip_atlas::has_tiling_size(abilities, &shape) && !storage.format.has_depth();
        let has_seams = mip_atlas::has_seams(abilities, &shape);
        let is_regular = shape == primary.shape && is_native && can_repeat && !has_seams;
        Self {
            texture,
            first_level,
            shape,
            copy: gl.formats.for_copy(*storage),
            has_seams,
            is_native,
            can_repeat,
            is_regular,
        }
    }

    /// The value of [`HiddenValue::TextureSize`](tercet_shader_types::glsl::HiddenValue::TextureSize).
    pub fn size_uniform(&self) -> [f32; 4] {
        let [width, height, depth] = self.shape.size;
        [width, height, depth, self.shape.levels].map(|number| number as f32)
    }
}

/// How a shader reads one texture unit.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub kind: LookupKind,
    /// Whether coordinates are moved by whole texels.
    pub has_offset: bool,
    /// Whether the stage can name a level.
    pub names_levels: bool,
    /// See [`Lookup::filtered`](tercet_shader_types::glsl::Lookup::filtered).
    pub filtered: bool,
}

impl Access {
    /// Whether [`params`](Self::params) has an answer for every regular view.
    pub fn is_regular(&self) -> bool {
        let needs_level = self.kind == LookupKind::Explicit && !self.names_levels;
        self.kind != LookupKind::Atlas && !needs_level && !self.has_offset
    }

    /// The parameters under which the hardware reads the view rightly. None if the read must be emulated.
    #[inline]
    pub fn params(&self, abilities: &Abilities, view: &View, sampler: Option<&Sampler>) -> Option<TexParams> {
        let levels = view.shape.levels;
        if abilities.all_texture_lookups() && abilities.sampler_objects() {
            return Some(TexParams::nearest(view.first_level, levels));
        }
        if !view.is_native || self.kind == LookupKind::Atlas {
            return None;
        }
        let Some(sampler) = sampler else { return Some(TexParams::NEAREST) };
        let mut params = sampler.params;
        if view.has_seams && sampler.codes.blends() {
            return None;
        } else if view.shape.dimension == Dimension::Cube {
            params.wraps = TexParams::NEAREST.wraps;
        } else if sampler.repeats && !view.can_repeat {
            return None;
        }
        let always_magnified = TexParams { min: params.mag, anisotropy: 1, ..params };
        match self.kind {
            LookupKind::Base => Some(always_magnified),
            LookupKind::Explicit if !self.names_levels => {
                let level_matters = levels > 1 || sampler.min_without_levels != params.mag;
                (!level_matters).then_some(always_magnified)
            }
            _ if levels == 1 => Some(TexParams { min: sampler.min_without_levels, ..params }),
            // The shader moves the coordinate by texels of one level only.
            _ if self.has_offset => None,
            _ => Some(TexParams { max_level: levels as u16 - 1, ..params }),
        }
    }
}
