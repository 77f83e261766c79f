//! Judges clusters on the CPU, and uploads the instances that survive.

use super::bounds::View;
use super::buffers::{ClusterBuffers, draw_batch};
use super::geometry::{Clusters, PackedInstance};
use super::software::SoftwarePyramid;
use super::{DEPTH_BIAS, Verdict};
use std::ops::Range;
use tercet::{Buffer, BufferDesc, Device, Error, Pass};

pub(super) struct CpuCuller {
    pub verdicts: Vec<Verdict>,
    pyramid: SoftwarePyramid,
    survivors: Vec<PackedInstance>,
    buffer: Buffer,
    /// A batch, and where its survivors are.
    draws: Vec<(usize, Range<u32>)>,
}

impl CpuCuller {
    pub fn new(device: &mut Device, buffers: &ClusterBuffers) -> Result<Self, Error> {
        let size = device.buffer_desc(buffers.instances)?.size;
        let buffer = device.create_buffer(BufferDesc::new("surviving clusters", size).vertices().dynamic())?;
        Ok(Self { verdicts: vec![], pyramid: SoftwarePyramid::default(), survivors: vec![], buffer, draws: vec![] })
    }

    pub fn cull(
        &mut self,
        device: &mut Device,
        view: &View,
        clusters: &Clusters,
        occluders: Option<&[Clusters]>,
    ) -> Result<(), Error> {
        if let Some(occluders) = occluders {
            self.pyramid.build(view, occluders);
        }
        self.verdicts.clear();
        self.verdicts.resize(clusters.bounds.len(), Verdict::OutsideFrustum);
        self.survivors.clear();
        self.draws.clear();
        for (index, batch) in clusters.batches.iter().enumerate().filter(|(_, batch)| !view.excludes(&batch.bounds)) {
            let first = self.survivors.len() as u32;
            for cluster in batch.clusters.clone().map(|cluster| cluster as usize) {
                let bounds = &clusters.bounds[cluster];
                self.verdicts[cluster] = if view.excludes(bounds) {
                    Verdict::OutsideFrustum
                } else if occluders.is_some() && self.pyramid.hides(view, bounds, DEPTH_BIAS) {
                    Verdict::Occluded
                } else {
                    self.survivors.push(clusters.instances[cluster]);
                    Verdict::Drawn
                };
            }
            let survivors = first..self.survivors.len() as u32;
            if !survivors.is_empty() {
                self.draws.push((index, survivors));
            }
        }
        if self.survivors.is_empty() {
            return Ok(());
        }
        device.write_buffer(self.buffer, bytemuck::cast_slice(&self.survivors))
    }

    pub fn draw(&self, pass: &mut Pass, clusters: &Clusters, buffers: &ClusterBuffers) {
        buffers.bind(pass, self.buffer);
        for (batch, survivors) in &self.draws {
            draw_batch(pass, &clusters.batches[*batch], survivors.clone());
        }
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        device.destroy(self.buffer)
    }
}
