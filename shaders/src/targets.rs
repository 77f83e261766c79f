//! The textures that a scene is drawn into.

use crate::Frame;
use tercet::{
    Blend, Caps, ColorTarget, Compare, DepthState, Device, Error, Format, Label, Pass, PassDesc, PipelineDesc, Shader,
    Texture, TextureDesc, Work,
};

/// A scene's colour and depth, in the best formats that the device has.
///
/// The colour is linear and premultiplied, in half floats. A device that cannot draw, blend and filter those gets an
/// [encoded](Self::is_encoded) RGBA8 target, which costs less than one code of the final picture.
#[derive(Debug)]
pub struct Targets {
    size: [u32; 2],
    format: Format,
    depth_format: Format,
    color: Texture,
    pub(crate) color_copy: Texture,
    depth: Texture,
}

impl Targets {
    /// Creates targets of this width and height.
    pub fn new(device: &mut Device, size: [u32; 2]) -> Result<Self, Error> {
        let [width, height] = size;
        let (format, depth_format) = formats(device.caps());
        let depth = TextureDesc::new("scene depth", depth_format, width, height);
        let readable = device.caps().format(depth_format).sample.is_available();
        Ok(Self {
            size,
            format,
            depth_format,
            color: device.create_texture(TextureDesc::new("scene", format, width, height).target())?,
            color_copy: device.create_texture(TextureDesc::new("scene copy", format, width, height).target())?,
            depth: device.create_texture(if readable { depth.target() } else { depth.target_only() })?,
        })
    }

    /// Replaces the textures if `size` is new. Effects follow by themselves.
    pub fn resize(&mut self, device: &mut Device, size: [u32; 2]) -> Result<(), Error> {
        if size == self.size {
            return Ok(());
        }
        let resized = Self::new(device, size)?;
        std::mem::replace(self, resized).destroy(device)
    }

    /// The width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The scene's colour.
    pub fn color(&self) -> Texture {
        self.color
    }

    /// The scene's depth buffer.
    pub fn depth(&self) -> Texture {
        self.depth
    }

    /// The format of the colour.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The format of the depth buffer.
    pub fn depth_format(&self) -> Format {
        self.depth_format
    }

    /// Whether the colour holds `sqrt(c / (1 + c))` of the exposed colour `c`, in 8 bits.
    pub fn is_encoded(&self) -> bool {
        self.format == Format::Rgba8Unorm
    }

    /// Opens the frame's first pass, cleared to transparent black and the far plane, with `frame` bound.
    pub fn opaque_pass(&self, device: &mut Device, frame: &Frame) -> Result<Pass, Error> {
        self.open(device, frame, PassDesc::new("opaque").color(self.color).depth(self.depth))
    }

    /// Opens a pass over what has been drawn, with `frame` bound.
    pub fn pass(&self, device: &mut Device, frame: &Frame, label: impl Into<Label>) -> Result<Pass, Error> {
        self.open(device, frame, PassDesc::new(label).color(self.color).depth(self.depth).keep())
    }

    /// Describes a pipeline that draws opaque surfaces here.
    pub fn opaque_pipeline(&self, shader: Shader) -> PipelineDesc {
        PipelineDesc::new(shader).target(self.format).depth(self.depth_format)
    }

    /// Frees the textures.
    pub fn destroy(self, device: &mut Device) -> Result<(), Error> {
        [self.color, self.color_copy, self.depth].into_iter().try_for_each(|texture| device.destroy(texture))
    }

    fn open(&self, device: &mut Device, frame: &Frame, desc: PassDesc) -> Result<Pass, Error> {
        let mut pass = device.pass(desc)?;
        frame.bind(&mut pass, self);
        Ok(pass)
    }

    pub(crate) fn copy_color(&self) -> Work {
        Work::copy_texture(self.color, self.color_copy)
    }

    /// The work for a pass whose shader ends in `over_scene`. On an encoded target it blends by itself, from a copy.
    pub(crate) fn blending(&self, pass: Pass) -> impl Iterator<Item = Work> + use<> {
        self.is_encoded().then(|| self.copy_color()).into_iter().chain([pass.into()])
    }

    /// The target of a shader that ends in `over_scene`.
    pub(crate) fn blended(&self) -> ColorTarget {
        let target = ColorTarget::new(self.format);
        if self.is_encoded() { target } else { target.blend(Blend::PREMULTIPLIED) }
    }

    /// The depth test of what lies on an opaque surface, drawn just in front of it.
    pub(crate) fn on_surfaces(&self) -> DepthState {
        DepthState::new(self.depth_format).compare(Compare::LessEqual).write(false).bias(-4).slope_bias(-1.0)
    }
}

impl Frame {
    /// Sets the uniform `frame`, in group 0, for a pass of the size of `targets`.
    pub fn bind(&self, pass: &mut Pass, targets: &Targets) {
        pass.set_uniforms(&self.uniforms(targets.size(), targets.is_encoded()));
    }
}

fn formats(caps: &Caps) -> (Format, Format) {
    let half = caps.format(Format::Rgba16Float);
    // Some devices draw half floats but cannot filter them, and there no sampler may read them.
    let has_half = [half.target, half.blend, half.filter, half.copy].iter().all(|support| support.is_available());
    let has_deep = caps.format(Format::Depth24).target.is_available();
    (
        if has_half { Format::Rgba16Float } else { Format::Rgba8Unorm },
        if has_deep { Format::Depth24 } else { Format::Depth16 },
    )
}
