//! Binds a pipeline's textures.
//!
//! Mostly a unit reads a texture's home as it is. Otherwise it gets other state, a mirror, or on ES 2 a sheet and a
//! program that reads one.

use crate::caps::Has;
use crate::convert;
use crate::format::{Packing, Storage};
use crate::gpu::Gpu;
use crate::group::{Entry, Place, View};
use crate::image::{Image, Object, Params, Shape};
use crate::pipeline::Pipeline;
use crate::program::Program;
use crate::replay::Replay;
use crate::sampler::Sampler;
use crate::state::MAX_UNITS;
use crate::texture::Texture;
use glow as gl;
use tercet_renderer_core::Format;
use tercet_renderer_core::backend::BackendResult;
use tercet_shader_types::Dimension;
use tercet_shader_types::glsl::{HiddenValue, LookupKind};

/// A sampler uniform. Its place in the pipeline's list is its texture unit.
pub(crate) struct Unit {
    pub texture: Place,
    pub sampler: Option<Place>,
    /// A bit for each group that those are in.
    pub groups: u32,
    pub kind: LookupKind,
    pub offset: bool,
    /// Whether the stage can name a level.
    pub names_levels: bool,
}

/// What one unit reads.
#[derive(Clone, Copy, PartialEq)]
struct Choice {
    mirror: Option<usize>,
    params: Params,
}

impl Unit {
    /// The state under which the hardware reads the view rightly. None if the shader must read a sheet.
    #[inline]
    fn params(&self, has: &Has, view: &View, sampler: Option<&Sampler>) -> Option<Params> {
        let levels = view.shape.levels;
        if has.v3() {
            return Some(Params::nearest(view.first_level, levels));
        }
        if !view.es2_native || self.kind == LookupKind::Atlas {
            return None;
        }
        let Some(sampler) = sampler else { return Some(Params::nearest(0, 1)) };
        let mut params = sampler.params;
        if view.shape.dimension == Dimension::Cube {
            params.wraps = [gl::CLAMP_TO_EDGE as u16; 2];
        } else if sampler.tiles && !view.es2_tiles {
            return None;
        }
        let level_matters = levels > 1 || sampler.plain_min != params.mag;
        match self.kind {
            LookupKind::Base => (params.min, params.anisotropy) = (params.mag, 1),
            LookupKind::Explicit if level_matters && !self.names_levels => return None,
            LookupKind::Explicit if !self.names_levels => (params.min, params.anisotropy) = (params.mag, 1),
            _ if levels == 1 => params.min = sampler.plain_min,
            _ if self.offset => return None,
            _ => params.max_level = levels as u16 - 1,
        }
        Some(params)
    }
}

impl<'a> Replay<'a> {
    #[inline]
    fn read_by(&self, unit: &Unit) -> Option<(&'a View, Option<&'a Sampler>)> {
        let Entry::Texture(view) = self.entry(unit.texture) else { return None };
        match unit.sampler.map(|place| self.entry(place)) {
            Some(Entry::Sampler(sampler)) => Some((view, Some(sampler))),
            _ => Some((view, None)),
        }
    }

    /// Binds the units that read from `groups`, if each texture's home is ready as it is.
    #[inline]
    pub fn bind_homes(&mut self, pipeline: &Pipeline, groups: u32) -> bool {
        for (index, unit) in pipeline.units.iter().enumerate() {
            if unit.groups & groups == 0 || unit.kind == LookupKind::Size {
                continue;
            }
            let Some((view, sampler)) = self.read_by(unit) else { continue };
            let home = &self.textures[view.texture].home;
            let Object::Texture(name) = home.object else { continue };
            if !self.is_home(view, home) || unit.params(&self.gpu.has, view, sampler) != Some(home.params.get()) {
                return false;
            }
            self.gpu.bind_texture(index, home.target, name);
            self.gpu.bind_sampler(index, sampler.and_then(|sampler| sampler.name));
        }
        true
    }

    /// Whether the hardware can read the view from the texture's home.
    #[inline]
    fn is_home(&self, view: &View, home: &Image) -> bool {
        let has = &self.gpu.has;
        match has.v3() {
            // Without fixed storage, narrowing the levels would also detach the one that the pass draws to.
            true => has.texture_storage || view.shape.levels == home.shape.levels || !self.draws_to(view.texture),
            false => view.first_level == 0 && !home.shape.sheet,
        }
    }

    /// Binds all units, whatever that takes, and gives the program that reads them so.
    pub fn bind_units(&mut self, pipeline: &'a Pipeline) -> BackendResult<&'a Program> {
        let mut choices = [None; MAX_UNITS];
        let mut sheets = 0;
        for (index, unit) in pipeline.units.iter().enumerate() {
            let Some((view, sampler)) = self.read_by(unit).filter(|_| unit.kind != LookupKind::Size) else { continue };
            let params = unit.params(&self.gpu.has, view, sampler);
            sheets |= u32::from(params.is_none() && unit.kind != LookupKind::Atlas) << index;
            let earlier = pipeline
                .units
                .iter()
                .zip(&choices)
                .filter_map(|(unit, choice)| Some((self.read_by(unit)?.0, (*choice)?)));
            let mut taken = [None; MAX_UNITS];
            for (slot, (_, choice)) in taken.iter_mut().zip(earlier.filter(|(other, _)| other.texture == view.texture))
            {
                *slot = Some(choice);
            }
            choices[index] = Some(self.choose(view, params, &taken)?);
        }
        let program = pipeline.program(self.gpu, sheets)?;
        if crate::ES2 && program.reads_ruler {
            self.gpu.bind_ruler(pipeline.ruler_unit())?;
        }
        self.resume(pipeline, program);

        self.reads_homes = sheets == 0 && !program.reads_ruler;
        for (index, (unit, choice)) in pipeline.units.iter().zip(choices).enumerate() {
            let (Some((view, sampler)), Some(choice)) = (self.read_by(unit), choice) else { continue };
            let image = image(&self.textures[view.texture], choice.mirror);
            self.gpu.bind_image(index, image, choice.params);
            self.gpu.bind_sampler(index, sampler.and_then(|sampler| sampler.name));
            self.reads_homes &= choice.mirror.is_none();
            for hidden in
                program.hidden.iter().filter(|hidden| crate::ES2 && hidden.value == HiddenValue::Atlas(index as u32))
            {
                hidden.set(self.gpu, describe_sheet(image, sampler));
            }
        }
        Ok(program)
    }

    /// Tells the program the sizes and samplers that it asks for.
    #[inline]
    pub fn send_measures(&self, pipeline: &Pipeline, program: &Program) {
        for hidden in &program.hidden {
            let read = |unit: u32| self.read_by(&pipeline.units[unit as usize]);
            let value = match hidden.value {
                HiddenValue::TextureSize(unit) => read(unit).map(|(view, _)| view.measures()),
                HiddenValue::Sampler(unit) => read(unit).and_then(|(_, sampler)| Some(sampler?.for_sheets)),
                _ => None,
            };
            value.inspect(|&value| hidden.set(self.gpu, value));
        }
    }

    /// Finds an up-to-date image of the view that no earlier unit needs with other state.
    fn choose(&mut self, view: &View, params: Option<Params>, taken: &[Option<Choice>]) -> BackendResult<Choice> {
        let is_free = |choice: &Choice| {
            taken.iter().map_while(|other| *other).all(|other| other.mirror != choice.mirror || other == *choice)
        };
        let shape = Shape { sheet: params.is_none() && !view.shape.is_one_picture(), ..view.shape };
        let params = params.unwrap_or(Params::nearest(0, 1));
        let home = &self.textures[view.texture].home;
        let at_home = Choice { mirror: None, params };
        if (if shape.sheet { home.shape == shape } else { self.is_home(view, home) }) && is_free(&at_home) {
            return Ok(at_home);
        }

        let texture = &mut self.textures[view.texture];
        let params = Params { base_level: 0, max_level: params.max_level - params.base_level, ..params };
        let choice = |mirror| Choice { mirror: Some(mirror), params };
        let known = texture.mirrors.iter().enumerate().position(|(index, mirror)| {
            (mirror.first_level, mirror.image.shape) == (view.first_level, shape) && is_free(&choice(index))
        });
        let mirror = known.map_or_else(|| texture.add_mirror(self.gpu, view.first_level, shape), Ok)?;
        if texture.mirrors[mirror].version != texture.version {
            texture.refresh(self.gpu, mirror)?;
        }
        Ok(choice(mirror))
    }
}

fn image(texture: &Texture, mirror: Option<usize>) -> &Image {
    mirror.map_or(&texture.home, |mirror| &texture.mirrors[mirror].image)
}

/// The value of [`HiddenValue::Atlas`].
fn describe_sheet(image: &Image, sampler: Option<&Sampler>) -> [f32; 4] {
    let code = match (image.storage.packing, sampler.and_then(|sampler| sampler.compare)) {
        (Packing::Words, _) => image.storage.spread(),
        (Packing::RawSrgb, _) => 1,
        (_, Some(compare)) => 2 + convert::compare(compare) - gl::NEVER,
        _ => 0,
    };
    [1.0 / image.extent[0] as f32, 1.0 / image.extent[1] as f32, image.sheet.columns as f32, code as f32]
}

impl Gpu {
    /// Binds the texture that [`LEVEL_PROBE`](tercet_shader_types::glsl::LEVEL_PROBE) describes.
    fn bind_ruler(&mut self, unit: usize) -> BackendResult {
        const LEVELS: u32 = 6;
        let ruler = match self.ruler.take() {
            Some(ruler) => ruler,
            None => {
                let storage = Storage::new(Format::Rgba8Unorm, gl::RGBA, gl::RGBA, gl::UNSIGNED_BYTE);
                let ruler = self.create_image(storage, Shape { levels: LEVELS, ..Shape::flat([32, 32]) })?;
                for level in 0..LEVELS {
                    self.upload(ruler.picture(level, 0), &vec![51 * level as u8; 4096 >> (2 * level)]);
                }
                ruler
            }
        };
        let (min, mag, wraps) = (gl::LINEAR_MIPMAP_LINEAR as u16, gl::LINEAR as u16, [gl::REPEAT as u16; 2]);
        self.bind_image(unit, &ruler, Params { min, mag, wraps, ..Params::nearest(0, LEVELS) });
        self.ruler = Some(ruler);
        Ok(())
    }
}
