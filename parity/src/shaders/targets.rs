//! A target for each output of a fragment stage and for depth, and reading them back.

use super::cache::Owned;
use super::painter::Plane;
use super::textures::DEPTH_TRIANGLES;
use super::{Job, Program, Reading};
use crate::{Drawn, TexelKind, Texels};
use tercet::reflect::{Port, Scalar};
use tercet::{
    Buffer, ColorTarget, Compare, DepthState, Device, Format, GroupDesc, PassDesc, Pipeline, PipelineDesc, Shader,
    Texture, TextureDesc,
};

pub(super) const DEPTH_PLANE: &str = "depth";
const DEPTH: Format = Format::Depth24;

pub(super) fn colour_plane(location: u32) -> String {
    format!("@location({location})")
}

/// A target may not have more channels than its output, so a `vec3` loses its third.
fn format(port: &Port, is_exact: bool) -> Format {
    let by_channels = match port.scalar {
        Scalar::U32 => [Format::R32Uint, Format::Rg32Uint, Format::Rgba32Uint],
        Scalar::I32 => [Format::R32Sint, Format::R32Sint, Format::Rgba32Sint],
        _ if is_exact => [Format::R32Float, Format::Rg32Float, Format::Rgba32Float],
        _ => [Format::R8Unorm, Format::Rg8Unorm, Format::Rgba8Unorm],
    };
    by_channels[port.components as usize / 2]
}

/// Whether each output has a format with all its channels.
pub(super) fn hold_every_channel(program: &Program) -> bool {
    program.outputs().iter().all(|port| format(port, true).channels() == port.components)
}

/// The formats of a draw's targets.
#[derive(Clone, PartialEq)]
pub(super) struct Layout {
    /// By location. One that the shader skips has a target that nothing is written to.
    colours: Vec<Option<Format>>,
    has_depth: bool,
}

impl Layout {
    pub fn new(device: &Device, program: &Program, job: &Job, reading: Reading) -> Self {
        if !matches!(reading, Reading::Exact | Reading::Narrow) {
            return Self { colours: vec![Some(Format::Rgba8Unorm)], has_depth: false };
        }
        let ports = program.outputs();
        let at =
            |location| Some(format(ports.iter().find(|port| port.location == location)?, reading == Reading::Exact));
        let colours = (0..ports.last().map_or(0, |port| port.location + 1)).map(at).collect();
        let can_read_depth = device.caps().format(DEPTH).sample.is_available();
        Self { colours, has_depth: program.needs_depth() || job.compares_depth && can_read_depth }
    }

    pub fn describe(&self, mut desc: PipelineDesc) -> PipelineDesc {
        for format in &self.colours {
            desc =
                desc.target(ColorTarget::new(format.unwrap_or(Format::Rgba8Unorm)).write_mask([format.is_some(); 4]));
        }
        // Invented shapes may overlap at one depth, where a test would turn rounding into a different picture.
        if self.has_depth { desc.depth(DepthState::new(DEPTH).compare(Compare::Always)) } else { desc }
    }
}

#[derive(Clone)]
pub(super) struct Targets {
    size: [u32; 2],
    colours: Vec<(Texture, Option<Format>)>,
    /// The depth target, and a colour target to draw it into.
    depth: Option<[Texture; 2]>,
}

/// Depth cannot be copied to the CPU, so it is drawn.
#[derive(Clone)]
pub(super) struct DepthReader {
    shader: Shader,
    pipeline: Pipeline,
    cover: Buffer,
}

impl DepthReader {
    pub fn new(device: &mut Device, owned: &mut Owned, program: &Program) -> Drawn<Self> {
        let shader = program.helper()?;
        let pipeline = PipelineDesc::new(shader.clone()).fragment("pack_depth").target(Format::Rgba8Unorm);
        let pipeline = owned.keep(device.create_pipeline(pipeline)?);
        Ok(Self { shader, pipeline, cover: owned.keep(device.create_vertices("cover", &DEPTH_TRIANGLES[..3])?) })
    }
}

impl Targets {
    pub fn new(device: &mut Device, owned: &mut Owned, layout: &Layout, size: [u32; 2]) -> Drawn<Self> {
        let mut target = |format| -> Drawn<Texture> {
            Ok(owned.keep(device.create_texture(TextureDesc::new("output", format, size[0], size[1]).target())?))
        };
        let colours = layout.colours.iter().map(|&format| Ok((target(format.unwrap_or(Format::Rgba8Unorm))?, format)));
        let colours = colours.collect::<Drawn<_>>()?;
        let depth = if layout.has_depth { Some([target(DEPTH)?, target(Format::Rgba8Unorm)?]) } else { None };
        Ok(Self { size, colours, depth })
    }

    pub fn has_depth(&self) -> bool {
        self.depth.is_some()
    }

    pub fn pass(&self) -> PassDesc {
        let desc = self.colours.iter().fold(PassDesc::new("parity"), |desc, &(texture, _)| desc.color(texture));
        self.depth.iter().fold(desc, |desc, &[texture, _]| desc.depth(texture))
    }

    pub fn read_colours(&self, device: &mut Device) -> Drawn<Vec<Plane>> {
        let written = (0..).zip(&self.colours).filter_map(|(at, &(texture, format))| Some((at, texture, format?)));
        written
            .map(|(at, texture, format)| Ok(Plane::new(colour_plane(at), self.read(device, texture, format)?)))
            .collect()
    }

    /// The four bytes of each pixel of the first target, as one word.
    pub fn read_bits(&self, device: &mut Device, kind: TexelKind) -> Drawn<Texels> {
        Ok(Texels { kind, ..self.read(device, self.colours[0].0, Format::R32Uint)? })
    }

    pub fn read_depth(&self, device: &mut Device, owned: &mut Owned, reader: &DepthReader) -> Drawn<Plane> {
        let [depths, packed] = self.depth.ok_or("there is no depth target")?;
        let group = owned.keep(device.create_group(GroupDesc::new(&reader.shader, 0).texture(0, depths))?);
        let mut pass = device.pass(PassDesc::new("pack depth").color(packed))?;
        pass.set_pipeline(reader.pipeline);
        pass.set_group(0, group);
        pass.set_vertices(0, reader.cover);
        pass.draw(0..3);
        device.submit([pass])?;
        let mut texels = Texels { kind: TexelKind::Depth, ..self.read(device, packed, Format::R32Uint)? };
        for word in &mut texels.words {
            let [high, middle, low, _] = word.to_le_bytes();
            *word = ((f32::from(high) + (f32::from(middle) + f32::from(low) / 255.0) / 255.0) / 255.0).to_bits();
        }
        Ok(Plane::new(DEPTH_PLANE, texels))
    }

    fn read(&self, device: &mut Device, texture: Texture, as_format: Format) -> Drawn<Texels> {
        let bytes = device.read_texture(texture)?;
        Ok(Texels::from_bytes(as_format, self.size, &bytes).ok_or("a target gave bytes that do not fill it")?)
    }
}
