//! Pictures projected on to opaque surfaces: stains, scratches, splashes and paint.

mod project;

pub use decal::DecalLook;
pub use project::project;

use crate::mesh::{GpuMesh, Mesh};
use crate::surroundings::SurroundingsGroup;
use crate::wgsl::decal::{self, Group1, Projector};
use crate::{Frame, Surroundings, Targets};
use tercet::glam::{Mat4, Vec3};
use tercet::{Cull, Device, Error, Filter, Group, Pipeline, PipelineDesc, Sampler, SamplerDesc, Texture};

/// One decal, from [`Decals::create`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decal {
    /// Its opacity and greatest angle.
    pub look: DecalLook,
    /// A higher one is drawn over a lower one; among equals, a later one over an earlier one.
    pub order: i32,
    mesh: GpuMesh,
    axis: Vec3,
    group: Group,
}

impl Decal {
    /// Frees its triangles. Its picture is the caller's.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.group)?;
        self.mesh.destroy(device)
    }
}

/// Draws [`Decal`]s.
pub struct Decals {
    pipeline: Pipeline,
    sampler: Sampler,
    surroundings: SurroundingsGroup,
}

impl Decals {
    /// Creates what all decals share.
    pub fn new(device: &mut Device, targets: &Targets) -> Result<Self, Error> {
        let desc = PipelineDesc::new(decal::shader()).cull(Cull::Back);
        Ok(Self {
            pipeline: device.create_pipeline(desc.target(targets.blended()).depth(targets.on_surfaces()))?,
            sampler: device.create_sampler(SamplerDesc::new("decal", Filter::Linear))?,
            surroundings: SurroundingsGroup::new(device, decal::shader())?,
        })
    }

    /// [Projects](project) `picture` on to `receiver`, a mesh in the world's space.
    ///
    /// The picture holds an albedo that is not premultiplied, and its coverage.
    pub fn create(&self, device: &mut Device, receiver: &Mesh, bounds: Mat4, picture: Texture) -> Result<Decal, Error> {
        let group = Group1 { decal: None, picture: picture.into(), picture_sampler: self.sampler };
        Ok(Decal {
            look: DecalLook::default(),
            order: 0,
            group: device.create_group(group.desc())?,
            mesh: project(receiver, bounds).upload(device, "decal")?,
            axis: bounds.y_axis.truncate().normalize_or_zero(),
        })
    }

    /// Draws `decals` over the opaque scene.
    pub fn draw(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        surroundings: &Surroundings,
        decals: &[Decal],
    ) -> Result<(), Error> {
        let mut sorted: Vec<&Decal> = decals.iter().collect();
        sorted.sort_by_key(|decal| decal.order);
        // A shader that blends from a copy needs a new copy to see the decal before.
        let per_pass = if targets.is_encoded() { 1 } else { usize::MAX };
        let mut work = Vec::new();
        for batch in sorted.chunks(per_pass) {
            let mut pass = targets.pass(device, frame, "decals")?;
            pass.set_pipeline(self.pipeline);
            self.surroundings.bind(device, &mut pass, targets, surroundings)?;
            for decal in batch {
                pass.set_group(Group1::INDEX, decal.group);
                pass.set_uniforms(&decal.look);
                pass.set_uniforms(&Projector { axis: decal.axis });
                decal.mesh.draw_at(&mut pass, Mat4::IDENTITY, 0);
            }
            work.extend(targets.blending(pass));
        }
        device.submit(work)
    }

    /// Frees what it made.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.pipeline)?;
        device.destroy(self.sampler)?;
        self.surroundings.destroy(device)
    }
}
