//! Binds a pipeline's textures.
//!
//! Mostly a unit reads a texture's primary image as it is. Otherwise it gets other parameters, a shadow copy, or a mip
//! atlas and a program that reads one. A [`Plan`] says which, and is made alike when preparing and when replaying.

use super::targets;
use crate::api::{Abilities, Gl, MAX_UNITS};
use crate::emulation::mip_atlas;
use crate::emulation::sampling::{Sampler, View};
use crate::emulation::shadow_copies::ShadowCopies;
use crate::objects::{Image, ImageName, Shape, TexParams, Textures};
use crate::resources::{Entry, Group, Program, Slot, TextureUnit, Variant};
use crate::transfer::Transfer;
use tercet_renderer_core::backend::{BackendResult, Targets};
use tercet_renderer_core::{MAX_GROUPS, Texture};
use tercet_shader_types::glsl::LookupKind;

/// What one unit reads.
#[derive(Clone, Copy)]
struct Choice {
    texture: Texture,
    /// Which of its shadow copies. None for its primary image.
    copy: Option<usize>,
    params: TexParams,
}

impl Choice {
    /// An image has one set of parameters, however many units read it.
    fn suits(&self, earlier: &[Option<Choice>]) -> bool {
        let mut same_image = earlier.iter().flatten().filter(|it| (it.texture, it.copy) == (self.texture, self.copy));
        same_image.all(|other| other.params == self.params)
    }
}

pub(super) struct Plan {
    /// By unit.
    choices: [Option<Choice>; MAX_UNITS],
    pub variant: Variant,
}

impl Plan {
    pub fn reads_copies(&self) -> bool {
        self.choices.iter().flatten().any(|choice| choice.copy.is_some())
    }
}

/// The groups that are bound at some point of a pass.
pub(super) struct BoundGroups<'a> {
    pub entries: [&'a [Entry]; MAX_GROUPS],
    textures: &'a Textures,
    targets: &'a Targets,
}

impl<'a> BoundGroups<'a> {
    pub fn new(textures: &'a Textures, targets: &'a Targets) -> Self {
        Self { entries: [&[]; MAX_GROUPS], textures, targets }
    }

    /// Gives whether it differs from the group that was there.
    #[inline]
    pub fn set(&mut self, index: u8, group: &'a Group) -> bool {
        let previous = std::mem::replace(&mut self.entries[index as usize], &group.entries);
        !std::ptr::eq(previous, &group.entries[..])
    }

    #[inline]
    fn read_by(&self, unit: &TextureUnit) -> (&'a View, Option<&'a Sampler>) {
        let entry = |Slot { group, entry }| &self.entries[group][entry];
        match (entry(unit.texture), unit.sampler.map(entry)) {
            (Entry::Texture(view), Some(Entry::Sampler(sampler))) => (view, Some(sampler)),
            (Entry::Texture(view), None) => (view, None),
            _ => unreachable!("the core has checked the groups against the pipeline"),
        }
    }

    /// Whether the hardware can read the view from `primary`.
    #[inline]
    fn is_in_primary(&self, abilities: &Abilities, view: &View, primary: &Image) -> bool {
        if !abilities.level_ranges() {
            return view.first_level == 0 && !primary.shape.is_atlas();
        }
        // Without immutable storage, narrowing the levels would also detach the one that the pass draws to.
        abilities.texture_storage()
            || view.shape.levels == primary.shape.levels
            || !targets::draws_to(self.targets, view.texture)
    }

    /// A quick test for a [`Plan`] that has only primary images and the default variant, and so needs no preparing.
    pub fn surely_read_primaries(&self, abilities: &Abilities, units: &[TextureUnit]) -> bool {
        units.iter().enumerate().all(|(index, unit)| {
            let (view, sampler) = self.read_by(unit);
            unit.access.params(abilities, view, sampler).is_some()
                && self.is_in_primary(abilities, view, &self.textures[view.texture].primary)
                && units[..index].iter().all(|earlier| self.read_by(earlier).0.texture != view.texture)
        })
    }

    /// Binds the units that read from the groups in `mask`. Gives false unless each primary image is ready as it is.
    #[inline]
    pub fn try_bind_primaries(&self, gl: &mut Gl, units: &[TextureUnit], mask: u32) -> bool {
        for (index, unit) in units.iter().enumerate() {
            if unit.groups & mask == 0 {
                continue;
            }
            let (view, sampler) = self.read_by(unit);
            let primary = &self.textures[view.texture].primary;
            let ImageName::Texture(name) = primary.name else { continue };
            let has_params = unit.access.params(&gl.abilities, view, sampler) == Some(primary.params.get());
            if !(has_params && self.is_in_primary(&gl.abilities, view, primary)) {
                return false;
            }
            gl.bindings.bind_texture(index, primary.target, name);
            gl.bindings.bind_sampler(index, sampler.and_then(|sampler| sampler.name));
        }
        true
    }

    /// Finds an image for each unit, and makes the shadow copies that are missing. It fills none: until the draw's
    /// turn, earlier steps may yet change the textures.
    pub fn plan(
        &self,
        transfer: &mut Transfer,
        copies: &mut ShadowCopies,
        units: &[TextureUnit],
    ) -> BackendResult<Plan> {
        let mut plan = Plan { choices: [None; MAX_UNITS], variant: Variant::default() };
        for (index, unit) in units.iter().enumerate() {
            let (view, sampler) = self.read_by(unit);
            let params = unit.access.params(&transfer.gl.abilities, view, sampler);
            if params.is_none() && unit.access.kind != LookupKind::Atlas {
                plan.variant.atlas_units |= 1 << index;
            }
            plan.choices[index] = Some(self.choose(transfer, copies, view, params, &plan.choices[..index])?);
        }
        Ok(plan)
    }

    /// Finds an image of the view that no earlier unit needs with other parameters. Without `params`, an atlas.
    fn choose(
        &self,
        transfer: &mut Transfer,
        copies: &mut ShadowCopies,
        view: &View,
        params: Option<TexParams>,
        earlier: &[Option<Choice>],
    ) -> BackendResult<Choice> {
        let View { texture: handle, first_level, .. } = *view;
        let texture = &self.textures[handle];
        // A single slice is its own atlas.
        let shape = Shape { atlas: params.is_none() && !view.shape.is_one_slice(), ..view.shape };
        let params = params.unwrap_or(TexParams::NEAREST);
        let primary_fits = match shape.is_atlas() {
            true => texture.primary.shape == shape,
            false => self.is_in_primary(&transfer.gl.abilities, view, &texture.primary),
        };
        let primary = Choice { texture: handle, copy: None, params };
        if primary_fits && primary.suits(earlier) {
            return Ok(primary);
        }

        // A copy starts at the view's first level.
        let params = TexParams { base_level: 0, max_level: params.max_level - params.base_level, ..params };
        let choice = |index| Choice { texture: handle, copy: Some(index), params };
        for (index, copy) in copies.of(handle).iter().enumerate() {
            if copy.first_level == first_level && copy.image.shape == shape && choice(index).suits(earlier) {
                return Ok(choice(index));
            }
        }
        copies.add(transfer, (handle, texture), first_level, shape).map(choice)
    }

    /// Brings the plan's shadow copies up to date, which disturbs the pass's state.
    pub fn refresh(&self, transfer: &mut Transfer, copies: &mut ShadowCopies, plan: &Plan) -> BackendResult {
        for &Choice { texture, copy, .. } in plan.choices.iter().flatten() {
            if let Some(index) = copy {
                copies.refresh(transfer, (texture, &self.textures[texture]), index)?;
            }
        }
        Ok(())
    }

    /// Binds all units as planned, and describes their atlases to the plan's program, which is in use.
    pub fn bind(&self, gl: &mut Gl, copies: &ShadowCopies, units: &[TextureUnit], plan: &Plan, program: &Program) {
        for (index, (unit, choice)) in units.iter().zip(plan.choices.iter().flatten()).enumerate() {
            let image = match choice.copy {
                Some(copy) => &copies.of(choice.texture)[copy].image,
                None => &self.textures[choice.texture].primary,
            };
            let (_, sampler) = self.read_by(unit);
            image.bind(gl, index, choice.params);
            gl.bindings.bind_sampler(index, sampler.and_then(|sampler| sampler.name));
            for (uniform, _) in program.atlases.iter().filter(|&&(_, about)| about == index) {
                uniform.set(&gl.calls, mip_atlas::atlas_uniform(image, sampler.and_then(|sampler| sampler.compare)));
            }
        }
    }

    /// Tells the program the sizes and samplers that it asks for.
    #[inline]
    pub fn send_sizes_and_samplers(&self, gl: &Gl, units: &[TextureUnit], program: &Program) {
        for (uniform, unit) in &program.texture_sizes {
            uniform.set(&gl.calls, self.read_by(&units[*unit]).0.size_uniform());
        }
        for (uniform, unit) in &program.samplers {
            if let (_, Some(sampler)) = self.read_by(&units[*unit]) {
                uniform.set(&gl.calls, sampler.atlas_uniform);
            }
        }
    }
}
