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
    /// A scalar if it has one lane, else a vector.
    Lanes(Scalar, u8),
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
    pub const BOOL: Self = Self::Lanes(Scalar::Bool, 1);
    pub const FLOAT: Self = Self::Lanes(Scalar::Float, 1);
    pub const INT: Self = Self::Lanes(Scalar::Int, 1);
    pub const UINT: Self = Self::Lanes(Scalar::Uint, 1);

    pub const fn vec(lanes: u8) -> Self {
        Self::Lanes(Scalar::Float, lanes)
    }

    pub fn array(element: Self, length: u32) -> Self {
        Self::Array(Rc::new(element), length)
    }

    /// The kind of number in a scalar or vector.
    pub fn scalar(&self) -> Option<Scalar> {
        match *self {
            Self::Lanes(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    /// The size of a vector; 1 for all else.
    pub fn lanes(&self) -> u8 {
        match *self {
            Self::Lanes(_, lanes) => lanes,
            _ => 1,
        }
    }

    /// Whether it is a scalar or vector of `Int` or `Uint`.
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Lanes(Scalar::Int | Scalar::Uint, _))
    }

    /// As many lanes, of another kind.
    pub fn with_scalar(&self, scalar: Scalar) -> Self {
        Self::Lanes(scalar, self.lanes())
    }

    /// Another number of lanes, of the same kind.
    pub fn with_lanes(&self, lanes: u8) -> Self {
        Self::Lanes(self.scalar().unwrap_or(Scalar::Float), lanes)
    }

    /// What is left when all levels of array are taken off.
    pub fn innermost(&self) -> &Self {
        if let Self::Array(element, _) = self { element.innermost() } else { self }
    }

    /// What indexing gives, and how many of them there are.
    pub fn elements(&self) -> Option<(Self, u32)> {
        match self {
            Self::Lanes(_, 1) | Self::Struct(_) | Self::Opaque => None,
            &Self::Lanes(scalar, lanes) => Some((Self::Lanes(scalar, 1), lanes.into())),
            &Self::Matrix { columns, rows } => Some((Self::vec(rows), columns.into())),
            Self::Array(element, length) => Some((Self::clone(element), *length)),
        }
    }

    /// GLSL's name for a scalar, vector or matrix type; empty for the others, which the printer names.
    pub fn glsl(&self) -> String {
        match *self {
            Self::Lanes(scalar, lanes) => {
                let (name, prefix) = match scalar {
                    Scalar::Bool => ("bool", "b"),
                    Scalar::Float => ("float", ""),
                    Scalar::Int => ("int", "i"),
                    Scalar::Uint => ("uint", "u"),
                };
                if lanes == 1 { name.to_owned() } else { format!("{prefix}vec{lanes}") }
            }
            Self::Matrix { columns, rows } if columns == rows => format!("mat{columns}"),
            Self::Matrix { columns, rows } => format!("mat{columns}x{rows}"),
            Self::Array(..) | Self::Struct(_) | Self::Opaque => String::new(),
        }
    }
}
