//! The types of values.

use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
    Bool,
    Float,
    Int,
    Uint,
}

/// An index into the program's structs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StructId(pub usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    /// A scalar if it has one component, else a vector.
    Vector(Scalar, u8),
    Matrix {
        columns: u8,
        rows: u8,
    },
    Array(Rc<Type>, u32),
    Struct(StructId),
    /// The type of a sampler uniform, which can only be passed on.
    Opaque,
}

#[derive(Clone, Debug)]
pub(crate) struct Struct {
    pub name: String,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: String,
    pub ty: Type,
}

impl Type {
    pub const BOOL: Self = Self::Vector(Scalar::Bool, 1);
    pub const FLOAT: Self = Self::Vector(Scalar::Float, 1);
    pub const INT: Self = Self::Vector(Scalar::Int, 1);
    pub const UINT: Self = Self::Vector(Scalar::Uint, 1);

    pub const fn vec(components: u8) -> Self {
        Self::Vector(Scalar::Float, components)
    }

    pub fn array(element: Self, length: u32) -> Self {
        Self::Array(Rc::new(element), length)
    }

    /// The kind of number in a scalar or vector.
    pub fn scalar(&self) -> Option<Scalar> {
        match *self {
            Self::Vector(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    /// The size of a vector; 1 for all else.
    pub fn components(&self) -> u8 {
        match *self {
            Self::Vector(_, components) => components,
            _ => 1,
        }
    }

    /// Whether it is a scalar or vector of `Int` or `Uint`.
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Vector(Scalar::Int | Scalar::Uint, _))
    }

    pub fn is_bool(&self) -> bool {
        self.scalar() == Some(Scalar::Bool)
    }

    /// As many components, of another kind.
    pub fn with_scalar(&self, scalar: Scalar) -> Self {
        Self::Vector(scalar, self.components())
    }

    /// Another number of components, of the same kind.
    pub fn with_components(&self, components: u8) -> Self {
        Self::Vector(self.scalar().unwrap_or(Scalar::Float), components)
    }

    /// What is left when all levels of array are taken off.
    pub fn innermost(&self) -> &Self {
        if let Self::Array(element, _) = self { element.innermost() } else { self }
    }

    /// What indexing gives, and how many of them there are.
    pub fn elements(&self) -> Option<(Self, u32)> {
        match self {
            Self::Vector(_, 1) | Self::Struct(_) | Self::Opaque => None,
            &Self::Vector(scalar, components) => Some((Self::Vector(scalar, 1), components.into())),
            &Self::Matrix { columns, rows } => Some((Self::vec(rows), columns.into())),
            Self::Array(element, length) => Some((Self::clone(element), *length)),
        }
    }

    /// GLSL's name for a scalar, vector or matrix type; empty for the others, which the printer names.
    pub fn glsl(&self) -> String {
        match *self {
            Self::Vector(scalar, components) => {
                let (name, prefix) = match scalar {
                    Scalar::Bool => ("bool", "b"),
                    Scalar::Float => ("float", ""),
                    Scalar::Int => ("int", "i"),
                    Scalar::Uint => ("uint", "u"),
                };
                if components == 1 { name.to_owned() } else { format!("{prefix}vec{components}") }
            }
            Self::Matrix { columns, rows } if columns == rows => format!("mat{columns}"),
            Self::Matrix { columns, rows } => format!("mat{columns}x{rows}"),
            Self::Array(..) | Self::Struct(_) | Self::Opaque => String::new(),
        }
    }
}
