//! Fills the textures that a shader reads.

use super::Program;
use super::cache::Owned;
use super::job::{Image, Tone};
use crate::{Drawn, Picture};
use fastrand::Rng;
use tercet::reflect::{Dimension, SampleType};
use tercet::{DepthState, Device, Format, PassDesc, PipelineDesc, Texture, TextureDesc};

/// What each mip level adds to the one before: a wrong level shows, and a GPU's guess at a fraction of one does not.
const LEVEL_TINT: f32 = 0.016;

/// The largest triangle covers the target. The others stand in front of it, so that there are edges to find.
#[rustfmt::skip]
pub(super) const DEPTH_TRIANGLES: [[f32; 3]; 9] = [
    [-1.0, 1.0, 0.985], [-1.0, -3.0, 0.6], [3.0, 1.0, 0.93],
    [-0.71, 0.63, 0.31], [-0.52, -0.77, 0.47], [0.23, 0.41, 0.56],
    [0.37, 0.11, 0.12], [0.19, -0.83, 0.18], [0.87, -0.59, 0.07],
];

/// All that a texture is made from.
#[derive(Clone, PartialEq)]
pub(super) struct Recipe {
    pub label: String,
    pub dimension: Dimension,
    pub sample_type: SampleType,
    pub multisampled: bool,
    pub image: Image,
    /// Which way texels are moved, by as much as a filter may round them.
    pub nudge: i8,
}

impl Recipe {
    pub fn create(&self, device: &mut Device, owned: &mut Owned, program: &Program) -> Drawn<Texture> {
        let (label, dimension) = (self.label.clone(), self.dimension);
        let format = match self.sample_type {
            SampleType::Depth => Format::Depth24,
            SampleType::Uint => Format::Rgba8Uint,
            SampleType::Sint => Format::Rgba8Sint,
            SampleType::Float | SampleType::UnfilteredFloat => Format::Rgba8Unorm,
        };
        let (size, seed, tone) = match self.image {
            Image::Pattern { size, seed, tone } => (size, seed, tone),
            Image::File(ref path) => {
                let picture = Picture::load(path)?;
                let desc = TextureDesc::new(label, format, picture.width(), picture.height());
                let bytes = self.nudged(picture.pixels().as_flattened().to_vec());
                return Ok(owned.keep(device.create_texture_with(desc, &bytes)?));
            }
        };
        let [width, height] = if dimension == Dimension::D2 { size } else { [16, 16] };
        let desc = shaped(TextureDesc::new(label, format, width, height), dimension);
        if format.has_depth() || self.multisampled {
            return drawn(device, owned, program, desc.samples(if self.multisampled { 4 } else { 1 }).target());
        }
        let desc = if dimension == Dimension::D1 { desc } else { desc.mipmaps() };
        let texture = owned.keep(device.create_texture(desc.clone())?);
        for level in 0..desc.levels {
            device.write_texture(
                texture.level(level),
                &self.nudged(pattern(desc.level_size(level), level, seed, tone)),
            )?;
        }
        Ok(texture)
    }

    fn nudged(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        if self.nudge != 0 {
            // A filter's errors have a bias, which a blur keeps, and a spread, which a difference keeps.
            let mut rng = Rng::with_seed(0);
            for byte in &mut bytes {
                *byte = byte.saturating_add_signed(self.nudge * rng.i8(1..=2));
            }
        }
        bytes
    }
}

/// A texture that can only be filled by drawing.
fn drawn(device: &mut Device, owned: &mut Owned, program: &Program, desc: TextureDesc) -> Drawn<Texture> {
    let texture = owned.keep(device.create_texture(desc.clone())?);
    let pipeline = PipelineDesc::new(program.helper()?).samples(desc.samples);
    let pipeline = match desc.format {
        Format::Depth24 => pipeline.without_fragment().depth(DepthState::new(desc.format)),
        Format::Rgba8Unorm => pipeline.fragment("fill").target(desc.format),
        _ => return Ok(texture),
    };
    let pipeline = owned.keep(device.create_pipeline(pipeline)?);
    for layer in 0..desc.size[2] {
        let nearer = DEPTH_TRIANGLES.map(|[x, y, z]| [x, y, z * (1.0 - 0.03 * layer as f32)]);
        let vertices = owned.keep(device.create_vertices("slopes", &nearer)?);
        let (pass, slice) = (PassDesc::new("fill"), texture.slice(0, layer));
        let mut pass = device.pass(if desc.format.has_depth() { pass.depth(slice) } else { pass.color(slice) })?;
        pass.set_pipeline(pipeline);
        pass.set_vertices(0, vertices);
        pass.draw(0..DEPTH_TRIANGLES.len() as u32);
        device.submit([pass])?;
    }
    Ok(texture)
}

pub(super) fn shaped(desc: TextureDesc, dimension: Dimension) -> TextureDesc {
    match dimension {
        Dimension::D1 => TextureDesc::new(desc.label, desc.format, desc.size[0], 1).line(),
        Dimension::D2 => desc,
        Dimension::D2Array => desc.layers(4),
        Dimension::D3 => desc.volume(8),
        Dimension::Cube => desc.cube(),
        Dimension::CubeArray => desc.cubes(2),
    }
}

/// Waves and a letter F, so that no flip, turn or shift looks the same. Each layer and mip level differs a little.
fn pattern([width, height, layers]: [u32; 3], level: u32, seed: u64, tone: Tone) -> Vec<u8> {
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
                        (Tone::Colour | Tone::Dark, 3) => 0.75 + 0.2 * wave,
                        (Tone::Dark, _) => (0.5 + 0.5 * wave).powi(6) + mark,
                        (Tone::Colour, _) => 0.42 + 0.3 * wave + mark,
                        (Tone::Contrast, _) => 0.5 + 0.6 * wave + mark,
                    };
                    let tint = if channel % 2 == 0 { LEVEL_TINT } else { -LEVEL_TINT };
                    bytes.push(((value + tint * level as f32) * 255.0) as u8);
                }
            }
        }
    }
    bytes
}
