//! The visibility buffer, and the geometry in the textures from which it is shaded.

use super::buffers::create_data_texture;
use super::geometry::Clusters;
use crate::Targets;
use crate::cache::{GroupCache, TextureCache};
use crate::wgsl::scenery_resolve;
use tercet::{Device, Error, Format, Group, GroupDesc, Pipeline, PipelineDesc, Texture, TextureDesc};

pub(super) const ID_FORMAT: Format = Format::R32Uint;

pub(super) struct VisibilityBuffer {
    pub resolve: Pipeline,
    instances: Texture,
    vertices: Texture,
    ids: TextureCache,
    /// Group 2 of the resolve pass.
    group: GroupCache<Texture>,
}

impl VisibilityBuffer {
    pub fn new(device: &mut Device, targets: &Targets, clusters: &Clusters) -> Result<Self, Error> {
        let mut instances = clusters.instances.clone();
        let mut vertices: Vec<[u32; 8]> = bytemuck::cast_slice(&clusters.vertices).to_vec();
        let mut linked = None;
        for batch in &clusters.batches {
            for cluster in batch.clusters.clone() {
                instances[cluster as usize].number = batch.vertices.start as f32;
            }
            // Batches of one cluster mesh follow each other, and share their vertices.
            if linked == Some(batch.vertices.start) {
                continue;
            }
            linked = Some(batch.vertices.start);
            // A triangle's provoking vertex names the other two, in place of its own number.
            for corners in clusters.triangles_of(batch) {
                let [first, second, third] = corners.map(u32::from);
                vertices[(batch.vertices.start + first) as usize][3] = second | third << 16;
            }
        }
        Ok(Self {
            resolve: device.create_pipeline(PipelineDesc::new(scenery_resolve::shader()).target(targets.format()))?,
            instances: create_data_texture(device, "cluster instances", Format::Rgba32Float, &instances)?,
            vertices: create_data_texture(device, "cluster vertices", Format::Rgba32Uint, &vertices)?,
            ids: TextureCache::default(),
            group: GroupCache::default(),
        })
    }

    pub fn ids(&mut self, device: &mut Device, [width, height]: [u32; 2]) -> Result<(Texture, Group), Error> {
        let ids = self.ids.get(device, TextureDesc::new("visibility buffer", ID_FORMAT, width, height).target())?;
        let group = self.group.get(device, ids, || {
            let desc = GroupDesc::new(&scenery_resolve::shader(), 2);
            desc.texture(0, ids).texture(1, self.instances).texture(2, self.vertices)
        })?;
        Ok((ids, group))
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        self.group.destroy(device)?;
        self.ids.destroy(device)?;
        device.destroy(self.resolve)?;
        device.destroy(self.instances)?;
        device.destroy(self.vertices)
    }
}
