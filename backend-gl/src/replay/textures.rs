//! Binds a pipeline's textures.
//!
//! Mostly a unit reads a texture's primary image as it is. Otherwise it gets other parameters, a shadow copy, or an
//! emulated read and a program that makes it. A [`Plan`] says which. Preparing makes the copies and the program that it lacks.

use super::targets;
use crate::api::{Abilities, Gl, MAX_UNITS};
use crate::emulation::mip_atlas;
use crate::emulation::reads::Route;
use crate::emulation::sampling::{Sampler, View};
use crate::objects::{Image, ImageName, ShadowCopy, Shape, TexParams, Texture, Textures};
use crate::resources::{Entry, Program, Reads, TextureUnit};
use tercet_renderer_core::backend::Targets;
use tercet_renderer_core::{self as core, MAX_GROUPS};

/// What one unit reads.
#[derive(Clone, Copy)]
struct Choice<'a> {
    image: &'a Image,
    /// None if the image is a primary one.
    copy: Option<(&'a Texture, &'a ShadowCopy)>,
    params: TexParams,
}

/// A shadow copy that a plan needs and its texture lacks: the texture, the first level and the shape.
pub(super) type MissingCopy = (core::Texture, u32, Shape);

pub(super) struct Plan<'a> {
    /// By unit.
    choices: [Option<Choice<'a>>; MAX_UNITS],
    /// The [code](tercet_shader_types::glsl::Read::code) of each emulated read.
    codes: [u8; MAX_UNITS],
    pub reads: Reads,
}

impl Plan<'_> {
    pub fn copies(&self) -> impl Iterator<Item = (&Texture, &ShadowCopy)> {
        self.choices.iter().map_while(|&choice| choice).filter_map(|choice| choice.copy)
    }
}

/// The groups that are bound at some point of a pass.
pub(super) struct BoundGroups<'a> {
    pub entries: [&'a [Entry]; MAX_GROUPS],
    pub textures: &'a Textures,
    pub targets: &'a Targets,
}

/// Gives whether `group` differs from the one that was there.
#[inline]
pub(super) fn set_group<'a>(slot: &mut &'a [Entry], group: &'a [Entry]) -> bool {
    let previous = std::mem::replace(slot, group);
    !std::ptr::eq(previous, group)
}

impl<'a> BoundGroups<'a> {
    #[inline]
    fn read_by(&self, unit: &TextureUnit) -> (&'a View, Option<&'a Sampler>) {
        unit.bound(&self.entries).expect("the core has checked the groups against the pipeline")
    }

    /// Whether the hardware can read the view from its primary image.
    #[inline]
    fn is_in_primary(&self, abilities: &Abilities, view: &View) -> bool {
        if !abilities.level_ranges() {
            return view.is_regular || view.first_level == 0 && !self.textures[view.texture].primary.shape.atlas;
        }
        // Without immutable storage, narrowing the levels would also detach the one that the pass draws to.
        abilities.texture_storage() || view.is_regular || !targets::draws_to(self.targets, view.texture)
    }

    /// A quick test for a [`Plan`] that has only primary images and the default variant, and so needs no preparing.
    pub fn surely_read_primaries(&self, abilities: &Abilities, units: &[TextureUnit]) -> bool {
        units.iter().enumerate().all(|(index, unit)| {
            let (view, sampler) = self.read_by(unit);
            self.is_in_primary(abilities, view)
                && unit.access.params(abilities, view, sampler).is_some()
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
            if !(has_params && self.is_in_primary(&gl.abilities, view)) {
                return false;
            }
            gl.bindings.bind_texture(index, primary.target, name);
            gl.bindings.bind_sampler(index, sampler.and_then(|sampler| sampler.name));
        }
        true
    }

    /// Finds an image for each unit.
    pub fn plan(&self, abilities: &Abilities, units: &[TextureUnit]) -> Result<Plan<'a>, MissingCopy> {
        let mut plan = Plan { choices: [None; MAX_UNITS], codes: [0; MAX_UNITS], reads: [None; MAX_UNITS] };
        for (index, unit) in units.iter().enumerate() {
            let (view, sampler) = self.read_by(unit);
            let (shape, params) = match unit.access.params(abilities, view, sampler) {
                Some(params) => (view.shape, params),
                None => {
                    let route = Route::new(abilities, &unit.access, view, sampler);
                    plan.codes[index] = route.read.code;
                    plan.reads[index] = route.defines();
                    (route.shape, route.params)
                }
            };
            // An image has one set of parameters, however many units read it.
            let is_free = |choice: &Choice| {
                let mut earlier = plan.choices[..index].iter().flatten();
                earlier.all(|other| other.image.name != choice.image.name || other.params == choice.params)
            };
            let choice = self.candidates(abilities, view, shape, params).find(is_free);
            plan.choices[index] = Some(choice.ok_or((view.texture, view.first_level, shape))?);
        }
        Ok(plan)
    }

    /// The images that hold the view in this shape, the primary one first.
    fn candidates(
        &self,
        abilities: &Abilities,
        view: &View,
        shape: Shape,
        params: TexParams,
    ) -> impl Iterator<Item = Choice<'a>> {
        let texture = &self.textures[view.texture];
        let image = &texture.primary;
        let fits = if shape.atlas || shape.border { image.shape == shape } else { self.is_in_primary(abilities, view) };
        let primary = fits.then_some(Choice { image, copy: None, params });
        // A copy starts at the view's first level.
        let params = TexParams { base_level: 0, max_level: params.max_level - params.base_level, ..params };
        let holds_view = move |copy: &&ShadowCopy| copy.first_level == view.first_level && copy.image.shape == shape;
        let choice = move |copy: &'a ShadowCopy| Choice { image: &copy.image, copy: Some((texture, copy)), params };
        primary.into_iter().chain(texture.shadow_copies.iter().filter(holds_view).map(choice))
    }

    /// Binds all units as planned, and describes their atlases to the plan's program, which is in use.
    pub fn bind(&self, gl: &mut Gl, units: &[TextureUnit], plan: &Plan, program: &Program) {
        for (index, &Choice { image, params, .. }) in plan.choices[..units.len()].iter().flatten().enumerate() {
            let (_, sampler) = self.read_by(&units[index]);
            image.bind(gl, index, params);
            gl.bindings.bind_sampler(index, sampler.and_then(|sampler| sampler.name));
            for (uniform, _) in program.atlases.iter().filter(|&&(_, about)| about == index) {
                uniform.set(&gl.calls, mip_atlas::atlas_uniform(image, plan.codes[index]));
            }
        }
    }

    /// Tells the program the sizes that it asks for.
    #[inline]
    pub fn send_sizes(&self, gl: &Gl, units: &[TextureUnit], program: &Program) {
        for (uniform, unit) in &program.texture_sizes {
            uniform.set(&gl.calls, self.read_by(&units[*unit]).0.size_uniform());
        }
    }
}
