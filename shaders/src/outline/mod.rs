//! Lines along the edges of a scene's geometry.

use crate::cache::GroupCache;
use crate::surroundings::{OpaqueDepth, SurroundingsGroup};
use crate::wgsl::outline::{self, Group1};
use crate::{Frame, Surroundings, Targets};
use tercet::{Device, Error, PassDesc, Pipeline, PipelineDesc, Texture};

pub use outline::Lines;

/// Draws lines from the depth, normals and ids of a [`GBuffer`](crate::geometry::GBuffer).
pub struct Outline {
    pipeline: Pipeline,
    surroundings: SurroundingsGroup,
    group: GroupCache<Texture>,
}

impl Outline {
    /// Creates the effect.
    pub fn new(device: &mut Device, targets: &Targets) -> Result<Self, Error> {
        let target = targets.blended().write_mask([true, true, true, false]);
        Ok(Self {
            pipeline: device.create_pipeline(PipelineDesc::new(outline::shader()).target(target))?,
            surroundings: SurroundingsGroup::new(device, outline::shader())?,
            group: GroupCache::default(),
        })
    }

    /// Draws lines over the scene. `normals` is as [`GBuffer::normals`](crate::geometry::GBuffer::normals) draws it.
    pub fn draw(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        depth: OpaqueDepth,
        normals: Texture,
        lines: &Lines,
    ) -> Result<(), Error> {
        let group = Group1 { lines: None, normals: normals.into() };
        let mut pass = device.pass(PassDesc::new("outline").color(targets.color()).keep())?;
        frame.bind(&mut pass, targets);
        pass.set_pipeline(self.pipeline);
        pass.set_group(Group1::INDEX, self.group.get(device, normals, || group.desc())?);
        self.surroundings.bind(device, &mut pass, targets, &Surroundings::new().depth(depth))?;
        pass.set_uniforms(lines);
        pass.draw(0..3);
        device.submit(targets.blending(pass))
    }

    /// Frees what it made.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.pipeline)?;
        self.group.destroy(device)?;
        self.surroundings.destroy(device)
    }
}
