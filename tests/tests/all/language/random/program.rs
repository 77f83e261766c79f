//! The shape of a random program. Operators and built-ins go by their WGSL spelling.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Bool,
    I32,
    U32,
    F32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// A scalar if it has one component, else a vector.
    Components(Kind, usize),
    Array(Box<Type>, usize),
    /// Its index in [`Program::structs`], and its members.
    Struct(usize, Vec<Type>),
}

impl Type {
    pub const BOOL: Self = Self::Components(Kind::Bool, 1);
    pub const U32: Self = Self::Components(Kind::U32, 1);
    pub const PIXEL: Self = Self::Components(Kind::U32, 2);

    /// Of a scalar or a vector.
    pub fn kind(&self) -> Option<Kind> {
        if let Self::Components(kind, _) = *self { Some(kind) } else { None }
    }

    pub fn components(&self) -> usize {
        if let Self::Components(_, components) = *self { components } else { 1 }
    }

    /// Its components, elements or members.
    pub fn parts(&self) -> Vec<Self> {
        match self {
            Self::Components(_, 1) => Vec::new(),
            &Self::Components(kind, components) => vec![Self::Components(kind, 1); components],
            Self::Array(element, length) => vec![Self::clone(element); *length],
            Self::Struct(_, members) => members.clone(),
        }
    }
}

/// An `f64` holds any scalar exactly, and the type of its expression says which kind it is.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Parts(Vec<Value>),
}

impl Value {
    pub fn zero(ty: &Type) -> Self {
        let parts: Vec<Self> = ty.parts().iter().map(Self::zero).collect();
        if parts.is_empty() { Self::Number(0.0) } else { Self::Parts(parts) }
    }

    pub fn of_components(components: Vec<f64>) -> Self {
        if let [only] = components[..] {
            Self::Number(only)
        } else {
            Self::Parts(components.into_iter().map(Self::Number).collect())
        }
    }

    pub fn numbers(&self) -> Vec<f64> {
        match self {
            Self::Number(number) => vec![*number],
            Self::Parts(parts) => parts.iter().flat_map(Self::numbers).collect(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Unique in the program.
    pub id: usize,
    pub ty: Type,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// A `let`, a parameter, a counter or an input.
    Read,
    Local,
    Private,
    /// A parameter that points to a caller's local.
    Pointer,
}

/// The variable that holds the uniforms of modest size. Its type is the first struct.
pub const UNIFORMS: usize = 0;
/// The variable that holds the pixel's column and row.
pub const PIXEL: usize = 1;

#[derive(Clone, Debug)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub enum Op {
    Number(f64),
    Var(Variable),
    /// A component of the uniform that uses all 32 bits, complemented the way a hash would take it in.
    Seed(usize),
    /// Without operands, zero.
    Construct,
    Member(usize),
    Index,
    Swizzle(Vec<usize>),
    Unary(&'static str),
    Binary(&'static str),
    Builtin(&'static str),
    Convert,
    /// Converts a float to an integer after multiplying it by two to this power.
    Scaled(i32),
    Bitcast,
    Call(usize),
    Address,
}

impl Op {
    pub fn of<const N: usize>(self, args: [Expr; N], ty: &Type) -> Expr {
        Expr { op: self, args: args.into(), ty: ty.clone() }
    }
}

impl Expr {
    /// `number` in every component.
    pub fn number(number: f64, ty: &Type) -> Self {
        let scalar = Op::Number(number).of([], ty.parts().first().unwrap_or(ty));
        if ty.components() > 1 { Op::Construct.of([scalar], ty) } else { scalar }
    }

    pub fn read(variable: &Variable) -> Self {
        Op::Var(variable.clone()).of([], &variable.ty)
    }

    /// An operator or a built-in on this and on constants, whose result has the same type.
    pub fn then(self, op: Op, constants: &[f64]) -> Self {
        let ty = self.ty.clone();
        let constants = constants.iter().map(|&number| Self::number(number, &ty));
        Self { op, args: std::iter::once(self).chain(constants).collect(), ty }
    }
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub enum Stmt {
    Declare(Variable, Option<Expr>),
    /// The operator is empty for a plain assignment.
    Assign(Expr, &'static str, Expr),
    /// Mixes a `u32` into the checksum that the pixel shows.
    Observe(Expr),
    If(Expr, Block, Block),
    /// The case without labels is the default.
    Switch(Expr, Vec<(Vec<u32>, Block)>),
    Loop(Box<Loop>),
    Break,
    Continue,
    Return(Expr),
}

/// Counts between a constant and a bounded expression, so that it ends whatever its body does.
#[derive(Clone, Debug)]
pub struct Loop {
    pub form: LoopForm,
    pub counter: Variable,
    pub start: Expr,
    /// Holds while the loop goes on.
    pub test: Expr,
    /// `+` or `-`, and by how much.
    pub step: (&'static str, Expr),
    pub body: Block,
    /// Only for [`LoopForm::Continuing`].
    pub continuing: Block,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoopForm {
    For,
    /// Steps at the top of its body.
    While,
    /// Steps and tests in its `continuing` block.
    Continuing,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub parameters: Vec<Variable>,
    pub result: Type,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub structs: Vec<Type>,
    pub globals: Vec<Variable>,
    /// Callees first. The last takes nothing, and what it returns is observed last.
    pub functions: Vec<Function>,
    pub variable_count: usize,
    pub uniforms: Value,
    pub seeds: [u32; 4],
    /// Whether it runs in the vertex stage, and hands its checksum on in a varying.
    pub in_vertex_stage: bool,
}

impl Program {
    /// The words of each uniform binding. Every member is made of `vec4`s, so there is no padding.
    pub fn uniform_words(&self) -> [Vec<u32>; 2] {
        fn words(value: &Value, ty: &Type) -> Vec<u32> {
            match *value {
                Value::Number(number) if ty.kind() == Some(Kind::F32) => vec![(number as f32).to_bits()],
                Value::Number(number) => vec![number as i64 as u32],
                Value::Parts(ref parts) => {
                    parts.iter().zip(ty.parts()).flat_map(|(part, ty)| words(part, &ty)).collect()
                }
            }
        }
        [words(&self.uniforms, &self.structs[0]), self.seeds.to_vec()]
    }
}
