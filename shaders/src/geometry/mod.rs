//! Pictures of a scene's shape: its depth, its normals and ids, and its depth from the sun.
//!
//! All are RGBA8, so the effects that read them have one path for every device.

mod shadows;

pub use crate::surroundings::{OpaqueDepth, ShadowMap};
pub use shadows::Shadows;

use crate::cache::{GroupCache, PipelineCache, TextureCache};
use crate::lit::Object;
use crate::mesh::GpuMesh;
use crate::quality::has_half_precision;
use crate::wgsl::{copy_depth, geometry};
use crate::{Frame, Targets};
use tercet::{Color, Cull, DepthAttachment, Device, Error, Format, Pass, PassDesc, PipelineDesc, Texture, TextureDesc};

/// Makes the depth, normals and ids that oil, water and outlines read. It follows the size of the [`Targets`].
#[derive(Default)]
pub struct GBuffer {
    /// By the entry point that draws the shapes, or `None` for the copy of the depth buffer.
    pipelines: PipelineCache<Option<&'static str>>,
    depth_group: GroupCache<Texture>,
    depth: TextureCache,
    normals: TextureCache,
    depth_buffer: TextureCache,
}

impl GBuffer {
    /// Creates nothing until it is used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Captures the depth of what has been drawn to `targets`.
    ///
    /// A device that cannot read a depth buffer, or only to 16 bits, draws `objects` again instead, so list all that
    /// were drawn.
    pub fn depth(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        objects: &[Object],
    ) -> Result<OpaqueDepth, Error> {
        let depth = self.depth.get(device, rgba8_target("opaque depth", targets.size()))?;
        let desc = PassDesc::new("opaque depth").color(depth).clear(Color::WHITE);
        if !device.texture_desc(targets.depth())?.sampled || has_half_precision(device.caps()) {
            self.draw(device, frame, targets, desc, geometry::entry::FS_DEPTH, objects)?;
            return Ok(OpaqueDepth(depth));
        }
        let pipeline = || PipelineDesc::new(copy_depth::shader()).target(Format::Rgba8Unorm);
        let group = || copy_depth::Group1 { depth_buffer: targets.depth().into() }.desc();
        let mut pass = device.pass(desc)?;
        frame.bind(&mut pass, targets);
        pass.set_pipeline(self.pipelines.get(device, None, pipeline)?);
        pass.set_group(copy_depth::Group1::INDEX, self.depth_group.get(device, targets.depth(), group)?);
        pass.draw(0..3);
        device.submit([pass])?;
        Ok(OpaqueDepth(depth))
    }

    /// Draws a texture with half of each normal plus a half in RGB, and the object's id in alpha: 0 where there is none.
    pub fn normals(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        objects: &[Object],
    ) -> Result<Texture, Error> {
        let normals = self.normals.get(device, rgba8_target("normals", targets.size()))?;
        let desc = PassDesc::new("normals").color(normals);
        self.draw(device, frame, targets, desc, geometry::entry::FS_NORMAL, objects)?;
        Ok(normals)
    }

    /// Frees what it made.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        [self.depth, self.normals, self.depth_buffer].into_iter().try_for_each(|texture| texture.destroy(device))?;
        self.depth_group.destroy(device)?;
        self.pipelines.destroy(device)
    }

    fn draw(
        &mut self,
        device: &mut Device,
        frame: &Frame,
        targets: &Targets,
        desc: PassDesc,
        entry_point: &'static str,
        objects: &[Object],
    ) -> Result<(), Error> {
        let format = targets.depth_format();
        let depth = self.depth_buffer.get(device, depth_buffer(format, targets.size()))?;
        let pipeline = || shape_pipeline(entry_point, format).cull(Cull::Back);
        let mut pass = device.pass(desc.depth(DepthAttachment::new(depth).discard()))?;
        frame.bind(&mut pass, targets);
        pass.set_pipeline(self.pipelines.get(device, Some(entry_point), pipeline)?);
        submit_shapes(device, pass, objects)
    }
}

fn rgba8_target(label: &'static str, [width, height]: [u32; 2]) -> TextureDesc {
    TextureDesc::new(label, Format::Rgba8Unorm, width, height).target()
}

fn depth_buffer(format: Format, [width, height]: [u32; 2]) -> TextureDesc {
    TextureDesc::new("shape depth", format, width, height).target_only()
}

fn shape_pipeline(entry_point: &'static str, depth: Format) -> PipelineDesc {
    let desc = PipelineDesc::new(geometry::shader()).fragment(entry_point).stream(GpuMesh::layout());
    desc.target(Format::Rgba8Unorm).depth(depth)
}

fn submit_shapes(device: &mut Device, mut pass: Pass, objects: &[Object]) -> Result<(), Error> {
    for object in objects {
        object.draw(&mut pass);
    }
    device.submit([pass])
}
