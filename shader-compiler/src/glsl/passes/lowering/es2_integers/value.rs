//! The forms that a lowered integer takes, and the ways from one to another.

use super::fact::{Fact, LIMIT};
use super::widths::Width;
use crate::glsl::analysis::Range;
use crate::glsl::tree::{Binary, Expr, Math, Op, Rewriter, Scalar, Type};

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
    /// The float nearest to an integer that need not be small.
    Rounded(Expr),
    Wide(Expr),
}

/// How a variable of this WGSL type is declared.
pub(super) fn stored_type(ty: &Type, width: Width) -> Type {
    match (ty, width) {
        (Type::Array(element, length), _) => Type::array(stored_type(element, width), *length),
        _ if !ty.is_integer() => ty.clone(),
        (_, Width::Small) => ty.with_scalar(Scalar::Int),
        (_, Width::Rounded) => ty.with_scalar(Scalar::Float),
        (_, Width::Wide) if ty.components() == 1 => HALVES,
        (_, Width::Wide) => Type::Matrix { columns: ty.components(), rows: ty.components() },
    }
}

/// The float, brought into the range of the integer type `ty`.
pub(super) fn saturated(float: Value, ty: &Type) -> Expr {
    let all = Range::of_type(ty);
    let (least, most) = (all.low as f32, (all.high as f32).next_down());
    match (float.fact.proven.low >= least.into(), float.fact.proven.high <= most.into()) {
        (true, true) => float.plain(),
        (false, true) => Expr::math(Math::Max, vec![float.plain(), Expr::float(least)]),
        (_, false) => float.plain().clamp(least, most),
    }
}

/// What converting the float to the integer type `ty` gives, as a float. That is never rounded.
pub(super) fn whole_part(cx: &mut Rewriter, float: Value, ty: &Type) -> Expr {
    let is_whole = matches!(float.form, Form::Plain(Expr { op: Op::Math(Math::Floor | Math::Ceil), .. }));
    let is_non_negative = ty.scalar() == Some(Scalar::Uint) || float.fact.is_non_negative();
    let float = saturated(float, ty);
    let floor = |value| Expr::math(Math::Floor, vec![value]);
    if is_whole {
        return float;
    }
    if is_non_negative {
        return floor(float);
    }
    let float = cx.save(float);
    Expr::math(Math::Sign, vec![float.clone()]).binary(Binary::Multiply, floor(Expr::math(Math::Abs, vec![float])))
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

/// Tells later passes, which see less, that an index is from zero to `high`.
fn proven_index(cx: &mut Rewriter, index: Expr, high: f64) -> Expr {
    if index.is_constant() {
        return index;
    }
    let index = cx.temporary("index", index);
    cx.proven_indices.extend(index.as_var().map(|var| (var, 0.0..=high)));
    index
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
    pub fn of_stored(expr: Expr, ty: &Type, width: Width) -> Self {
        match width {
            Width::Rounded if ty.is_integer() => Self::Rounded(expr),
            Width::Wide if ty.is_integer() => Self::Wide(expr),
            _ => Self::Plain(expr),
        }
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
            Self::Rounded(expr) => Self::Rounded(change(expr)),
            Self::Wide(expr) => Self::Wide(change(expr)),
        }
    }
}

fn constant(bits: u32) -> Expr {
    halves(Expr::float((bits & 0xffff) as f32), Expr::float((bits >> 16) as f32))
}

/// The value of a wide scalar, if it is a constant.
pub(super) fn constant_bits(wide: &Expr) -> Option<u32> {
    let (Op::Construct, [low, high]) = (&wide.op, &wide.args[..]) else { return None };
    Some((high.as_number()? as u32) << 16 | low.as_number()? as u32)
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

    pub fn is_rounded(&self) -> bool {
        matches!(self.form, Form::Rounded(_))
    }

    /// Whether it is small and means the number that it holds, which a `u32` that has gone below zero does not.
    pub fn is_plain_number(&self) -> bool {
        !self.is_wide() && !self.is_rounded() && (!self.unsigned || self.fact.is_non_negative())
    }

    /// A small integer as an `int`; anything else as it is.
    pub fn plain(self) -> Expr {
        match self.form {
            Form::Plain(expr) | Form::Rounded(expr) | Form::Wide(expr) => expr,
            Form::Whole(expr) => recast(expr, Scalar::Int),
        }
    }

    /// A small integer as a float.
    pub fn whole(self) -> Expr {
        match self.form {
            Form::Plain(expr) => recast(expr, Scalar::Float),
            Form::Whole(expr) | Form::Rounded(expr) | Form::Wide(expr) => expr,
        }
    }

    /// The halves of a scalar.
    pub fn wide(self, cx: &mut Rewriter) -> Expr {
        if let Form::Wide(expr) = self.form {
            return expr;
        }
        assert!(!self.is_rounded(), "a rounded integer meets only operations that are safe for it");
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
        if self.is_plain_number() || self.is_rounded() {
            return self.whole();
        }
        let (name, unsigned) = (if self.unsigned { "tc_unsigned" } else { "tc_signed" }, self.unsigned);
        let wide = self.wide(cx);
        match constant_bits(&wide) {
            Some(bits) if unsigned => Expr::float(bits as f32),
            Some(bits) => Expr::float(bits.cast_signed() as f32),
            None => call(cx, name, vec![wide], Type::FLOAT),
        }
    }

    /// The float nearest to each component.
    pub fn nearest_floats(self, cx: &mut Rewriter) -> Expr {
        if self.is_plain_number() || self.is_rounded() {
            return self.whole();
        }
        let components = self.map_components(cx, Self::nearest_float);
        Expr::construct(Type::vec(components.len() as u8), components)
    }

    /// An `int` that selects the same of `count` elements as the index does.
    pub fn index(self, cx: &mut Rewriter, count: u32) -> Expr {
        let (last, is_non_negative) = (f64::from(count - 1), self.fact.is_non_negative());
        let high = if is_non_negative { self.fact.proven.high } else { f64::INFINITY };
        let magnitude = match self.form {
            Form::Plain(_) | Form::Whole(_) if !is_non_negative => return self.plain(),
            Form::Plain(index) => return proven_index(cx, index, high),
            Form::Rounded(number) if !self.unsigned && !is_non_negative => {
                return number.clamp(-1.0, last as f32).convert(Scalar::Int);
            }
            Form::Whole(number) | Form::Rounded(number) => number,
            Form::Wide(wide) => call(cx, "tc_unsigned", vec![wide], Type::FLOAT),
        };
        let clamped = match magnitude.as_number() {
            Some(number) => Expr::float(number.min(last) as f32),
            None if high <= last => magnitude,
            None => Expr::math(Math::Min, vec![magnitude, Expr::float(last as f32)]),
        };
        proven_index(cx, recast(clamped, Scalar::Int), high.min(last))
    }

    /// In the form of a variable of this width. Arrays and what is not an integer stay as they are.
    pub fn stored(self, cx: &mut Rewriter, width: Width) -> Expr {
        let is_integer = !matches!(&self.form, Form::Plain(expr) if !expr.ty.is_integer());
        match width {
            Width::Rounded if is_integer => self.nearest_floats(cx),
            Width::Wide if self.is_wide() => self.plain(),
            Width::Wide if is_integer => {
                let components = self.map_components(cx, Self::wide);
                gather(cx, components)
            }
            _ => self.narrowed(cx).plain(),
        }
    }

    /// The same integer in a small form, given that it fits.
    pub fn narrowed(self, cx: &mut Rewriter) -> Self {
        match self.form {
            Form::Plain(_) | Form::Whole(_) => return self,
            Form::Rounded(number) => return Self { form: Form::Whole(number), ..self },
            Form::Wide(_) => {}
        }
        let (fact, unsigned) = (self.fact, self.unsigned);
        let name = if fact.is_non_negative() { "tc_unsigned" } else { "tc_signed" };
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
            Form::Plain(expr) | Form::Whole(expr) | Form::Rounded(expr) => expr.ty.components().into(),
        }
    }

    /// Each component, to be used once.
    pub fn components(self, cx: &mut Rewriter) -> Vec<Self> {
        let count = self.component_count();
        let forms: Vec<Form> = match self.form {
            Form::Plain(expr) => scatter(cx, expr).into_iter().map(Form::Plain).collect(),
            Form::Whole(expr) => scatter(cx, expr).into_iter().map(Form::Whole).collect(),
            Form::Rounded(expr) => scatter(cx, expr).into_iter().map(Form::Rounded).collect(),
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
