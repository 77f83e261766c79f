//! Pools of oil, and the wet ground around them.

mod noise_map;

use crate::cache::{GroupCache, PipelineCache};
use crate::mesh::GpuMesh;
use crate::quality::{has_few_rows, is_reduced};
use crate::surroundings::SurroundingsGroup;
use crate::wgsl::oil_slick::{self, Absorption, Group1, Variant};
use crate::wgsl::wet_zone::{self, Source};
use crate::{Frame, Surroundings, Targets, textures};
use tercet::glam::{Mat4, Vec3};
use tercet::{Cull, Device, Error, Group, PipelineDesc, Sampler, Shader, Texture};

pub use oil_slick::OilSlick;
pub use wet_zone::WetZone;

crate::parameters! {
    /// How a liquid absorbs light, as in glTF's KHR_materials_volume.
    pub struct Volume {
        /// What is left of white light after `attenuation_distance`.
        attenuation_color: Vec3 = Vec3::ONE, range(0.0, 1.0), color(), section("Volume");
        /// The path, in metres, that leaves `attenuation_color`.
        attenuation_distance: f32 = f32::INFINITY, range(1e-4, f64::INFINITY), section("Volume");
    }
}

impl Volume {
    /// The extinction per metre. It is finite, even for black or for an infinite distance.
    pub fn extinction(&self) -> Vec3 {
        -self.attenuation_color.max(Vec3::splat(1e-6)).map(f32::ln) / self.attenuation_distance.max(1e-6)
    }
}

crate::parameters! {
    /// The choices that pick a variant of the oil's shader.
    pub struct OilModel {
        /// Use Belcour and Barla's thin film, as glTF does, instead of two stylised beams.
        spectral_film: bool = false, section("Film");
        /// Use a cheaper highlight than GGX, whose size is `shininess`. A board keeps its own cheap GGX.
        blinn_phong: bool = false, section("Reflection");
    }
}

/// One pool of oil.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pool {
    /// A flat mesh. The pool's centre is at the middle of its uv.
    pub mesh: GpuMesh,
    /// From the mesh to the world.
    pub model: Mat4,
    /// Its shape and colours.
    pub look: OilSlick,
    /// How it absorbs light.
    pub volume: Volume,
    /// Its film and highlight.
    pub shading: OilModel,
    /// The ground around it, [projected](crate::decal::project) with the pool's uv, or `None` for no wet zone.
    pub ground: Option<GpuMesh>,
    /// How that ground is wet.
    pub wet_zone: WetZone,
}

impl Pool {
    /// A pool with every default and no wet zone.
    pub fn new(mesh: GpuMesh, model: Mat4) -> Self {
        Self {
            mesh,
            model,
            look: OilSlick::default(),
            volume: Volume::default(),
            shading: OilModel::default(),
            ground: None,
            wet_zone: WetZone::default(),
        }
    }
}

/// Draws [`Pool`]s.
pub struct Oil {
    pipelines: PipelineCache<Variant>,
    surroundings: SurroundingsGroup,
    wet_pipelines: PipelineCache<wet_zone::Variant>,
    wet_surroundings: SurroundingsGroup,
    sampler: Sampler,
    /// One texel with a flat normal, until it first rains.
    ripples: Texture,
    group: GroupCache<Texture>,
    /// What the reduced variants read their noise from, and the wet zone's group for it.
    noise: Option<(Texture, Group)>,
}

fn shader(variant: Variant) -> Shader {
    oil_slick::shader(variant).expect("only reduced Blinn-Phong is left out")
}

fn create_noise(device: &mut Device, sampler: Sampler) -> Result<(Texture, Group), Error> {
    let map = noise_map::create(device)?;
    let group = wet_zone::Group1 { zone: None, tiling_sampler: Some(sampler), noise_map: Some(map.into()) };
    Ok((map, device.create_group(group.desc())?))
}

impl Oil {
    /// Creates what all pools share.
    pub fn new(device: &mut Device) -> Result<Self, Error> {
        let sampler = textures::tiling_sampler(device)?;
        Ok(Self {
            pipelines: PipelineCache::default(),
            surroundings: SurroundingsGroup::new(device, shader(Variant::default()))?,
            wet_pipelines: PipelineCache::default(),
            wet_surroundings: SurroundingsGroup::new(device, wet_zone::shader(wet_zone::Variant::default()))?,
            sampler,
            noise: is_reduced(device.caps()).then(|| create_noise(device, sampler)).transpose()?,
            ripples: textures::square_texture(device, "no ripples", &[128, 128, 255, 255])?,
            group: GroupCache::default(),
        })
    }

    /// Draws a pool and its wet zone over the scene. It copies the scene's colour itself, so the copy is never stale.
    pub fn draw(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        surroundings: &Surroundings,
        pool: &Pool,
    ) -> Result<(), Error> {
        self.draw_wet_zone(device, frame, targets, surroundings, pool)?;
        if pool.look.ripple_strength * frame.weather.rain > 0.0 && device.texture_desc(self.ripples)?.size[0] == 1 {
            let ripples = textures::square_texture(device, "ripples", &textures::RIPPLES)?;
            device.destroy(std::mem::replace(&mut self.ripples, ripples))?;
        }
        let OilModel { spectral_film, blinn_phong } = pool.shading;
        let cubemap = surroundings.environment.is_some() && !has_few_rows(device.caps());
        let reduced = self.noise.is_some();
        let variant = Variant { cubemap, spectral_film, blinn_phong: blinn_phong && !reduced, reduced };
        let desc = || PipelineDesc::new(shader(variant)).target(targets.blended()).depth(targets.on_surfaces());
        let noise_map = self.noise.map(|(map, _)| map.into());
        let group = Group1 { oil: None, ripple_normals: self.ripples.into(), tiling_sampler: self.sampler, noise_map };

        let mut pass = targets.pass(device, frame, "oil")?;
        pass.set_pipeline(self.pipelines.get(device, variant, desc)?);
        pass.set_group(Group1::INDEX, self.group.get(device, self.ripples, || group.desc())?);
        self.surroundings.bind(device, &mut pass, targets, surroundings)?;
        pass.set_uniforms(&pool.look.for_variant(variant));
        pass.set_uniforms(&Absorption { extinction: pool.volume.extinction() });
        pool.mesh.draw_at(&mut pass, pool.model, 0);
        device.submit([targets.copy_color(), pass.into()])
    }

    /// Frees what it made.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        if let Some((map, group)) = self.noise {
            device.destroy(group)?;
            device.destroy(map)?;
        }
        device.destroy(self.sampler)?;
        device.destroy(self.ripples)?;
        self.group.destroy(device)?;
        [self.surroundings, self.wet_surroundings].into_iter().try_for_each(|group| group.destroy(device))?;
        self.wet_pipelines.destroy(device)?;
        self.pipelines.destroy(device)
    }

    fn draw_wet_zone(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        surroundings: &Surroundings,
        pool: &Pool,
    ) -> Result<(), Error> {
        let Some(ground) = pool.ground else { return Ok(()) };
        let variant = wet_zone::Variant { cubemap: surroundings.environment.is_some(), reduced: self.noise.is_some() };
        let desc = || {
            let desc = PipelineDesc::new(wet_zone::shader(variant)).cull(Cull::Back);
            desc.target(targets.blended()).depth(targets.on_surfaces())
        };
        let OilSlick { env_color, env_reflectivity, radius, edge_noise, .. } = pool.look;

        let mut pass = targets.pass(device, frame, "wet zone")?;
        pass.set_pipeline(self.wet_pipelines.get(device, variant, desc)?);
        if let Some((_, group)) = self.noise {
            pass.set_group(wet_zone::Group1::INDEX, group);
        }
        self.wet_surroundings.bind(device, &mut pass, targets, surroundings)?;
        pass.set_uniforms(&pool.wet_zone.for_variant(variant));
        pass.set_uniforms(&Source { env_color, env_reflectivity, radius, edge_noise });
        ground.draw_at(&mut pass, Mat4::IDENTITY, 0);
        device.submit(targets.blending(pass))
    }
}
