//! What a device that is held to an ES 2 profile refuses of textures, on any backend.
//!
//! ES 2 samples little by itself. The rest is kept in a mip atlas, which must fit one texture, and is read by code that
//! takes more uniform rows. These rules follow those of the GL backend's `emulation/`.

use crate::backend::StageInfo;
use crate::error::{Checked, owned};
use crate::validate::Checker;
use crate::{Caps, ErrorKind, Feature, Filter, FormatKind, SamplerDesc, TextureDesc, Wrap};
use tercet_shader_types::glsl::{Atlas, Glsl, HiddenValue, Lookup, LookupKind};
use tercet_shader_types::{Dimension, Profile, Stage, Target};

/// Some levels of a texture.
#[derive(Clone, Copy)]
pub(crate) struct Levels<'a> {
    pub desc: &'a TextureDesc,
    pub first: u32,
    pub count: u32,
}

fn es2_profile(caps: &Caps) -> Option<Profile> {
    caps.profile.filter(|profile| profile.target() == Target::Glsl100)
}

impl Levels<'_> {
    fn size(self) -> [u32; 3] {
        self.desc.level_size(self.first)
    }

    fn is_one_slice(self) -> bool {
        self.count == 1 && matches!(self.desc.dimension, Dimension::D1 | Dimension::D2)
    }

    fn is_integer(self) -> bool {
        matches!(self.desc.format.kind(), FormatKind::Uint | FormatKind::Sint)
    }

    /// Whether shaders must decode it, for want of `EXT_sRGB`.
    fn is_raw_srgb(self, profile: Profile) -> bool {
        let format = self.desc.format;
        let has_srgb = matches!(profile, Profile::VideoCore4 | Profile::Mali400);
        format.kind() == FormatKind::Srgb && !format.is_compressed() && !has_srgb
    }

    /// Whether it may repeat and have levels. The boards have `OES_texture_npot`.
    fn tiles(self, profile: Profile) -> bool {
        profile.is_board() || self.size()[..2].iter().all(|edge| edge.is_power_of_two())
    }

    fn needs_atlas(self, profile: Profile) -> bool {
        let [width, height, _] = self.size();
        // The boards have `APPLE_texture_max_level`.
        let chain_fits = profile.is_board() || self.count == width.max(height).ilog2() + 1;
        let levels_fit = self.count == 1 || self.tiles(profile) && chain_fits;
        let format_fits = !self.is_integer() && !self.is_raw_srgb(profile) && !self.desc.format.has_depth();
        let dimension_fits = !matches!(self.desc.dimension, Dimension::D2Array | Dimension::D3);
        !(self.is_one_slice() || levels_fit && format_fits && dimension_fits)
    }

    fn check_atlas(self, check: Checker<'_>) -> Checked {
        let ([width, height, layers], limit) = (self.size(), check.caps.limits.texture_size);
        let [cell_width, cell_height] =
            Atlas { size: [width, height], levels: self.count, columns: 1, border: 0 }.cell();
        let columns = layers.div_ceil((limit / cell_height).max(1));
        let texels_per_texel = if self.is_integer() { self.desc.format.channels() } else { 1 };
        let edge = (u64::from(cell_width * texels_per_texel) * u64::from(columns)).max(cell_height.into());
        check.limit("the edge of the one texture that holds its levels, layers and integers on ES 2", edge, limit)
    }
}

pub(crate) fn validate(desc: &TextureDesc, check: Checker<'_>) -> Checked {
    let Some(profile) = es2_profile(check.caps) else { return Ok(()) };
    let (all, format) = (Levels { desc, first: 0, count: desc.levels }, desc.format);
    if !all.needs_atlas(profile) {
        return if all.is_integer() { all.check_atlas(check) } else { Ok(()) };
    }
    let reason = if format.is_compressed() && profile.is_board() {
        "ES 2 takes compressed textures only as 2D or cubes; use such a shape, or an uncompressed format"
    } else if format.has_depth() && (format.has_stencil() || !check.caps.has(Feature::FragDepth)) {
        "on ES 2, depth with levels, layers or faces needs `frag_depth` and a format without stencil; use one 2D depth \
         texture for each"
    } else {
        return all.check_atlas(check);
    };
    Err(ErrorKind::Unsupported { label: owned(check.label), backend: check.caps.backend(), reason: reason.into() })
}

fn es2_code<'a>(stage: &'a StageInfo, caps: &Caps) -> Option<(Profile, &'a Glsl)> {
    Some((es2_profile(caps)?, stage.entry_point().glsl(Target::Glsl100).ok()?.preferred()))
}

/// Whether each draw of the stage must pass [`check_reads`].
pub(crate) fn has_reads(stage: &StageInfo, caps: &Caps) -> bool {
    es2_code(stage, caps).is_some_and(|(_, glsl)| !glsl.lookups.is_empty())
}

/// Whether the hardware cannot make this read by itself.
fn is_emulated(lookup: &Lookup, levels: Levels, sampler: Option<&SamplerDesc>, stage: Stage, profile: Profile) -> bool {
    let repeats = sampler.is_some_and(|sampler| sampler.wraps[..2] != [Wrap::Clamp; 2]);
    let has_two_filters = sampler.is_some_and(|sampler| sampler.min_filter != sampler.mag_filter);
    let blends = sampler.is_some_and(|sampler| [sampler.min_filter, sampler.mag_filter].contains(&Filter::Linear));
    let depends_on_level = match lookup.kind {
        LookupKind::Size => return false,
        LookupKind::Atlas => true,
        LookupKind::Explicit if stage == Stage::Fragment => levels.count > 1 || has_two_filters,
        LookupKind::Base | LookupKind::Load => false,
        _ => lookup.offset && levels.count > 1,
    };
    depends_on_level
        || levels.desc.dimension == Dimension::Cube && blends
        || levels.needs_atlas(profile)
        || levels.is_raw_srgb(profile)
        || repeats && (!levels.tiles(profile) || levels.desc.format.has_depth())
}

/// Checks what reading the bound textures takes. `bound` gives the texture and the sampler at these indices of the
/// material's bindings.
pub(crate) fn check_reads<'a>(
    stage: &StageInfo,
    bound: impl Fn(u32, Option<u32>) -> Option<(Levels<'a>, Option<&'a SamplerDesc>)>,
    check: Checker<'_>,
) -> Checked {
    let Some((profile, glsl)) = es2_code(stage, check.caps) else { return Ok(()) };
    let entry = stage.entry_point();
    let mut rows = u64::from(glsl.uniform_rows) + u64::from(entry.constant_rows(profile));
    for ((unit, lookup), index) in glsl.units.iter().zip(&glsl.lookups).zip(0..) {
        let Some((levels, sampler)) = bound(unit.texture, unit.sampler) else { continue };
        if !is_emulated(lookup, levels, sampler, entry.stage, profile) {
            continue;
        }
        let reads_one_level = levels.count == 1 || lookup.kind == LookupKind::Base;
        let is_bordered_cube = levels.desc.dimension == Dimension::Cube
            && reads_one_level
            && lookup.kind != LookupKind::Atlas
            && levels.size()[0] + 2 <= check.caps.limits.cube_size;
        if !is_bordered_cube {
            levels.check_atlas(Checker::new(&levels.desc.label, check.caps))?;
        }
        let is_of_unit = |value| value == HiddenValue::TextureSize(index) || value == HiddenValue::Atlas(index);
        rows += glsl.switched.iter().filter(|hidden| is_of_unit(hidden.value)).count() as u64;
    }
    let budget = check.caps.limits.shader;
    let limit = if entry.stage == Stage::Vertex { budget.vertex_rows } else { budget.fragment_rows };
    check.limit("uniform rows, with those for the textures that ES 2 cannot read by itself", rows, limit)
}
