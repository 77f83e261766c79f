//! The types of the generated constants.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    F32,
    I32,
    U32,
    Bool,
}

#[derive(Clone, PartialEq)]
pub enum Type {
    /// With one component, a scalar.
    Vector(usize, Scalar),
    /// Columns and rows.
    Matrix(usize, usize),
    Array(Box<Type>, usize),
    Pair,
    Nest,
}

impl Scalar {
    pub const ALL: [Self; 4] = [Self::F32, Self::I32, Self::U32, Self::Bool];
}

impl Type {
    pub const STRUCTS: [Self; 2] = [Self::Pair, Self::Nest];

    /// What selects each member, element, column or component, and its type.
    pub fn parts(&self) -> Vec<(String, Self)> {
        let indexed = |count, ty: Self| (0..count).map(|index| (format!("[{index}]"), ty.clone())).collect();
        let members = |types: &[Self]| (0..).zip(types).map(|(at, ty)| (format!(".m{at}"), ty.clone())).collect();
        match *self {
            Self::Vector(1, _) => Vec::new(),
            Self::Vector(size, scalar) => indexed(size, Self::Vector(1, scalar)),
            Self::Matrix(columns, rows) => indexed(columns, Self::Vector(rows, Scalar::F32)),
            Self::Array(ref element, length) => indexed(length, Self::clone(element)),
            Self::Pair => {
                members(&[Self::Vector(2, Scalar::F32), Self::Vector(1, Scalar::I32), Self::Vector(3, Scalar::Bool)])
            }
            Self::Nest => {
                let list = Self::Array(Self::Vector(2, Scalar::U32).into(), 2);
                members(&[Self::Matrix(2, 3), list, Self::Pair, Self::Vector(3, Scalar::F32)])
            }
        }
    }

    /// Of a struct.
    pub fn declaration(&self) -> String {
        let members: Vec<_> = self.parts().iter().map(|(name, ty)| format!("{}: {ty}", &name[1..])).collect();
        format!("struct {self} {{ {} }}\n", members.join(", "))
    }

    /// WGSL that tells whether two values agree. The margin covers the built-ins that are not exact.
    pub fn same(&self, a: &str, b: &str) -> String {
        match self {
            Self::Vector(_, Scalar::F32) => format!("all(abs({a} - {b}) <= 0.002 * (1 + abs({b})))"),
            Self::Vector(..) => format!("all({a} == {b})"),
            _ => {
                let same = |(part, ty): (String, Self)| ty.same(&format!("{a}{part}"), &format!("{b}{part}"));
                self.parts().into_iter().map(same).collect::<Vec<_>>().join(" & ")
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vector(1, scalar) => f.write_str(["f32", "i32", "u32", "bool"][*scalar as usize]),
            Self::Vector(size, scalar) => write!(f, "vec{size}<{}>", Self::Vector(1, *scalar)),
            Self::Matrix(columns, rows) => write!(f, "mat{columns}x{rows}f"),
            Self::Array(element, length) => write!(f, "array<{element}, {length}>"),
            Self::Pair => f.write_str("Pair"),
            Self::Nest => f.write_str("Nest"),
        }
    }
}
