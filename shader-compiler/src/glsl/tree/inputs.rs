//! The values that come into a stage from outside, and the limits on them that the backend is to check.

use super::{Expr, IoBinding, Op, Part, Program, Role, Scalar, Slot, Step, VarId};
use indexmap::IndexMap;
use std::ops::RangeInclusive;
use tercet_shader_types::glsl::{self, InputLimit, UniformSource};
use tercet_shader_types::{self as types, Stage};

/// The fast form is worth having only if it serves inputs of this size.
pub(crate) const TYPICAL_INPUT: f64 = 4096.0;
/// An integer that is within this once it is rounded to a float has not been changed.
pub(crate) const LARGEST_LIMIT: f64 = glsl::SMALL_INTEGER_LIMIT as f64 - 1.0;

/// The code may take each of these inputs to lie in its range.
pub(crate) type Limits = IndexMap<Input, RangeInclusive<f64>>;

/// Adds a limit, or tightens the one that the input has.
pub(crate) fn narrow(limits: &mut Limits, input: &Input, range: RangeInclusive<f64>) {
    let known = limits.entry(input.clone()).or_insert(range.clone());
    *known = known.start().max(*range.start())..=known.end().min(*range.end());
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// What one read can give, under any of its run-time indices.
    Uniform {
        source: UniformSource,
        offset: u32,
        steps: Vec<Step>,
        scalar: Scalar,
        components: u8,
    },
    Attribute {
        location: u32,
        components: u8,
    },
    VertexIndex,
    InstanceIndex,
    /// It can have no limit, as the backend does not see it.
    Varying,
}

impl Input {
    /// The input that `expr` reads whole, if it is a uniform.
    pub fn of_uniform(expr: &Expr) -> Option<Self> {
        let Op::Uniform(read) = &expr.op else { return None };
        let (source, offset, scalar, components) = (read.source, read.offset, read.stored, expr.ty.components());
        (read.part == Part::Value).then(|| Self::Uniform {
            source,
            offset,
            steps: read.steps.clone(),
            scalar,
            components,
        })
    }

    /// Whether a limit on it concerns one number, and not also its neighbours in a vector or an array.
    pub fn is_scalar(&self) -> bool {
        match self {
            Self::Uniform { steps, components, .. } => steps.is_empty() && *components == 1,
            Self::Attribute { components, .. } => *components == 1,
            Self::VertexIndex | Self::InstanceIndex | Self::Varying => true,
        }
    }

    pub fn is_integer_uniform(&self) -> bool {
        matches!(self, Self::Uniform { scalar: Scalar::Int | Scalar::Uint, .. })
    }

    fn stored(&self) -> glsl::Input {
        match *self {
            Self::Uniform { source, offset, ref steps, scalar, components } => {
                let words = Step { stride: 4, count: components.into() };
                let offsets = Step::offsets(offset, steps.iter().chain([&words]));
                let scalar = match scalar {
                    Scalar::Float => types::Scalar::F32,
                    Scalar::Int => types::Scalar::I32,
                    Scalar::Uint | Scalar::Bool => types::Scalar::U32,
                };
                glsl::Input::Uniform { source, scalar, offsets }
            }
            Self::Attribute { location, components } => {
                glsl::Input::Attribute { location, components: components.into() }
            }
            Self::VertexIndex => glsl::Input::VertexIndex,
            Self::InstanceIndex => glsl::Input::InstanceIndex,
            Self::Varying => unreachable!("no pass limits a varying"),
        }
    }
}

impl Program {
    /// The input that `var` holds whole.
    pub fn input(&self, var: VarId) -> Option<Input> {
        let Role::Input(IoBinding { slot, part: Part::Value, .. }) = self[var].role else { return None };
        match slot {
            Slot::Location(location) if self.stage == Stage::Vertex => {
                Some(Input::Attribute { location, components: self[var].ty.components() })
            }
            Slot::Location(_) => Some(Input::Varying),
            Slot::VertexIndex => Some(Input::VertexIndex),
            Slot::InstanceIndex => Some(Input::InstanceIndex),
            Slot::Position { .. } | Slot::FrontFacing | Slot::FragDepth => None,
        }
    }

    /// Lists the limits in the interface. Later passes no longer count on them.
    pub fn publish_limits(&mut self) {
        for (input, range) in std::mem::take(&mut self.limits) {
            self.interface.limits.push(InputLimit { input: input.stored(), low: *range.start(), high: *range.end() });
        }
    }
}
