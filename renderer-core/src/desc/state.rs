//! The fixed-function state of a pipeline. Every name means what it does in WebGPU.

use crate::Format;

/// How vertices form primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Topology {
    Points,
    Lines,
    LineStrip,
    #[default]
    Triangles,
    TriangleStrip,
}

impl Topology {
    /// Whether the largest index restarts it.
    pub fn is_strip(self) -> bool {
        matches!(self, Self::LineStrip | Self::TriangleStrip)
    }
}

/// Which triangles to drop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Cull {
    #[default]
    None,
    Front,
    Back,
}

/// The order of a front face's vertices as seen in the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Winding {
    #[default]
    CounterClockwise,
    Clockwise,
}

/// A test of a new value against a stored one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

/// What a blend multiplies the source or the destination by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum BlendFactor {
    Zero,
    One,
    Src,
    OneMinusSrc,
    SrcAlpha,
    OneMinusSrcAlpha,
    Dst,
    OneMinusDst,
    DstAlpha,
    OneMinusDstAlpha,
    /// Only as the source's factor.
    SrcAlphaSaturated,
    Constant,
    OneMinusConstant,
}

/// How a blend joins its two terms. `Min` and `Max` need both factors to be `One`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum BlendOp {
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
}

/// `op(source * src, destination * dst)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct BlendEquation {
    pub src: BlendFactor,
    pub dst: BlendFactor,
    pub op: BlendOp,
}

impl BlendEquation {
    /// `source * src + destination * dst`.
    pub const fn add(src: BlendFactor, dst: BlendFactor) -> Self {
        Self { src, dst, op: BlendOp::Add }
    }
}

/// How a fragment joins what the target holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Blend {
    pub color: BlendEquation,
    pub alpha: BlendEquation,
}

impl Blend {
    /// Over, for a colour not yet multiplied by its alpha.
    pub const ALPHA: Self = Self {
        color: BlendEquation::add(BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha),
        alpha: Self::PREMULTIPLIED.alpha,
    };
    /// Over, for a colour already multiplied by its alpha.
    pub const PREMULTIPLIED: Self = Self::both(BlendEquation::add(BlendFactor::One, BlendFactor::OneMinusSrcAlpha));
    /// The sum.
    pub const ADD: Self = Self::both(BlendEquation::add(BlendFactor::One, BlendFactor::One));
    /// The product.
    pub const MULTIPLY: Self = Self::both(BlendEquation::add(BlendFactor::Dst, BlendFactor::Zero));

    /// One equation for colour and alpha.
    pub const fn both(equation: BlendEquation) -> Self {
        Self { color: equation, alpha: equation }
    }
}

/// One colour output of a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ColorTarget {
    /// The format of the texture that it draws to.
    pub format: Format,
    /// How it blends; `None` replaces.
    pub blend: Option<Blend>,
    /// Whether red, green, blue and alpha are written.
    pub write_mask: [bool; 4],
}

impl ColorTarget {
    /// A target whose every channel is replaced.
    pub fn new(format: Format) -> Self {
        Self { format, blend: None, write_mask: [true; 4] }
    }

    setters! {
        /// Sets how it blends.
        blend: Blend,
        /// Sets whether red, green, blue and alpha are written.
        write_mask: [bool; 4],
    }
}

impl From<Format> for ColorTarget {
    fn from(format: Format) -> Self {
        Self::new(format)
    }
}

/// What a fragment does to the stencil value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum StencilOp {
    Keep,
    Zero,
    Replace,
    Invert,
    IncrementClamp,
    DecrementClamp,
    IncrementWrap,
    DecrementWrap,
}

/// The stencil test of front or back faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct StencilFace {
    /// The test, with the reference on the left.
    pub compare: Compare,
    /// What happens when it fails.
    pub fail: StencilOp,
    /// What happens when it passes and the depth test fails.
    pub depth_fail: StencilOp,
    /// What happens when both pass.
    pub pass: StencilOp,
}

impl StencilFace {
    /// A test that changes nothing.
    pub fn new(compare: Compare) -> Self {
        Self { compare, fail: StencilOp::Keep, depth_fail: StencilOp::Keep, pass: StencilOp::Keep }
    }

    setters! {
        /// Sets what happens when the test fails.
        fail: StencilOp,
        /// Sets what happens when it passes and the depth test fails.
        depth_fail: StencilOp,
        /// Sets what happens when both pass.
        pass: StencilOp,
    }
}

/// A pipeline's stencil test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct StencilState {
    /// For front faces, points and lines.
    pub front: StencilFace,
    /// For back faces.
    pub back: StencilFace,
    /// The bits that are compared.
    pub read_mask: u8,
    /// The bits that are changed.
    pub write_mask: u8,
}

impl StencilState {
    /// The same test for both faces, on all bits.
    pub fn new(face: StencilFace) -> Self {
        Self { front: face, back: face, read_mask: 0xff, write_mask: 0xff }
    }

    setters! {
        /// Sets another test for back faces.
        back: StencilFace,
        /// Sets the bits that are compared.
        read_mask: u8,
        /// Sets the bits that are changed.
        write_mask: u8,
    }
}

/// A pipeline's depth and stencil tests.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DepthState {
    /// The format of the texture that it tests against.
    pub format: Format,
    /// The depth test.
    pub compare: Compare,
    /// Whether fragments that pass store their depth.
    pub write: bool,
    /// The stencil test.
    pub stencil: Option<StencilState>,
    /// Added to a triangle's depth, in the format's smallest steps.
    pub bias: i32,
    /// Times the triangle's depth slope, added to its depth.
    pub slope_bias: f32,
    /// The largest total bias, or 0 for no limit.
    pub bias_clamp: f32,
}

impl DepthState {
    /// Nearer fragments win, and store their depth.
    pub fn new(format: Format) -> Self {
        Self { format, compare: Compare::Less, write: true, stencil: None, bias: 0, slope_bias: 0.0, bias_clamp: 0.0 }
    }

    setters! {
        /// Sets the depth test.
        compare: Compare,
        /// Sets whether fragments that pass store their depth.
        write: bool,
        /// Sets the stencil test.
        stencil: StencilState,
        /// Sets what is added to a triangle's depth, in the format's smallest steps.
        bias: i32,
        /// Sets the bias per unit of depth slope.
        slope_bias: f32,
        /// Sets the largest total bias.
        bias_clamp: f32,
    }
}

impl From<Format> for DepthState {
    fn from(format: Format) -> Self {
        Self::new(format)
    }
}
