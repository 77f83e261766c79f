//! The forms that a lowered integer takes, and the ways from one to another.

use super::fact::{Fact, LIMIT};
use crate::glsl::tree::{Expr, Math, Op, Rewriter, Scalar, Type};

pub(super) const LIBRARY: &str = include_str!("integers.glsl");
/// A wide scalar: bits 0 to 15 in `x` and bits 16 to 31 in `y`.
pub(super) const HALVES: Type = Type::vec(2);
/// Makes a wide vector, which is a square matrix with the halves of one component at the top of each column.
const GATHER: &str = "tc_components";

#[derive(Clone)]
pub(super) enum Form {
    /// A small integer in an `int`, or anything that is not an integer.
    Plain(Expr),
    /// A small integer in a float, on its way from one helper to the next.
    Whole(Expr),
    Wide(Expr),
}

/// How a variable of this WGSL type is declared.
pub(super) fn stored_type(ty: &Type, wide: bool) -> Type {
    match *ty {
        Type::Array(ref element, length) => Type::array(stored_type(element, wide), length),
        _ if !ty.is_integer() => ty.clone(),
        Type::Vector(_, 1) if wide => HALVES,
        Type::Vector(_, components) if wide => Type::Matrix { columns: components, rows: components },
        _ => ty.with_scalar(Scalar::Int),
    }
}

/// Calls one of the library's functions that exist for one size only.
pub(super) fn call(cx: &mut Rewriter, name: &str, args: Vec<Expr>, ty: Type) -> Expr {
    cx.helpers.define_generic(LIBRARY, name, 1);
    Expr::named(name, args, ty)
}

pub(super) fn halves(low: Expr, high: Expr) -> Expr {
    Expr::construct(HALVES, vec![low, high])
}

/// The components of a vector, each of which may be used once.
pub(super) fn scatter(cx: &mut Rewriter, vector: Expr) -> Vec<Expr> {
    let count = vector.ty.components();
    if count == 1 {
        return vec![vector];
    }
    if vector.op == Op::Construct && vector.args.len() == usize::from(count) {
        return vector.args;
    }
    let vector = cx.save(vector);
    (0..count).map(|component| vector.clone().component(component)).collect()
}

/// A wide scalar or vector, from the halves of each component.
pub(super) fn gather(cx: &mut Rewriter, mut components: Vec<Expr>) -> Expr {
    let count = components.len();
    if count == 1 {
        return components.remove(0);
    }
    let names = &["x", "y", "z", "w"][..count];
    let parameters: Vec<String> = names.iter().map(|name| format!("vec2 {name}")).collect();
    let columns: Vec<String> = names.iter().map(|name| format!("{name}{}", ", 0.0".repeat(count - 2))).collect();
    let (parameters, columns) = (parameters.join(", "), columns.join(", "));
    let text = format!("mat{count} {GATHER}({parameters}) {{\n    return mat{count}({columns});\n}}");
    cx.call_helper(GATHER, text, components, Type::Matrix { columns: count as u8, rows: count as u8 })
}

/// One component of a wide vector. It is a place if the vector is.
pub(super) fn column(mut vector: Expr, index: Expr) -> Expr {
    match (&vector.op, index.as_number()) {
        (Op::Named(name), Some(component))
            if &**name == GATHER && (0.0..vector.args.len() as f64).contains(&component) =>
        {
            vector.args.swap_remove(component as usize)
        }
        _ => vector.index(index).swizzle(&[0, 1]),
    }
}

/// Changes the kind of a number, and writes a constant out in the new kind.
fn recast(mut expr: Expr, scalar: Scalar) -> Expr {
    let ty = expr.ty.with_scalar(scalar);
    match expr.as_number() {
        Some(number) => Expr::number(number, &ty),
        None if expr.is_constant() => {
            Expr::construct(ty, expr.args.drain(..).map(|part| recast(part, scalar)).collect())
        }
        None => expr.convert(scalar),
    }
}

impl Form {
    pub fn of_bits(bits: u32) -> Self {
        if f64::from(bits.cast_signed()).abs() <= LIMIT {
            Self::Plain(Expr::int(bits.cast_signed()))
        } else {
            Self::Wide(constant(bits))
        }
    }

    /// What reading a variable, member, element or result of WGSL type `ty` gives.
    pub fn of_stored(expr: Expr, ty: &Type) -> Self {
        if ty.is_integer() && !expr.ty.is_integer() { Self::Wide(expr) } else { Self::Plain(expr) }
    }

    /// A wide scalar or vector, from the low halves of all components and the high ones.
    pub fn zip(cx: &mut Rewriter, low: Expr, high: Expr) -> Self {
        let pairs = scatter(cx, low).into_iter().zip(scatter(cx, high));
        Self::Wide(gather(cx, pairs.map(|(low, high)| halves(low, high)).collect()))
    }

    pub fn map(self, change: impl FnOnce(Expr) -> Expr) -> Self {
        match self {
            Self::Plain(expr) => Self::Plain(change(expr)),
            Self::Whole(expr) => Self::Whole(change(expr)),
            Self::Wide(expr) => Self::Wide(change(expr)),
        }
    }
}

fn constant(bits: u32) -> Expr {
    halves(Expr::float((bits & 0xffff) as f32), Expr::float((bits >> 16) as f32))
}

/// A lowered operand.
#[derive(Clone)]
pub(super) struct Value {
    pub form: Form,
    pub fact: Fact,
    /// Whether its WGSL type is `u32`, or a vector of those.
    pub unsigned: bool,
}

impl Value {
    pub fn is_wide(&self) -> bool {
        matches!(self.form, Form::Wide(_))
    }

    /// Whether it is small and means the number that it holds, which a `u32` that has gone below zero does not.
    pub fn is_plain_number(&self) -> bool {
        !self.is_wide() && (!self.unsigned || self.fact.non_negative)
    }

    /// A small integer as an `int`; anything else as it is.
    pub fn plain(self) -> Expr {
        match self.form {
            Form::Plain(expr) | Form::Wide(expr) => expr,
            Form::Whole(expr) => recast(expr, Scalar::Int),
        }
    }

    /// A small integer as a float.
    pub fn whole(self) -> Expr {
        match self.form {
            Form::Plain(expr) => recast(expr, Scalar::Float),
            Form::Whole(expr) | Form::Wide(expr) => expr,
        }
    }

    /// The halves of a scalar.
    pub fn wide(self, cx: &mut Rewriter) -> Expr {
        if let Form::Wide(expr) = self.form {
            return expr;
        }
        let fits_half = self.fact.proven.within(0.0, 65535.0);
        let whole = self.whole();
        match whole.as_number() {
            Some(number) => constant((number as i32).cast_unsigned()),
            None if fits_half => halves(whole, Expr::float(0.0)),
            None => call(cx, "tc_widen", vec![whole], HALVES),
        }
    }

    /// The float nearest to a scalar.
    pub fn nearest_float(self, cx: &mut Rewriter) -> Expr {
        if self.is_plain_number() {
            return self.whole();
        }
        let name = if self.unsigned { "tc_unsigned" } else { "tc_signed" };
        let wide = self.wide(cx);
        call(cx, name, vec![wide], Type::FLOAT)
    }

    /// An `int` that is out of range if the index is.
    pub fn index(self, cx: &mut Rewriter) -> Expr {
        let Form::Wide(wide) = self.form else { return self.plain() };
        let number = call(cx, "tc_unsigned", vec![wide], Type::FLOAT);
        Expr::math(Math::Min, vec![number, Expr::float(LIMIT as f32)]).convert(Scalar::Int)
    }

    /// In the form of a variable that is wide, or not. Arrays and what is not an integer stay as they are.
    pub fn stored(self, cx: &mut Rewriter, wide: bool) -> Expr {
        let is_integer = match &self.form {
            Form::Plain(expr) => expr.ty.is_integer(),
            Form::Whole(_) | Form::Wide(_) => true,
        };
        if !is_integer || !wide {
            return self.narrowed(cx).plain();
        }
        if self.is_wide() {
            return self.plain();
        }
        let components = self.map_components(cx, Self::wide);
        gather(cx, components)
    }

    /// The same integer in a small form, given that it fits.
    pub fn narrowed(self, cx: &mut Rewriter) -> Self {
        if !self.is_wide() {
            return self;
        }
        let (fact, unsigned) = (self.fact, self.unsigned);
        let name = if fact.proven.low >= 0.0 { "tc_unsigned" } else { "tc_signed" };
        let components = self.map_components(cx, |component, cx| match component.whole() {
            Expr { op: Op::Construct, mut args, .. } if args.len() == 2 && args[1].as_number() == Some(0.0) => {
                args.remove(0)
            }
            wide => call(cx, name, vec![wide], Type::FLOAT),
        });
        Self { form: Form::Whole(Expr::construct(Type::vec(components.len() as u8), components)), fact, unsigned }
    }

    pub fn component_count(&self) -> usize {
        match &self.form {
            Form::Wide(Expr { ty: Type::Matrix { columns, .. }, .. }) => (*columns).into(),
            Form::Wide(_) => 1,
            Form::Plain(expr) | Form::Whole(expr) => expr.ty.components().into(),
        }
    }

    /// Each component, to be used once.
    pub fn components(self, cx: &mut Rewriter) -> Vec<Self> {
        let count = self.component_count();
        let forms: Vec<Form> = match self.form {
            Form::Plain(expr) => scatter(cx, expr).into_iter().map(Form::Plain).collect(),
            Form::Whole(expr) => scatter(cx, expr).into_iter().map(Form::Whole).collect(),
            Form::Wide(expr) if count == 1 => vec![Form::Wide(expr)],
            Form::Wide(expr) if matches!(&expr.op, Op::Named(name) if &**name == GATHER) => {
                expr.args.into_iter().map(Form::Wide).collect()
            }
            Form::Wide(expr) => {
                let vector = cx.save(expr);
                (0..count).map(|component| Form::Wide(column(vector.clone(), Expr::int(component as i32)))).collect()
            }
        };
        forms.into_iter().map(|form| Self { form, fact: self.fact, unsigned: self.unsigned }).collect()
    }

    pub fn map_components(self, cx: &mut Rewriter, convert: impl Fn(Self, &mut Rewriter) -> Expr) -> Vec<Expr> {
        self.components(cx).into_iter().map(|component| convert(component, cx)).collect()
    }

    /// `count` components, for which a scalar is evaluated once and repeated.
    pub fn spread(self, cx: &mut Rewriter, count: usize) -> Vec<Self> {
        if self.component_count() == count {
            return self.components(cx);
        }
        vec![Self { form: self.form.map(|expr| cx.save(expr)), ..self }; count]
    }
}
