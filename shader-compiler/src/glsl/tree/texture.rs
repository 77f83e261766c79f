//! Texture operations. Each names its bindings outright: functions are specialised for the textures they are given.

use super::Expr;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TextureOp {
    pub texture: Resource,
    pub sampler: Option<Resource>,
    pub dimension: Dimension,
    pub sample_type: SampleType,
    pub action: TextureAction,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dimension {
    D1,
    D2,
    D2Array,
    D3,
    Cube,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SampleType {
    Float,
    Depth,
    Sint,
    Uint,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Resource {
    /// An index into the material's bindings.
    pub binding: u32,
    /// The author's name, made legal as part of a GLSL name.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TextureAction {
    Sample(Sampling),
    Load,
    /// `textureDimensions`.
    Size,
    Levels,
    Layers,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sampling {
    pub level: Level,
    pub compare: bool,
    /// The channel that `textureGather` collects.
    pub gather: Option<u8>,
    /// In texels; zeros if there is none.
    pub offset: [i32; 3],
    /// `textureSampleBaseClampToEdge`.
    pub clamp_to_edge: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Auto,
    Zero,
    Exact,
    Bias,
    Gradient,
}

/// The operands of a texture operation, with WGSL's types. The expression holds those present in this order.
#[derive(Default)]
pub(crate) struct TextureOperands {
    /// For `Sample` and `Load`.
    pub coordinate: Option<Expr>,
    /// For `Sample` and `Load` on an array.
    pub layer: Option<Expr>,
    pub reference: Option<Expr>,
    /// The level or bias. `Load` and `Size` always have one.
    pub level: Option<Expr>,
    pub gradients: Option<(Expr, Expr)>,
}

impl TextureOp {
    pub fn sampling(&self) -> Option<Sampling> {
        if let TextureAction::Sample(sampling) = self.action { Some(sampling) } else { None }
    }

    /// The other operations only measure the texture.
    pub fn reads_texels(&self) -> bool {
        matches!(self.action, TextureAction::Sample(_) | TextureAction::Load)
    }

    pub fn compares(&self) -> bool {
        self.sampling().is_some_and(|sampling| sampling.compare)
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.sample_type, SampleType::Sint | SampleType::Uint)
    }

    pub fn operands(&self, args: Vec<Expr>) -> TextureOperands {
        let reads = self.reads_texels();
        let level = self.sampling().map(|sampling| sampling.level);
        let mut args = args.into_iter();
        let mut next_if = |present: bool| if present { args.next() } else { None };
        TextureOperands {
            coordinate: next_if(reads),
            layer: next_if(reads && self.dimension == Dimension::D2Array),
            reference: next_if(self.compares()),
            level: next_if(level != Some(Level::Gradient)),
            gradients: next_if(true).zip(next_if(true)),
        }
    }

    /// Whether the level comes from derivatives of the coordinate.
    pub fn uses_derivatives(&self) -> bool {
        matches!(self.action, TextureAction::Sample(Sampling { level: Level::Auto | Level::Bias, .. }))
    }
}
