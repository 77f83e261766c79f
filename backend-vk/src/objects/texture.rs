//! Textures, their views, and the transfers between them.

use super::group::VkGroup;
use crate::convert;
use crate::device::{Gpu, Memory, Owned};
use crate::queue::{Encoder, Queue, Subresources};
use ash::vk::{self, ImageLayout, ImageUsageFlags as Usage};
use std::ops::Range;
use std::sync::Arc;
use tercet_renderer_core::backend::{BackendError, BackendResult, TexelBox, host_memory};
use tercet_renderer_core::{Slice, Texture, TextureDesc};
use tercet_shader_types::Dimension;

/// The layouts inside `Encoder::reading` and `Encoder::writing`.
const READABLE: ImageLayout = ImageLayout::TRANSFER_SRC_OPTIMAL;
const WRITABLE: ImageLayout = ImageLayout::TRANSFER_DST_OPTIMAL;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ViewKey {
    Shader { first_level: u32, levels: u32 },
    Target { level: u32, layer: u32 },
}

pub struct VkTexture {
    /// Tells this texture from an earlier one in its slot.
    pub handle: Texture,
    pub desc: TextureDesc,
    pub format: vk::Format,
    /// Its layout between steps.
    pub resting_layout: ImageLayout,
    /// The descriptor set that the presenter reads it through, made when it is first presented.
    pub present_set: Option<VkGroup>,
    views: Vec<(ViewKey, Owned<vk::ImageView>)>,
    image: Owned<vk::Image>,
    memory: Memory,
}

fn image_info(gpu: &Gpu, desc: &TextureDesc) -> vk::ImageCreateInfo<'static> {
    let [width, height, third] = desc.size;
    let (depth, layers) = if desc.dimension == Dimension::D3 { (third, 1) } else { (1, third) };
    let flags = match desc.dimension {
        Dimension::Cube | Dimension::CubeArray => vk::ImageCreateFlags::CUBE_COMPATIBLE,
        Dimension::D3 if desc.target => vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE,
        _ => vk::ImageCreateFlags::empty(),
    };
    let uses = [
        (desc.samples == 1, Usage::TRANSFER_SRC),
        (desc.sampled, Usage::SAMPLED),
        (desc.target, convert::target_usage(desc.format)),
        (desc.storage, Usage::STORAGE),
    ];
    let usage = match desc.transient {
        true => Usage::TRANSIENT_ATTACHMENT | convert::target_usage(desc.format),
        false => convert::flags(Usage::TRANSFER_DST, uses),
    };
    vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(convert::image_type(desc.dimension))
        .format(gpu.native_format(desc.format))
        .extent(vk::Extent3D { width, height, depth })
        .mip_levels(desc.levels)
        .array_layers(layers)
        .samples(vk::SampleCountFlags::from_raw(desc.samples))
        .usage(usage)
}

/// Vulkan answers for each mix of format, shape and uses, which is more than `Caps` can say.
fn check_support(gpu: &Gpu, info: &vk::ImageCreateInfo<'_>, desc: &TextureDesc) -> BackendResult {
    let (format, dimension) = (desc.format, desc.dimension);
    let refuse = |why: String| Err(BackendError::Unsupported(format!("a {dimension:?} texture of {format:?} {why}")));
    if info.flags.contains(vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE) && !gpu.physical.draws_to_volumes {
        return refuse("cannot be drawn to on this device, which lacks `imageView2DOn3DImage`".into());
    }
    let Some(limits) = gpu.image_limits(info) else {
        return refuse("cannot have these uses on this device; try another format or fewer uses".into());
    };
    let (size, largest) = (info.extent, limits.max_extent);
    if size.width > largest.width || size.height > largest.height || size.depth > largest.depth {
        return refuse(format!("can measure at most {} x {} x {}", largest.width, largest.height, largest.depth));
    }
    let vk::ImageFormatProperties { max_mip_levels, max_array_layers, .. } = limits;
    if info.mip_levels > max_mip_levels || info.array_layers > max_array_layers {
        return refuse(format!("can have at most {max_mip_levels} levels and {max_array_layers} layers"));
    }
    if !limits.sample_counts.contains(info.samples) {
        return refuse(format!("with these uses cannot have {} samples; try `target_only`", desc.samples));
    }
    let bytes = (0..desc.levels).map(|level| format.byte_size(desc.level_size(level))).fold(0, u64::saturating_add);
    if bytes.saturating_mul(desc.samples.into()) > limits.max_resource_size {
        return Err(BackendError::OutOfMemory);
    }
    Ok(())
}

impl VkTexture {
    pub fn new(gpu: &Arc<Gpu>, queue: &mut Queue, handle: Texture, desc: &TextureDesc) -> BackendResult<Self> {
        let info = image_info(gpu, desc);
        check_support(gpu, &info, desc)?;
        // SAFETY: the device has just said that it supports such an image.
        let image = gpu.own(unsafe { gpu.device.create_image(&info, None) })?;
        let memory = Memory::for_image(&image, desc.transient)?;
        gpu.name(image.raw, &desc.label);
        let resting_layout = match (desc.storage, desc.sampled, desc.target) {
            (false, true, _) => ImageLayout::SHADER_READ_ONLY_OPTIMAL,
            (false, false, true) => convert::target_layout(desc.format),
            _ => ImageLayout::GENERAL,
        };
        let texture = Self {
            handle,
            desc: desc.clone(),
            format: info.format,
            resting_layout,
            present_set: None,
            views: Vec::new(),
            image,
            memory,
        };
        // A transient one's first pass clears it, and takes it from any layout.
        if !desc.transient {
            texture.zero(queue)?;
        }
        Ok(texture)
    }

    pub fn is_volume(&self) -> bool {
        self.desc.dimension == Dimension::D3
    }

    pub fn levels(&self, levels: Range<u32>) -> Subresources {
        let range = vk::ImageSubresourceRange {
            aspect_mask: convert::aspects(self.desc.format),
            base_mip_level: levels.start,
            level_count: levels.end - levels.start,
            base_array_layer: 0,
            layer_count: if self.is_volume() { 1 } else { self.desc.size[2] },
        };
        Subresources { image: self.image.raw, range, resting_layout: self.resting_layout, is_volume: self.is_volume() }
    }

    pub fn level(&self, level: u32) -> Subresources {
        self.levels(level..level + 1)
    }

    /// The layers of one level that a box lies in.
    fn layers_of(&self, texels: TexelBox) -> Subresources {
        let layers = self.region(texels.level, texels.origin, texels.size).image_subresource;
        let level = self.level(texels.level);
        let range = level.range.base_array_layer(layers.base_array_layer).layer_count(layers.layer_count);
        Subresources { range, ..level }
    }

    /// A view for a shader, which sees only the depth of a depth and stencil texture.
    pub fn shader_view(&mut self, first_level: u32, levels: u32) -> BackendResult<vk::ImageView> {
        let mut range = self.levels(first_level..first_level + levels).range;
        range.aspect_mask &= !vk::ImageAspectFlags::STENCIL;
        self.view(ViewKey::Shader { first_level, levels }, convert::view_type(self.desc.dimension), range)
    }

    pub fn target_view(&mut self, Slice { level, layer, .. }: Slice) -> BackendResult<vk::ImageView> {
        let range = self.level(level).range.base_array_layer(layer).layer_count(1);
        let view_type = if self.desc.dimension == Dimension::D1 { Dimension::D1 } else { Dimension::D2 };
        self.view(ViewKey::Target { level, layer }, convert::view_type(view_type), range)
    }

    fn view(
        &mut self,
        key: ViewKey,
        view_type: vk::ImageViewType,
        range: vk::ImageSubresourceRange,
    ) -> BackendResult<vk::ImageView> {
        if let Some((_, view)) = self.views.iter().find(|(other, _)| *other == key) {
            return Ok(view.raw);
        }
        let gpu = self.image.gpu();
        let info = vk::ImageViewCreateInfo::default().image(self.image.raw).format(self.format).view_type(view_type);
        // SAFETY: the core has checked the range and the use, and the image has the flags that its shape needs.
        let view = gpu.own(unsafe { gpu.device.create_image_view(&info.subresource_range(range), None) })?;
        let raw = view.raw;
        self.views.push((key, view));
        Ok(raw)
    }

    /// A box as Vulkan names it: the third axis is either layers or depth.
    pub fn region(&self, level: u32, [x, y, z]: [u32; 3], [width, height, depth]: [u32; 3]) -> vk::BufferImageCopy {
        let (base_array_layer, layer_count) = if self.is_volume() { (0, 1) } else { (z, depth) };
        let (z, depth) = if self.is_volume() { (z, depth) } else { (0, 1) };
        let aspect_mask = convert::aspects(self.desc.format);
        let layers = vk::ImageSubresourceLayers { aspect_mask, mip_level: level, base_array_layer, layer_count };
        vk::BufferImageCopy::default()
            .image_subresource(layers)
            .image_offset(convert::offset([x, y, z]))
            .image_extent(vk::Extent3D { width, height, depth })
    }

    fn zero(&self, queue: &mut Queue) -> BackendResult {
        let desc = &self.desc;
        let all = self.levels(0..desc.levels);
        queue.hold_memory(self.memory.allocation.size())?;
        if desc.format.is_compressed() {
            // Blocks cannot be cleared, so each layer of each level is copied from a buffer of zeros.
            let layer_bytes = desc.format.byte_size([desc.size[0], desc.size[1], 1]);
            let zeros = queue.stage(&host_memory::zeroed(layer_bytes)?)?;
            let encoder = queue.encoder()?;
            encoder.replacing(all, || {
                for level in 0..desc.levels {
                    let [width, height, layers] = desc.level_size(level);
                    for layer in 0..layers {
                        self.copy_in(encoder, zeros, self.region(level, [0, 0, layer], [width, height, 1]));
                    }
                }
            });
            return Ok(());
        }
        let encoder = queue.encoder()?;
        let (device, layout) = (&encoder.gpu.device, WRITABLE);
        // SAFETY: the image is in that layout, and each call is for its kind of format.
        encoder.replacing(all, || unsafe {
            if desc.format.has_depth() {
                device.cmd_clear_depth_stencil_image(encoder.raw, all.image, layout, &Default::default(), &[all.range]);
            } else {
                device.cmd_clear_color_image(encoder.raw, all.image, layout, &Default::default(), &[all.range]);
            }
        });
        Ok(())
    }

    pub fn write(&self, queue: &mut Queue, to: TexelBox, bytes: &[u8]) -> BackendResult {
        let staged = queue.stage(bytes)?;
        let encoder = queue.encoder()?;
        let region = self.region(to.level, to.origin, to.size);
        encoder.writing(self.level(to.level), || self.copy_in(encoder, staged, region));
        Ok(())
    }

    fn copy_in(&self, encoder: Encoder<'_>, (buffer, offset): (vk::Buffer, u64), region: vk::BufferImageCopy) {
        let regions = [region.buffer_offset(offset)];
        // SAFETY: the level is in that layout, the box lies inside it, and the buffer holds the box's packed rows.
        unsafe { encoder.gpu.device.cmd_copy_buffer_to_image(encoder.raw, buffer, self.image.raw, WRITABLE, &regions) };
    }

    pub fn check_copy(&self, target: &Self) -> BackendResult {
        if (self.desc.dimension == Dimension::D1) == (target.desc.dimension == Dimension::D1) {
            return Ok(());
        }
        let (from, to) = (&self.desc.label, &target.desc.label);
        Err(BackendError::Unsupported(format!("`{from}` cannot be copied to `{to}`; make both or neither 1D")))
    }

    pub fn copy(&self, encoder: Encoder<'_>, from: TexelBox, target: &Self, to: TexelBox) {
        let read = self.region(from.level, from.origin, from.size);
        let written = target.region(to.level, to.origin, to.size);
        let region = vk::ImageCopy {
            src_subresource: read.image_subresource,
            src_offset: read.image_offset,
            dst_subresource: written.image_subresource,
            dst_offset: written.image_offset,
            // Between a volume and layers, the depth stands for the layers.
            extent: if self.is_volume() { read.image_extent } else { written.image_extent },
        };
        let device = &encoder.gpu.device;
        encoder.reading(self.layers_of(from), || {
            // SAFETY: the core has checked both boxes, which share no layer of a level, and they are in these layouts.
            encoder.writing(target.layers_of(to), || unsafe {
                device.cmd_copy_image(encoder.raw, self.image.raw, READABLE, target.image.raw, WRITABLE, &[region]);
            });
        });
    }

    pub fn check_mipmaps(&self) -> BackendResult {
        let blits = vk::FormatFeatureFlags::BLIT_SRC | vk::FormatFeatureFlags::BLIT_DST;
        if self.image.gpu().format_features(self.format).contains(blits) {
            return Ok(());
        }
        let (label, format) = (&self.desc.label, self.desc.format);
        Err(BackendError::Unsupported(format!("it cannot scale {format:?}; write each level of `{label}` yourself")))
    }

    pub fn generate_mipmaps(&self, encoder: Encoder<'_>) {
        let whole = |level| {
            let region = self.region(level, [0; 3], self.desc.level_size(level));
            let vk::Extent3D { width, height, depth } = region.image_extent;
            (region.image_subresource, [[0; 3], [width, height, depth]].map(convert::offset))
        };
        let (device, image) = (&encoder.gpu.device, self.image.raw);
        for level in 1..self.desc.levels {
            let (src_subresource, src_offsets) = whole(level - 1);
            let (dst_subresource, dst_offsets) = whole(level);
            let regions = [vk::ImageBlit { src_subresource, src_offsets, dst_subresource, dst_offsets }];
            encoder.reading(self.level(level - 1), || {
                // SAFETY: the format can be blitted and filtered, and the two levels are in these layouts.
                encoder.replacing(self.level(level), || unsafe {
                    device.cmd_blit_image(encoder.raw, image, READABLE, image, WRITABLE, &regions, vk::Filter::LINEAR);
                });
            });
        }
    }
}
