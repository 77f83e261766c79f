//! Judges clusters on the GPU, and keeps the rejected ones out of the draws with no read-back.

use super::DEPTH_BIAS;
use super::bounds::View;
use super::buffers::{ClusterBuffers, RECORD_ROW, create_data_texture, create_filled_buffer};
use super::geometry::{Clusters, Geometry};
use super::pyramid::Pyramid;
use super::scenery::forward_shader;
use crate::Tier;
use crate::cache::GroupCache;
use crate::kernel::{Kernel, Table};
use crate::wgsl::{cluster_compaction, cluster_test};
use tercet::{
    Buffer, BufferDesc, ComputePipeline, ComputePipelineDesc, Device, Error, Format, Group, GroupDesc, Pass, Texture,
    Work,
};

const MAX_WORKGROUPS: u32 = 65_535;

/// How verdicts reach the draws.
enum Rejection {
    /// A compute shader writes indirect draws.
    Indirect { pipeline: ComputePipeline, group: Group, survivors: Buffer, draws: Buffer },
    /// The vertex stage reads them, through this group.
    Collapse(Group),
}

pub(super) struct GpuCuller {
    pub pyramid: Pyramid,
    boxes: Texture,
    verdicts: Table,
    inputs: GroupCache<Texture>,
    rejection: Rejection,
}

impl Rejection {
    fn indirect(device: &mut Device, clusters: &Clusters, instances: Buffer, verdicts: Texture) -> Result<Self, Error> {
        let draws = clusters.batches.iter().map(|batch| {
            [batch.indices.len() as u32, 0, batch.indices.start, batch.vertices.start, batch.clusters.start]
        });
        // The compaction shader finds a batch's end in the next record, so one more follows the last.
        let draws: Vec<_> = draws.chain([[0, 0, 0, 0, clusters.bounds.len() as u32]]).collect();
        let draws = create_filled_buffer(device, BufferDesc::new("cluster draws", 0).storage().indirect(), &draws)?;
        let size = device.buffer_desc(instances)?.size;
        let survivors = device.create_buffer(BufferDesc::new("surviving clusters", size).storage().vertices())?;
        let shader = cluster_compaction::shader();
        let group = GroupDesc::new(&shader, 1).texture(0, verdicts).buffer(1, instances).buffer(2, survivors);
        let group = device.create_group(group.buffer(3, draws))?;
        let pipeline = device.create_compute_pipeline(ComputePipelineDesc::new(shader))?;
        Ok(Self::Indirect { pipeline, group, survivors, draws })
    }
}

impl GpuCuller {
    pub fn new(device: &mut Device, tier: Tier, geometry: &Geometry, buffers: &ClusterBuffers) -> Result<Self, Error> {
        let clusters = &geometry.drawn;
        let boxes: Vec<_> = clusters.bounds.iter().map(|it| [it.center.extend(0.0), it.reach.extend(0.0)]).collect();
        let kernel = Kernel::new(device, "cluster test", cluster_test::shader(), tier, Format::Rgba8Unorm)?;
        let verdicts = Table::new(device, kernel, [RECORD_ROW, (boxes.len() as u32).div_ceil(RECORD_ROW).max(1)])?;
        let rejection = if tier == Tier::Compute {
            Rejection::indirect(device, clusters, buffers.instances, verdicts.texture())?
        } else {
            let shader = forward_shader(true, false);
            Rejection::Collapse(device.create_group(GroupDesc::new(&shader, 2).texture(0, verdicts.texture()))?)
        };
        Ok(Self {
            pyramid: Pyramid::new(device, tier, &geometry.occluders)?,
            boxes: create_data_texture(device, "cluster boxes", Format::Rgba32Float, &boxes)?,
            verdicts,
            inputs: GroupCache::default(),
            rejection,
        })
    }

    /// An RGBA8 texel for each cluster, with its verdict in red.
    pub fn verdicts(&self) -> Texture {
        self.verdicts.texture()
    }

    pub fn cull(
        &mut self,
        device: &mut Device,
        view: &View,
        clusters: &Clusters,
        occluders: Option<&[Clusters]>,
        timed: bool,
    ) -> Result<(), Error> {
        let mut work: Vec<Work> = Vec::new();
        if let Some(occluders) = occluders {
            self.pyramid.build(device, view, occluders, timed, &mut work)?;
        }
        let pyramid = self.pyramid.texture();
        let Table { kernel, output } = &mut self.verdicts;
        let desc = || GroupDesc::new(&kernel.shader, 1).texture(1, self.boxes).texture(2, pyramid);
        let inputs = self.inputs.get(device, pyramid, desc)?;
        kernel.timed = timed;
        kernel.run(device, output, &mut work, |pass, _| {
            pass.set_group(1, inputs);
            pass.set_uniforms(&cluster_test::Viewpoint {
                view_projection: view.view_projection,
                planes: view.planes,
                size: view.size.map(|pixels| pixels as f32).into(),
                depth_bias: DEPTH_BIAS,
                levels: view.size[0].max(view.size[1]).next_power_of_two().ilog2() as i32 + 1,
                occlusion: occluders.is_some(),
                clusters: clusters.bounds.len() as i32,
            });
        })?;
        if let Rejection::Indirect { pipeline, group, .. } = self.rejection {
            let pass = device.compute_pass("cluster compaction")?;
            let mut pass = if timed { pass.timed() } else { pass };
            let batches = clusters.batches.len() as u32;
            pass.set_pipeline(pipeline);
            pass.set_group(1, group);
            pass.dispatch(batches.min(MAX_WORKGROUPS), batches.div_ceil(MAX_WORKGROUPS), 1);
            work.push(pass.into());
        }
        device.submit(work)
    }

    pub fn draw(&self, pass: &mut Pass, view: &View, clusters: &Clusters, buffers: &ClusterBuffers) {
        match self.rejection {
            Rejection::Indirect { survivors, draws, .. } => {
                buffers.bind(pass, survivors);
                pass.draw_indexed_indirect(draws, clusters.batches.len() as u32);
            }
            Rejection::Collapse(group) => {
                pass.set_group(2, group);
                // A collapsed cluster still costs its vertices, so whole batches outside the view are left out.
                buffers.draw(pass, clusters, Some(view));
            }
        }
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        match self.rejection {
            Rejection::Indirect { pipeline, group, survivors, draws } => {
                device.destroy(pipeline)?;
                device.destroy(group)?;
                [survivors, draws].into_iter().try_for_each(|buffer| device.destroy(buffer))?;
            }
            Rejection::Collapse(group) => device.destroy(group)?,
        }
        self.inputs.destroy(device)?;
        self.verdicts.destroy(device)?;
        self.pyramid.destroy(device)?;
        device.destroy(self.boxes)
    }
}
