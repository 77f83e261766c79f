//! Expressions. All have one shape, an operation with operands, so that a pass names only the cases it cares about.

use super::{Binary, FunctionId, Math, Scalar, Span, TextureOp, Type, Unary, VarId};
use std::rc::Rc;
use tercet_shader_types::glsl::UniformSource;

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
    pub span: Span,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.op == other.op && self.ty == other.ty && self.args == other.args
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Op {
    Literal(Literal),
    /// The zero of an array, struct or matrix. [`Expr::zero`] writes scalars and vectors out.
    Zero,
    Var(VarId),
    /// A vector from one scalar or from scalars and vectors of its own kind, a matrix from columns, an array from
    /// elements, or a struct from members.
    Construct,
    Member(usize),
    /// `[base, index]`, of an array or matrix, or of a vector when the index is not a literal.
    Index,
    /// Only the first entries are used, one for each component of the result. `v.x` is a swizzle too.
    Swizzle([u8; 4]),
    Unary(Unary),
    /// Component-wise, but for matrix products. In arithmetic one operand may be a scalar beside a vector. `&` and `|`
    /// take integers or booleans.
    Binary(Binary),
    /// `[condition, if_true, if_false]`; the condition is a scalar, or a vector of the result's size.
    Select,
    /// To the expression's type, component-wise.
    Convert,
    Bitcast,
    Math(Math),
    All,
    Any,
    Derivative(naga::DerivativeAxis),
    /// A function that writes nothing outside itself and never discards. Others are called by a statement.
    Call(FunctionId),
    /// A scalar or vector from a uniform; the operands are one index for each step.
    Uniform(Rc<UniformRead>),
    /// See [`super::TextureOperands`] for the operands.
    Texture(Rc<TextureOp>),
    /// A call of one of GLSL's own functions, or of a helper.
    Named(Rc<str>),
    /// A name that GLSL or a helper declares, such as a sampler uniform.
    Symbol(Rc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Literal {
    Bool(bool),
    Float(f32),
    Int(i32),
    Uint(u32),
}

pub(crate) fn is_shift(op: Binary) -> bool {
    matches!(op, Binary::ShiftLeft | Binary::ShiftRight)
}

/// Shifts included.
pub(crate) fn is_bitwise(op: Binary) -> bool {
    is_shift(op) || matches!(op, Binary::And | Binary::InclusiveOr | Binary::ExclusiveOr)
}

pub(crate) fn is_comparison(op: Binary) -> bool {
    opposite(op).is_some()
}

/// The comparison that holds where this one does not, unless an operand is NaN.
pub(crate) fn opposite(op: Binary) -> Option<Binary> {
    match op {
        Binary::Equal => Some(Binary::NotEqual),
        Binary::NotEqual => Some(Binary::Equal),
        Binary::Less => Some(Binary::GreaterEqual),
        Binary::LessEqual => Some(Binary::Greater),
        Binary::Greater => Some(Binary::LessEqual),
        Binary::GreaterEqual => Some(Binary::Less),
        _ => None,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UniformRead {
    pub source: UniformSource,
    /// The uniform variable's name.
    pub block: Rc<str>,
    /// The uniform's size in bytes.
    pub block_size: u32,
    /// The author's way to the value, such as `scene.lights[].color`.
    pub path: String,
    /// In bytes, with every run-time index at zero.
    pub offset: u32,
    pub steps: Vec<Step>,
    /// What the bytes hold, whatever type the expression has by now.
    pub stored: Scalar,
    pub part: Part,
}

/// One run-time index on the way to a uniform's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Step {
    pub stride: u32,
    pub count: u32,
}

impl Step {
    /// Where `start` moves to under each combination of indices. The last changes fastest.
    pub fn offsets<'s>(start: u32, steps: impl IntoIterator<Item = &'s Self>) -> Vec<u32> {
        steps.into_iter().fold(vec![start], |offsets, step| {
            let elements = |offset: u32| (0..step.count).map(move |index| offset + index * step.stride);
            offsets.into_iter().flat_map(elements).collect()
        })
    }
}

/// How much of each 32-bit number GLSL 100 receives in one float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Part {
    Value,
    LowHalves,
    HighHalves,
}

impl Part {
    /// Ends the name of what holds this part.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Value => "",
            Self::LowHalves => "_low",
            Self::HighHalves => "_high",
        }
    }
}

impl Expr {
    /// Takes the span of its first operand that has one.
    pub fn new(op: Op, args: Vec<Self>, ty: Type) -> Self {
        let span = args.iter().map(|arg| arg.span).find(Span::is_defined).unwrap_or_default();
        Self { op, args, ty, span }
    }

    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn literal(value: Literal) -> Self {
        let ty = match value {
            Literal::Bool(_) => Type::BOOL,
            Literal::Float(_) => Type::FLOAT,
            Literal::Int(_) => Type::INT,
            Literal::Uint(_) => Type::UINT,
        };
        Self::new(Op::Literal(value), Vec::new(), ty)
    }

    pub fn bool(value: bool) -> Self {
        Self::literal(Literal::Bool(value))
    }

    pub fn float(value: f32) -> Self {
        Self::literal(Literal::Float(value))
    }

    pub fn int(value: i32) -> Self {
        Self::literal(Literal::Int(value))
    }

    pub fn uint(value: u32) -> Self {
        Self::literal(Literal::Uint(value))
    }

    /// `value` in every component of a scalar or vector type.
    pub fn number(value: f64, ty: &Type) -> Self {
        let scalar = match ty.scalar() {
            Some(Scalar::Bool) => Self::bool(value != 0.0),
            Some(Scalar::Int) => Self::int(value as i32),
            Some(Scalar::Uint) => Self::uint(value as u32),
            Some(Scalar::Float) | None => Self::float(value as f32),
        };
        scalar.splat(ty.components())
    }

    pub fn zero(ty: &Type) -> Self {
        if ty.scalar().is_some() { Self::number(0.0, ty) } else { Self::new(Op::Zero, Vec::new(), ty.clone()) }
    }

    pub fn construct(ty: Type, mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 && parts[0].ty == ty { parts.remove(0) } else { Self::new(Op::Construct, parts, ty) }
    }

    pub fn named(name: &str, args: Vec<Self>, ty: Type) -> Self {
        Self::new(Op::Named(name.into()), args, ty)
    }

    pub fn symbol(name: &str, ty: Type) -> Self {
        Self::new(Op::Symbol(name.into()), Vec::new(), ty)
    }

    /// A built-in whose result has the type of its first operand.
    pub fn math(function: Math, args: Vec<Self>) -> Self {
        let ty = args[0].ty.clone();
        Self::new(Op::Math(function), args, ty)
    }

    /// Keeps each float between two constants.
    pub fn clamp(self, low: f32, high: f32) -> Self {
        Self::math(Math::Clamp, vec![self, Self::float(low), Self::float(high)])
    }

    pub fn select(condition: Self, if_true: Self, if_false: Self) -> Self {
        let ty = if_true.ty.clone();
        Self::new(Op::Select, vec![condition, if_true, if_false], ty)
    }

    /// Repeats a scalar; leaves a vector as it is.
    pub fn splat(self, components: u8) -> Self {
        if self.ty.components() == 1 { Self::construct(self.ty.with_components(components), vec![self]) } else { self }
    }

    pub fn convert(self, scalar: Scalar) -> Self {
        let ty = self.ty.with_scalar(scalar);
        if ty == self.ty { self } else { Self::new(Op::Convert, vec![self], ty) }
    }

    /// Any operator but a product of a matrix with a vector or a matrix of another shape.
    pub fn binary(self, op: Binary, right: Self) -> Self {
        let widest = if self.ty.components() < right.ty.components() {
            self.ty.with_components(right.ty.components())
        } else {
            self.ty.clone()
        };
        let ty = if is_comparison(op) { widest.with_scalar(Scalar::Bool) } else { widest };
        Self::new(Op::Binary(op), vec![self, right], ty)
    }

    pub fn unary(self, op: Unary) -> Self {
        let ty = self.ty.clone();
        Self::new(Op::Unary(op), vec![self], ty)
    }

    /// The opposite of a condition, without piling up `!`.
    pub fn negated(mut self) -> Self {
        // With a NaN, `a < b` and `a >= b` are both false.
        let is_exact = |op: &Binary| matches!(op, Binary::Equal | Binary::NotEqual) || self.args[0].ty.is_integer();
        match self.op {
            Op::Unary(Unary::LogicalNot) => self.args.remove(0),
            Op::Literal(Literal::Bool(value)) => Self::bool(!value),
            Op::Binary(op) if let Some(op) = opposite(op).filter(is_exact) => Self { op: Op::Binary(op), ..self },
            _ => self.unary(Unary::LogicalNot),
        }
    }

    /// Picks components of a vector. A scalar is repeated.
    pub fn swizzle(mut self, components: &[u8]) -> Self {
        let count = components.len() as u8;
        if self.ty.components() == 1 {
            return self.splat(count);
        }
        if components.iter().copied().eq(0..self.ty.components()) {
            return self;
        }
        match self.op {
            Op::Swizzle(inner) => {
                let picked: Vec<u8> = components.iter().map(|&component| inner[usize::from(component)]).collect();
                self.args.remove(0).swizzle(&picked)
            }
            Op::Construct if self.args.len() == 1 && self.args[0].ty.components() == 1 => {
                self.args.remove(0).splat(count)
            }
            Op::Construct if count == 1 && self.args.len() == usize::from(self.ty.components()) => {
                self.args.swap_remove(components[0].into())
            }
            _ => {
                let mut pattern = [0; 4];
                pattern[..components.len()].copy_from_slice(components);
                let ty = self.ty.with_components(count);
                Self::new(Op::Swizzle(pattern), vec![self], ty)
            }
        }
    }

    pub fn component(self, component: u8) -> Self {
        self.swizzle(&[component])
    }

    /// An element of an array, a column of a matrix or a component of a vector.
    pub fn index(self, index: Self) -> Self {
        match (self.ty.elements(), index.as_number()) {
            (None, _) => self,
            (Some((_, count)), Some(component)) if self.ty.components() > 1 => {
                self.component((component as u32).min(count - 1) as u8)
            }
            (Some((element, _)), _) => Self::new(Op::Index, vec![self, index], element),
        }
    }

    /// The value of a numeric literal, or of a vector that repeats one.
    pub fn as_number(&self) -> Option<f64> {
        match (&self.op, self.args.as_slice()) {
            (&Op::Literal(Literal::Float(value)), _) => Some(value.into()),
            (&Op::Literal(Literal::Int(value)), _) => Some(value.into()),
            (&Op::Literal(Literal::Uint(value)), _) => Some(value.into()),
            (Op::Construct, [first, rest @ ..]) if self.ty.components() > 1 => {
                first.as_number().filter(|&value| rest.iter().all(|part| part.as_number() == Some(value)))
            }
            _ => None,
        }
    }

    pub fn as_var(&self) -> Option<VarId> {
        if let Op::Var(var) = self.op { Some(var) } else { None }
    }

    /// Whether it picks a part of its first operand.
    pub fn is_access(&self) -> bool {
        matches!(self.op, Op::Member(_) | Op::Index | Op::Swizzle(_))
    }

    /// Whether it can be assigned to.
    pub fn is_place(&self) -> bool {
        if self.is_access() { self.args[0].is_place() } else { matches!(self.op, Op::Var(_) | Op::Symbol(_)) }
    }

    /// The variable that a place is part of.
    pub fn root(&self) -> Option<VarId> {
        if self.is_access() { self.args[0].root() } else { self.as_var() }
    }

    /// Whether repeating it costs nothing.
    pub fn is_trivial(&self) -> bool {
        match self.op {
            Op::Literal(_) | Op::Var(_) | Op::Symbol(_) | Op::Zero => true,
            Op::Index => self.args[0].is_trivial() && self.args[1].as_number().is_some(),
            Op::Member(_) | Op::Swizzle(_) => self.args[0].is_trivial(),
            Op::Uniform(_) => self.args.is_empty(),
            Op::Construct if self.ty.components() > 1 => self.args.iter().all(|part| matches!(part.op, Op::Literal(_))),
            _ => false,
        }
    }

    /// Whether it is made of literals alone.
    pub fn is_constant(&self) -> bool {
        self.is_constant_given(&|_| false)
    }

    /// Whether it is made of literals, and of variables that pass the test.
    pub fn is_constant_given(&self, is_constant: &impl Fn(VarId) -> bool) -> bool {
        match self.op {
            Op::Literal(_) | Op::Zero | Op::Construct => self.args.iter().all(|arg| arg.is_constant_given(is_constant)),
            _ => self.as_var().is_some_and(is_constant),
        }
    }

    pub fn is_indexed_uniform(&self) -> bool {
        matches!(self.op, Op::Uniform(_)) && !self.args.is_empty()
    }

    pub fn short_circuits(&self) -> bool {
        matches!(self.op, Op::Binary(Binary::LogicalAnd | Binary::LogicalOr))
    }

    /// Whether this operation needs its neighbouring pixels to run it too.
    pub fn takes_derivatives(&self) -> bool {
        match &self.op {
            Op::Texture(texture) => texture.uses_derivatives(),
            op => matches!(op, Op::Derivative(_)),
        }
    }

    /// Visits this expression, then its operands.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }

    /// Visits the operands, then this expression.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        self.args.iter_mut().for_each(|arg| arg.walk_mut(visit));
        visit(self);
    }

    /// Visits each mention of a variable.
    pub fn each_var(&self, visit: &mut impl FnMut(VarId)) {
        self.walk(&mut |part| {
            if let Op::Var(var) = part.op {
                visit(var);
            }
        });
    }

    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.contains(test))
    }

    pub fn depth(&self) -> usize {
        1 + self.args.iter().map(Self::depth).max().unwrap_or(0)
    }

    /// Moves the expression out, leaving a placeholder.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::bool(false))
    }

    /// The operands, when their number is known.
    pub fn operands<const N: usize>(mut self) -> [Self; N] {
        std::array::from_fn(|index| self.args[index].take())
    }
}
