//! Runs one WGSL function for every texel of a texture: from compute where there is compute, else from a fragment pass.
//!
//! A kernel's material has `vs_fullscreen`, `fs_main` and, for compute, a `cs_main` of 8 x 8 that stores to the only
//! variable of group 2.

use std::fmt;
use tercet::glam::Vec2;
use tercet::{
    ComputePass, ComputePipeline, ComputePipelineDesc, Device, Error, Format, Group, GroupDesc, Pass, PassDesc,
    Pipeline, PipelineDesc, Shader, Texture, TextureDesc, Uniforms, Work,
};

const OUTPUT_GROUP: u32 = 2;
const WORKGROUP_EDGE: u32 = 8;

/// Where an effect does the work that is usually left to compute shaders. It follows from the device's capabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tier {
    /// In compute shaders.
    Compute,
    /// In fragment passes.
    Fragment,
    /// On the CPU.
    Cpu,
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Compute => "compute",
            Self::Fragment => "fragment passes",
            Self::Cpu => "the CPU",
        })
    }
}

/// A pass of either kind, for what both have in common.
pub(crate) enum AnyPass<'a> {
    Compute(&'a mut ComputePass),
    Render(&'a mut Pass),
}

impl AnyPass<'_> {
    pub fn set_group(&mut self, index: u32, group: Group) {
        match self {
            Self::Compute(pass) => pass.set_group(index, group),
            Self::Render(pass) => pass.set_group(index, group),
        }
    }

    pub fn set_uniforms(&mut self, uniforms: &impl Uniforms) {
        match self {
            Self::Compute(pass) => pass.set_uniforms(uniforms),
            Self::Render(pass) => pass.set_uniforms(uniforms),
        }
    }
}

enum Program {
    Compute(ComputePipeline),
    Fragment(Pipeline),
}

pub(crate) struct Kernel {
    label: &'static str,
    pub shader: Shader,
    format: Format,
    program: Program,
    pub timed: bool,
}

/// One level of a texture that a kernel fills.
pub(crate) struct Output {
    pub texture: Texture,
    level: u32,
    pub size: [u32; 3],
    storage: Option<Group>,
}

impl Kernel {
    pub fn new(
        device: &mut Device,
        label: &'static str,
        shader: Shader,
        tier: Tier,
        format: Format,
    ) -> Result<Self, Error> {
        if tier != Tier::Compute {
            return Self::fragment(device, label, shader, "fs_main", format);
        }
        let pipeline = device.create_compute_pipeline(ComputePipelineDesc::new(shader.clone()).label(label))?;
        Ok(Self { label, shader, format, program: Program::Compute(pipeline), timed: false })
    }

    pub fn fragment(
        device: &mut Device,
        label: &'static str,
        shader: Shader,
        entry_point: &'static str,
        format: Format,
    ) -> Result<Self, Error> {
        let desc = PipelineDesc::new(shader.clone()).label(label).fragment(entry_point).target(format);
        Ok(Self { label, shader, format, program: Program::Fragment(device.create_pipeline(desc)?), timed: false })
    }

    /// A texture that this kernel can fill, named after it.
    pub fn texture_desc(&self, [width, height]: [u32; 2]) -> TextureDesc {
        let desc = TextureDesc::new(self.label, self.format, width, height);
        match self.program {
            Program::Compute(_) => desc.storage(),
            Program::Fragment(_) => desc.target(),
        }
    }

    pub fn create_output(&self, device: &mut Device, size: [u32; 2]) -> Result<Output, Error> {
        let texture = device.create_texture(self.texture_desc(size))?;
        self.output(device, texture, 0)
    }

    pub fn output(&self, device: &mut Device, texture: Texture, level: u32) -> Result<Output, Error> {
        let desc = device.texture_desc(texture)?;
        let size = desc.level_size(level);
        let storage = match self.program {
            Program::Compute(_) => {
                let desc = GroupDesc::new(&self.shader, OUTPUT_GROUP).texture(0, texture.levels(level..level + 1));
                Some(device.create_group(desc)?)
            }
            Program::Fragment(_) => None,
        };
        Ok(Output { texture, level, size, storage })
    }

    /// Records the filling of `output`. `bind` sets the kernel's inputs, and is told which slice a fragment pass draws.
    pub fn run(
        &self,
        device: &mut Device,
        output: &Output,
        work: &mut Vec<Work>,
        mut bind: impl FnMut(&mut AnyPass<'_>, u32),
    ) -> Result<(), Error> {
        let [width, height, depth] = output.size;
        match self.program {
            Program::Compute(pipeline) => {
                let pass = device.compute_pass(self.label)?;
                let mut pass = if self.timed { pass.timed() } else { pass };
                pass.set_pipeline(pipeline);
                if let Some(group) = output.storage {
                    pass.set_group(OUTPUT_GROUP, group);
                }
                bind(&mut AnyPass::Compute(&mut pass), 0);
                pass.dispatch(width.div_ceil(WORKGROUP_EDGE), height.div_ceil(WORKGROUP_EDGE), depth);
                work.push(pass.into());
            }
            Program::Fragment(pipeline) => {
                for slice in 0..depth {
                    let desc = pass_desc(self.label, self.timed).color(output.texture.slice(output.level, slice));
                    let mut pass = device.pass(desc)?;
                    pass.set_pipeline(pipeline);
                    bind(&mut AnyPass::Render(&mut pass), slice);
                    pass.draw(0..3);
                    work.push(pass.into());
                }
            }
        }
        Ok(())
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        match self.program {
            Program::Compute(pipeline) => device.destroy(pipeline),
            Program::Fragment(pipeline) => device.destroy(pipeline),
        }
    }
}

impl Output {
    /// Frees what it holds besides the texture, which it returns.
    pub fn into_texture(self, device: &mut Device) -> Result<Texture, Error> {
        if let Some(group) = self.storage {
            device.destroy(group)?;
        }
        Ok(self.texture)
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        let texture = self.into_texture(device)?;
        device.destroy(texture)
    }
}

/// A kernel with the one texture that it fills.
pub(crate) struct Table {
    pub kernel: Kernel,
    pub output: Output,
}

impl Table {
    pub fn new(device: &mut Device, kernel: Kernel, size: [u32; 2]) -> Result<Self, Error> {
        Ok(Self { output: kernel.create_output(device, size)?, kernel })
    }

    pub fn texture(&self) -> Texture {
        self.output.texture
    }

    /// Says whether that made a new texture.
    pub fn resize(&mut self, device: &mut Device, size: [u32; 2]) -> Result<bool, Error> {
        let changed = size != self.output.size[..2];
        if changed {
            let output = self.kernel.create_output(device, size)?;
            std::mem::replace(&mut self.output, output).destroy(device)?;
        }
        Ok(changed)
    }

    pub fn texel_size(&self) -> Vec2 {
        let [width, height, _] = self.output.size;
        Vec2::new(width as f32, height as f32).recip()
    }

    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        self.output.destroy(device)?;
        self.kernel.destroy(device)
    }
}

pub(crate) fn pass_desc(label: &'static str, timed: bool) -> PassDesc {
    let desc = PassDesc::new(label);
    if timed { desc.timed() } else { desc }
}
