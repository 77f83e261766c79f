//! Occluders and their depth pyramid on the GPU.

use super::bounds::View;
use super::buffers::{ClusterBuffers, with_streams};
use super::geometry::Clusters;
use crate::Tier;
use crate::kernel::{Kernel, Output, pass_desc};
use crate::wgsl::{occluder_depth, pyramid_level};
use tercet::{
    Color, Cull, DepthAttachment, Device, Error, Format, Group, GroupDesc, Pipeline, PipelineDesc, Rect, Texture,
    TextureDesc, Work,
};

pub(super) const FORMAT: Format = Format::R32Uint;
const DEPTH_FORMAT: Format = Format::Depth32Float;

/// The textures for one size of picture.
struct Levels {
    size: [u32; 2],
    texture: Texture,
    depth: Texture,
    /// Each level after the first, and the group that reads the one below it.
    steps: Vec<(Output, Group)>,
}

pub(super) struct Pyramid {
    occluders: Vec<ClusterBuffers>,
    pipeline: Pipeline,
    reduce: Kernel,
    levels: Levels,
}

impl Levels {
    fn new(device: &mut Device, reduce: &Kernel, size: [u32; 2]) -> Result<Self, Error> {
        let desc = reduce.texture_desc(size).target().mipmaps();
        let count = desc.levels;
        let texture = device.create_texture(desc)?;
        let depth = TextureDesc::new("occluder depth", DEPTH_FORMAT, size[0], size[1]).target_only();
        let depth = device.create_texture(depth)?;
        let steps = (1..count).map(|level| {
            let below = GroupDesc::new(&reduce.shader, 1).texture(0, texture.levels(level - 1..level));
            Ok((reduce.output(device, texture, level)?, device.create_group(below)?))
        });
        Ok(Self { size, texture, depth, steps: steps.collect::<Result<_, Error>>()? })
    }

    fn destroy(self, device: &mut Device) -> Result<(), Error> {
        for (output, below) in self.steps {
            output.into_texture(device)?;
            device.destroy(below)?;
        }
        device.destroy(self.depth)?;
        device.destroy(self.texture)
    }
}

impl Pyramid {
    pub fn new(device: &mut Device, tier: Tier, occluders: &[Clusters]) -> Result<Self, Error> {
        let desc = PipelineDesc::new(occluder_depth::shader());
        let reduce = Kernel::new(device, "depth pyramid", pyramid_level::shader(), tier, FORMAT)?;
        Ok(Self {
            occluders: occluders.iter().map(|set| ClusterBuffers::new(device, set, false)).collect::<Result<_, _>>()?,
            pipeline: device.create_pipeline(with_streams(desc).target(FORMAT).depth(DEPTH_FORMAT).cull(Cull::Back))?,
            levels: Levels::new(device, &reduce, [1, 1])?,
            reduce,
        })
    }

    pub fn texture(&self) -> Texture {
        self.levels.texture
    }

    /// `occluders` are the first of the sets that it was created with.
    pub fn build(
        &mut self,
        device: &mut Device,
        view: &View,
        occluders: &[Clusters],
        timed: bool,
        work: &mut Vec<Work>,
    ) -> Result<(), Error> {
        let padded = view.size.map(u32::next_power_of_two);
        if padded != self.levels.size {
            let resized = Levels::new(device, &self.reduce, padded)?;
            std::mem::replace(&mut self.levels, resized).destroy(device)?;
        }
        // The target holds the bits of each depth as an integer.
        let far = Color::new(1f32.to_bits() as f32, 0.0, 0.0, 0.0);
        let desc = pass_desc("occluders", timed).color(self.levels.texture).clear(far);
        let mut pass = device.pass(desc.depth(DepthAttachment::new(self.levels.depth).discard()))?;
        pass.set_viewport(Rect::new(0, 0, view.size[0], view.size[1]));
        pass.set_pipeline(self.pipeline);
        pass.set_uniforms(&occluder_depth::OccluderView { view_projection: view.view_projection });
        for (buffers, set) in self.occluders.iter().zip(occluders) {
            buffers.draw(&mut pass, set, Some(view));
        }
        work.push(pass.into());

        self.reduce.timed = timed;
        for (output, below) in &self.levels.steps {
            self.reduce.run(device, output, work, |pass, _| pass.set_group(1, *below))?;
        }
        Ok(())
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        self.occluders.into_iter().try_for_each(|buffers| buffers.destroy(device))?;
        self.levels.destroy(device)?;
        self.reduce.destroy(device)?;
        device.destroy(self.pipeline)
    }
}
