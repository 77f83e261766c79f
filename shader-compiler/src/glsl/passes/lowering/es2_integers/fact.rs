//! What is known of a number, and how each operation changes that.

use crate::glsl::analysis::Range;
use crate::glsl::tree::{Binary, Expr, Math, Op, Scalar, Type, Unary, is_comparison};
use tercet_shader_types::glsl::SMALL_INTEGER_LIMIT;

pub(super) const LIMIT: f64 = SMALL_INTEGER_LIMIT as f64;
/// How large an input, or how long a loop, is taken to be when nothing says otherwise.
pub(super) const MODEST: f64 = 4096.0;
/// No GL device draws to a larger target.
const LARGEST_TARGET: f64 = 32768.0;
const WORDS: f64 = 4_294_967_296.0;
const WORD: Range = Range::new(-WORDS / 2.0, WORDS / 2.0 - 1.0);

/// Covers every component and element of a value. Integers of both kinds are counted as the `i32` that has their bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Fact {
    pub proven: Range,
    /// What follows if every input is modest. It chooses between forms, and never removes a guard.
    pub likely: Range,
    /// Never negative, provided that nothing that it comes from has wrapped around.
    pub non_negative: bool,
    /// It is the fragment's position, of which only the first two components have bounds.
    pub position: bool,
}

impl Fact {
    pub const ANYTHING: Self = Self::within(Range::ANY);

    pub const fn within(range: Range) -> Self {
        Self { proven: range, likely: range, non_negative: range.low >= 0.0, position: false }
    }

    pub fn input(ty: &Type) -> Self {
        let non_negative = ty.scalar() == Some(Scalar::Uint);
        let likely = Range::new(if non_negative { 0.0 } else { -MODEST }, MODEST);
        Self { proven: Range::ANY, likely, non_negative, position: false }.normalized(ty)
    }

    pub fn is_small(self) -> bool {
        self.proven.within(-LIMIT, LIMIT)
    }

    pub fn is_likely_large(self) -> bool {
        !self.likely.within(-LIMIT, LIMIT)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            proven: self.proven.union(other.proven),
            likely: self.likely.union(other.likely),
            non_negative: self.non_negative && other.non_negative,
            position: self.position && other.position,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        let sum = |a: Range, b| a.combine(b, |a, b| a + b);
        let non_negative = self.non_negative && other.non_negative;
        let (proven, likely) = (sum(self.proven, other.proven), sum(self.likely, other.likely));
        Self { proven, likely, non_negative, position: false }
    }

    /// Brings the ranges into the type, and in line with each other.
    pub fn normalized(self, ty: &Type) -> Self {
        let proven = match ty.innermost().scalar() {
            Some(Scalar::Bool) => Range::new(0.0, 1.0),
            Some(Scalar::Int | Scalar::Uint) if !self.proven.within(WORD.low, WORD.high) => WORD,
            _ => self.proven,
        };
        let certain = Self { position: self.position, ..Self::within(proven) };
        if certain.is_small() {
            return certain;
        }
        let likely = if self.likely.within(proven.low, proven.high) { self.likely } else { proven };
        Self { likely, non_negative: self.non_negative || certain.non_negative, ..certain }
    }

    /// The same bits, counted as a `u32`.
    fn unsigned(self) -> Self {
        let proven = if self.proven.low >= 0.0 { self.proven } else { Range::new(0.0, WORDS - 1.0) };
        Self { proven, likely: if self.non_negative && self.likely.low >= 0.0 { self.likely } else { proven }, ..self }
    }

    /// For anything but a read of a variable, a member or a function's result.
    pub fn of_operation(expr: &Expr, args: &[Self]) -> Self {
        let is_in_plane = |picked: [u8; 4]| picked[..expr.ty.components().into()].iter().all(|&axis| axis < 2);
        match expr.op {
            Op::Uniform(_) => return Self::input(&expr.ty),
            Op::Swizzle(picked) if args[0].position && is_in_plane(picked) => {
                return Self::within(Range::new(0.0, LARGEST_TARGET));
            }
            Op::Swizzle(_) | Op::Index => return Self { position: false, ..args[0] },
            _ => {}
        }
        let arg = |index: usize| if reads_unsigned(expr, index) { args[index].unsigned() } else { args[index] };
        let proven = range(expr, &|index| arg(index).proven);
        let mut likely = range(expr, &|index| arg(index).likely);
        if matches!(expr.ty, Type::Vector(Scalar::Float, _) | Type::Matrix { .. }) {
            likely = likely_float(expr, likely, (0..args.len()).map(arg));
        }
        Self { proven, likely, non_negative: stays_non_negative(expr, args), position: false }.normalized(&expr.ty)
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
        Op::Math(Math::Sin | Math::Cos) => Range::new(-1.01, 1.01),
        _ => Range::of_operation(expr, arg),
    }
}

/// A product of two unbounded floats, such as a coordinate times a size, is taken to be no larger than either.
fn likely_float(expr: &Expr, computed: Range, args: impl Iterator<Item = Fact> + Clone) -> Range {
    let scales = match expr.op {
        Op::Bitcast | Op::Math(Math::Exp | Math::Exp2 | Math::Pow) => true,
        Op::Binary(Binary::Multiply) | Op::Math(Math::Dot) if !args.clone().any(Fact::is_small) => false,
        _ => computed.magnitude().is_finite(),
    };
    let most = args.map(|arg| arg.likely.magnitude()).fold(MODEST, f64::max);
    if scales { computed } else { Range::new(-most, most) }
}

fn stays_non_negative(expr: &Expr, args: &[Fact]) -> bool {
    let from_float = expr.args.first().is_some_and(|arg| arg.ty.scalar() == Some(Scalar::Float));
    match expr.op {
        Op::Convert if from_float => expr.ty.scalar() == Some(Scalar::Uint),
        Op::Math(Math::Abs) if expr.ty.scalar() == Some(Scalar::Int) => true,
        Op::Binary(Binary::Subtract) => false,
        Op::Binary(_)
        | Op::Select
        | Op::Construct
        | Op::Convert
        | Op::Bitcast
        | Op::Math(Math::Min | Math::Max | Math::Clamp | Math::Abs | Math::Dot) => {
            !from_float && args.iter().all(|arg| arg.non_negative)
        }
        _ => false,
    }
}
