//! A GLSL ES 100 stage, with its names resolved. GLSL has no recursion, so each variable has fixed slots, one for each
//! of its numbers.

use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Bool,
    Int,
    Float,
    Sampler,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type<'a> {
    /// With one component it is a scalar, and with none `void`.
    Vector(Kind, usize),
    Matrix(usize),
    Array(Rc<Self>, usize),
    /// Its members, and its size.
    Struct(Rc<[(&'a str, Self)]>, usize),
}

impl Type<'_> {
    pub const BOOL: Self = Self::Vector(Kind::Bool, 1);
    pub const FLOAT: Self = Self::Vector(Kind::Float, 1);

    pub fn size(&self) -> usize {
        match *self {
            Self::Vector(_, size) | Self::Struct(_, size) => size,
            Self::Matrix(edge) => edge * edge,
            Self::Array(ref element, length) => element.size() * length,
        }
    }

    pub fn kind(&self) -> Kind {
        if let Self::Vector(kind, _) = *self { kind } else { Kind::Float }
    }

    /// Adds the component that each slot is of its vector.
    pub fn components(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Vector(_, size) => out.extend(0..size as u8),
            Self::Matrix(edge) => (0..edge).for_each(|_| out.extend(0..edge as u8)),
            Self::Array(ref element, length) => (0..length).for_each(|_| element.components(out)),
            Self::Struct(ref members, _) => members.iter().for_each(|(_, member)| member.components(out)),
        }
    }
}

pub(super) type Slots = Range<usize>;

#[derive(Clone)]
pub(super) struct Expr<'a> {
    pub node: Node<'a>,
    pub args: Vec<Self>,
    pub ty: Type<'a>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Node<'a> {
    Number(f32),
    /// By its first slot. With an operand it is a temporary, which takes that value so that it can be indexed.
    Variable(usize),
    /// So many slots into its operand.
    Member(usize),
    Index,
    Swizzle(Vec<usize>),
    Construct,
    Unary(&'a str),
    Binary(&'a str),
    /// `?:`. A fourth operand is the temporary that takes the result.
    Conditional,
    Assign,
    Builtin(&'a str),
    Call(usize),
    /// Its operand is the code of this place in the author's source.
    Origin(u32),
}

pub(super) enum Stmt<'a> {
    Expr(Expr<'a>),
    If(Expr<'a>, Block<'a>, Block<'a>),
    Loop(Box<Loop<'a>>),
    Block(Block<'a>),
    Jump(Jump),
    Discard,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Jump {
    Break,
    Continue,
    /// The result has been assigned.
    Return,
}

#[derive(Default)]
pub(super) struct Block<'a> {
    pub stmts: Vec<Stmt<'a>>,
    pub declared: Vec<Slots>,
}

impl Block<'_> {
    pub fn ends_in_jump(&self) -> bool {
        matches!(self.stmts.last(), Some(Stmt::Jump(_)))
    }
}

/// A `for` loop whose counter has been declared.
pub(super) struct Loop<'a> {
    pub test: Expr<'a>,
    pub step: Expr<'a>,
    pub body: Block<'a>,
    pub facts: LoopFacts,
}

#[derive(Default)]
pub(super) struct LoopFacts {
    /// Its slot, which also tells loops apart.
    pub counter: usize,
    /// The variables from outside that it may write.
    pub written: Vec<Slots>,
    /// Its `break` and `return` statements.
    pub exits: u32,
    pub continues: u32,
    pub returns: bool,
    /// Whether the counter alone is the index of a variable, and of a uniform.
    pub indexes_variable: bool,
    pub indexes_uniform: bool,
}

pub(super) struct Function<'a> {
    pub parameters: Vec<Parameter<'a>>,
    pub result: (Slots, Type<'a>),
    pub body: Block<'a>,
    /// The globals that it may write.
    pub written: Vec<Slots>,
}

pub(super) struct Parameter<'a> {
    pub slots: Slots,
    pub ty: Type<'a>,
    pub is_written_back: bool,
}

#[derive(Default)]
pub(super) struct Shader<'a> {
    /// The last is `main`.
    pub functions: Vec<Function<'a>>,
    /// Gives the globals their values.
    pub start: Block<'a>,
    /// By slot: which component of its vector it is.
    pub components: Vec<u8>,
    pub uniforms: Vec<Slots>,
    pub inputs: Vec<Slots>,
    pub outputs: Vec<Slots>,
}
