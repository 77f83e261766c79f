//! The cheapest exact way to read a view.
//!
//! In order of cost: as it is; a 3D texture or a cube with borders, which the hardware samples; an atlas whose pictures
//! the hardware filters; an atlas that the shader reads texel by texel. Raw sRGB would have to take the last, so where
//! it can it is decoded into a copy, which takes any.

use super::sampling::{Access, Sampler, View};
use crate::api::{Abilities, ES2, Packing, convert};
use crate::objects::{Shape, TexParams, lay_out};
use tercet_renderer_core::{Compare, Filter, FormatKind, SamplerDesc, Wrap};
use tercet_shader_types::Dimension;
use tercet_shader_types::glsl::{LookupKind, Read, Texels, atlas_code, filter_code, wrap_code};

const MIN_AND_MAG: u8 = filter_code::MIN | filter_code::MAG;

/// A way to read: the image that it takes, and what the shader must be told.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    pub shape: Shape,
    pub params: TexParams,
    pub read: Read,
    /// Whether the stage reads so with no macro defined.
    is_default: bool,
}

/// A sampler, in the shader's codes.
#[derive(Clone, Copy)]
pub(crate) struct SamplerCodes {
    wraps: [u8; 3],
    filters: u8,
    compare: Option<u8>,
}

impl SamplerCodes {
    pub fn of(desc: &SamplerDesc) -> Self {
        let wraps = desc.wraps.map(|wrap| match wrap {
            Wrap::Clamp => wrap_code::CLAMP,
            Wrap::Repeat => wrap_code::REPEAT,
            Wrap::Mirror => wrap_code::MIRROR,
            _ => unreachable!("the core has this crate's version"),
        });
        let if_linear = |filter, code| if filter == Filter::Linear { code } else { 0 };
        let filters = if_linear(desc.mag_filter, filter_code::MAG)
            | if_linear(desc.min_filter, filter_code::MIN)
            | if_linear(desc.mip_filter, filter_code::MIP);
        Self { wraps, filters, compare: desc.compare.map(|compare| atlas_code::COMPARE + passing_outcomes(compare)) }
    }

    /// Whether a read ever mixes texels of one level.
    pub fn blends(&self) -> bool {
        self.filters & MIN_AND_MAG != 0
    }
}

fn passing_outcomes(compare: Compare) -> u8 {
    use atlas_code::{EQUAL, GREATER, LESS};
    match compare {
        Compare::Never => 0,
        Compare::Less => LESS,
        Compare::Equal => EQUAL,
        Compare::LessEqual => LESS | EQUAL,
        Compare::Greater => GREATER,
        Compare::NotEqual => LESS | GREATER,
        Compare::GreaterEqual => GREATER | EQUAL,
        Compare::Always => LESS | EQUAL | GREATER,
    }
}

impl Route {
    #[inline]
    pub fn new(abilities: &Abilities, access: &Access, view: &View, sampler: Option<&Sampler>) -> Self {
        match access.params(abilities, view, sampler) {
            Some(params) => Self { shape: view.shape, params, read: Read::usual(Texels::Plain), is_default: true },
            None if !ES2 => unreachable!("later versions read everything as it is"),
            None => Self::emulated(abilities, access, view, sampler),
        }
    }

    fn emulated(abilities: &Abilities, access: &Access, view: &View, sampler: Option<&Sampler>) -> Self {
        let codes = sampler.map(|sampler| sampler.codes);
        if access.filtered
            && codes.is_some_and(|codes| codes.blends())
            && let Some(decoded) = view.decoded(abilities)
        {
            return Self::new(abilities, access, &decoded, sampler);
        }
        let usual = Read::usual(texels(access, view, codes));
        let read = sampled_as(access, view, codes, usual);
        let native = Self::native(abilities, access, view, read);
        let route = native.unwrap_or_else(|| Self::atlas(abilities, access, view, read));
        Self { is_default: access.kind == LookupKind::Atlas && route.read == usual, ..route }
    }

    /// What the stage's macros must say, if anything.
    pub fn defines(&self) -> Option<Read> {
        (!self.is_default).then_some(self.read)
    }

    /// Only for one level with one filter, since the shader has no say in the hardware's level.
    fn native(abilities: &Abilities, access: &Access, view: &View, read: Read) -> Option<Self> {
        let is_linear = read.filters & MIN_AND_MAG == MIN_AND_MAG;
        let has_one_filter = is_linear || read.filters & MIN_AND_MAG == 0;
        let has_one_level = view.shape.levels == 1 || access.kind == LookupKind::Base;
        if !access.filtered || !has_one_level || !has_one_filter || view.copy.is_raw_srgb() {
            return None;
        }
        let mut shape = Shape { levels: 1, ..view.shape };
        let mut params = if is_linear { TexParams::LINEAR } else { TexParams::NEAREST };
        let fits = match shape.dimension {
            Dimension::Cube => {
                shape.border = true;
                // A vertex stage that gives a slope has no code for it.
                let has_code = access.kind != LookupKind::Atlas;
                has_code && view.copy.draw && shape.size[0] + 2 <= abilities.cube_size
            }
            Dimension::D3 => {
                params.wraps = read.wraps.map(|code| convert::wrap(wrap_of(code)) as u16);
                let can_repeat = abilities.npot() || shape.size.iter().all(|edge| edge.is_power_of_two());
                // No extension lets floats or sRGB be copied from a framebuffer to a 3D texture.
                let can_fill = view.copy.format.kind() == FormatKind::Unorm || view.copy.needs_cpu_copy();
                let is_small = shape.size.iter().all(|&edge| edge <= abilities.volume_size);
                is_small && can_fill && (can_repeat || read.wraps == [wrap_code::CLAMP; 3])
            }
            _ => false,
        };
        // The shader looks at nothing else, so all native reads share one program.
        let read = Read { native: true, ..Read::usual(Texels::Filtered) };
        fits.then_some(Self { shape, params, read, is_default: false })
    }

    fn atlas(abilities: &Abilities, access: &Access, view: &View, mut read: Read) -> Self {
        // A single slice is its own atlas.
        let plain = Shape { atlas: !view.shape.is_one_slice(), ..view.shape };
        let bordered = Shape { border: true, ..plain };
        let layout = |shape: &Shape| lay_out(&view.copy, shape, abilities.texture_size);
        let has_room = || layout(&bordered).1.iter().all(|&edge| edge <= abilities.texture_size);

        let is_cube = plain.dimension == Dimension::Cube;
        let is_linear = read.filters & MIN_AND_MAG == MIN_AND_MAG;
        let can_filter = access.filtered && is_linear && !view.copy.is_raw_srgb();
        let repeats = read.wraps[..2].contains(&wrap_code::REPEAT);
        // At a weight of 0 an infinity in the next picture would still spoil the result.
        let is_bounded = view.copy.format.kind() != FormatKind::Float || view.shape.decoded;
        let wants_border = if is_cube {
            access.filtered && read.filters & MIN_AND_MAG != 0
        } else {
            can_filter && is_bounded && repeats
        };
        read.border = wants_border && view.copy.draw && has_room();
        let is_filtered = can_filter && if is_cube { read.border } else { is_bounded && (read.border || !repeats) };

        let shape = if read.border { bordered } else { plain };
        read.levels = shape.levels > 1;
        read.columns = layout(&shape).0.columns > 1;
        if is_filtered {
            read.filters |= filter_code::HARDWARE;
        }
        let params = if is_filtered { TexParams::LINEAR } else { TexParams::NEAREST };
        Self { shape, params, read, is_default: false }
    }
}

fn wrap_of(code: u8) -> Wrap {
    match code {
        wrap_code::REPEAT => Wrap::Repeat,
        wrap_code::MIRROR => Wrap::Mirror,
        _ => Wrap::Clamp,
    }
}

fn texels(access: &Access, view: &View, codes: Option<SamplerCodes>) -> Texels {
    match codes {
        _ if view.copy.packing == Packing::Words => Texels::Integers,
        Some(SamplerCodes { compare: Some(_), .. }) => Texels::Compared,
        _ if access.filtered => Texels::Filtered,
        _ => Texels::Plain,
    }
}

/// The sampler and the code. What cannot change the result stays `usual`, so that fewer programs are linked.
fn sampled_as(access: &Access, view: &View, codes: Option<SamplerCodes>, usual: Read) -> Read {
    let mut read = usual;
    match view.copy.packing {
        Packing::Words => read.code = view.copy.format.channels() as u8,
        Packing::RawSrgb => read.code = atlas_code::DECODE_SRGB,
        _ => {}
    }
    let Some(SamplerCodes { wraps, mut filters, compare }) = codes else { return read };
    let axes = match view.shape.dimension {
        Dimension::Cube | Dimension::CubeArray => 0,
        Dimension::D1 => 1,
        Dimension::D2 | Dimension::D2Array => 2,
        Dimension::D3 => 3,
    };
    read.wraps[..axes].copy_from_slice(&wraps[..axes]);
    if access.kind == LookupKind::Base {
        filters = if filters & filter_code::MAG == 0 { 0 } else { MIN_AND_MAG };
    }
    if view.shape.levels == 1 {
        filters |= filter_code::MIP;
    }
    Read { filters, code: compare.unwrap_or(read.code), ..read }
}
