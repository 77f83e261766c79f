//! Opaque surfaces under the sun, the sky and the weather.

use crate::cache::PipelineCache;
use crate::mesh::GpuMesh;
use crate::quality::is_reduced;
use crate::surroundings::SurroundingsGroup;
use crate::wgsl::lit::{self, Group1, Variant};
use crate::{Frame, Surroundings, Targets, textures};
use tercet::glam::Mat4;
use tercet::{Cull, Device, Error, Group, Sampler, Texture};

pub use lit::Surface;

/// An opaque thing in a scene.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// Its shape.
    pub mesh: GpuMesh,
    /// From its mesh to the world. It must not mirror.
    pub model: Mat4,
    /// How it takes the light.
    pub surface: Surface,
    /// Its textures.
    pub maps: Option<Maps>,
    /// What tells it from its neighbours in an outline. Ids wrap into 1 to 255.
    pub id: u32,
}

impl Object {
    /// A mesh where it lies, with id 1 and no textures.
    pub fn new(mesh: GpuMesh, surface: Surface) -> Self {
        Self { mesh, model: Mat4::IDENTITY, surface, maps: None, id: 1 }
    }

    /// Places it.
    #[must_use]
    pub fn model(self, model: Mat4) -> Self {
        Self { model, ..self }
    }

    /// Gives it textures.
    #[must_use]
    pub fn maps(self, maps: Maps) -> Self {
        Self { maps: Some(maps), ..self }
    }

    /// Sets what tells it from its neighbours in an outline.
    #[must_use]
    pub fn id(self, id: u32) -> Self {
        Self { id, ..self }
    }

    pub(crate) fn draw(&self, pass: &mut tercet::Pass) {
        // 0 is the background's.
        let id = match self.id % 255 {
            0 => 255,
            id => id as u8,
        };
        self.mesh.draw_at(pass, self.model, id);
    }
}

/// A pair of textures for [`Object`]s, from [`Lit::maps`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Maps(Group);

/// Draws [`Object`]s.
pub struct Lit {
    pipelines: PipelineCache<Variant>,
    surroundings: SurroundingsGroup,
    sampler: Sampler,
    white: Texture,
    flat_normals: Texture,
    /// The first is for objects that have none.
    maps: Vec<Maps>,
}

impl Lit {
    /// Creates what all objects share.
    pub fn new(device: &mut Device) -> Result<Self, Error> {
        let mut lit = Self {
            pipelines: PipelineCache::default(),
            surroundings: SurroundingsGroup::new(device, lit::shader(Variant::default()))?,
            sampler: textures::tiling_sampler(device)?,
            white: textures::square_texture(device, "white", &[255; 4])?,
            flat_normals: textures::square_texture(device, "level", &[128, 128, 255, 255])?,
            maps: Vec::new(),
        };
        lit.maps(device, None, None)?;
        Ok(lit)
    }

    /// Pairs two tiling textures, for as long as this lives.
    ///
    /// `color` multiplies the base colour, and its alpha the roughness. `normals` is as
    /// [`normal_map`](crate::noise::normal_map) makes it.
    pub fn maps(
        &mut self,
        device: &mut Device,
        color: Option<Texture>,
        normals: Option<Texture>,
    ) -> Result<Maps, Error> {
        let group = Group1 {
            surface: None,
            color_map: color.unwrap_or(self.white).into(),
            normal_map: normals.unwrap_or(self.flat_normals).into(),
            map_sampler: self.sampler,
        };
        let maps = Maps(device.create_group(group.desc())?);
        self.maps.push(maps);
        Ok(maps)
    }

    /// Starts the frame: clears `targets` and draws `objects`.
    pub fn draw(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        surroundings: &Surroundings,
        objects: &[Object],
    ) -> Result<(), Error> {
        let variant = Variant { cubemap: surroundings.environment.is_some(), reduced: is_reduced(device.caps()) };
        let desc = || targets.opaque_pipeline(lit::shader(variant)).cull(Cull::Back);
        let mut pass = targets.opaque_pass(device, frame)?;
        pass.set_pipeline(self.pipelines.get(device, variant, desc)?);
        self.surroundings.bind(device, &mut pass, targets, surroundings)?;
        for object in objects {
            pass.set_group(Group1::INDEX, object.maps.unwrap_or(self.maps[0]).0);
            pass.set_uniforms(&object.surface.for_variant(variant));
            object.draw(&mut pass);
        }
        device.submit([pass])
    }

    /// Frees what it made.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        self.maps.into_iter().try_for_each(|maps| device.destroy(maps.0))?;
        [self.white, self.flat_normals].into_iter().try_for_each(|texture| device.destroy(texture))?;
        device.destroy(self.sampler)?;
        self.surroundings.destroy(device)?;
        self.pipelines.destroy(device)
    }
}
