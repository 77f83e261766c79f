//! Creates the textures, samplers and buffers that a shader declares.

use super::job::{Image, Tone};
use crate::{Drawn, Picture};
use fastrand::Rng;
use std::sync::Arc;
use tercet::reflect::{Binding, BindingKind, Dimension, SampleType};
use tercet::{
    BufferDesc, Compare, DepthState, Device, Filter, Format, GroupDesc, Material, PassDesc, PipelineDesc, Resource,
    SamplerDesc, Texture, TextureDesc, Wrap,
};

/// Resources to destroy together.
#[derive(Default)]
pub(super) struct OwnedResources(Vec<Destroy>);

type Destroy = Box<dyn FnOnce(&mut Device)>;

impl OwnedResources {
    pub fn keep<R: Resource + 'static>(&mut self, resource: R) -> R {
        self.0.push(Box::new(move |device| drop(device.destroy(resource))));
        resource
    }

    pub fn destroy(&mut self, device: &mut Device) {
        self.0.drain(..).rev().for_each(|destroy| destroy(device));
    }
}

/// Creates things on a device, and remembers them.
pub(super) struct ResourceFactory<'a> {
    pub device: &'a mut Device,
    pub owned: &'a mut OwnedResources,
    pub helpers: &'a Arc<Material>,
}

/// The largest triangle covers the target. The others stand in front of it, so that there are edges to find.
#[rustfmt::skip]
pub(super) const DEPTH_TRIANGLES: [[f32; 3]; 9] = [
    [-1.0, 1.0, 0.985], [-1.0, -3.0, 0.6], [3.0, 1.0, 0.93],
    [-0.71, 0.63, 0.31], [-0.52, -0.77, 0.47], [0.23, 0.41, 0.56],
    [0.37, 0.11, 0.12], [0.19, -0.83, 0.18], [0.87, -0.59, 0.07],
];

impl ResourceFactory<'_> {
    /// Adds what `binding` needs to `group`. A uniform needs nothing: its bytes are set while recording.
    pub fn bind(&mut self, group: GroupDesc, binding: &Binding, image: Option<&Image>, seed: u64) -> Drawn<GroupDesc> {
        let label = binding.name.clone();
        Ok(match (binding.kind, image) {
            (BindingKind::Sampler { comparison, filtering }, _) => {
                let filter = if filtering || comparison { Filter::Linear } else { Filter::Nearest };
                let desc = SamplerDesc::new(label, filter);
                // Mirroring has no seam, at which a rounding error would become a large one.
                let desc = if comparison { desc.compare(Compare::LessEqual) } else { desc.wrap(Wrap::Mirror) };
                group.sampler(binding.binding, self.owned.keep(self.device.create_sampler(desc)?))
            }
            (BindingKind::Storage { size, .. }, _) => {
                let words = storage_words(seed, (size as usize).div_ceil(4).max(1 << 12));
                let desc = BufferDesc::new(label, 4 * words.len() as u64).storage();
                group.buffer(binding.binding, self.owned.keep(self.device.create_buffer_with(desc, &words)?))
            }
            (BindingKind::StorageTexture { dimension, format, .. }, _) => {
                let format = Format::of_texel(format).ok_or("no Tercet texture has its storage format")?;
                let desc = shaped(TextureDesc::new(label, format, 64, 64), dimension).storage();
                group.texture(binding.binding, self.owned.keep(self.device.create_texture(desc)?))
            }
            (BindingKind::Texture { dimension, sample_type, multisampled }, Some(image)) => {
                group.texture(binding.binding, self.texture(label, dimension, sample_type, multisampled, image)?)
            }
            _ => group,
        })
    }

    fn texture(
        &mut self,
        label: String,
        dimension: Dimension,
        kind: SampleType,
        multisampled: bool,
        image: &Image,
    ) -> Drawn<Texture> {
        let format = match kind {
            SampleType::Depth => Format::Depth24,
            SampleType::Uint => Format::Rgba8Uint,
            SampleType::Sint => Format::Rgba8Sint,
            SampleType::Float | SampleType::UnfilteredFloat => Format::Rgba8Unorm,
        };
        let (size, mipmaps, seed, tone) = match image {
            Image::Pattern { size, mipmaps, seed, tone } => (*size, *mipmaps, *seed, *tone),
            Image::File(path) => {
                let picture = Picture::load(path)?;
                let desc = TextureDesc::new(label, format, picture.width(), picture.height());
                return Ok(self.owned.keep(self.device.create_texture_with(desc, picture.pixels().as_flattened())?));
            }
        };
        let [width, height] = if dimension == Dimension::D2 { size } else { [16, 16] };
        let mut desc = shaped(TextureDesc::new(label, format, width, height), dimension);
        if format.has_depth() || multisampled {
            return self.drawn(desc.samples(if multisampled { 4 } else { 1 }).target());
        }
        if kind == SampleType::Float && (mipmaps || dimension != Dimension::D2) && dimension != Dimension::D1 {
            desc = desc.mipmaps();
        }
        let texture = self.owned.keep(self.device.create_texture(desc.clone())?);
        for level in 0..desc.levels {
            self.device.write_texture(texture.level(level), &pattern(desc.level_size(level), seed, tone))?;
        }
        Ok(texture)
    }

    /// A texture that can only be filled by drawing.
    fn drawn(&mut self, desc: TextureDesc) -> Drawn<Texture> {
        let texture = self.owned.keep(self.device.create_texture(desc.clone())?);
        let pipeline = PipelineDesc::new(self.helper()?).samples(desc.samples);
        let pipeline = match desc.format {
            Format::Depth24 => pipeline.without_fragment().depth(DepthState::new(desc.format)),
            Format::Rgba8Unorm => pipeline.fragment("fill").target(desc.format),
            _ => return Ok(texture),
        };
        let pipeline = self.owned.keep(self.device.create_pipeline(pipeline)?);
        for layer in 0..desc.size[2] {
            let nearer = DEPTH_TRIANGLES.map(|[x, y, z]| [x, y, z * (1.0 - 0.03 * layer as f32)]);
            let vertices = self.owned.keep(self.device.create_vertices("slopes", &nearer)?);
            let (pass, slice) = (PassDesc::new("fill"), texture.slice(0, layer));
            let mut pass =
                self.device.pass(if desc.format.has_depth() { pass.depth(slice) } else { pass.color(slice) })?;
            pass.set_pipeline(pipeline);
            pass.set_vertices(0, vertices);
            pass.draw(0..DEPTH_TRIANGLES.len() as u32);
            self.device.submit([pass])?;
        }
        Ok(texture)
    }

    pub fn helper(&self) -> Drawn<tercet::Shader> {
        Ok(self.helpers.shaders().next().ok_or("the helper shaders have no variant")?)
    }
}

fn shaped(desc: TextureDesc, dimension: Dimension) -> TextureDesc {
    match dimension {
        Dimension::D1 => TextureDesc::new(desc.label, desc.format, desc.size[0], 1).line(),
        Dimension::D2 => desc,
        Dimension::D2Array => desc.layers(4),
        Dimension::D3 => desc.volume(8),
        Dimension::Cube => desc.cube(),
        Dimension::CubeArray => desc.cubes(2),
    }
}

/// Reflection does not say what a storage buffer holds. These read passably as vectors, and as matrices.
fn storage_words(seed: u64, count: usize) -> Vec<f32> {
    let mut rng = Rng::with_seed(seed);
    let spread = if rng.bool() { 0.15 } else { 0.9 };
    (0..count).map(|at| if at % 16 % 5 == 0 { 1.0 - spread * rng.f32() } else { spread * rng.f32() }).collect()
}

/// Waves and a letter F, so that no flip, turn or shift looks the same. Each layer and mip level differs a little.
fn pattern([width, height, layers]: [u32; 3], seed: u64, tone: Tone) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let waves = [(); 4].map(|()| [3.0 + 6.0 * rng.f32(), 2.0 + 7.0 * rng.f32(), 6.0 * rng.f32()]);
    let mut bytes = Vec::with_capacity(4 * (width * height * layers) as usize);
    let centres = |count: u32| (0..count).map(move |at| (at as f32 + 0.5) / count as f32);
    for w in centres(layers) {
        for v in centres(height) {
            for u in centres(width) {
                let bar = |right: f32, top: f32, bottom: f32| u > 0.19 && u < right && v > top && v < bottom;
                let in_letter = bar(0.31, 0.13, 0.81) || bar(0.69, 0.13, 0.27) || bar(0.56, 0.43, 0.56);
                for (channel, [along, down, phase]) in waves.into_iter().enumerate() {
                    let turn = if channel % 2 == 0 { down } else { -down };
                    let wave = (along * u + turn * v + 2.5 * w + phase).sin();
                    let mark = if in_letter { 0.2 } else { 0.0 };
                    let value = match (tone, channel) {
                        (Tone::Normals, 0 | 1) => 0.5 + 0.2 * wave,
                        (Tone::Normals, _) => 0.95,
                        (Tone::Colour, 3) => 0.75 + 0.2 * wave,
                        (Tone::Colour, _) => 0.42 + 0.3 * wave + mark,
                        (Tone::Contrast, _) => 0.5 + 0.6 * wave + mark,
                    };
                    bytes.push((value * 255.0) as u8);
                }
            }
        }
    }
    bytes
}
