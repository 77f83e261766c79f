//! A target for each output of a fragment stage, and the pictures that they become.

use super::Program;
use super::resources::{DEPTH_TRIANGLES, ResourceFactory};
use crate::{Drawn, Output, Picture};
use tercet::reflect::{Port, Scalar};
use tercet::{
    Buffer, ColorTarget, Compare, DepthState, Device, Format, Group, GroupDesc, PassDesc, Pipeline, PipelineDesc,
    Texture, TextureDesc,
};

const DEPTH: Format = Format::Depth24;

pub(super) struct Targets {
    size: [u32; 2],
    /// By location. A location that the shader skips has a target that nothing is written to.
    colours: Vec<(Texture, Format, bool)>,
    depth: Option<DepthView>,
}

/// A depth target, and what draws it into a colour texture.
struct DepthView {
    texture: Texture,
    shown: Texture,
    pipeline: Pipeline,
    group: Group,
    cover: Buffer,
}

/// A target may not have more channels than its output, so a `vec3` loses its third.
fn format(port: &Port, as_floats: bool) -> Format {
    let by_channels = match port.scalar {
        Scalar::U32 => [Format::R32Uint, Format::Rg32Uint, Format::Rgba32Uint],
        Scalar::I32 => [Format::R32Sint, Format::R32Sint, Format::Rgba32Sint],
        _ if as_floats => [Format::R32Float, Format::Rg32Float, Format::Rgba32Float],
        _ => [Format::R8Unorm, Format::Rg8Unorm, Format::Rgba8Unorm],
    };
    by_channels[port.components as usize / 2]
}

/// A note for each output that has more numbers than any target can hold.
pub fn cut_outputs(program: &Program) -> impl Iterator<Item = String> {
    let ports = program.fragment().into_iter().flat_map(|entry| &entry.outputs);
    ports.filter_map(|port| {
        let (location, kept) = (port.location, format(port, false).channels());
        let note = || format!("no target holds all of @location({location}), so only its first {kept} are drawn");
        (kept < port.components).then(note)
    })
}

impl Targets {
    pub fn new(factory: &mut ResourceFactory<'_>, program: &Program, size: [u32; 2], as_floats: bool) -> Drawn<Self> {
        let ports = program.fragment().map_or(&[][..], |entry| &entry.outputs);
        let mut target = |format| -> Drawn<Texture> {
            let desc = TextureDesc::new("output", format, size[0], size[1]).target();
            Ok(factory.owned.keep(factory.device.create_texture(desc)?))
        };
        let colours = (0..ports.last().map_or(0, |port| port.location + 1)).map(|location| {
            let port = ports.iter().find(|port| port.location == location);
            let format = port.map_or(Format::Rgba8Unorm, |port| format(port, as_floats));
            Ok((target(format)?, format, port.is_some()))
        });
        let colours = colours.collect::<Drawn<Vec<_>>>()?;
        if !ports.is_empty() && !program.has_builtin("frag_depth") {
            return Ok(Self { size, colours, depth: None });
        }
        let (texture, shown) = (target(DEPTH)?, target(Format::Rgba8Unorm)?);
        let shader = factory.helper()?;
        let ResourceFactory { device, owned, .. } = factory;
        let group = owned.keep(device.create_group(GroupDesc::new(&shader, 0).texture(0, texture))?);
        let pipeline = PipelineDesc::new(shader).fragment("show_depth").target(Format::Rgba8Unorm);
        let pipeline = owned.keep(device.create_pipeline(pipeline)?);
        let cover = owned.keep(device.create_vertices("cover", &DEPTH_TRIANGLES[..3])?);
        Ok(Self { size, colours, depth: Some(DepthView { texture, shown, pipeline, group, cover }) })
    }

    pub fn pipeline(&self, mut desc: PipelineDesc) -> PipelineDesc {
        for &(_, format, written) in &self.colours {
            desc = desc.target(ColorTarget::new(format).write_mask([written; 4]));
        }
        // Invented shapes may overlap at one depth, where a test would turn rounding into a different picture.
        if self.depth.is_some() { desc.depth(DepthState::new(DEPTH).compare(Compare::Always)) } else { desc }
    }

    pub fn pass(&self) -> PassDesc {
        let desc = self.colours.iter().fold(PassDesc::new("parity"), |desc, &(texture, ..)| desc.color(texture));
        match &self.depth {
            Some(depth) => desc.depth(depth.texture),
            None => desc,
        }
    }

    pub fn read(&self, device: &mut Device) -> Drawn<Vec<Output>> {
        let mut outputs = Vec::new();
        for (location, &(texture, format, _)) in self.colours.iter().enumerate().filter(|(_, target)| target.2) {
            let bytes = device.read_texture(texture)?;
            let shown =
                || bytes.chunks_exact(format.block_bytes() as usize).flat_map(|texel| show(format, texel)).collect();
            let rgba = if format == Format::Rgba8Unorm { bytes } else { shown() };
            let picture = Picture::new(self.size[0], self.size[1], rgba)?;
            outputs.push(Output::new(format!("@location({location})"), picture));
        }
        if let Some(view) = &self.depth {
            let mut pass = device.pass(PassDesc::new("show depth").color(view.shown))?;
            pass.set_pipeline(view.pipeline);
            pass.set_group(0, view.group);
            pass.set_vertices(0, view.cover);
            pass.draw(0..3);
            device.submit([pass])?;
            outputs.push(Output::new("depth", Picture::read(device, view.shown)?));
        }
        Ok(outputs)
    }
}

/// Zeros stay transparent black, since that is what tells a blank picture.
fn show(format: Format, texel: &[u8]) -> [u8; 4] {
    match (format, texel) {
        _ if texel.iter().all(|&byte| byte == 0) => [0; 4],
        (Format::R8Unorm, &[red]) => [red, 0, 0, 255],
        (Format::Rg8Unorm, &[red, green]) => [red, green, 0, 255],
        _ if format.scalar() == Scalar::F32 => {
            let is_finite = texel.as_chunks().0.iter().all(|&bytes| f32::from_le_bytes(bytes).is_finite());
            [if is_finite { 0 } else { 255 }; 4]
        }
        // Integers that are off by one are wrong, so each value gets a colour of its own.
        _ => (crc32fast::hash(texel) | 0xFF00_0000).to_le_bytes(),
    }
}
