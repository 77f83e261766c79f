//! Tercet's enums as GL's.

use glow as gl;
use tercet_renderer_core::{BlendFactor, BlendOp, Compare, Component, Filter, IndexFormat, StencilOp, Topology, Wrap};

pub(crate) fn topology(topology: Topology) -> u32 {
    match topology {
        Topology::Points => gl::POINTS,
        Topology::Lines => gl::LINES,
        Topology::LineStrip => gl::LINE_STRIP,
        Topology::Triangles => gl::TRIANGLES,
        Topology::TriangleStrip => gl::TRIANGLE_STRIP,
    }
}

pub(crate) fn index_format(format: IndexFormat) -> u32 {
    match format {
        IndexFormat::U16 => gl::UNSIGNED_SHORT,
        IndexFormat::U32 => gl::UNSIGNED_INT,
    }
}

pub(crate) fn compare(compare: Compare) -> u32 {
    match compare {
        Compare::Never => gl::NEVER,
        Compare::Less => gl::LESS,
        Compare::Equal => gl::EQUAL,
        Compare::LessEqual => gl::LEQUAL,
        Compare::Greater => gl::GREATER,
        Compare::NotEqual => gl::NOTEQUAL,
        Compare::GreaterEqual => gl::GEQUAL,
        Compare::Always => gl::ALWAYS,
    }
}

pub(crate) fn blend_factor(factor: BlendFactor) -> u32 {
    match factor {
        BlendFactor::Zero => gl::ZERO,
        BlendFactor::One => gl::ONE,
        BlendFactor::Src => gl::SRC_COLOR,
        BlendFactor::OneMinusSrc => gl::ONE_MINUS_SRC_COLOR,
        BlendFactor::SrcAlpha => gl::SRC_ALPHA,
        BlendFactor::OneMinusSrcAlpha => gl::ONE_MINUS_SRC_ALPHA,
        BlendFactor::Dst => gl::DST_COLOR,
        BlendFactor::OneMinusDst => gl::ONE_MINUS_DST_COLOR,
        BlendFactor::DstAlpha => gl::DST_ALPHA,
        BlendFactor::OneMinusDstAlpha => gl::ONE_MINUS_DST_ALPHA,
        BlendFactor::SrcAlphaSaturated => gl::SRC_ALPHA_SATURATE,
        BlendFactor::Constant => gl::CONSTANT_COLOR,
        BlendFactor::OneMinusConstant => gl::ONE_MINUS_CONSTANT_COLOR,
        _ => unreachable!("the core has this crate's version"),
    }
}

pub(crate) fn blend_op(op: BlendOp) -> u32 {
    match op {
        BlendOp::Add => gl::FUNC_ADD,
        BlendOp::Subtract => gl::FUNC_SUBTRACT,
        BlendOp::ReverseSubtract => gl::FUNC_REVERSE_SUBTRACT,
        BlendOp::Min => gl::MIN,
        BlendOp::Max => gl::MAX,
    }
}

pub(crate) fn stencil_op(op: StencilOp) -> u32 {
    match op {
        StencilOp::Keep => gl::KEEP,
        StencilOp::Zero => gl::ZERO,
        StencilOp::Replace => gl::REPLACE,
        StencilOp::Invert => gl::INVERT,
        StencilOp::IncrementClamp => gl::INCR,
        StencilOp::DecrementClamp => gl::DECR,
        StencilOp::IncrementWrap => gl::INCR_WRAP,
        StencilOp::DecrementWrap => gl::DECR_WRAP,
    }
}

#[inline]
pub(crate) fn filter(filter: Filter, between_levels: Option<Filter>) -> u32 {
    match (filter, between_levels) {
        (Filter::Nearest, None) => gl::NEAREST,
        (Filter::Linear, None) => gl::LINEAR,
        (Filter::Nearest, Some(Filter::Nearest)) => gl::NEAREST_MIPMAP_NEAREST,
        (Filter::Nearest, Some(Filter::Linear)) => gl::NEAREST_MIPMAP_LINEAR,
        (Filter::Linear, Some(Filter::Nearest)) => gl::LINEAR_MIPMAP_NEAREST,
        (Filter::Linear, Some(Filter::Linear)) => gl::LINEAR_MIPMAP_LINEAR,
    }
}

#[inline]
pub(crate) fn wrap(wrap: Wrap) -> u32 {
    match wrap {
        Wrap::Clamp => gl::CLAMP_TO_EDGE,
        Wrap::Repeat => gl::REPEAT,
        Wrap::Mirror => gl::MIRRORED_REPEAT,
        _ => unreachable!("the core has this crate's version"),
    }
}

/// The type of an attribute's numbers, and whether they are normalised.
pub(crate) fn component(component: Component) -> (u32, bool) {
    match component {
        Component::Uint8 => (gl::UNSIGNED_BYTE, false),
        Component::Sint8 => (gl::BYTE, false),
        Component::Unorm8 => (gl::UNSIGNED_BYTE, true),
        Component::Snorm8 => (gl::BYTE, true),
        Component::Uint16 => (gl::UNSIGNED_SHORT, false),
        Component::Sint16 => (gl::SHORT, false),
        Component::Unorm16 => (gl::UNSIGNED_SHORT, true),
        Component::Snorm16 => (gl::SHORT, true),
        Component::Float16 => (gl::HALF_FLOAT, false),
        Component::Float32 => (gl::FLOAT, false),
        Component::Uint32 => (gl::UNSIGNED_INT, false),
        Component::Sint32 => (gl::INT, false),
        _ => unreachable!("the core has this crate's version"),
    }
}
