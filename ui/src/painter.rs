//! Draws what egui outputs.

use crate::wgsl::paint::{self, Group0, Screen};
use egui::epaint::{ImageData, ImageDelta, Primitive, Vertex};
use egui::{ClippedPrimitive, TextureFilter, TextureId, TextureOptions, TextureWrapMode};
use std::collections::HashMap;
use std::mem::offset_of;
use tercet::glam::UVec2;
use tercet::{
    Blend, Buffer, BufferDesc, ColorTarget, Device, Error, Filter, Format, FormatKind, Group, IndexFormat, Pass,
    Pipeline, PipelineDesc, Rect, Sampler, SamplerDesc, Texture, TextureDesc, VertexFormat, VertexLayout, Work, Wrap,
};

/// Draws egui's output into a pass. It keeps egui's textures, so use one painter for each `egui::Context`.
pub struct Painter {
    pipeline: Pipeline,
    linear: bool,
    vertices: Buffer,
    indices: Buffer,
    textures: HashMap<TextureId, BoundTexture>,
    /// What egui freed in the last frame. That frame's pass still used them, so they are destroyed in the next.
    freed: Vec<TextureId>,
}

struct BoundTexture {
    texture: Texture,
    sampler: Sampler,
    group: Group,
}

impl Painter {
    /// A painter for passes with one colour target of `format` and no depth.
    ///
    /// egui is designed for `Rgba8Unorm`. On an sRGB or float target, its soft edges come out a little lighter.
    pub fn new(device: &mut Device, format: Format) -> Result<Self, Error> {
        let layout = VertexLayout::new(size_of::<Vertex>() as u32)
            .attribute(0, VertexFormat::Float32x2, offset_of!(Vertex, pos) as u32)
            .attribute(1, VertexFormat::Float32x2, offset_of!(Vertex, uv) as u32)
            .attribute(2, VertexFormat::Unorm8x4, offset_of!(Vertex, color) as u32);
        let target = ColorTarget::new(format).blend(Blend::PREMULTIPLIED);
        Ok(Self {
            pipeline: device.create_pipeline(PipelineDesc::new(paint::shader()).stream(layout).target(target))?,
            linear: format.kind() != FormatKind::Unorm,
            vertices: device.create_buffer(BufferDesc::new("egui", 1 << 16).vertices().dynamic())?,
            indices: device.create_buffer(BufferDesc::new("egui", 1 << 16).indices(IndexFormat::U32).dynamic())?,
            textures: HashMap::new(),
            freed: Vec::new(),
        })
    }

    /// Lets egui show a texture of yours, which holds sRGB-encoded colours in a `Unorm` format, as
    /// `TextureId::User(number)`. It takes the place of any that had this number.
    pub fn show_texture(&mut self, device: &mut Device, number: u64, texture: Texture) -> Result<TextureId, Error> {
        let id = TextureId::User(number);
        if self.textures.get(&id).is_none_or(|known| known.texture != texture) {
            self.insert(device, id, texture, TextureOptions::LINEAR)?;
        }
        Ok(id)
    }

    /// Takes the shapes and the changes to textures out of `output`, and records them. Submit `pass` before the next
    /// call.
    pub fn paint(
        &mut self,
        device: &mut Device,
        pass: &mut Pass,
        context: &egui::Context,
        output: &mut egui::FullOutput,
    ) -> Result<(), Error> {
        let changes = std::mem::take(&mut output.textures_delta.set);
        let freed = std::mem::replace(&mut self.freed, output.textures_delta.free.drain().collect());
        freed.into_iter().try_for_each(|id| self.remove(device, id))?;
        for (id, deltas) in changes {
            deltas.iter().try_for_each(|delta| self.update(device, id, delta))?;
        }

        let scale = output.pixels_per_point;
        let mut vertices = Vec::<Vertex>::new();
        let mut indices = Vec::<u32>::new();
        let mut draws = Vec::new();
        for ClippedPrimitive { clip_rect, primitive } in context.tessellate(std::mem::take(&mut output.shapes), scale) {
            // A callback is code for another renderer.
            let Primitive::Mesh(mesh) = primitive else { continue };
            let Some(picture) = self.textures.get(&mesh.texture_id) else { continue };
            let (first_index, first_vertex) = (indices.len() as u32, vertices.len() as u32);
            indices.extend(mesh.indices.iter().map(|index| first_vertex + index));
            vertices.extend(mesh.vertices);
            draws.push((scissor(clip_rect, scale, pass.size()), picture.group, first_index..indices.len() as u32));
        }
        if indices.is_empty() {
            return Ok(());
        }
        fill(device, &mut self.vertices, bytemuck::cast_slice(&vertices))?;
        fill(device, &mut self.indices, bytemuck::cast_slice(&indices))?;

        let [width, height] = pass.size();
        pass.set_viewport(Rect::new(0, 0, width, height));
        pass.set_pipeline(self.pipeline);
        pass.set_uniforms(&Screen { size: UVec2::new(width, height).as_vec2() / scale, linear: self.linear });
        pass.set_vertices(0, self.vertices);
        pass.set_indices(self.indices);
        for (clip, group, range) in draws {
            pass.set_scissor(clip);
            pass.set_group(Group0::INDEX, group);
            pass.draw_indexed(range);
        }
        pass.set_scissor(Rect::new(0, 0, width, height));
        Ok(())
    }

    /// Frees what it made.
    pub fn destroy(mut self, device: &mut Device) -> Result<(), Error> {
        let ids: Vec<_> = self.textures.keys().copied().collect();
        ids.into_iter().try_for_each(|id| self.remove(device, id))?;
        device.destroy(self.vertices)?;
        device.destroy(self.indices)?;
        device.destroy(self.pipeline)
    }

    fn update(&mut self, device: &mut Device, id: TextureId, delta: &ImageDelta) -> Result<(), Error> {
        let ImageData::Color(image) = &delta.image;
        let [width, height] = delta.image.resolution().map(|edge| edge as u32);
        let texels = bytemuck::cast_slice(image.pixels());
        let has_levels = delta.options.mipmap_mode.is_some();
        if let (Some([x, y]), Some(&BoundTexture { texture, .. })) = (delta.pos, self.textures.get(&id)) {
            device.write_texture(texture.level(0).origin([x as u32, y as u32, 0]).size([width, height, 1]), texels)?;
            return if has_levels { device.submit([Work::generate_mipmaps(texture)]) } else { Ok(()) };
        }
        let desc = TextureDesc::new("egui", Format::Rgba8Unorm, width, height).retained();
        let texture = device.create_texture_with(if has_levels { desc.mipmaps() } else { desc }, texels)?;
        self.insert(device, id, texture, delta.options)
    }

    fn insert(
        &mut self,
        device: &mut Device,
        id: TextureId,
        texture: Texture,
        options: TextureOptions,
    ) -> Result<(), Error> {
        self.remove(device, id)?;
        let sampler = device.create_sampler(sampler(options))?;
        let group = device.create_group(Group0 { picture: texture.into(), picture_sampler: sampler }.desc())?;
        self.textures.insert(id, BoundTexture { texture, sampler, group });
        Ok(())
    }

    fn remove(&mut self, device: &mut Device, id: TextureId) -> Result<(), Error> {
        let Some(BoundTexture { texture, sampler, group }) = self.textures.remove(&id) else { return Ok(()) };
        device.destroy(group)?;
        device.destroy(sampler)?;
        match id {
            TextureId::Managed(_) => device.destroy(texture),
            TextureId::User(_) => Ok(()),
        }
    }
}

/// Writes `bytes` to the start of `buffer`, which is first replaced if it is too small.
fn fill(device: &mut Device, buffer: &mut Buffer, bytes: &[u8]) -> Result<(), Error> {
    let mut desc = device.buffer_desc(*buffer)?.clone();
    if desc.size < bytes.len() as u64 {
        desc.size = bytes.len().next_power_of_two() as u64;
        let larger = device.create_buffer(desc)?;
        device.destroy(std::mem::replace(buffer, larger))?;
    }
    device.write_buffer(*buffer, bytes)
}

fn scissor(clip: egui::Rect, scale: f32, [width, height]: [u32; 2]) -> Rect {
    let pixel = |points: f32, max: u32| ((points * scale).round() as u32).min(max);
    let (left, top) = (pixel(clip.min.x, width), pixel(clip.min.y, height));
    Rect::new(left, top, pixel(clip.max.x, width).saturating_sub(left), pixel(clip.max.y, height).saturating_sub(top))
}

fn sampler(options: TextureOptions) -> SamplerDesc {
    let filter = |filter| match filter {
        TextureFilter::Nearest => Filter::Nearest,
        TextureFilter::Linear => Filter::Linear,
    };
    let wrap = match options.wrap_mode {
        TextureWrapMode::ClampToEdge => Wrap::Clamp,
        TextureWrapMode::Repeat => Wrap::Repeat,
        TextureWrapMode::MirroredRepeat => Wrap::Mirror,
    };
    SamplerDesc::new("egui", filter(options.magnification))
        .min_filter(filter(options.minification))
        .mip_filter(options.mipmap_mode.map_or(Filter::Nearest, filter))
        .wrap(wrap)
}
