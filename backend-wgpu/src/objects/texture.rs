//! Textures, their views, and samplers.

use crate::convert;
use crate::device::Gpu;
use crate::device::upload::{self, Rows};
use std::cell::OnceCell;
use tercet_renderer_core::backend::{BackendResult, TexelBox};
use tercet_renderer_core::{Format, FormatCaps, SamplerDesc, TextureDesc};
use tercet_shader_types::Dimension;
use wgpu::TextureUsages as Usages;

pub(crate) struct Texture {
    pub raw: wgpu::Texture,
    pub format: Format,
    dimension: Dimension,
    /// Views to draw to, by layer and then level. A volume has one per level.
    slice_views: Vec<OnceCell<wgpu::TextureView>>,
}

impl Texture {
    pub fn new(gpu: &Gpu, desc: &TextureDesc, caps: FormatCaps) -> Self {
        let can_generate_mipmaps = desc.levels > 1 && caps.filter.is_available() && caps.target.is_available();
        let mut usage = Usages::empty();
        usage.set(Usages::COPY_SRC | Usages::COPY_DST, desc.samples == 1 && caps.copy.is_available());
        usage.set(Usages::TEXTURE_BINDING, desc.sampled || can_generate_mipmaps);
        usage.set(Usages::RENDER_ATTACHMENT, desc.target || desc.samples > 1 || can_generate_mipmaps);
        usage.set(Usages::STORAGE_BINDING, desc.storage);
        Self::with_usage(gpu, desc, usage)
    }

    pub fn with_usage(gpu: &Gpu, desc: &TextureDesc, usage: Usages) -> Self {
        let view_dimension = convert::view_dimension(desc.dimension);
        let raw = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(&desc.label),
            size: convert::extent(desc.size),
            mip_level_count: desc.levels,
            sample_count: desc.samples,
            dimension: view_dimension.compatible_texture_dimension(),
            format: convert::format(desc.format),
            usage,
            view_formats: &[],
            texture_binding_view_dimension: Some(view_dimension),
        });
        let layers = if desc.dimension == Dimension::D3 { 1 } else { desc.size[2] };
        let slices = if usage.contains(Usages::RENDER_ATTACHMENT) { layers * desc.levels } else { 0 };
        let slice_views = vec![OnceCell::new(); slices as usize];
        Self { raw, format: desc.format, dimension: desc.dimension, slice_views }
    }

    pub fn is_volume(&self) -> bool {
        self.dimension == Dimension::D3
    }

    /// All layers of some levels, for a shader.
    pub fn view(&self, first_level: u32, levels: u32) -> wgpu::TextureView {
        self.raw.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(convert::view_dimension(self.dimension)),
            aspect: if self.format.has_depth() { wgpu::TextureAspect::DepthOnly } else { wgpu::TextureAspect::All },
            base_mip_level: first_level,
            mip_level_count: Some(levels),
            ..Default::default()
        })
    }

    /// One layer of one level, or one whole level of a volume.
    pub fn slice_view(&self, level: u32, layer: u32) -> &wgpu::TextureView {
        let (dimension, layer) = if self.is_volume() { (Dimension::D3, 0) } else { (Dimension::D2, layer) };
        self.slice_views[(layer * self.raw.mip_level_count() + level) as usize].get_or_init(|| {
            self.raw.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(convert::view_dimension(dimension)),
                base_mip_level: level,
                mip_level_count: Some(1),
                base_array_layer: layer,
                array_layer_count: Some(1),
                ..Default::default()
            })
        })
    }

    pub fn attachment(
        &self,
        level: u32,
        layer: u32,
        ops: wgpu::Operations<wgpu::Color>,
    ) -> wgpu::RenderPassColorAttachment<'_> {
        let depth_slice = self.is_volume().then_some(layer);
        wgpu::RenderPassColorAttachment { view: self.slice_view(level, layer), depth_slice, resolve_target: None, ops }
    }

    pub fn copy_info(&self, texels: TexelBox) -> wgpu::TexelCopyTextureInfo<'_> {
        let [x, y, z] = texels.origin;
        let origin = wgpu::Origin3d { x, y, z };
        wgpu::TexelCopyTextureInfo { mip_level: texels.level, origin, ..self.raw.as_image_copy() }
    }

    /// WebGPU copies whole blocks, also where they overhang the level.
    pub fn copy_extent(&self, texels: TexelBox) -> wgpu::Extent3d {
        convert::extent(texels.size).physical_size(self.raw.format())
    }

    pub fn copy(&self, encoder: &mut wgpu::CommandEncoder, mut from: TexelBox, target: &Self, mut to: TexelBox) {
        // Unless both are volumes, layers go one at a time: between layers and a volume wgpu gets only the first right,
        // and it panics on layers in mixed states.
        let mut copies = 1;
        if !(self.is_volume() && target.is_volume()) {
            copies = from.size[2];
            from.size[2] = 1;
        }
        for _ in 0..copies {
            encoder.copy_texture_to_texture(self.copy_info(from), target.copy_info(to), self.copy_extent(from));
            from.origin[2] += 1;
            to.origin[2] += 1;
        }
    }

    /// Writes as many whole layers at a time as fit in a staging buffer, or else as many rows.
    pub fn write(&self, gpu: &mut Gpu, to: TexelBox, mut bytes: &[u8]) -> BackendResult {
        let [width, height, depth] = to.size;
        let edge = self.format.block_edge();
        let row_bytes = self.format.byte_size([width, 1, 1]) as usize;
        let max_rows = (upload::MAX_STAGED_BYTES / upload::row_pitch(row_bytes) as u64).max(1) as u32;
        let max_layers = (max_rows / height.div_ceil(edge)).max(1);
        let max_height = max_rows * edge;
        for z in (0..depth).step_by(max_layers as usize) {
            for y in (0..height).step_by(max_height as usize) {
                let origin = [to.origin[0], to.origin[1] + y, to.origin[2] + z];
                let size = [width, max_height.min(height - y), max_layers.min(depth - z)];
                let piece = TexelBox { origin, size, ..to };
                let (piece_bytes, rest) = bytes.split_at(self.format.byte_size(size) as usize);
                bytes = rest;
                let rows = Rows { bytes: piece_bytes, row_bytes, rows_per_image: size[1].div_ceil(edge) };
                gpu.write_texture(self.copy_info(piece), self.copy_extent(piece), rows);
                gpu.after_write()?;
            }
        }
        Ok(())
    }
}

pub(crate) struct Sampler {
    pub raw: wgpu::Sampler,
    pub is_filtering: bool,
}

pub(crate) fn create_sampler(gpu: &Gpu, desc: &SamplerDesc) -> Sampler {
    let [address_mode_u, address_mode_v, address_mode_w] = desc.wraps.map(convert::wrap);
    let raw = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        label: Some(&desc.label),
        address_mode_u,
        address_mode_v,
        address_mode_w,
        mag_filter: convert::filter(desc.mag_filter),
        min_filter: convert::filter(desc.min_filter),
        mipmap_filter: convert::mip_filter(desc.mip_filter),
        compare: desc.compare.map(convert::compare),
        anisotropy_clamp: desc.anisotropy as u16,
        ..Default::default()
    });
    Sampler { raw, is_filtering: desc.is_filtering() }
}
