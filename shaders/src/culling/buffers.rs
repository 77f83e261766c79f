//! Clusters on the device.

use super::bounds::View;
use super::geometry::{Batch, Clusters, PackedInstance, PackedVertex};
use bytemuck::Pod;
use std::ops::Range;
use tercet::{
    Buffer, BufferDesc, Device, Error, Format, Pass, PipelineDesc, Texture, TextureDesc, VertexFormat, VertexLayout,
};

/// Texels in a row of a texture that holds an array, as in `records.wgsl`.
pub(super) const RECORD_ROW: u32 = 1024;

pub(super) fn with_streams(desc: PipelineDesc) -> PipelineDesc {
    let vertices = VertexLayout::new(size_of::<PackedVertex>() as u32)
        .attribute(0, VertexFormat::Float32x4, 0)
        .attribute(1, VertexFormat::Unorm8x4, 16)
        .attribute(2, VertexFormat::Unorm8x4, 20)
        .attribute(3, VertexFormat::Float32x2, 24);
    let instances = VertexLayout::new(size_of::<PackedInstance>() as u32).per_instance();
    let instances = (0..4).fold(instances, |layout, row| layout.attribute(4 + row, VertexFormat::Float32x4, 16 * row));
    desc.stream(vertices).stream(instances)
}

/// A buffer that holds `values`. It is never empty, which no API allows.
pub(super) fn create_filled_buffer<T: Pod>(
    device: &mut Device,
    mut desc: BufferDesc,
    values: &[T],
) -> Result<Buffer, Error> {
    desc.size = size_of_val(values).max(size_of::<T>()).next_multiple_of(4) as u64;
    let buffer = device.create_buffer(desc)?;
    if !values.is_empty() {
        device.write_buffer(buffer, bytemuck::cast_slice(values))?;
    }
    Ok(buffer)
}

/// A texture of 16 bytes a texel that holds `values`.
pub(super) fn create_data_texture<T: Pod>(
    device: &mut Device,
    label: &'static str,
    format: Format,
    values: &[T],
) -> Result<Texture, Error> {
    let mut bytes = bytemuck::cast_slice::<T, u8>(values).to_vec();
    let row = 16 * RECORD_ROW as usize;
    let rows = bytes.len().div_ceil(row).max(1);
    bytes.resize(rows * row, 0);
    device.create_texture_with(TextureDesc::new(label, format, RECORD_ROW, rows as u32), &bytes)
}

pub(super) struct ClusterBuffers {
    vertices: Buffer,
    indices: Buffer,
    pub instances: Buffer,
}

impl ClusterBuffers {
    /// With `storage`, compute shaders can read the instances.
    pub fn new(device: &mut Device, clusters: &Clusters, storage: bool) -> Result<Self, Error> {
        let vertices = BufferDesc::new("cluster vertices", 0).vertices();
        let mut instances = BufferDesc::new("cluster instances", 0).vertices();
        instances.storage = storage;
        let indices = BufferDesc::new("cluster indices", 0).indices(tercet::IndexFormat::U16);
        Ok(Self {
            vertices: create_filled_buffer(device, vertices, &clusters.vertices)?,
            indices: create_filled_buffer(device, indices, &clusters.indices)?,
            instances: create_filled_buffer(device, instances, &clusters.instances)?,
        })
    }

    pub fn bind(&self, pass: &mut Pass, instances: Buffer) {
        pass.set_vertices(0, self.vertices);
        pass.set_vertices(1, instances);
        pass.set_indices(self.indices);
    }

    /// Draws every batch, or every one that reaches into `view`.
    pub fn draw(&self, pass: &mut Pass, clusters: &Clusters, view: Option<&View>) {
        self.bind(pass, self.instances);
        for batch in clusters.batches.iter().filter(|batch| view.is_none_or(|view| !view.excludes(&batch.bounds))) {
            draw_batch(pass, batch, batch.clusters.clone());
        }
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        [self.vertices, self.indices, self.instances].into_iter().try_for_each(|buffer| device.destroy(buffer))
    }
}

pub(super) fn draw_batch(pass: &mut Pass, batch: &Batch, instances: Range<u32>) {
    pass.draw_indexed_instanced(batch.indices.clone(), batch.vertices.start as i32, instances);
}
