//! What is known of a number, and how each operation changes that.

use crate::glsl::analysis::Range;
use crate::glsl::tree::{Binary, Expr, Math, Op, Scalar, Type, Unary, is_comparison};
use tercet_shader_types::glsl::SMALL_INTEGER_LIMIT;

pub(super) const LIMIT: f64 = SMALL_INTEGER_LIMIT as f64;
/// No GL device draws to a larger target.
const LARGEST_TARGET: f64 = 32768.0;
const WORDS: f64 = 4_294_967_296.0;
const WORD: Range = Range::new(-WORDS / 2.0, WORDS / 2.0 - 1.0);

/// Covers every component and element of a value. Integers of both kinds are counted as the `i32` that has their bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Fact {
    pub proven: Range,
    /// Holds any sum of some of its terms. Where an `int` is a float, a driver may add them up in any order.
    pub partial_sums: Range,
    /// It is the fragment's position, of which only the first two components have bounds.
    pub position: bool,
}

impl Fact {
    pub const ANYTHING: Self = Self::within(Range::ANY);

    pub const fn within(range: Range) -> Self {
        Self { proven: range, partial_sums: Range::new(range.low.min(0.0), range.high.max(0.0)), position: false }
    }

    pub fn is_small(self) -> bool {
        self.partial_sums.within(-LIMIT, LIMIT)
    }

    pub fn is_non_negative(self) -> bool {
        self.proven.low >= 0.0
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            proven: self.proven.union(other.proven),
            partial_sums: self.partial_sums.union(other.partial_sums),
            position: self.position && other.position,
        }
    }

    /// For an operation that has its extremes where its operands have theirs.
    pub fn combine(self, other: Self, op: fn(f64, f64) -> f64) -> Self {
        let partial_sums = self.partial_sums.combine(other.partial_sums, op);
        Self { proven: self.proven.combine(other.proven, op), partial_sums, position: false }
    }

    /// Brings the ranges into the type.
    pub fn normalized(self, ty: &Type) -> Self {
        match ty.innermost().scalar() {
            Some(Scalar::Bool) => Self::within(Range::new(0.0, 1.0)),
            Some(Scalar::Int | Scalar::Uint) if !self.proven.within(WORD.low, WORD.high) => Self::within(WORD),
            _ => self,
        }
    }

    /// The range of the same bits, counted as a `u32`.
    fn unsigned(self) -> Range {
        if self.is_non_negative() { self.proven } else { Range::new(0.0, WORDS - 1.0) }
    }

    /// For anything but a read of an input, a variable, a member or a function's result.
    pub fn of_operation(expr: &Expr, args: &[Self]) -> Self {
        let is_in_plane = |picked: [u8; 4]| picked[..expr.ty.components().into()].iter().all(|&axis| axis < 2);
        match expr.op {
            Op::Swizzle(picked) if args[0].position && is_in_plane(picked) => {
                return Self::within(Range::new(0.0, LARGEST_TARGET));
            }
            Op::Swizzle(_) | Op::Index => return Self { position: false, ..args[0] },
            _ => {}
        }
        let arg = |index: usize| if reads_unsigned(expr, index) { args[index].unsigned() } else { args[index].proven };
        let mut fact = Self::within(range(expr, &arg));
        if expr.ty.is_integer() && can_be_regrouped(expr) {
            fact.partial_sums = fact.partial_sums.union(range(expr, &|index| args[index].partial_sums));
        }
        fact.normalized(&expr.ty)
    }
}

/// Whether a driver could take the terms of its operands apart.
fn can_be_regrouped(expr: &Expr) -> bool {
    match expr.op {
        Op::Binary(op) => matches!(op, Binary::Add | Binary::Subtract | Binary::Multiply),
        Op::Unary(_) | Op::Construct | Op::Math(Math::Dot) => true,
        Op::Convert | Op::Bitcast => expr.args[0].ty.is_integer(),
        _ => false,
    }
}

/// Whether the operation would give another result if this `u32` operand were the `i32` with the same bits.
pub(super) fn reads_unsigned(expr: &Expr, index: usize) -> bool {
    let ordered = match expr.op {
        Op::Binary(Binary::ShiftRight) => index == 0,
        Op::Binary(Binary::Equal | Binary::NotEqual) => false,
        Op::Binary(op) => is_comparison(op) || matches!(op, Binary::Divide | Binary::Modulo),
        Op::Math(function) => matches!(function, Math::Min | Math::Max | Math::Clamp | Math::Abs),
        Op::Convert => expr.ty.scalar() == Some(Scalar::Float),
        _ => false,
    };
    ordered && expr.args[index].ty.scalar() == Some(Scalar::Uint)
}

/// As if integers never wrapped around.
fn range(expr: &Expr, arg: &dyn Fn(usize) -> Range) -> Range {
    let integer = expr.ty.is_integer();
    match expr.op {
        Op::Bitcast if integer && expr.args[0].ty.is_integer() => arg(0),
        Op::Unary(Unary::BitwiseNot) => Range::new(-1.0 - arg(0).high, -1.0 - arg(0).low),
        Op::Binary(Binary::Divide) if integer && arg(1).low <= 0.0 => {
            let most = arg(0).magnitude();
            Range::new(if arg(0).low >= 0.0 && arg(1).low >= 0.0 { 0.0 } else { -most }, most)
        }
        Op::Binary(op @ (Binary::And | Binary::InclusiveOr | Binary::ExclusiveOr))
            if integer && (op != Binary::And || arg(0).low < 0.0 && arg(1).low < 0.0) =>
        {
            // The result has no more bits than the larger operand.
            let both = arg(0).union(arg(1));
            let power = (both.magnitude().min(WORDS) as u64 + 1).next_power_of_two() as f64;
            Range::new(if both.low < 0.0 { -power } else { 0.0 }, power - 1.0)
        }
        Op::Binary(Binary::ShiftLeft | Binary::ShiftRight) if !arg(1).within(0.0, 31.0) => {
            Range::of_operation(expr, &|index| if index == 0 { arg(0) } else { Range::new(0.0, 31.0) })
        }
        Op::Math(Math::Dot) => {
            let terms = f64::from(expr.args[0].ty.components()) * if integer { 1.0 } else { 1.001 };
            arg(0).combine(arg(1), |a, b| a * b * terms).union(Range::new(0.0, 0.0))
        }
        Op::Math(Math::ExtractBits) if arg(2).within(0.0, 30.0) => {
            let power = arg(2).high.exp2();
            Range::new(if expr.ty.scalar() == Some(Scalar::Int) { -power } else { 0.0 }, power - 1.0)
        }
        Op::Math(Math::FirstLeadingBit | Math::FirstTrailingBit) => Range::new(-1.0, 31.0),
        Op::Math(Math::Unpack4xU8) => Range::new(0.0, 255.0),
        Op::Math(Math::Unpack4xI8) => Range::new(-128.0, 127.0),
        Op::Math(Math::Dot4U8Packed) => Range::new(0.0, 4.0 * 255.0 * 255.0),
        Op::Math(Math::Dot4I8Packed) => Range::new(-65536.0, 65536.0),
        _ if integer => Range::of_operation(expr, arg),
        _ => float_range(expr, arg),
    }
}

/// Knows the float functions that integers are often made from. Each range leaves room for a GPU's error.
fn float_range(expr: &Expr, arg: &dyn Fn(usize) -> Range) -> Range {
    const ROOM: f64 = 1.01;
    let around_zero = |most: f64| Range::new(-most * ROOM, most * ROOM);
    let from_zero = |most: f64| Range::new(0.0, most * ROOM);
    let terms = || f64::from(expr.args[0].ty.components());
    match &expr.op {
        Op::Math(Math::Sin | Math::Cos | Math::Normalize) => around_zero(1.0),
        Op::Math(Math::Asin | Math::Acos | Math::Atan | Math::Atan2) => around_zero(std::f64::consts::PI),
        Op::Math(Math::Sqrt) => from_zero(arg(0).magnitude().sqrt()),
        Op::Math(Math::Length) => from_zero(arg(0).magnitude() * terms()),
        Op::Math(Math::Distance) => from_zero((arg(0).magnitude() + arg(1).magnitude()) * terms()),
        Op::Math(Math::Log | Math::Log2) if arg(0).low > 0.0 => around_zero(150.0),
        Op::Named(name) if matches!(&**name, "tc_round" | "tc_trunc") => {
            Range::new(arg(0).low.floor(), arg(0).high.ceil())
        }
        Op::Named(name) if &**name == "tc_smoothstep" => from_zero(1.0),
        _ => Range::of_operation(expr, arg),
    }
}
